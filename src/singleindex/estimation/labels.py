"""What the search, the polish and the link see of y."""

from dataclasses import dataclass

import numpy as np

from singleindex.methods.parts.oracles import rank_features
from singleindex.model.arrays import Array

_GAP = 4


@dataclass(frozen=True)
class Labels:
    """Every column has mean 0 and variance 1 over the rows. Those of φ are uncorrelated."""

    features: Array  # (n, up to 4): φ(y), from the agnostic oracle's cos(π j F(y))
    targets: Array  # (n, up to 5): φ(y), then y
    values: Array  # (n, 1): (y − centre)/scale
    centre: float
    scale: float


def describe(y: Array) -> Labels:
    distinct, _, table = rank_features(y)
    features = _orthonormal(table.T[distinct.searchsorted(y)])
    scale = np.ptp(y) * np.std((y - y.min()) / np.ptp(y))  # no unit overflows when squared
    values = (y[:, None] - y.mean()) / scale
    return Labels(features, np.hstack([features, values]), values, y.mean(), scale)


def _orthonormal(columns: Array) -> Array:
    """Gram–Schmidt. With few distinct labels, some columns add nothing and are dropped."""
    kept = np.ones((len(columns), 1))
    for column in columns.T:
        rest = column - kept @ (column @ kept) / len(column)
        if rest.std() > 1e-4:
            kept = np.column_stack([kept, rest / rest.std()])
    return kept[:, 1:]


def without_outliers(y: Array) -> Array:
    """y, with a few huge labels pulled in to the range of the rest.

    Among the twentieth of the distinct labels that lie farthest from their median, outliers start
    where one lies four times as far as the one before. A long tail with no such gap is kept.

    >>> without_outliers(np.append(np.arange(20.0), 1e9))[-3:]
    array([18., 19., 19.])
    """
    distinct = np.unique(y)
    distance = np.abs(distinct - np.median(distinct))
    farthest = np.sort(distance)[-2 - len(distinct) // 20 :]
    gaps = np.flatnonzero(farthest[1:] > _GAP * farthest[:-1])
    if not len(gaps):
        return y
    rest = distinct[distance <= farthest[gaps[0]]]
    return y.clip(rest[0], rest[-1])


def explained(outliers: Array, indices: list[Array]) -> Array:
    """The rows that lie beyond all ordinary ones on an index. A huge label there is signal."""
    beyond = [(x < x[~outliers].min()) | (x > x[~outliers].max()) for x in indices]
    return np.any(beyond, axis=0)
