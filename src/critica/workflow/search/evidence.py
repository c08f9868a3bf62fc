"""Turns a finished study into the notes that are printed and the data behind the figures."""

import numpy as np

from critica.contracts import Array, Curves
from critica.results.findings import OrderEvidence, SegmentEvidence
from critica.results.reduction import plane, rounded
from critica.results.scaling import Trace
from critica.workflow.search.judging import FEWEST_SIZES
from critica.workflow.search.measured import Measured
from critica.workflow.search.order import OrderParameter
from critica.workflow.search.study import Study
from critica.workflow.sources.selection import layout_at

_MOST_WEIGHT_IMAGES = 8
_WIDEST_GAP = 10


def evidence(study: Study) -> SegmentEvidence:
    iterations = [found for _, found in sorted(study.brackets.iterations.items())]
    for earlier in iterations[:-1]:
        earlier.evidence.network = []
    order = study.order and _order_evidence(study.order, study.measured())
    return SegmentEvidence(
        iterations=iterations, order_parameter=order, scaling=study.verdict.scaling
    )


def notes(study: Study) -> list[str]:
    """How the transition was found, and what would sharpen it."""
    transition = study.verdict.transition
    if transition is None or study.order is None:
        return []
    measured = study.measured()
    samples = sum(int(each.count.sum()) for each in measured)
    lines = [
        f"It rests on a learned {study.order.features.kind} order parameter, in {samples:,} "
        f"samples of size {', '.join(map(str, study.sizes))}."
    ]
    last = study.brackets.iterations[study.sizes[-1]]
    if last.estimate is not None:
        lines.append(last.describe().splitlines()[0])
    if not study.is_precise():
        lines.append(_advice(study, measured[-1], transition.critical_point.value))
    return lines


def _advice(study: Study, largest: Measured, point: float) -> str:
    if study.source.can_sample and len(study.sizes) < FEWEST_SIZES:
        return (
            f"Give {FEWEST_SIZES} sizes or more, or leave out --sizes, for the infinite-size value."
        )
    if study.source.can_sample:
        return (
            f"The budget of {study.budget.seconds:g} s ended before the precision "
            f"{study.goal.precision:g} was met; a larger --budget goes further."
        )
    width = largest.peak[1]
    digits = max(0, 1 - int(np.floor(np.log10(width))))
    window = f"{point - 1.5 * width:.{digits}f} to {point + 1.5 * width:.{digits}f}"
    new_sizes = [round(largest.size * 1.5**step) for step in range(1, FEWEST_SIZES)]
    wanted = new_sizes[: max(1, FEWEST_SIZES - len(study.sizes))]
    return (
        f"What would help most: more samples at five values from {window} at size "
        f"{largest.size}, and the same at size {' and '.join(map(str, wanted))}."
    )


def _order_evidence(order: OrderParameter, measured: list[Measured]) -> OrderEvidence:
    found = OrderEvidence(
        kind=order.features.kind,
        components=order.dimension,
        means=[_trace(each.mean(), _drawn(each)) for each in measured],
        variances=[_trace(each.susceptibility(), _drawn(each)) for each in measured],
        histograms=[_histogram(each) for each in measured],
    )
    if order.features.kind == "linear":
        size = order.features.reference
        layout = layout_at(order.features.source, size)
        weights = order.projections[size].weights[:, 0].reshape(*layout.shape, layout.channels)
        channels = np.moveaxis(weights * layout.sites, -1, 0)[:_MOST_WEIGHT_IMAGES]
        found.weights = [plane(channel) for channel in channels]
    return found


def _drawn(measured: Measured) -> Array:
    """The unbroken stretch round the transition; a line to a far point would pass for a curve."""
    gaps, (point, width) = np.diff(measured.control), measured.peak
    usual = float(np.median(gaps)) if gaps.size else 0.0
    breaks = gaps > max(_WIDEST_GAP * width, 3 * usual)
    stretch = np.concatenate([[0], np.cumsum(breaks)])
    middle = stretch[np.abs(measured.control - point).argmin()]
    return np.asarray(measured.informative & (stretch == middle))


def _trace(curve: Curves, shown: Array) -> Trace:
    assert curve.control is not None
    return Trace(
        size=curve.size[0],
        x=curve.control[shown].tolist(),
        y=rounded(curve.value[shown]),
        error=rounded(np.nan_to_num(curve.error[shown])),
    )


def _histogram(measured: Measured) -> Trace:
    """At the well-sampled control value where |m| varies most."""
    curve, near = measured.susceptibility(), measured.near(*measured.peak)
    values = measured.values_at(near[np.argmax(np.nan_to_num(curve.value - 3 * curve.error)[near])])
    density, edges = np.histogram(
        values, int(np.clip(np.sqrt(values.size) / 2, 5, 40)), density=True
    )
    return Trace(size=measured.size, x=rounded((edges[1:] + edges[:-1]) / 2), y=rounded(density))
