"""Snakemake reads each --configfile before the Snakefile, and names no line if one is bad.

The default profile is read earlier still, and calls `check`.
"""

import argparse
from pathlib import Path

from snakemake.common.configfile import load_configfile  # type: ignore[import-untyped]

from singleindex.errors import InputError
from singleindex.experiments.documents import load
from singleindex.workflow.ending import refuse


def check() -> None:
    """Exit with one line if a --configfile cannot be read."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", type=Path, default=[])
    for path in parser.parse_known_args()[0].configfile:
        try:
            if not isinstance(load(path), dict):
                raise InputError("expected lines of the form 'key: value'")
            _check_for_snakemake(path)
        except InputError as error:
            refuse(f"{path}: {error}")


def _check_for_snakemake(path: Path) -> None:
    """Its reader refuses a few files that ours takes: UTF-16, or a name such as 2024-13-01."""
    try:
        load_configfile(path)
    except Exception as error:
        cause = error.__context__ if type(error).__name__ == "WorkflowError" else error
        raise InputError(f"Snakemake cannot read it: {cause}") from None
