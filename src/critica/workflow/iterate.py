"""The verb `iterate`. The paper's loop itself is in `iteration.proposal`."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from critica.defaults import DEFAULT_CLASSIFIER, DEFAULT_REDUCERS
from critica.results.iteration import Iteration
from critica.results.reduction import Reduction
from critica.workflow import publishing
from critica.workflow.arguments import Interval, interval
from critica.workflow.execution import computing
from critica.workflow.folder import claimed
from critica.workflow.iteration.narrowing import iterate_source, resolve_classifier
from critica.workflow.iteration.supply import Supply
from critica.workflow.output import provenance
from critica.workflow.reduction import reduce_source
from critica.workflow.segment import Segment, segments
from critica.workflow.sources.opening import find_model, open_source
from critica.workflow.sources.selection import choose_size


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
    model = find_model(subject, parameters)
    with claimed(output, "iterate", model or subject) as directory:
        with open_source(model or subject, None, seed) as source, computing(workers, scheduler):
            size = choose_size(source, size)
            supply = Supply(source, size)
            if given:  # A boundary that the source refuses is refused before step 1 is spent.
                source.supply(size, given, supply.count)
            ends = [*source.range, *(given or ())]
            reducers = "pca" if output is None else DEFAULT_REDUCERS
            reduction = reduce_source(source, size, reducers, source.seed, (min(ends), max(ends)))
            segment = _segment_round(given, reduction) if given else segments(reduction)[0]
            iteration, _ = iterate_source(
                source, size, chosen, segment.boundaries, source.seed, limits=segment.limits
            )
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
            publishing.save(iteration, directory)
    return iteration


def _segment_round(boundaries: Interval, reduction: Reduction) -> Segment:
    """Its phases keep the preliminary samples out of any third one."""
    low, high = boundaries
    first = reduction.phases[sum(gap[1] <= low for gap in reduction.boundaries)]
    last = reduction.phases[sum(gap[0] < high for gap in reduction.boundaries)]
    return Segment((min(first[0], low), low), (high, max(last[1], high)))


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
