"""Single-index models, and the two-layer network that learns them.

The names below are the public library. The subpackages are there to be read, and may change.
"""

import importlib
from typing import TYPE_CHECKING, Any

from singleindex.errors import InputError

if TYPE_CHECKING:
    from singleindex.api import check, exponents, measure, predict, read_log, read_results, train

__all__ = [
    "InputError",
    "check",
    "exponents",
    "measure",
    "predict",
    "read_log",
    "read_results",
    "train",
]


def __getattr__(name: str) -> Any:
    """Each name is imported on first use, so that a job pays only for what it runs."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.api"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
