"""How near `rate` comes to exponents that are known, and how often its interval holds one.

`python benchmarks/rates.py known` or `coverage` runs one half.
"""

import sys
import time
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import singleindex

KNOWN: dict[str, tuple[dict[str, Any], float]] = {
    **{f"network, wedge {s}": ({"s": s}, s / 2) for s in (2, 3, 4, 5)},
    "unperturbed network, wedge 3": ({"s": 3, "perturb": False}, 2),
    "spectral method, abs(x)": ({"link": "abs(x)", "method": "partial_trace"}, 1),
}
WITHIN = 0.1

# A term in d beside d^1.5 makes this slope too low at small sizes, where a small effort stops.
CHEAP: dict[str, Any] = {"s": 3, "neurons": 4, "effort": 0.05}
CHEAP_EXPONENT, SEEDS = 1.5, 40


def known() -> None:
    print(f"The default call, which should be within {WITHIN} of the known exponent:")
    for name, (settings, exponent) in KNOWN.items():
        start = time.process_time()
        (row,) = singleindex.rate(**settings, progress=False).rates.itertuples()
        print(
            f"{name:30}{exponent:4g}{row.exponent:7.2f} ({row.low:.2f} to {row.high:.2f})  "
            f"{row.basis}, to d = {row.largest:,}, {time.process_time() - start:.0f} s  "
            f"{'met' if abs(row.exponent - exponent) <= WITHIN else 'MISSED'}  {row.note}"
        )


def coverage() -> None:
    rows = [singleindex.rate(**CHEAP, seed=s, progress=False).rates.iloc[0] for s in range(SEEDS)]
    given = [row for row in rows if row["steady"]]
    value, low, high = np.array([row[["exponent", "low", "high"]] for row in given], float).T
    holds = np.sum((low <= CHEAP_EXPONENT) & (high >= CHEAP_EXPONENT))
    print(
        f"Of {SEEDS} seeds of {CHEAP}, {len(given)} gave an exponent, and {holds} intervals hold "
        f"{CHEAP_EXPONENT}. The mean exponent is {value.mean():.3f}, and the median interval is "
        f"{np.median(high - low):.3f} wide."
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        for half in (known, coverage):
            if half.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                half()
