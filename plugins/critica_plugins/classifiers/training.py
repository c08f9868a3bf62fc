"""The training loop that all the networks share."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from critica import Array, Integers, Learner, check_interrupt


class BatchLearner(Learner):
    """Trains on random batches, and stops at the first check that the whole set passes."""

    def __init__(self, batch_size: int, batches_per_check: int, seed: int) -> None:
        self.batch_size = batch_size
        self.batches_per_check = batches_per_check
        self.rng = np.random.default_rng(seed)

    @abstractmethod
    def train(self, batches: Iterator[tuple[int, Array, Integers]]) -> None:
        """Take one step for each (number within this fit, configurations, labels)."""

    def fit(self, configurations: Array, labels: Integers, accuracy: float, batches: int) -> float:
        def draw(first: int) -> Iterator[tuple[int, Array, Integers]]:
            for number in range(first, min(first + self.batches_per_check, batches)):
                check_interrupt()
                rows = self.rng.integers(len(labels), size=self.batch_size)
                yield number, configurations[rows], labels[rows]

        reached = 0.0
        for first in range(0, batches, self.batches_per_check):
            self.train(draw(first))
            reached = self.check(configurations, labels)
            if reached >= accuracy:
                break
        return reached

    def check(self, configurations: Array, labels: Integers) -> float:
        """The accuracy on the whole training set."""
        return float(np.mean((self.score(configurations) > 0.5) == labels))

    def next_seed(self) -> int:
        """Each initialiser gets its own seed, as Keras's global one is shared between threads."""
        return int(self.rng.integers(2**31))
