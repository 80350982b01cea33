"""A new project folder, copied from the workflow files that come with the package."""

import shutil
from pathlib import Path

from singleindex.errors import InputError

_IN_WHEEL = Path(__file__).parent / "_project"
# pyproject.toml puts the checkout's files in the wheel. An editable install reads them in place.
_SOURCE = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2]


def init(folder: Path) -> None:
    """Copy the workflow into `folder`, with a small config unless it has one. Overwrite nothing."""
    copies = {
        path.relative_to(_SOURCE): path
        for pattern in ("Snakefile", "workflow/**/*", "profiles/**/*", "examples/*.*")
        for path in _SOURCE.glob(pattern)
        if path.is_file()
    }
    copies[Path("workflow/configs/paper.yaml")] = _SOURCE / "config.yaml"
    if not (folder / "config.yaml").exists():
        copies[Path("config.yaml")] = _SOURCE / "workflow/configs/starter.yaml"
    for name in copies:
        if (folder / name).exists():
            raise InputError(f"{folder / name} exists already; nothing was changed")
    for name, source in copies.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)
