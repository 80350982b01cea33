"""What a fit warns of, in the words that the class and the command share."""

from collections.abc import Iterator, Mapping, Sequence

from singleindex.estimation.checks import IF_SAMPLING, WeightType
from singleindex.estimation.inference import Inference
from singleindex.estimation.intervals import LEVEL
from singleindex.tabular.observations import Observations

_LARGE_COUNT = 5  # undeclared whole weights with a mean above this may well be a survey's
_MOST_NAMES = 10


def of_data(
    data: Observations, weight_type: WeightType, pulled_in: int, separators: Sequence[str]
) -> Iterator[str]:
    weights = data.weights if data.counts and not weight_type else None
    if weights is not None and weights.mean() > _LARGE_COUNT:
        yield (
            f"the weights are whole numbers, so {len(weights):,} rows count as "
            f"{weights.sum():,.0f} observations; {IF_SAMPLING}, and if they are counts, 'frequency'"
        )
    if pulled_in:
        yield (
            f"{pulled_in:,} value(s) of y lie over ten times as far from its median as all others, "
            "and were pulled in to the others' range; if they are real, fit a transform of y"
        )
    if separators:
        yield (
            f"y is separated by {_listed(separators)}: on one side of such a column y never "
            "varies, so the size of its weight is arbitrary, and it gets no p-value or interval"
        )


def of_model(inference: Inference) -> Iterator[str]:
    if inference.p_value >= LEVEL:
        yield (
            f"found nothing: y shows no dependence on an index (p = {inference.p_value:.2g}), "
            "so the direction is only a guess"
        )
    elif not inference.determined:
        yield (
            "the direction is not determined: a different one fits about as well, "
            "so the seed may decide"
        )
    if inference.single_index_p_value < LEVEL:
        yield (
            f"one index is not enough (p = {inference.single_index_p_value:.2g}): y depends on the "
            "columns in another way too, so the weights tell only part of it, and the intervals "
            "assume one index"
        )


def missing_intervals(no_intervals: str | None, withheld: Mapping[str, str]) -> Iterator[str]:
    """A sentence for each reason, less its first word, "there"."""
    if no_intervals:
        yield f"are no intervals, as {no_intervals}"
    for reason in dict.fromkeys(withheld.values()):
        names = [name for name, why in withheld.items() if why == reason]
        yield f"is no interval for {_listed(names)}, as {reason}"


def _listed(names: Sequence[str]) -> str:
    rest = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(map(repr, names[:_MOST_NAMES])) + rest
