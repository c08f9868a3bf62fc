"""The linear reducers."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from critica import Array, Floats, Layout, Reducer
from critica_plugins.reducers.overlaps import principal_coordinates

_MOST_COMPONENTS = 64
_LEAST_SHARE_OF_LEADING_VARIANCE = 0.05


class PCA(Reducer):
    """Principal components of the configurations, states encoded one-hot."""

    axis: ClassVar[str] = "principal component"
    linear: ClassVar[bool] = True

    components: int | None = Field(
        None, ge=1, le=_MOST_COMPONENTS, description="how many; by default, those that matter"
    )

    def embed(
        self, configurations: Array, control: Floats, layout: Layout, seed: int
    ) -> tuple[Floats, Floats]:
        # Order among q equivalent states fills q − 1 components.
        count = self.components or min(max(8, layout.channels), _MOST_COMPONENTS)
        coordinates = principal_coordinates(configurations, layout, count, seed)
        if self.components is None:
            variances = coordinates.var(axis=0)
            strong = np.sum(variances > _LEAST_SHARE_OF_LEADING_VARIANCE * variances[0])
            coordinates = coordinates[:, : max(2, strong)]
        return control, coordinates


class SVD(Reducer):
    """The leading normalised singular values of uncentred stacks of configurations."""

    axis: ClassVar[str] = "P"
    linear: ClassVar[bool] = True
    stacked: ClassVar[bool] = True

    stack: int = Field(40, ge=2, description="configurations in a stack")
    components: int = Field(3, ge=1, le=_MOST_COMPONENTS, description="singular values kept")

    def embed(
        self, configurations: Array, control: Floats, layout: Layout, seed: int
    ) -> tuple[Floats, Floats]:
        height = self._height(control)
        controls, spectra = [], []
        start = 0
        while start + height <= len(control):
            rows = slice(start, start + height)
            value = control[start]
            following = int(np.searchsorted(control, value, side="right"))
            if following < rows.stop and control[start - 1] == value and start > 0:
                start = following  # Too few are left at this value to fill another stack.
                continue
            controls.append(value if following >= rows.stop else control[rows].mean())
            spectra.append(self._spectrum(configurations[rows].reshape(height, -1), layout))
            start = rows.stop
        return np.array(controls), np.array(spectra)

    def _height(self, control: Floats) -> int:
        """One height for all stacks, since the spectrum depends on it."""
        counts = np.unique(control, return_counts=True)[1]
        return int(min(self.stack, max(counts.min(), 8), len(control)))

    def _spectrum(self, stack: Array, layout: Layout) -> Floats:
        if layout.states:
            # The paper stacks state numbers. Numbering them by frequency keeps its values, yet
            # the names then do not matter, and order in the state called 0 does not vanish.
            counts = np.bincount(stack.ravel(), minlength=layout.states)
            numbers = counts.argsort(kind="stable").argsort()[stack].astype(float)
        else:
            numbers = layout.encode(stack).reshape(len(stack), -1).astype(float)
        singular = np.sqrt(np.linalg.eigvalsh(numbers @ numbers.T).clip(0))[::-1]
        shares: Floats = np.pad(singular / (singular.sum() or 1), (0, self.components))
        return shares[: self.components]
