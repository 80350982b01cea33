"""What the theory says about a cell: its exponent, and n* itself where that has held."""

import math
from dataclasses import replace

import numpy as np

from singleindex.errors import InputError
from singleindex.experiments.cell import Cell
from singleindex.experiments.defaults import make_cell
from singleindex.experiments.runs import make_oracle
from singleindex.methods.parts.oracles import HermiteOracle
from singleindex.model.draws import generator
from singleindex.model.links import POSTER
from singleindex.model.spectrum import spectrum
from singleindex.theory.assumption import Diagnosis, diagnose
from singleindex.theory.chain import Chain
from singleindex.theory.moments import Transform

CURVE_COLUMNS = ["s", "perturb", "d", "n_theory", "local_slope"]

# The smallest d from which config.yaml and workflow/configs/theory.yaml agree with the chain.
_HELD_FROM = {
    "wedge": {"modified_loss": 16, "square_loss": 16},
    POSTER: {"modified_loss": 64, "square_loss": 64},
    "hermite3": {"modified_loss": 128, "square_loss": 512},
    "hermite4": {"modified_loss": 128, "square_loss": 512},
}


def diagnosis(cell: Cell) -> Diagnosis:
    """Assumption 1 for the cell's link and oracle. For `agnostic`, over 16 typical neurons."""
    oracle = make_oracle(replace(cell, neurons=16), generator(0))
    return diagnose(oracle.coefficient, spectrum(cell.make_link()))


def expected_slope(cell: Cell, axis: str) -> float | None:
    """The asymptotic exponent of n* in d or in k, where there is a theory of it."""
    if cell.oracle == "partial_trace":
        return max(1, cell.s / 2)
    found = diagnosis(cell)
    if not cell.k:
        return found.exponent(cell.perturb)
    if not cell.perturb or found.signal_degree != found.lowest_degree + 1:
        return None
    return found.signal_degree if axis == "k" else 0


def transform_of(cell: Cell) -> Transform:
    """The cell's label transform, if the Gaussian chain can describe the cell at all."""
    if cell.k or cell.replicas or cell.oracle not in ("modified_loss", "square_loss"):
        raise InputError("n* is predicted for modified_loss and square_loss, dense, in closed form")
    link, oracle = spectrum(cell.make_link()), make_oracle(cell, generator(0))
    assert isinstance(oracle, HermiteOracle)
    if oracle.degree + 1 != (link.information if cell.oracle == "square_loss" else cell.s):
        raise InputError("n* is predicted only for an oracle of the right degree")
    return Transform.of(oracle.transform(link.y), oracle.degree, link)


def predicted_threshold(cell: Cell) -> float | None:
    """The chain's n*, or None if it never succeeds."""
    assert cell.eta is not None
    chain = Chain(transform_of(cell), cell.d, cell.gamma, cell.steps, cell.eta)
    return chain.threshold(cell.success_level, cell.success_fraction)


def has_held(cell: Cell) -> bool:
    """Whether cells like this one have been measured within 1.5 times of the chain.

    It fails where n is small or the labels are heavy-tailed, as ḡ is then far from Gaussian.
    """
    if cell.d < _HELD_FROM.get(cell.link, {}).get(cell.oracle, math.inf):
        return False
    usual = make_cell({key: getattr(cell, key) for key in ("link", "s", "d", "oracle", "perturb")})
    keys = ["k", "replicas", "degree", "noise", "steps", "success_level", "success_fraction"]
    if cell.link != "wedge":  # only wedges have been tried at other values of these
        keys += ["eta", "flip_sign", "gamma"]
    return all(math.isclose(getattr(cell, key) or 0, getattr(usual, key) or 0) for key in keys)


def wedge_curve(s: int, perturb: bool) -> list[dict[str, object]]:
    """The predicted n* and its local slope, from d = 16 to 10⁶."""
    sizes = np.geomspace(16, 10**6, 17).round().astype(int).tolist()
    cells = [make_cell({"s": s, "d": d, "perturb": perturb}) for d in sizes]
    values = np.array([predicted_threshold(cell) for cell in cells], dtype=float)
    slopes = np.gradient(np.log(values), np.log(sizes))
    return [
        {"s": s, "perturb": perturb, "d": d, "n_theory": n, "local_slope": slope}
        for d, n, slope in zip(sizes, values, slopes, strict=True)
    ]
