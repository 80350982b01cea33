"""The learning methods, one file each. A file `NAME.py` with a `METHOD` is `method: NAME`."""

import importlib
import pkgutil
from functools import cache
from pathlib import Path

from singleindex.methods.parts.interface import Method
from singleindex.methods.parts.own import OwnMethod
from singleindex.model import userfiles

DEFAULT = "network"


@cache
def names() -> tuple[str, ...]:
    """The built-in methods, the default first."""
    files = [module.name for module in pkgutil.iter_modules(__path__) if not module.ispkg]
    return tuple(sorted(files, key=lambda name: name != DEFAULT))


def find(name: str, folder: Path = Path()) -> Method:
    """The method with this name: a built-in one, or a user's function."""
    if userfiles.is_reference(name):
        return OwnMethod(name, userfiles.function(name, folder))
    return importlib.import_module(f"{__name__}.{name}").METHOD
