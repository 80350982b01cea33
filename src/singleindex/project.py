"""A new project folder, copied from the workflow files that come with the package."""

import shutil
from pathlib import Path

from singleindex.errors import InputError

_IN_WHEEL = Path(__file__).parent / "_project"
# pyproject.toml puts the checkout's files in the wheel. An editable install reads them in place.
SOURCE = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2]


def init(folder: Path) -> None:
    """Copy the workflow into `folder`, with any config or example it lacks. Overwrite nothing."""
    copies = {
        path.relative_to(SOURCE): path
        for pattern in ("Snakefile", "workflow/**/*", "profiles/**/*")
        for path in SOURCE.glob(pattern)
        if path.is_file()
    }
    copies[Path("workflow/configs/paper.yaml")] = SOURCE / "config.yaml"
    optional = {path.relative_to(SOURCE): path for path in SOURCE.glob("examples/*.*")}
    optional[Path("config.yaml")] = SOURCE / "workflow/configs/starter.yaml"
    copies |= {name: source for name, source in optional.items() if not (folder / name).exists()}
    for name in copies:
        if (folder / name).exists():
            raise InputError(f"{folder / name} exists already; nothing was changed")
    for name, source in copies.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)
