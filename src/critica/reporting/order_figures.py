"""The figures of `run`: the learned order parameter, between those of the other steps."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from critica.reporting import images, iteration_figures, reduction_figures, scaling_figures, style
from critica.reporting.style import Panel
from critica.results import Findings
from critica.results.findings import OrderEvidence
from critica.results.scaling import Trace

_SECTION = "The learned order parameter"


def panels(findings: Findings) -> list[Panel]:
    evidence = findings.evidence
    found = reduction_figures.panels(evidence.reduction) if evidence.reduction else []
    for segment in evidence.segments:
        if segment.iterations:
            found.append(iteration_figures.trajectory_panel(segment.iterations))
            found += iteration_figures.network_panels(segment.iterations[-1])
        if segment.order_parameter:
            found += _order_panels(segment.order_parameter, findings.control_name)
        if segment.scaling:
            found += scaling_figures.panels(segment.scaling)
    return found


def means(axes: Axes, order: OrderEvidence, control_name: str = "control") -> None:
    """⟨|m|⟩ against the control, at each size."""
    _by_size(axes, order.means)
    style.label(axes, control_name, "⟨|m|⟩")


def variances(axes: Axes, order: OrderEvidence, control_name: str = "control") -> None:
    """The variance per site of |m|, round its peaks."""
    _by_size(axes, order.variances)
    smallest = order.variances[0]
    high = np.array(smallest.x)[np.array(smallest.y) >= 0.2 * max(smallest.y)]
    if high.size > 1:
        axes.set_xlim(high.min(), high.max())
    if top := max(max(trace.y) for trace in order.variances):
        axes.set_yscale("log")
        axes.set_ylim(max(max(smallest.y), 1e-4 * top) / 10, 1.5 * top)
    style.label(axes, control_name, "N var |m|")


def histograms(axes: Axes, order: OrderEvidence) -> None:
    """The distribution of |m| at each size, where it is widest."""
    _by_size(axes, order.histograms)
    style.label(axes, "|m|", "probability density")


def weights(axes: Axes, order: OrderEvidence) -> None:
    """The leading component's weight on each site, a picture for each state."""
    images.draw_stack(axes, order.weights, "Weight of each site, by state")


def _order_panels(order: OrderEvidence, control_name: str) -> list[Panel]:
    figures = [
        (
            "order-parameter",
            f"The {order.kind} order parameter m, of dimension {order.components}, was "
            "learned from configurations alone and is measured here on other samples.",
            partial(means, order=order, control_name=control_name),
        ),
        (
            "order-variance",
            "At a transition the peak grows with size; at a smooth change it levels off.",
            partial(variances, order=order, control_name=control_name),
        ),
        (
            "order-histograms",
            "Histograms where |m| varies most. A valley that deepens with size means first order.",
            partial(histograms, order=order),
        ),
    ]
    if order.weights:
        caption = "The weights of m over the lattice show the pattern of the order."
        figures.append(("order-weights", caption, partial(weights, order=order)))
    return [Panel(name, _SECTION, caption, draw) for name, caption, draw in figures]


def _by_size(axes: Axes, traces: Sequence[Trace]) -> None:
    styles = style.size_styles(trace.size or 0 for trace in traces)
    for trace in traces:
        look = styles[trace.size or 0]
        axes.errorbar(trace.x, trace.y, trace.error or None, label=f"{trace.size:g}", **look)
    style.legend(axes, title="size", ncols=1 + (len(traces) > 6))
