"""The plot of `singleindex fit`: y against the index, with the fitted link."""

import os
from pathlib import Path

import numpy as np

from singleindex.experiments.atomic_writes import replacing
from singleindex.model.arrays import Array

FORMATS = (".png", ".pdf", ".svg")
_MOST_POINTS = 20_000


def draw(
    path: Path, index: Array, y: Array, predicted: Array, target: str, classes: list[str]
) -> None:
    os.environ.pop("MPLBACKEND", None)  # none is used, but an unknown one would stop the import
    from matplotlib import style
    from matplotlib.figure import Figure

    order = index.argsort()
    order = order[np.linspace(0, len(y) - 1, min(len(y), _MOST_POINTS)).astype(int)]
    with style.context(["default", {"text.parse_math": False}]), replacing(path) as temporary:
        figure = Figure(figsize=(5.5, 4), layout="constrained")
        axes = figure.subplots()
        opacity = float(np.clip(20 / len(order) ** 0.6, 0.1, 0.8))
        points = {"color": "#0072B2", "alpha": opacity, "linewidths": 0, "rasterized": True}
        axes.scatter(index[order], y[order], s=12, label="rows", **points)  # type: ignore[arg-type]
        axes.plot(index[order], predicted[order], color="#D55E00", lw=2, label="fitted link")
        axes.set(xlabel="index", ylabel=target[:60])
        if classes:
            axes.set_yticks(
                [0, 0.5, 1], [f"{classes[0][:20]} = 0", "0.5", f"{classes[1][:20]} = 1"]
            )
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside upper center", ncols=2, frameon=False)
        figure.savefig(temporary, format=path.suffix[1:].lower(), dpi=200)
