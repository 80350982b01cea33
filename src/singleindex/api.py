"""The public functions. `settings` are the keys of a sweep (docs/config.md), one value each."""

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from singleindex.analysis.predictions import diagnosis, has_held, predicted_threshold
from singleindex.errors import InputError
from singleindex.experiments import settings as readers
from singleindex.experiments.cell import Cell
from singleindex.experiments.config import single_cell
from singleindex.experiments.runs import Runs, simulate
from singleindex.model.links import make_link
from singleindex.model.spectrum import spectrum

if TYPE_CHECKING:
    import pandas as pd

_MAX_PREDICTED_DIMENSION = 10**9


def exponents(link: str, *, s: int | None = None, noise: float = 0.0) -> dict[str, Any]:
    """A link's `generative` and `information` exponents, and `lambda2`, λ_s² from s = 1.

    `information` is None if it is past the highest degree in `lambda2`.

    >>> exponents("hermite3")["generative"], exponents("hermite3")["information"]
    (1, 3)
    """
    name, s = readers.read("link", link), readers.read("s", s)
    found = spectrum(make_link(name, s, readers.read("noise", noise) or 0.0))
    if s not in (None, found.generative):
        raise InputError("s does not apply: only wedges take s; for other links it is computed")
    if found.doubt:
        warnings.warn(found.doubt, stacklevel=2)
    return {
        "generative": found.generative,
        "information": found.information,
        "lambda2": found.lambda2[1:].tolist(),
    }


def check(link: str, oracle: str, **settings: Any) -> dict[str, Any]:
    """Test an oracle against the poster's Assumption 1, on a link.

    `sizes[j]` is the root mean square of ψ̂_j(y), and `correlation` is E[ζ_{s*} ψ̂_{s*−1}], both
    relative to the size of ψ. The exponents are those of d in n*, or None if there is no signal.

    >>> check("poster", "batch_reuse")["high_pass"]
    False
    """
    cell = single_cell({"link": link, "oracle": oracle, "d": 64, **settings}, limits=False)
    if cell.is_baseline:
        raise InputError(f"{cell.oracle} is a baseline, not a gradient oracle")
    found = diagnosis(cell)
    return {
        "generative": found.generative,
        "sizes": found.sizes.tolist(),
        "correlation": float(found.signals[found.generative]),
        "high_pass": found.high_pass,
        "exponent": found.exponent(perturb=True),
        "exponent_unperturbed": found.exponent(perturb=False),
    }


def predict(**settings: Any) -> float:
    """n* from the theory, with no fitted constant. Warns outside the range where it was checked.

    >>> round(predict(link="wedge", s=1, d=256), -1)
    200.0
    """
    cell = single_cell(settings, limits=False)
    if cell.d > _MAX_PREDICTED_DIMENSION:
        raise InputError(f"d = {cell.d:,} is past the limit of {_MAX_PREDICTED_DIMENSION:,}")
    value = predicted_threshold(cell)
    if value is None:
        raise InputError("the theory finds no batch size that succeeds with these settings")
    if not has_held(cell):
        warnings.warn("the prediction has not been seen to hold for such settings", stacklevel=2)
    return value


def train(*, out: str | os.PathLike[str] | None = None, **settings: Any) -> "pd.DataFrame":
    """Train at the batch size `n` (one or a list), and return the log. `out` also saves it.

    >>> log = train(link="wedge", s=2, d=32, n=500, runs=2)
    >>> bool(log.query("step == 10")["alignment"].abs().min() > 0.8)
    True
    """
    return train_cell(single_cell(settings), out)


def train_cell(cell: Cell, out: str | os.PathLike[str] | None) -> "pd.DataFrame":
    """`train`, once its settings are checked. The command shares it; it is not public."""
    from singleindex.experiments.logs import to_table, write_log

    if not cell.n:
        raise InputError("n is missing")
    if out is not None:
        _check_writable(Path(out))
    runs = _train(cell)
    if out is not None:
        write_log(Path(out), cell, runs)
    return _frame(to_table(cell, runs))


def read_log(path: str | os.PathLike[str]) -> "pd.DataFrame":
    """A log's rows. `.attrs` has its `settings` and `format_version`."""
    from singleindex.experiments.logs import open_log

    return _frame(open_log(Path(path)))


def _frame(table: Any) -> "pd.DataFrame":
    from singleindex.experiments.logs import header

    frame = table.to_pandas()
    frame.attrs = header(table)
    return frame


def _train(cell: Cell) -> Runs:
    from tqdm import tqdm

    runs = Runs()
    total = len(cell.n) * cell.runs * (cell.steps + 1)
    with tqdm(total=total, unit="step", leave=False, disable=None) as bar:  # terminals only
        for n in cell.n:
            for number, run in enumerate(simulate(cell, n, range(cell.runs), bar.update)):
                runs[n, number] = run
    return runs


def _check_writable(path: Path) -> None:
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if (
        (path.exists() and not path.is_file())
        or not folder.is_dir()
        or not os.access(folder, os.W_OK)
    ):
        raise InputError(f"cannot write a log at {path}")
