"""Built-in reducers: two linear ones, and four that follow a manifold."""

from critica import Reducer, hookimpl
from critica_plugins.reducers.linear import PCA, SVD
from critica_plugins.reducers.manifold import LLE, MDS, UMAP, Isomap


@hookimpl
def critica_reducers() -> list[type[Reducer]]:
    return [PCA, SVD, MDS, Isomap, LLE, UMAP]
