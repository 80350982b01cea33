"""The settings that users can give, and how each is read from what they type."""

import math
import re
import reprlib
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from singleindex.errors import InputError, unknown
from singleindex.model import userfiles
from singleindex.model.expressions import Expression
from singleindex.model.hermite import MAX_DEGREE
from singleindex.model.links import link_name
from singleindex.simulation.teacher import PRIORS

NETWORK_ORACLES = ("square_loss", "modified_loss", "agnostic", "batch_reuse")
BASELINES = ("online_sgd", "partial_trace")
SAMPLERS = ("explicit", "projected")

MAX_BATCH = 10**10
MAX_SAMPLES = 10**13


def word(typed: object) -> str:
    """One spelling of a key or a name: `Modified-Loss` is `modified_loss`."""
    return re.sub(r"[\s_-]+", "_", str(typed).strip().lower())


def text(value: object) -> str:
    """One line, with any run of white space as one space."""
    line = "" if isinstance(value, list | dict) else " ".join(str(value).split())
    if not line or any(unicodedata.category(c) in ("Cc", "Cs") for c in line):
        raise InputError(f"expected a line of text, but got {reprlib.repr(value)}")
    return line


def number(value: Any, low: float = 0, high: float = math.inf, inclusive: bool = False) -> float:
    """A finite number over `low` (or equal to it, if inclusive) and at most `high`."""
    try:
        result = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not math.isfinite(result):
        raise InputError(f"expected a number, but got {reprlib.repr(value)}")
    if result < low or (result == low and not inclusive):
        raise InputError(f"must be {'at least' if inclusive else 'over'} {low:g}, but is {value}")
    if result > high:
        raise InputError(f"{value} is past the limit of {high:,}")
    return result + 0.0  # not −0.0


def whole(value: Any, low: int = 1, high: float = 2**53 - 1) -> int:
    """A whole number, however it is written.

    >>> whole("1e5"), whole(64.0)
    (100000, 64)
    """
    result = number(value, low, high, inclusive=True)
    if not result.is_integer():
        raise InputError(f"must be a whole number, but is {value}")
    return int(result)


def _flag(value: object) -> bool:
    spelled = word(text(value))
    if spelled not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise InputError(f"expected true or false, but got {value!r}")
    return spelled in ("true", "yes", "on", "1")


def choice(kind: str, known: Iterable[str], value: object) -> str:
    """One of the known names."""
    if word(text(value)) not in known:
        raise unknown(kind, text(value), known)
    return word(value)


def _oracle(value: object) -> str:
    if userfiles.is_reference(text(value)):
        return text(value)
    return choice("oracle", NETWORK_ORACLES + BASELINES, value)


def _or_formula(read: Callable[[Any], Any], variables: Sequence[str], value: object) -> Any:
    """A number, or the text of a formula that is worked out for each cell."""
    if isinstance(value, str) and re.search("[a-df-z^*/]", value.lower()):
        return Expression(value, variables).text
    return read(value)


READERS: dict[str, Callable[[Any], Any]] = {
    "link": lambda value: link_name(text(value)),
    "s": whole,
    "noise": partial(number, inclusive=True),
    "oracle": _oracle,
    "perturb": _flag,
    "prior": partial(choice, "prior", PRIORS),
    "k": whole,
    "d": partial(_or_formula, partial(whole, low=3), ["k"]),
    "neurons": partial(whole, high=1024),
    "steps": partial(whole, high=10_000),
    "eta": partial(number, high=10**6),
    "gamma": partial(_or_formula, partial(number, high=1000), ["d", "k"]),
    "replicas": whole,
    "sampler": partial(choice, "sampler", SAMPLERS),
    "degree": partial(whole, low=0, high=MAX_DEGREE - 1),
    "flip_sign": _flag,
    "success_level": partial(number, high=0.9999),
    "success_fraction": partial(number, high=0.9999),
    "runs": partial(whole, high=10_000),
    "budget": partial(whole, high=MAX_SAMPLES),
    "n": partial(_or_formula, partial(whole, high=MAX_BATCH), ["d", "k", "s"]),
}


def read(key: str, value: object) -> Any:
    """The clean value of one setting. None stands for the default."""
    return None if value is None else named(key, READERS[key], value)


def named(key: str, reader: Callable[[Any], Any], value: object) -> Any:
    """`reader(value)`, with the key named in any error."""
    try:
        return reader(value)
    except InputError as error:
        raise InputError(f"{key}: {error}") from None


def work_out(key: str, value: Any, **variables: int | None) -> Any:
    """The value of a setting that may be a formula. Formulas for d and n are rounded."""
    if not isinstance(value, str):
        return value
    known = {name: float(size) for name, size in variables.items() if size is not None}
    result = float(named(key, lambda typed: Expression(typed, list(known)), value)(**known))
    return read(key, round(result) if key != "gamma" and math.isfinite(result) else result)
