"""The estimator's time and memory over those of another version, in one run on one thread.

git archive TAG src | tar -x -C OTHER && python benchmarks/estimator_versions.py OTHER/src
"""

import argparse
import json
import os
import subprocess
import sys
import time
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from singleindex import SingleIndexRegressor
from singleindex.model.links import POSTER, make_link

CASES = [  # the link, n, d and the sparsity
    ("x", 500, 10, None),
    ("abs(x)", 12_000, 64, None),
    (POSTER, 12_000, 64, None),
    ("noise", 12_000, 64, None),
    ("abs(x)", 750, 1_000, 5),
    ("abs(x)", 10**6, 100, None),
]


def measure(link: str, rows: int, columns: int, sparsity: int | None) -> tuple[float, int]:
    """The least CPU time of a fit, and the most that it allocates."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns))
    index = X[:, :5].sum(axis=1) / 5**0.5
    y = rng.standard_normal(rows) if link == "noise" else make_link(link, noise=0.1)(index, rng)
    model, times = SingleIndexRegressor(sparsity=sparsity, random_state=0), []
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    for _ in range(1 if rows > 10**5 else 3):
        start = time.process_time()
        model.fit(X, y)
        times.append(time.process_time() - start)
    return min(times), peak


def measure_version(source: Path) -> list[list[float]]:
    environment = os.environ | {"PYTHONPATH": str(source)}
    return json.loads(subprocess.check_output([sys.executable, __file__], env=environment))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", nargs="?", type=Path, help="without it, print raw figures")
    if other := parser.parse_args().other:
        own, others = measure_version(Path(__file__).parents[1] / "src"), measure_version(other)
        for case, (seconds, peak), (then, peak_then) in zip(CASES, own, others, strict=True):
            print(
                f"{case}: {seconds:.2f} s, time ×{seconds / then:.2f}, memory ×{peak / peak_then:.2f}"
            )
    else:
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            print(json.dumps([measure(*case) for case in CASES]))
