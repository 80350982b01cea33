"""What a run leaves behind and says last."""

import os
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

_CAUSES_SHOWN = 10


def say(text: str) -> None:
    print(text, file=sys.stderr)


def refuse(why: str) -> NoReturn:
    """End before any work, with the status that `singleindex` gives to bad input."""
    say(f"error: {why}")
    sys.exit(2)


def cause(log: Path, since: float, seen_from: str) -> str | None:
    """Why the job with this log failed, if it did in this run and could say so."""
    if not log.exists() or log.stat().st_mtime < since:
        return None
    last = log.read_text(encoding="utf-8", errors="replace").rstrip().rpartition("\n")[2]
    if not last.startswith("error: "):
        return None
    return f"{last.removeprefix('error: ')} (see {os.path.relpath(log, seen_from)})"


def say_failures(causes: list[str]) -> None:
    for line in causes[:_CAUSES_SHOWN]:
        say(f"error: {line}")
    if len(causes) > _CAUSES_SHOWN:
        say(f"error: and {len(causes) - _CAUSES_SHOWN} more; their logs are in logs/")


def put_away(names: Iterable[str]) -> None:
    """Move these figures, which the new tables do not fill, out of the way."""
    paths = [path for name in names for path in Path("figures").glob(f"{name}.*")]
    if paths:
        folder = Path("figures/earlier", time.strftime("%Y-%m-%d-%H%M%S"))
        folder.mkdir(parents=True, exist_ok=True)
        for path in paths:
            path.rename(folder / path.name)
        moved = ", ".join(sorted({path.stem for path in paths}))
        say(f"Figures that this config does not make are now in {folder}/: {moved}")


def say_paths(paths: Iterable[str], seen_from: str) -> None:
    for path in paths:
        say(f"  {os.path.relpath(path, seen_from)}")
