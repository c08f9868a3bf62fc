"""The figures of step 1: Fig. 2 of the paper, and the curve that the phases were read from."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from critica.reporting import style
from critica.reporting.images import draw_snapshot, side_by_side
from critica.reporting.style import Panel
from critica.results.reduction import Embedding, Reduction

SECTION = "Phases"


def panels(reduction: Reduction) -> list[Panel]:
    evidence, size = reduction.evidence, reduction.size
    found = []

    def add(name: str, caption: str, draw: partial[None], **options: tuple[float, float]) -> None:
        found.append(Panel(name, SECTION, caption, draw, **options))

    if evidence.snapshots:
        caption = f"Configurations of size {size}, across the range."
        shape = (5.2, 3.7) if len(evidence.snapshots) <= 3 else (10, 2.3)
        add("configurations", caption, partial(configurations, reduction=reduction), size=shape)
    if evidence.profile:
        caption = (
            f"The phases, shaded, as read from {reduction.reducer} at size {size}: the curve is "
            "flat inside a phase and steep between two."
        )
        add("phases", caption, partial(phases, reduction=reduction))
    curves = [each for each in evidence.embeddings if each.stacked]
    clouds = [each for each in evidence.embeddings if not each.stacked]
    for each in curves:
        inset = clouds.pop() if clouds else None
        caption = f"Stacks of configurations under {each.reducer}"
        caption += f", with {inset.reducer} in the inset." if inset else "."
        add("spectrum", caption, partial(spectrum, reduction=reduction, curves=each, inset=inset))
    for each in clouds:
        caption = f"The configurations as {each.reducer} places them."
        add("embedding", caption, partial(embedding, reduction=reduction, points=each))
    return found


def configurations(axes: Axes, reduction: Reduction) -> None:
    """A configuration from each phase, and from each gap between two."""
    snapshots = reduction.evidence.snapshots
    for place, snapshot in zip(side_by_side(axes, [1] * len(snapshots)), snapshots, strict=True):
        draw_snapshot(place, snapshot, reduction.control_name)


def phases(axes: Axes, reduction: Reduction) -> None:
    """The profile, over the phases that were read from it."""
    if profile := reduction.evidence.profile:
        axes.errorbar(profile.control, profile.value, profile.error, fmt="o-", color=style.BLUE)
        style.label(axes, reduction.control_name, profile.name)
    _shade_phases(axes, reduction)


def spectrum(
    axes: Axes, reduction: Reduction, curves: Embedding, inset: Embedding | None = None
) -> None:
    """Fig. 2: the leading normalised singular values, with an embedding as the inset."""
    control, where = np.unique(curves.control, return_inverse=True)
    means = [
        np.bincount(where, each) / np.bincount(where) for each in np.transpose(curves.coordinates)
    ]
    for index, mean in enumerate(means[: len(style.COLOURS)]):
        name, colour = f"{curves.axis}{index + 1}", style.COLOURS[index]
        axes.plot(control, mean, marker=style.MARKERS[index], color=colour, label=name)
    _shade_phases(axes, reduction)
    style.label(axes, reduction.control_name, f"{curves.axis}, from {curves.reducer}")
    style.legend(axes, ncols=4, loc="lower center", bbox_to_anchor=(0.5, 0.98))
    if inset:
        # Headroom keeps the inset off the curves, wherever they run.
        left = means[0][0] < means[0][-1]
        position = (control - control[0]) / (np.ptp(control) or 1)
        beneath = position < 0.45 if left else position > 0.55
        top = np.max(means, axis=0)
        axes.set_ylim(0, max(1.05 * top.max(), 2.2 * top[beneath].max(initial=0)) or 1)
        place = axes.inset_axes((0.04 if left else 0.6, 0.52, 0.36, 0.46))
        _scatter(place, inset, area=4)
        place.set(xticks=[], yticks=[])
        place.spines[:].set_visible(True)
        bar = place.inset_axes((1.02, 0, 0.05, 1))
        axes.figure.colorbar(place.collections[0], cax=bar).ax.tick_params(labelsize=7, length=2)


def embedding(axes: Axes, reduction: Reduction, points: Embedding) -> None:
    """The first two coordinates of each configuration, coloured by its control value."""
    _scatter(axes, points, area=7)
    bar = axes.figure.colorbar(axes.collections[-1], ax=axes)
    bar.set_label(reduction.control_name, parse_math=False)
    second = f"{points.axis} 2" if len(points.coordinates[0]) > 1 else reduction.control_name
    style.label(axes, f"{points.axis} 1", second)


def _scatter(axes: Axes, points: Embedding, area: float) -> None:
    x, y, *_ = (*np.transpose(points.coordinates), points.control)
    axes.scatter(x, y, area, points.control, cmap=style.SEQUENTIAL, linewidths=0, rasterized=True)


def _shade_phases(axes: Axes, reduction: Reduction) -> None:
    if len(reduction.phases) > 1:
        for low, high in reduction.phases:
            axes.axvspan(low, high, color="#ececec", zorder=0)
