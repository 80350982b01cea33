"""The one place that chooses between the paper's two algorithms."""

from singleindex.methods.parts.dense import Dense
from singleindex.methods.parts.sparse import Sparse

Algorithm = Dense | Sparse


def algorithm_for(sparsity: int | None) -> Algorithm:
    return Sparse(sparsity) if sparsity else Dense()
