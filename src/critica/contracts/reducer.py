"""A reducer turns configurations into a few coordinates."""

from abc import abstractmethod

from critica.contracts.arrays import Array, Floats
from critica.contracts.layout import Layout
from critica.contracts.plugin import Plugin


class Reducer(Plugin):
    """Step 1 of the iterative proposal."""

    @abstractmethod
    def embed(
        self, configurations: Array, control: Floats, layout: Layout, seed: int
    ) -> tuple[Floats, Floats]:
        """Return the control value and the coordinates of each point: (n,) and (n, k).

        A point is one configuration, or a stack of those that share a control value.
        """
