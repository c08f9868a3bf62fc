"""Figures of a finite-size scaling analysis. Each function draws on the axes that it is given."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from scipy import ndimage

from critica.contracts import Floats
from critica.reporting import style
from critica.reporting.style import Panel
from critica.results import Estimate, Scaling
from critica.results.scaling import Trace

_MOST_LABELS = 12


def plot_curves(axes: Axes, scaling: Scaling) -> None:
    """The curves as given, and the critical point with its error."""
    _plot_sizes(axes, scaling, scaling.evidence.curves, linewidth=0.7)
    _frame_the_sound_rows(axes, scaling.evidence.curves)
    for transition in scaling.transitions:
        point = transition.critical_point
        axes.axvline(point.value, color=style.RED, linewidth=0.8)
        axes.axvspan(*_band(point), color=style.RED, alpha=0.15, linewidth=0)
    style.label(axes, scaling.control_name, scaling.observable)


def plot_collapse(axes: Axes, scaling: Scaling) -> None:
    """The rows of the leading fit with their corrections removed, and the scaling function."""
    if function := scaling.evidence.scaling_function:
        axes.plot(function.x, function.y, color=style.GREY, linewidth=0.8)
    _plot_sizes(axes, scaling, scaling.evidence.collapsed, linestyle="none")
    _frame_the_steep_part(axes, scaling)
    has_amplitude = any("kappa" in each.exponents for each in scaling.transitions)
    style.label(axes, _scaled_control(scaling), scaling.observable + " / size^κ" * has_amplitude)


def plot_residuals(axes: Axes, scaling: Scaling) -> None:
    styles = style.size_styles(trace.size or 0 for trace in scaling.evidence.curves)
    axes.axhspan(-2, 2, color=style.GREY, alpha=0.15, linewidth=0)
    for trace in scaling.evidence.collapsed:
        axes.plot(trace.x, trace.residual, linestyle="none", **styles[trace.size or 0])
    _frame_the_steep_part(axes, scaling)
    style.label(axes, _scaled_control(scaling), "residual / error")


def plot_shift(axes: Axes, scaling: Scaling) -> None:
    """The pseudo-critical points against size^(−λ), in which they approach the limit straight."""
    transition = scaling.transitions[0]
    shift = transition.exponents.get("shift")
    x = np.array([each.size for each in transition.sizes], float) ** -(shift.value if shift else 1)
    _plot_estimates(axes, x, [each.pseudo_critical_point for each in transition.sizes])
    limit = transition.critical_point
    axes.errorbar(0, limit.value, limit.error, color=style.RED, marker="s", label=f"limit {limit}")
    if shift:
        points = [each.pseudo_critical_point for each in transition.sizes]
        weights = [1 / max(each.error, 1e-12) ** 2 for each in points] * x
        slope = weights @ [each.value - limit.value for each in points] / (weights @ x)
        axes.axline((0, limit.value), slope=slope, color=style.GREY, linewidth=0.8)
    style.label(
        axes,
        f"size^(−λ), λ = {shift}" if shift else "1 / size",
        f"pseudo-critical {scaling.control_name}",
    )
    style.legend(axes)


def plot_width(axes: Axes, scaling: Scaling) -> None:
    transition = scaling.transitions[0]
    widths = {each.size: each.width for each in transition.sizes if each.width}
    sizes = np.array(list(widths), float)
    _plot_estimates(axes, sizes, list(widths.values()))
    if rounding := transition.exponents.get("rounding"):
        power = sizes**-rounding.value
        level = np.median([each.value for each in widths.values()] / power)
        axes.plot(sizes, level * power, color=style.GREY, linewidth=0.8, label=f"θ = {rounding}")
    axes.set_yscale("log")
    _size_axis(axes)
    style.label(axes, "size", f"width in {scaling.control_name}")
    style.legend(axes)


def plot_crossings(axes: Axes, scaling: Scaling) -> None:
    if crossings := scaling.evidence.crossings:
        axes.errorbar(crossings.x, crossings.y, crossings.error, color=style.BLUE, fmt="o")
    limit = scaling.transitions[0].critical_point
    axes.axhline(limit.value, color=style.RED, linewidth=0.8, label=f"limit {limit}")
    axes.axhspan(*_band(limit), color=style.RED, alpha=0.15, linewidth=0)
    _size_axis(axes)
    style.label(axes, "geometric mean of the two sizes", f"{scaling.control_name} at the crossing")
    style.legend(axes)


def panels(scaling: Scaling) -> list[Panel]:
    """The figures for which the result has data."""
    evidence = scaling.evidence
    sizes = scaling.transitions[0].sizes if scaling.transitions else []
    figures: list[tuple[str, object, Callable[[Axes, Scaling], None], str]] = [
        (
            "curves",
            evidence.curves,
            plot_curves,
            "The curves at each size, and the critical point.",
        ),
        (
            "collapse",
            evidence.collapsed,
            plot_collapse,
            "The leading fit's collapse, with its corrections to scaling removed.",
        ),
        (
            "residuals",
            evidence.collapsed,
            plot_residuals,
            "Residuals of that fit. About 95% should lie in the band, with no trend.",
        ),
        ("crossings", evidence.crossings, plot_crossings, "Where successive sizes cross."),
        ("shift", sizes, plot_shift, "The peak, or the steepest point, at each size."),
        ("width", any(each.width for each in sizes), plot_width, "The width of that peak."),
    ]
    return [
        Panel(name, "Scaling", caption, partial(_draw, plot, scaling))
        for name, data, plot, caption in figures
        if data
    ]


def _draw(plot: Callable[[Axes, Scaling], None], scaling: Scaling, axes: Axes) -> None:
    plot(axes, scaling)


def _plot_sizes(axes: Axes, scaling: Scaling, traces: list[Trace], **line: Any) -> None:
    styles = style.size_styles(trace.size or 0 for trace in scaling.evidence.curves)
    step = -(-len(traces) // _MOST_LABELS)
    for index, trace in enumerate(traces):
        label = f"{trace.size:.10g}" if index % step == 0 else None
        options = styles[trace.size or 0] | line
        axes.errorbar(trace.x, trace.y, trace.error, elinewidth=0.7, label=label, **options)
    style.legend(axes, title="size")


def _plot_estimates(axes: Axes, x: Floats, estimates: Sequence[Estimate]) -> None:
    values, errors = [each.value for each in estimates], [each.error for each in estimates]
    axes.errorbar(x, values, errors, color=style.BLUE, fmt="o")


def _frame_the_steep_part(axes: Axes, scaling: Scaling) -> None:
    """A few rows deep in a phase would squeeze all the others into a line."""
    if function := scaling.evidence.scaling_function:
        way = np.cumsum(np.abs(np.diff(function.y, prepend=function.y[0])))
        low, high = np.interp(way[-1] * np.array([0.1, 0.9]), way, function.x)
        left, right = axes.get_xlim()
        if low < high:
            axes.set_xlim(max(left, 1.5 * low - high / 2), min(right, 1.5 * high - low / 2))


def _size_axis(axes: Axes) -> None:
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(ticker.NullFormatter() if high > 5 * low else "{x:g}")


def _scaled_control(scaling: Scaling) -> str:
    return f"({scaling.control_name} − critical point) × size^(1/ν)"


def _band(estimate: Estimate) -> tuple[float, float]:
    return estimate.value - estimate.error, estimate.value + estimate.error


def _frame_the_sound_rows(axes: Axes, curves: Sequence[Trace]) -> None:
    """A wild row would flatten all the others. It runs off the frame instead."""
    if len(curves) < 2 or min(len(curve.y) for curve in curves) < 5:
        return
    steady = np.concatenate([ndimage.median_filter(c.y, 3, mode="mirror") for c in curves])
    low, high = steady.min() - 2 * np.ptp(steady), steady.max() + 2 * np.ptp(steady)
    shown = np.concatenate([curve.y for curve in curves])
    sound = shown[(low <= shown) & (shown <= high)]
    if len(sound) < len(shown) and (margin := 0.05 * np.ptp(sound)):
        axes.set_ylim(sound.min() - margin, sound.max() + margin)
