"""Single-index models, and the two-layer network that learns them.

The names below are the public library. The subpackages are there to be read, and may change.
"""

from singleindex.api import check, exponents, predict, read_log, train
from singleindex.errors import InputError

__all__ = ["InputError", "check", "exponents", "predict", "read_log", "train"]
