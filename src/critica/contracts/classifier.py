"""A classifier learns labelled configurations and scores others."""

from abc import ABC, abstractmethod

import numpy as np
from pydantic import Field

from critica.contracts.arrays import Array, Floats, Integers
from critica.contracts.layout import Layout
from critica.contracts.plugin import Plugin


class Learner(ABC):
    """A classifier in training. Label 0 is the low-control phase, and 1 the high one."""

    @abstractmethod
    def fit(self, configurations: Array, labels: Integers, accuracy: float, batches: int) -> float:
        """Train on, until ``accuracy`` on the whole set or for ``batches``; return the accuracy."""

    @abstractmethod
    def score(self, configurations: Array) -> Floats:
        """The probability of label 1, for each configuration."""

    def features(self, configurations: Array) -> Floats:
        """Learned quantities, (n, k), among which `run` looks for an order parameter."""
        return np.asarray(self.score(configurations))[:, None]

    def accepts(self, layout: Layout) -> bool:
        """Whether training can go on with configurations of another size."""
        return False

    def weights(self) -> dict[str, Floats]:
        """Weights worth a look, as titled stacks of images: (image, row, column)."""
        return {}

    def outputs(self, configuration: Array) -> Floats | None:
        """What the first layer's filters make of one configuration, as a stack of images."""
        return None


class Classifier(Plugin):
    """Step 2 of the iterative proposal: the settings from which a `Learner` is built."""

    accuracy: float = Field(0.98, gt=0.5, le=1, description="S_1t, the accuracy to train to")
    batches: int = Field(60, ge=1, le=10**5, description="N_1t, the batches allowed to reach it")
    margin: float = Field(0.0, ge=0, lt=1, description="lead in accuracy that decides a label")

    @abstractmethod
    def build(self, layout: Layout, seed: int) -> Learner:
        """Return an untrained learner for configurations of this layout."""
