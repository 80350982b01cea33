"""The ways to simulate a batch that a user can name. `simulation/` has a file for each."""

from dataclasses import dataclass

MAX_SAMPLED_NUMBERS = 2**28
"""In one call of `problem.sample`, or in a fixed batch: 1 GB."""


@dataclass(frozen=True)
class SamplerKind:
    whole: bool
    """Whether it draws all d columns of a batch, so that a run costs what real data would."""
    from_theory: bool = False
    """Whether it takes the gradient's mean from the theory, and so is no evidence for it."""


EXPLICIT, PROJECTED, SCALED = "explicit", "projected", "scaled"

SAMPLERS = {
    EXPLICIT: SamplerKind(whole=True),
    PROJECTED: SamplerKind(whole=False),
    SCALED: SamplerKind(whole=False, from_theory=True),
}
