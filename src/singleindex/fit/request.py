"""What `singleindex fit` is asked to do, and what it can refuse before it opens a file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from singleindex.errors import InputError
from singleindex.estimation import checks
from singleindex.fit import writing


@dataclass(frozen=True)
class Request:
    data: Path
    target: str
    max_degree: int = checks.DEFAULT_DEGREE
    seed: int = 0
    columns: Sequence[str] = ()
    exclude: Sequence[str] = ()
    categorical: Sequence[str] = ()
    weights: str | None = None
    weight_type: checks.WeightType = None
    sparsity: checks.Sparsity = None
    encoding: str = "utf-8"
    decimal: str | None = None
    as_json: bool = False
    plot: Path | None = None
    predict: Path | None = None
    out: Path | None = None

    def __post_init__(self) -> None:
        checks.check_settings(self.max_degree, self.sparsity, self.weight_type)
        if self.weight_type and not self.weights:
            raise InputError("--weight-type needs --weights, which names their column")
        if self.seed not in range(2**32):
            raise InputError(f"--seed must be from 0 to {2**32 - 1}, not {self.seed}")
        if self.plot:
            self._check_output("--plot", self.plot, writing.PLOT_FORMATS)
        if self.out:
            self._check_output("--out", self.out, writing.TABLE_FORMATS)

    @property
    def decimal_mark(self) -> str | None:
        return self.decimal and {"point": ".", "comma": ","}[self.decimal]

    def _check_output(self, flag: str, path: Path, formats: Sequence[str]) -> None:
        if path.suffix.lower() not in formats:
            raise InputError(f"{flag} {path} must end in one of {', '.join(formats)}")
        for source in filter(None, [self.data, self.predict]):
            if path.exists() and source.exists() and path.samefile(source):
                raise InputError(f"{flag} {path} would overwrite the data; give another name")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"{flag} {path} cannot be written; give a file in a folder of yours")
