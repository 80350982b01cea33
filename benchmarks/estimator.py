"""The estimator's speed and memory, as ratios within one run, on one thread: `make bench`."""

import time
import tracemalloc
import warnings
from typing import Any

import numpy as np
from sklearn.neural_network import MLPRegressor
from speed import show
from threadpoolctl import threadpool_limits

from singleindex import SingleIndexRegressor
from singleindex.model.arrays import Array, uniform_on_sphere
from singleindex.model.links import POSTER, Link, make_link

EASY, HARD = make_link("abs(x)", noise=0.3), make_link(POSTER)
NOISE = Link("noise", np.zeros_like, noise=1)


def table(link: Link, rows: int, columns: int) -> tuple[Array, Array]:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns))
    return X, link(X @ uniform_on_sphere((columns,), rng), rng)


def seconds(model: Any, X: Array, y: Array, repeats: int = 3) -> float:
    """The least CPU time of a fit."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        model.fit(X, y)
        times.append(time.process_time() - start)
    return min(times)


def peak_bytes(model: Any, X: Array, y: Array) -> int:
    """The most that a fit has allocated at one time."""
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    model, peer = SingleIndexRegressor(random_state=0), MLPRegressor(random_state=0)
    for name, link in [("abs", EASY), ("the paper's link", HARD), ("noise", NOISE)]:
        X, y = table(link, 12_000, 64)
        ratio = seconds(model, X, y) / seconds(peer, X, y, repeats=1)
        show(f"fit / default MLPRegressor, 12,000 × 64, {name}", ratio, high=1)
    X, y = table(EASY, 12_000, 64)
    ratio = seconds(model, X, y) / seconds(SingleIndexRegressor(max_degree=2, random_state=0), X, y)
    show("fit of abs, max_degree = 4 / max_degree = 2", ratio, high=1.25)
    for name, link in [("abs", EASY), ("the paper's link", HARD)]:
        X, y = table(link, 10**6, 100)
        ratio = seconds(model, X, y, repeats=1) / seconds(model, X[: 10**5], y[: 10**5], repeats=2)
        show(f"fit at n = 10⁶ / n = 10⁵, d = 100, {name}", ratio, high=12)
    show("X and a fit's peak memory / X, 10⁶ × 100", 1 + peak_bytes(model, X, y) / X.nbytes, high=4)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
