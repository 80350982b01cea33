"""What is kept of a run: how near each neuron came to θ*, and the samples that it took."""

from dataclasses import dataclass

from singleindex.model.arrays import Array


@dataclass(frozen=True)
class Run:
    """Scores are (steps + 1, neurons), in float32. Only sparse runs have the last two."""

    alignment: Array
    samples: Array  # (steps + 1,): how many the method had been handed by then
    support_found: Array | None = None
    effective_sparsity: float | None = None  # 1/‖θ*‖∞²


Runs = dict[tuple[int, int], Run]
"""By batch size and run number."""
