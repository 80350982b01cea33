"""`timings.csv`, the one table that does not repeat byte for byte."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from singleindex.model.scores import Runs

_TICK = 1e-7  # seconds: less is within the clock's own cost


def timing_row(runs: Runs, threshold: Mapping[str, Any]) -> dict[str, float]:
    """One run's CPU seconds at n* or, if there is none, at its bound.

    The medians over runs at the sizes tried are joined on log-log axes. A median leaves out the
    first run's imports and tables. A run that diverged stopped early, and is left out too.
    """
    sizes = [threshold[name] for name in ("n_star", "n_low", "n_high")]
    size = next((n for n in sizes if not math.isnan(n)), math.nan)
    times = defaultdict(list)
    for (n, _), run in sorted(runs.items()):
        if not run.diverged:
            times[n].append(max(run.seconds, _TICK))
    if not times:
        return {"at_n": size, "seconds": math.nan}
    medians = np.log([np.median(own) for own in times.values()])
    return {"at_n": size, "seconds": math.exp(np.interp(np.log(size), np.log([*times]), medians))}
