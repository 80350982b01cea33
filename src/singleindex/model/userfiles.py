"""Links and oracles in a user's own Python file, named as `file.py:function`."""

import inspect
import runpy
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from singleindex.errors import InputError, unknown


def is_reference(name: str) -> bool:
    """Whether a link or oracle name points into a Python file."""
    return ".py:" in name or name.endswith(".py")


def source(reference: str, folder: Path) -> bytes:
    """The content of the file that a reference points into, looked for from `folder`."""
    return _read(_split(reference, folder)[0])


def load(reference: str, folder: Path) -> tuple[Callable[..., Any], int]:
    """The function that a reference names, and how many arguments it needs: one or two."""
    path, name = _split(reference, folder)
    functions = _run(path, _read(path))
    if name not in functions:
        raise unknown(f"function in {path}:", name, functions)
    parameters = inspect.signature(functions[name]).parameters.values()
    needed = sum(parameter.default is parameter.empty for parameter in parameters)
    if needed not in (1, 2):
        raise InputError(f"{reference} must take one or two arguments, but takes {needed}")
    return functions[name], needed


def _split(reference: str, folder: Path) -> tuple[Path, str]:
    if reference.endswith(".py"):
        raise InputError(f"name a function in the file, as in {reference}:my_function")
    file, _, name = reference.rpartition(":")
    return folder / Path(file).expanduser(), name.strip()


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


@lru_cache
def _run(path: Path, content: bytes) -> dict[str, Callable[..., Any]]:
    """The file's functions. `content` only keys the cache, so that an edit is seen."""
    try:
        names = runpy.run_path(str(path))
    except Exception as error:
        raise InputError(f"{path} fails to load: {type(error).__name__}: {error}") from error
    return {name: value for name, value in names.items() if callable(value)}
