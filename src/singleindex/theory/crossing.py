"""The batch size at which a rising function of it crosses zero, in few evaluations."""

import math
from collections.abc import Callable

_REACH = 60.0  # in log n, above the guess
_PRECISION = 0.006  # in log n


def crossing(margin: Callable[[float], float], guess: float) -> float | None:
    """The n ≥ 1 from which margin(n) ≥ 0, or None if it stays negative far above `guess`.

    Doubling strides in log n bracket it, and secant steps (the Illinois rule) close in.

    >>> round(crossing(lambda n: math.log(n / 500), guess=3))
    500
    """
    start = last = math.log(max(guess, 1))
    at_last = margin(math.exp(last))
    stride = 0.5 if at_last < 0 else -0.5
    while True:
        other, at_other = last, at_last
        last = max(last + stride, 0)
        at_last = margin(math.exp(last))
        if (at_last < 0) != (at_other < 0):
            break
        if last == 0:
            return 1.0
        if last > start + _REACH:
            return None
        stride *= 2

    while True:
        share = at_last / (at_last - at_other)
        step = share * (other - last)
        if abs(step) < _PRECISION and abs(other - last) < 0.3:
            return math.exp(last + step)
        if not 0.02 < share < 0.98 and abs(other - last) >= 0.3:  # one end is on a plateau
            step = (other - last) / 2
        at_next = margin(math.exp(last + step))
        if (at_next < 0) != (at_last < 0):
            other, at_other = last, at_last
        else:
            at_other /= 2
        last, at_last = last + step, at_next
