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


class Classifier(Plugin):
    """Step 2 of the iterative proposal: the settings from which a `Learner` is built."""

    margin: float = Field(0.0, ge=0, lt=1, description="lead in accuracy that decides a label")

    @abstractmethod
    def build(self, layout: Layout, seed: int) -> Learner:
        """Return an untrained learner for configurations of this layout."""
