"""`run` for a source of configurations: find the phases, and study each two neighbours."""

from collections.abc import Sequence

import numpy as np

from critica.contracts import Classifier, Reducer
from critica.defaults import STARTING_SIZES
from critica.errors import InputError
from critica.results import Findings, Reduction, Transition
from critica.results.findings import FindingsEvidence
from critica.workflow.arguments import Interval
from critica.workflow.reduction import reduce_source
from critica.workflow.search import evidence
from critica.workflow.search.budget import Budget
from critica.workflow.search.goal import Goal
from critica.workflow.search.study import Study
from critica.workflow.segment import segments
from critica.workflow.sources.base import Source

_MOST_STUDIES = 8


def search_configurations(
    source: Source, goal: Goal, reducers: list[Reducer], classifier: Classifier
) -> Findings:
    sizes = _starting_sizes(source, goal)
    reduction = reduce_source(
        source, _reference_size(source, sizes), reducers, source.seed, goal.range
    )
    studies = _study_all(source, goal, sizes, reduction, classifier)
    found = _distinct(studies)
    shown = [study for _, study in found] or studies
    used = {size for study in studies for size in study.sizes}
    unused = [] if source.can_sample else [s for s in goal.sizes or source.sizes if s not in used]
    return Findings(
        conclusion="none"
        if all(s.verdict.conclusion == "none" for s in studies)
        else "inconclusive",
        examined=list(dict.fromkeys(name for study in studies for name in study.examined)),
        transitions=[transition for transition, _ in found],
        control_name=source.control_name,
        range=goal.range,
        notes=[line for study in shown for line in evidence.notes(study)],
        warnings=[line for study in shown for line in study.verdict.warnings]
        + [_left_out(source, size) for size in unused],
        evidence=FindingsEvidence(
            reduction=reduction, segments=[evidence.evidence(study) for study in shown]
        ),
    )


def _left_out(source: Source, size: int) -> str:
    low, high = source.controls(size)[[0, -1]]
    return (
        f"Size {size} was left out: its {source.control_name} runs from {low:.5g} to {high:.5g}, "
        "which is not where the transition was sought. Is it labelled like the other sizes?"
    )


def _starting_sizes(source: Source, goal: Goal) -> Sequence[int]:
    if source.can_sample:
        return goal.sizes or source.sizes[:STARTING_SIZES]
    usable = [size for size in goal.sizes or source.sizes if _covers(source, size, goal.range)]
    if not usable:
        raise InputError(
            f"no size has two control values or more from {goal.range[0]:g} to {goal.range[1]:g}; "
            f"the ensemble covers {source.range[0]:g} to {source.range[1]:g}"
        )
    return usable


def _covers(source: Source, size: int, span: Interval) -> bool:
    return source.can_sample or source.controls(size, span).size > 1


def _reference_size(source: Source, sizes: Sequence[int]) -> int:
    """The size at which the phases are found: large, yet cheap and with the whole range."""
    if source.can_sample:
        return max(sizes[:STARTING_SIZES])
    spans = {size: np.ptp(source.controls(size)) for size in sizes}
    return max(size for size in sizes if spans[size] >= 0.7 * max(spans.values()))


def _study_all(
    source: Source, goal: Goal, sizes: Sequence[int], reduction: Reduction, classifier: Classifier
) -> list[Study]:
    """Study each two neighbouring phases, and any further phase that a study brings to light."""
    waiting = segments(reduction)
    budget = Budget(goal.seconds or goal.default_seconds)
    studies: list[Study] = []
    while waiting and len(studies) < _MOST_STUDIES:
        budget.share_between(len(waiting))
        segment = waiting.pop(0)
        # A size may have been stored round another transition only.
        usable = [s for s in sizes if s == reduction.size or _covers(source, s, segment.limits)]
        study = Study(source, segment, classifier, usable, goal, budget)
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
