"""A new project folder, whose Snakefile includes the rules that come with the package."""

import shutil
from pathlib import Path

from singleindex.errors import InputError

_IN_WHEEL = Path(__file__).parent / "_project"
# pyproject.toml puts the checkout's files in the wheel. An editable install reads them in place.
SOURCE = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2]
RULES = SOURCE / "workflow/rules/main.smk"


def init(folder: Path) -> None:
    """Give `folder` a Snakefile, and any profile, config or example that it lacks."""
    if (folder / "Snakefile").exists():
        raise InputError(f"{folder / 'Snakefile'} exists already; nothing was changed")
    patterns = ("Snakefile", "profiles/*/*", "workflow/configs/*", "examples/*.*")
    copies = {path.relative_to(SOURCE): path for each in patterns for path in SOURCE.glob(each)}
    copies[Path("workflow/configs/paper.yaml")] = SOURCE / "config.yaml"
    copies[Path("config.yaml")] = SOURCE / "workflow/configs/starter.yaml"
    for name, source in copies.items():
        if not (folder / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, folder / name)
