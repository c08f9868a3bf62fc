"""Reducers that follow a manifold. Their cost grows as points², so they embed a subsample."""

import warnings
from abc import abstractmethod
from importlib import import_module
from importlib.util import find_spec
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from critica import Array, Floats, Layout, Reducer
from critica_plugins.reducers.overlaps import principal_coordinates

_FEWEST_POINTS = 8


class Manifold(Reducer):
    """A scikit-learn embedding of the configurations' one-hot distances."""

    components: int = Field(2, ge=1, le=3, description="dimensions of the embedding")
    points: int = Field(600, ge=_FEWEST_POINTS, le=4000, description="configurations embedded")

    @abstractmethod
    def _method(self, points: int, seed: int) -> Any:
        """The scikit-learn transformer, for this many points."""

    def embed(
        self, configurations: Array, control: Floats, layout: Layout, seed: int
    ) -> tuple[Floats, Floats]:
        points = min(self.points, len(control))
        chosen = np.linspace(0, len(control) - 1, points).round().astype(int)
        # n points span n − 1 dimensions, so these coordinates keep all distances.
        isometric = principal_coordinates(configurations[chosen], layout, max(1, points - 1), seed)
        if points < _FEWEST_POINTS or not isometric.any():
            return control[chosen], isometric[:, : self.components]
        with warnings.catch_warnings():
            # Ordered phases are separate clusters, which these methods join, with a warning.
            warnings.filterwarnings("ignore", ".*(connected|sparsity structure)")
            warnings.filterwarnings("ignore", "n_jobs value|compatibility_layout", module="umap")
            embedded = self._method(points, seed).fit_transform(isometric.astype(float))
        return control[chosen], embedded


class MDS(Manifold):
    """Multidimensional scaling by SMACOF: keeps distances, or only their ranks."""

    axis: ClassVar[str] = "MDS coordinate"

    metric: bool = Field(True, description="keep the distances themselves, not just their ranks")
    points: int = Field(320, ge=_FEWEST_POINTS, le=4000, description="configurations embedded")

    def _method(self, points: int, seed: int) -> Any:
        # The options of scikit-learn's class MDS differ between the releases that we run on.
        from sklearn.decomposition import PCA
        from sklearn.manifold import smacof
        from sklearn.metrics import pairwise_distances
        from sklearn.preprocessing import FunctionTransformer

        def embed(rows: Floats) -> Any:
            classical = PCA(self.components, svd_solver="full").fit_transform(rows)
            distances = pairwise_distances(rows)
            return smacof(distances, metric=self.metric, init=classical, n_init=1, eps=1e-4)[0]

        return FunctionTransformer(embed)


class Neighbourly(Manifold):
    """An embedding of the graph of nearest neighbours."""

    neighbours: int = Field(30, ge=4, description="neighbours of each point")

    def _graph(self, points: int) -> dict[str, int]:
        return {"n_neighbors": min(self.neighbours, points - 1), "n_components": self.components}


class Isomap(Neighbourly):
    """Isometric mapping: keeps geodesic distances."""

    axis: ClassVar[str] = "Isomap coordinate"

    def _method(self, points: int, seed: int) -> Any:
        from sklearn import manifold

        # The iterative solver starts from the global random state.
        return manifold.Isomap(**self._graph(points), eigen_solver="dense")


class LLE(Neighbourly):
    """Locally linear embedding: keeps each point's place among its neighbours."""

    axis: ClassVar[str] = "LLE coordinate"

    def _method(self, points: int, seed: int) -> Any:
        from sklearn import manifold

        # Equal configurations make the matrix singular, which the iterative solver cannot take.
        return manifold.LocallyLinearEmbedding(**self._graph(points), eigen_solver="dense")


class UMAP(Neighbourly):
    """Uniform manifold approximation and projection; needs the extra ``critica[umap]``."""

    axis: ClassVar[str] = "UMAP coordinate"

    @model_validator(mode="after")
    def _installed(self) -> Self:
        if find_spec("umap") is None:
            raise ValueError("it needs umap-learn; run `pip install umap-learn`")
        return self

    def _method(self, points: int, seed: int) -> Any:
        return import_module("umap").UMAP(**self._graph(points), random_state=seed)
