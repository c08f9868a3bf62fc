"""The verb `iterate`: step 2 of "Machine Learning Phase Transition: An Iterative Proposal".

`Proposal` follows section II.2 and keeps its names. As printed, that loop need not end, and
it leaves two cases open: an undecided T_m, and a Step 1 that fails with nothing to purge.
"""

import os
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from critica import registry
from critica.contracts import Classifier, Learner
from critica.results.iteration import Iteration, Step, StopReason
from critica.results.reduction import Reduction
from critica.workflow import report
from critica.workflow.arguments import interval
from critica.workflow.execution import computing
from critica.workflow.inspection import inspect_learner
from critica.workflow.labelling import HIGH, LOW, Samples, Supply, TrainingSet
from critica.workflow.output import claim_directory, provenance
from critica.workflow.progress import progress
from critica.workflow.reduce import DEFAULT_REDUCERS, reduce_source
from critica.workflow.selection import choose_size
from critica.workflow.source import Source, open_source

Interval: TypeAlias = tuple[float, float]

DEFAULT_CLASSIFIER = "pooled"
ADAPTER = "sklearn"

_MOST_ROUNDS = 100
_MOST_ROLLBACKS = 6
_PATIENCE = 3
_FEWEST_SAMPLES = 8
_BETTER_THAN_CHANCE = 0.75
# The paper's margin is 0.2 at a transition near 1.
_RELATIVE_REACH = 0.2
_RELATIVE_TOLERANCE = 1e-3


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


def iterate_source(
    source: Source,
    size: int,
    classifier: Any,
    boundaries: Interval,
    seed: int,
    *,
    limits: Interval | None = None,
    reach: float | None = None,
    tolerance: float | None = None,
    learner: Learner | None = None,
) -> tuple[Iteration, Learner]:
    """Narrow ``boundaries`` at one size, and return the trained learner too.

    The preliminary samples lie up to ``reach`` beyond each boundary, but within ``limits``.
    The loop stops at a bracket of width ``tolerance``, if not before. Both default to a part
    of the control's own scale. A ``learner`` trains on, in place, if it accepts this size.
    """
    classifier = resolve_classifier(classifier)
    supply = Supply(source, size)
    low, high = boundaries
    scale = max(abs(low + high) / 2, high - low)
    if learner is None or not learner.accepts(supply.layout):
        learner = classifier.build(supply.layout, seed)
    with progress(f"Iterating at size {size}"):
        margins = supply.margins(
            boundaries, reach or _RELATIVE_REACH * scale, limits or source.range
        )
        proposal = Proposal(supply, TrainingSet(margins), classifier, learner)
        # A control far from zero, in kelvin say, must not count as converged at the start.
        finest = tolerance or min(_RELATIVE_TOLERANCE * scale, (high - low) / 8)
        stop_reason = proposal.run(finest)
    found = stop_reason != "inseparable"
    last = proposal.trajectory[-1 if found else 0]
    iteration = Iteration(
        estimate=last.estimate if found else None,
        boundaries=(last.low, last.high),
        stop_reason=stop_reason,
        trajectory=proposal.trajectory,
        size=size,
        classifier=classifier.name,
        control_name=source.control_name,
        evidence=inspect_learner(learner, proposal.training, supply.layout),
    )
    return iteration, learner


def segments(reduction: Reduction) -> list[tuple[Interval, Interval]]:
    """The boundaries and limits for each two neighbouring phases.

    Where the reducer shows nothing, the two ends of the range stand for the phases.
    """
    phases = reduction.phases
    if len(phases) == 1:
        low, high = phases[0]
        end = 0.1 * (high - low)
        phases = [(low, low + end), (high - end, high)]
    return [((a[1], b[0]), (a[0], b[1])) for a, b in pairwise(phases)]


def iterate(
    subject: Any,
    *,
    size: int | None = None,
    classifier: Any = DEFAULT_CLASSIFIER,
    boundaries: Sequence[float] | None = None,
    parameters: Mapping[str, Any] | None = None,
    classifier_parameters: Mapping[str, Any] | None = None,
    seed: int | None = None,
    output: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Iteration:
    """Narrow the bracket round a transition at one size, for a model or an ensemble.

    ``boundaries`` lie one in each phase; left out, step 1 finds them. ``classifier`` is a name,
    a `Classifier` or a scikit-learn classifier. ``output`` is a folder for the report.
    """
    chosen = resolve_classifier(classifier, classifier_parameters)
    given = None if boundaries is None else interval("boundaries", boundaries)
    with open_source(subject, parameters, seed) as source, computing(workers, scheduler):
        size = choose_size(source, size)
        supply = Supply(source, size)
        if given:  # A boundary that the source refuses is refused before a folder is made.
            source.supply(size, given, supply.count)
        directory = None if output is None else claim_directory(output, "iterate")
        ends = [*source.range, *(given or ())]
        reducers = "pca" if output is None else DEFAULT_REDUCERS
        reduction = reduce_source(source, size, reducers, source.seed, (min(ends), max(ends)))
        start, limits = _starting_point(reduction, given)
        iteration, _ = iterate_source(source, size, chosen, start, source.seed, limits=limits)
    iteration.evidence.reduction = reduction
    iteration.warnings += source.warnings
    _compare_the_steps(iteration, reduction)
    iteration.provenance = provenance(
        "iterate",
        subject,
        source.seed,
        size=size,
        classifier=classifier,
        boundaries=given,
        parameters=parameters,
        classifier_parameters=classifier_parameters,
    )
    if directory is not None:
        report.save(iteration, directory)
    return iteration


def resolve_classifier(choice: Any, parameters: Mapping[str, Any] | None = None) -> Classifier:
    """A classifier plugin; a scikit-learn estimator is wrapped in the adapter."""
    if hasattr(choice, "fit") and hasattr(choice, "get_params"):
        choice, parameters = ADAPTER, {**(parameters or {}), "estimator": choice}
    return registry.resolve(Classifier, choice, parameters)


def _starting_point(reduction: Reduction, given: Interval | None) -> tuple[Interval, Interval]:
    """The boundaries, and limits that keep the margins out of any third phase."""
    if given is None:
        return segments(reduction)[0]
    low, high = given
    first = reduction.phases[sum(gap[1] <= low for gap in reduction.boundaries)]
    last = reduction.phases[sum(gap[0] < high for gap in reduction.boundaries)]
    return given, (min(first[0], low), max(last[1], high))


def _compare_the_steps(iteration: Iteration, reduction: Reduction) -> None:
    """A classifier can also tell two parts of one phase apart, so step 1 has to agree."""
    gaps, (low, high) = reduction.boundaries, iteration.boundaries
    others = [gap for gap in gaps if gap[1] < low or high < gap[0]]
    listed = ", ".join(f"{gap[0]:.5g}:{gap[1]:.5g}" for gap in others)
    if gaps and others == gaps:
        iteration.estimate, iteration.stop_reason = None, "one_phase"
        iteration.warnings.append(f"The phases change elsewhere; try the boundaries {listed}.")
    elif others:
        iteration.warnings.append(f"There are more phases; try the boundaries {listed} too.")
    elif not gaps and iteration.estimate is not None:
        iteration.warnings.append("The reducer shows no change of phase: this may be a smooth one.")
