"""A reducer turns configurations into a few coordinates."""

from abc import abstractmethod
from typing import ClassVar

from critica.contracts.arrays import Array, Floats
from critica.contracts.layout import Layout
from critica.contracts.plugin import Plugin


class Reducer(Plugin):
    """Step 1 of the iterative proposal.

    ``axis`` names the coordinates in figures. ``linear`` says that distances between points
    mean something; otherwise only which points are neighbours does. ``stacked`` says that a
    point stands for many configurations, and is drawn as curves against the control.
    """

    axis: ClassVar[str] = "coordinate"
    linear: ClassVar[bool] = False
    stacked: ClassVar[bool] = False

    @abstractmethod
    def embed(
        self, configurations: Array, control: Floats, layout: Layout, seed: int
    ) -> tuple[Floats, Floats]:
        """Return the control value and the coordinates of each point: (n,) and (n, k).

        A point is one configuration, or a stack of those that share a control value.
        The configurations come sorted by control, a few thousand at most.
        """
