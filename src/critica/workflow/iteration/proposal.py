"""The loop of "Machine Learning Phase Transition: An Iterative Proposal", section II.2.

`Proposal` keeps the paper's names. As printed, that loop need not end, and it leaves two cases
open: an undecided T_m, and a Step 1 that fails with nothing to purge.
"""

from typing import Any

import numpy as np

from critica.contracts import Classifier, Learner
from critica.results.iteration import Step, StopReason
from critica.workflow.iteration.supply import Supply
from critica.workflow.iteration.training_set import HIGH, LOW, Samples, TrainingSet

_MOST_ROUNDS = 100
_MOST_ROLLBACKS = 6
_PATIENCE = 3
_FEWEST_SAMPLES = 8
_BETTER_THAN_CHANCE = 0.75


class Proposal:
    """Assigns labels from the margins towards the centre, until it can assign no more."""

    def __init__(
        self, supply: Supply, training: TrainingSet, classifier: Classifier, learner: Learner
    ) -> None:
        self.supply, self.training = supply, training
        self.classifier, self.learner = classifier, learner
        self.accuracy: float | None = None
        self.trajectory: list[Step] = []

    def run(self, tolerance: float) -> StopReason:
        self._record("start")
        if not self._learn_preliminary_set():
            return "inseparable"
        purged: list[float] = []
        for _ in range(_MOST_ROUNDS):
            low, high = self.training.boundaries
            if high - low <= tolerance:
                return "converged"
            if stop := self._move_a_boundary(tolerance):
                return stop
            if self._train():
                continue
            # Step 2, else: purge the new samples, which rolls their boundary back; then Step 1.
            purged.append(self.training.purge())
            self._record("rollback")
            if purged[-1] in purged[:-1] or len(purged) == _MOST_ROLLBACKS:
                return "rollback"
            # This set was learned before, so one failure now is only the optimiser's noise.
            if not any(self._train() for _ in range(_PATIENCE)):
                return "rollback"
        return "round_limit"

    def _train(self) -> bool:
        """Step 1: reach the accuracy S_1t on the whole training set within N_1t batches."""
        S_1t, N_1t = self.classifier.accuracy, self.classifier.batches
        self.accuracy = self.learner.fit(*self.training.arrays(), S_1t, N_1t)
        return self.accuracy >= S_1t

    def _move_a_boundary(self, tolerance: float) -> StopReason | None:
        """Step 2: the phase of the samples at T_m says which boundary is to move."""
        low, high = self.training.boundaries
        at_T_m = self.supply.nearest((low + high) / 2, between=(low, high))
        if at_T_m is None:
            return "resolution"
        if (phase := self._recognise(at_T_m)) is not None:
            return None if self._label(phase, at_T_m, tolerance) else "unlabelled"
        # An undecided T_m in a wide bracket is no estimate yet, so either boundary may move.
        width = [abs(at_T_m.control - end) for end in (low, high)]
        moved = any(self._label(side, at_T_m, tolerance) for side in np.argsort(width)[::-1])
        return None if moved else "undecided"

    def _label(self, phase: int, at_T_m: Samples, tolerance: float) -> bool:
        """Step 3: the first samples at T_mm that share T_m's phase become its boundary."""
        boundary, opposite = (self.training.boundaries[side] for side in (phase, 1 - phase))
        for at_T_mm in self.supply.halving(at_T_m, boundary, opposite, closest=tolerance / 4):
            if self._recognise(at_T_mm) == phase:
                self.training.add(at_T_mm, phase)
                self._record("label")
                return True
        return False

    def _recognise(self, samples: Samples) -> int | None:
        """The criteria C_m and C_mm: the label whose accuracy leads by more than the margin."""
        lead = 2 * np.mean(self.learner.score(samples.configurations) > 0.5) - 1
        if abs(lead) <= self.classifier.margin:
            return None
        return HIGH if lead > 0 else LOW

    def _learn_preliminary_set(self) -> bool:
        """Step 1 for the first time. With nothing to purge, it goes on while it gains.

        If it still fails, a boundary is too near the transition, or past it: both move out.
        """
        best, stalled = 0.0, 0
        for _ in range(_MOST_ROUNDS):
            if self._train():
                return self._generalises()
            assert self.accuracy is not None
            gained = self.accuracy > best + 0.1 * (1 - best)
            best, stalled = (self.accuracy, 0) if gained else (best, stalled + 1)
            if stalled >= (1 if best > 0.9 else _PATIENCE):
                if best < _BETTER_THAN_CHANCE or not self.training.widen():
                    break
                self._record("widen")
                stalled = 0
        return False

    def _generalises(self) -> bool:
        """A large network can learn a small set by heart, whatever its labels."""
        configurations, labels = self.training.held_out
        if not len(labels):
            return len(self.training.arrays()[1]) >= _FEWEST_SAMPLES
        right = (self.learner.score(configurations) > 0.5) == labels
        return bool(right.mean() >= _BETTER_THAN_CHANCE)

    def _record(self, action: Any) -> None:
        low, high = self.training.boundaries
        self.trajectory.append(
            Step(
                action=action, low=low, high=high, estimate=(low + high) / 2, accuracy=self.accuracy
            )
        )
