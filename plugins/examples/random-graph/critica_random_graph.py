"""The giant component of a random graph with N vertices."""

from typing import ClassVar

import numpy as np

import critica


class RandomGraph(critica.IndependentModel):
    """An Erdős-Rényi graph. The observable is the share of vertices in its largest component."""

    name: ClassVar[str] = "random-graph"
    control_name: ClassVar[str] = "mean degree"

    def suggested_sizes(self) -> tuple[int, ...]:
        return (128, 512, 2048, 8192, 32768)

    def suggested_range(self) -> tuple[float, float]:
        return (0.1, 4.0)

    def draw(self, size: int, control: float, rng: np.random.Generator) -> dict[str, float]:
        # Imported here, so that listing the plugins stays quick.
        from scipy.sparse import csgraph, csr_array

        if control < 0:
            raise critica.InputError(f"the mean degree must not be negative: {control:g}")
        ends = rng.integers(size, size=(2, rng.poisson(control * size / 2)))
        graph = csr_array((np.ones(ends.shape[1]), ends), shape=(size, size))
        _, component = csgraph.connected_components(graph, directed=False)
        return {"largest_component": np.bincount(component).max() / size}


@critica.hookimpl
def critica_models() -> list[type[critica.Model]]:
    return [RandomGraph]
