"""Scores, samplers and predictions that a cell cannot have, or that would mislead."""

import warnings

from singleindex.errors import InputError
from singleindex.experiments.cell import Cell
from singleindex.experiments.predictions import NoTheory, gradient_transforms
from singleindex.methods.parts.samplers import SAMPLERS
from singleindex.theory.tails import GAUSSIAN_EXCESS, tails_of


def check_score(cell: Cell, width_given: bool) -> None:
    """Refuse a score that needs more neurons, and warn if random directions nearly pass."""
    measurement, method, d = cell.measurement, cell.method, cell.task.d
    score, level = measurement.scoring, measurement.success_level
    neurons = 1 if method.alternatives else cell.learner.neurons
    if method.declares_width or width_given:
        score.check_width(neurons)
    chance, target = (
        score.chance(d, neurons, level),
        score.target(level, measurement.success_fraction),
    )
    if chance > target * (0.5 if score.is_share else 0.75):
        luck = f"passes {chance:.0%} of the time" if score.is_share else f"scores {chance:.2f}"
        typical = f"its alignment is about 1/√d = {d**-0.5:.2f}"
        warnings.warn(
            f"success_level {level:.3g} is near chance at d = {d}: a random direction {luck}, "
            f"as {typical}",
            stacklevel=3,
        )


def check_prediction(cell: Cell, batch_size: float) -> None:
    """Warn if the gradient on a batch of the predicted size is far from Gaussian."""
    if (excess := tails_of(cell.task, cell.learner).excess(batch_size)) > GAUSSIAN_EXCESS:
        warnings.warn(
            "this n* may be far off: the theory takes a batch's gradient for Gaussian, but on "
            f"link {cell.task.link!r} with {cell.learner.oracle} its excess kurtosis at that size "
            f"is about {excess:.2g}, and the limit is {GAUSSIAN_EXCESS}; measure n* instead",
            stacklevel=4,
        )


def check_sampler(cell: Cell) -> None:
    """Short cuts past the batch or the replicas need the theory of the gradient."""
    learner, sampler = cell.learner, SAMPLERS[cell.learner.sampler]
    if sampler.whole or not (sampler.from_theory or learner.replicas):
        return
    try:
        gradient_transforms(cell)
    except NoTheory as error:
        what = "" if sampler.from_theory else " with replicas"
        raise InputError(f"the {learner.sampler} sampler{what} needs a theory: {error}") from None
    if sampler.from_theory and tails_of(cell.task, learner).heavy:
        warnings.warn(
            f"the {learner.sampler} sampler may misjudge n* on link {cell.task.link!r} with "
            f"{learner.oracle}, whose gradient has heavy tails; check it with sampler: projected",
            stacklevel=3,
        )
