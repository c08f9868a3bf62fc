"""Sets the proposal up at one size, and records what came of it."""

from collections.abc import Mapping
from typing import Any

from critica import registry
from critica.contracts import Classifier, Learner
from critica.results.iteration import Iteration
from critica.workflow.arguments import Interval
from critica.workflow.iteration.inspection import inspect_learner
from critica.workflow.iteration.proposal import Proposal
from critica.workflow.iteration.supply import Supply
from critica.workflow.iteration.training_set import TrainingSet
from critica.workflow.progress import progress
from critica.workflow.sources.base import Source

ADAPTER = "sklearn"
# The paper's margin is 0.2 at a transition near 1.
_RELATIVE_REACH = 0.2
_RELATIVE_TOLERANCE = 1e-3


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


def resolve_classifier(choice: Any, parameters: Mapping[str, Any] | None = None) -> Classifier:
    """A classifier plugin; a scikit-learn estimator is wrapped in the adapter."""
    if hasattr(choice, "fit") and hasattr(choice, "get_params"):
        choice, parameters = ADAPTER, {**(parameters or {}), "estimator": choice}
    return registry.resolve(Classifier, choice, parameters)
