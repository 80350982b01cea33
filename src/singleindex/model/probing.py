"""Calling a link that may be anyone's code, and refusing one that cannot be learned."""

from collections.abc import Callable

import numpy as np

from singleindex.errors import InputError
from singleindex.model.arrays import Array

REACH = 9.4
"""Links are looked at for |x*| up to this, and further only if their variance lies there."""

ROUND_NUMBERS = np.arange(-8, 9) / 2
"""Where poles tend to sit."""


def labels(name: str, function: Callable[[Array], Array], x: Array, finite: bool = True) -> Array:
    """The link's labels at x, of any shape. The link itself sees a vector."""
    try:
        with np.errstate(all="ignore"):
            y = function(x.ravel())
    except Exception as error:
        raise InputError(f"link {name!r} fails: {type(error).__name__}: {error}") from error
    if y.shape not in ((), (x.size,)):
        raise InputError(f"link {name!r} must return one label for each x")
    y = np.broadcast_to(y, x.size).reshape(x.shape)
    if finite and not np.isfinite(y).all():
        where = min(x[~np.isfinite(y)], key=abs)
        raise InputError(f"link {name!r} is not finite at x = {where:.3g}")
    return y


def refuse_constant(name: str, y: Array) -> None:
    """Raise if the labels differ by no more than rounding."""
    if y.max() / 2 - y.min() / 2 <= 5e-14 * np.abs(y).max():
        raise InputError(
            f"link {name!r} is constant wherever it was tried, for |x| up to {REACH}, so its "
            "labels say nothing of θ*"
        )
