"""The verb `run`: from unlabelled configurations to the infinite-size transition."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np

from critica.contracts import Classifier, Reducer
from critica.ensemble.reading import as_tree
from critica.errors import InputError
from critica.results import Findings, Reduction, Transition
from critica.results.findings import SegmentEvidence
from critica.workflow import report
from critica.workflow.arguments import choose_seed, distinct_sizes, interval
from critica.workflow.budget import Budget
from critica.workflow.execution import computing
from critica.workflow.iterate import DEFAULT_CLASSIFIER, resolve_classifier, segments
from critica.workflow.observed import scale_observed
from critica.workflow.output import claim_directory, provenance
from critica.workflow.reduce import DEFAULT_REDUCERS, reduce_source, resolve_reducers
from critica.workflow.sample import make_requests
from critica.workflow.search import evidence
from critica.workflow.search.segment import Segment
from critica.workflow.search.study import Goal, Study
from critica.workflow.source import Source, find_model, open_source

DEFAULT_PRECISION = 1.5e-4
DEFAULT_BUDGET = 100.0
STORE = "ensemble.zarr"

_MOST_DEFAULT_BUDGET = 1500.0
_STARTING_SIZES = 4
_MOST_STUDIES = 8


def run(
    subject: Any,
    *,
    parameters: Mapping[str, Any] | None = None,
    sizes: int | Iterable[int] | None = None,
    range: Sequence[float] | None = None,
    reducer: Any = DEFAULT_REDUCERS,
    classifier: Any = DEFAULT_CLASSIFIER,
    precision: float = DEFAULT_PRECISION,
    budget: float | None = None,
    seed: int | None = None,
    output: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Findings:
    """Find the transitions of a model or an ensemble: where, of what order, with what exponents.

    A model is sampled until the relative ``precision`` is met or ``budget`` CPU seconds of
    sampling are spent. ``output`` is a folder for the report and the samples; repeating a call
    with it resumes. An ensemble is used as it stands.
    """
    chosen_sizes = None if sizes is None else distinct_sizes(sizes)
    span = None if range is None else interval("range", range)
    _check_goal(precision, budget)
    reducers, learning = resolve_reducers(reducer), resolve_classifier(classifier)
    # Every argument is checked before anything is written.
    if model := find_model(subject, parameters):
        for size in chosen_sizes or model.suggested_sizes()[:1]:
            make_requests(model, size, span or model.suggested_range(), chains=1, draws=1)
    else:
        as_tree(subject)
    choose_seed(seed)

    with ExitStack() as stack:
        stack.enter_context(computing(workers, scheduler))
        directory = None if output is None else claim_directory(output, "run")
        store = None if directory is None else directory / STORE
        source = stack.enter_context(open_source(model or subject, None, seed, store))
        span = span or source.range
        if source.layout((chosen_sizes or source.sizes)[0]) is None:
            findings = _from_observables(source, chosen_sizes, span, precision, budget)
        else:
            start, spare = _sizes(source, chosen_sizes, span)
            goal = Goal(start, spare, precision, Budget(budget or _default_budget(precision)))
            findings = _from_configurations(source, span, reducers, learning, goal)
        findings.warnings = list(dict.fromkeys(source.warnings + findings.warnings))
    findings.provenance = provenance(
        "run",
        subject,
        source.seed,
        parameters=parameters,
        sizes=chosen_sizes,
        range=range,
        reducer=reducer,
        classifier=classifier,
        precision=precision,
        budget=budget,
    )
    if directory is not None:
        report.save(findings, directory)
    return findings


def _check_goal(precision: float, budget: float | None) -> None:
    if not 0 < precision < 1:
        raise InputError(f"precision is relative, and must lie between 0 and 1, not {precision:g}")
    if budget is not None and not 0 < budget < math.inf:
        raise InputError(f"budget must be a positive number of seconds, not {budget:g}")


def _default_budget(precision: float) -> float:
    """Generous for one who asks for more than the default precision."""
    finer = max(1.0, DEFAULT_PRECISION / precision)
    return min(DEFAULT_BUDGET * finer**4, _MOST_DEFAULT_BUDGET)


def _sizes(
    source: Source, chosen: Sequence[int] | None, span: tuple[float, float]
) -> tuple[Sequence[int], Sequence[int]]:
    """The sizes to start with, and those that may be added."""
    if source.can_sample:
        ladder = source.sizes
        return (chosen, ()) if chosen else (ladder[:_STARTING_SIZES], ladder[_STARTING_SIZES:])
    usable = [size for size in chosen or source.sizes if _covers(source, size, span)]
    if not usable:
        raise InputError(
            f"no size has two control values or more from {span[0]:g} to {span[1]:g}; the "
            f"ensemble covers {source.range[0]:g} to {source.range[1]:g}"
        )
    return usable, ()


def _covers(source: Source, size: int, span: tuple[float, float]) -> bool:
    values = source.controls(size)
    return source.can_sample or bool(np.sum((span[0] <= values) & (values <= span[1])) > 1)


def _reference_size(source: Source, sizes: Sequence[int]) -> int:
    """The size at which the phases are found: large, yet cheap and with the whole range."""
    if source.can_sample:
        return max(sizes[:_STARTING_SIZES])
    spans = {size: np.ptp(source.controls(size)) for size in sizes}
    return max(size for size in sizes if spans[size] >= 0.7 * max(spans.values()))


def _from_observables(
    source: Source,
    sizes: Sequence[int] | None,
    span: tuple[float, float],
    precision: float,
    budget: float | None,
) -> Findings:
    # Such models seldom reach the default precision, so they spend all that they are given.
    budget = budget or _default_budget(precision) / 2
    scaling = scale_observed(
        source,
        sizes=sizes,
        control_range=span,
        precision=precision,
        budget=budget,
        seed=source.seed,
    )
    findings = Findings(
        transitions=scaling.transitions,
        control_name=source.control_name,
        range=span,
        notes=scaling.describe().splitlines()[max(1, len(scaling.transitions)) :],
        bounds=scaling.bounds,
        warnings=scaling.warnings,
    )
    findings.evidence.segments = [SegmentEvidence(scaling=scaling)]
    return findings


def _from_configurations(
    source: Source,
    span: tuple[float, float],
    reducers: list[Reducer],
    classifier: Classifier,
    goal: Goal,
) -> Findings:
    reference = _reference_size(source, goal.sizes)
    reduction = reduce_source(source, reference, reducers, source.seed, span)
    studies = _study_all(source, reduction, classifier, goal)
    found = _distinct(studies)
    findings = Findings(
        transitions=[transition for transition, _ in found],
        control_name=source.control_name,
        range=span,
    )
    shown = [study for _, study in found] or studies
    findings.notes = [line for study in shown for line in evidence.notes(study)]
    findings.warnings = [line for study in shown for line in study.verdict.warnings]
    findings.evidence.reduction = reduction
    findings.evidence.segments = [evidence.evidence(study) for study in shown]
    return findings


def _study_all(
    source: Source, reduction: Reduction, classifier: Classifier, goal: Goal
) -> list[Study]:
    """Study each two neighbouring phases, and any further phase that a study brings to light."""
    waiting = [
        Segment((ends[0], low), (high, ends[1])) for (low, high), ends in segments(reduction)
    ]
    studies: list[Study] = []
    while waiting and len(studies) < _MOST_STUDIES:
        goal.budget.share_between(len(waiting))
        segment = waiting.pop(0)
        # A size may have been stored round another transition only.
        sizes = [s for s in goal.sizes if s == reduction.size or _covers(source, s, segment.limits)]
        study = Study(source, segment, classifier, replace(goal, sizes=sizes))
        study.conclude(reduction.size)
        studies.append(study)
        if hidden := study.hidden_segment():
            waiting.append(hidden)
    return studies


def _distinct(studies: Sequence[Study]) -> list[tuple[Transition, Study]]:
    """The transitions in order. Of two that agree, the confirmed or the sharper one stays."""
    found = [(s.verdict.transition, s) for s in studies if s.verdict.transition]
    found.sort(key=lambda pair: (not pair[1].verdict.is_confirmed, pair[0].critical_point.error))
    kept: list[tuple[Transition, Study]] = []
    for transition, study in found:
        point = transition.critical_point
        reach = max(3 * point.error, study.measured()[-1].peak[1])
        if all(abs(point.value - other.critical_point.value) > reach for other, _ in kept):
            kept.append((transition, study))
    return sorted(kept, key=lambda pair: pair[0].critical_point.value)
