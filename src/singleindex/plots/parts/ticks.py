"""Limits and ticks of logarithmic axes, chosen so that their labels have room."""

import itertools
import math
from collections.abc import Sequence

Ticks = dict[float, str]

_DIGIT = 0.065  # inches


def limits(
    low: float, high: float, below: float, above: float, least: float
) -> tuple[float, float]:
    """The data's range with margins, as shares of it, and at least a factor `least` wide."""
    if not 0 < low <= high < math.inf:
        return 1, 10
    spare = math.sqrt(max(1, least * low / high))
    span = high / low * spare**2
    return low / spare / span**below, high * spare * span**above


def number(value: float) -> str:
    """
    >>> number(0.03125), number(0.125), number(4096.0)
    ('0.031', '0.125', '4096')
    """
    return f"{value:.0f}" if value >= 10 else f"{value:.3g}" if value > 0.1 else f"{value:.2g}"


def _scientific(value: float) -> str:
    digits, power = map(float, f"{value:.1e}".split("e"))
    return "$" + (rf"{digits:g}{{\times}}" if digits != 1 else "") + f"10^{{{power:.0f}}}$"


def _within(low: float, high: float, base: int, steps: Sequence[float] = (1,)) -> list[float]:
    powers = range(math.floor(math.log(low, base)), math.ceil(math.log(high, base)) + 1)
    values = (step * float(base) ** power for power in powers for step in steps)
    return [value for value in values if low <= value <= high]


def decades(low: float, high: float, most: int) -> Ticks:
    """Powers of ten or, where there are under two, round numbers between them."""
    powers = _within(low, high, 10)
    if len(powers) > 1 and high / low > 30:
        stride = math.ceil(len(powers) / most)
        kept = [value for value in powers if round(math.log10(value)) % stride == 0]
        return {value: _scientific(value) for value in kept}
    values = _within(low, high, 10, (1, 2, 5))
    values = values if len(values) > 1 else _within(low, high, 10, (1, 1.5, 2, 3, 5, 7))
    written = number if low > 1e-3 and high < 1e5 else _scientific
    return {value: written(value) for value in values[:: math.ceil(len(values) / most) or 1]}


def sizes(low: float, high: float, inches: float, own: Sequence[float]) -> Ticks:
    """Powers of two, or of ten over a wide range. Over a narrow one, the data's `own` values."""
    if own and high / low < 8 and all(float(number(value)) == value for value in own):
        return fitting(own, high / low, inches)
    if high > 1e5 or low < 1e-3 or high / low > 500:
        return decades(low, high, int(inches / (0.3 if high / low > 30 else 0.6)))
    values = _within(low, high, 2)
    values = values if len(values) > 2 else _within(low, high, 2, (1, 1.5))
    return fitting(values, high / low, inches)


def fitting(values: Sequence[float], span: float, inches: float) -> Ticks:
    """Every value, or every second or third, on an axis whose ends are `span` times apart."""
    widest = _DIGIT * max(len(number(value)) for value in values) + 0.07
    for stride in itertools.count(1):
        kept = values[::stride]
        gaps = [math.log(b / a) / math.log(span) for a, b in itertools.pairwise(kept)]
        if min(gaps, default=1) * inches > widest or len(kept) == 1:
            break
    return {value: number(value) for value in kept}
