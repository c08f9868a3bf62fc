"""The figures of step 2: the trajectories of Fig. 3, and the filters and outputs of Fig. 4."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from critica.reporting import reduction_figures, style
from critica.reporting.images import draw_snapshot, draw_stack, side_by_side
from critica.reporting.style import Panel
from critica.results.iteration import Images, Iteration

SECTION = "Iteration"


def panels(iteration: Iteration) -> list[Panel]:
    evidence = iteration.evidence
    found = reduction_figures.panels(evidence.reduction) if evidence.reduction else []
    found.append(trajectory_panel([iteration]))
    if evidence.verdicts:
        caption = f"What the trained {iteration.classifier} makes of the labelled samples."
        found.append(Panel("verdicts", SECTION, caption, partial(verdicts, iteration=iteration)))
    return found + network_panels(iteration)


def trajectory_panel(iterations: Sequence[Iteration]) -> Panel:
    """One figure for the iterations on one transition, at any sizes."""
    caption = "The estimate after each round, inside its bracket. A cross marks a rollback."
    return Panel("trajectory", SECTION, caption, partial(trajectories, iterations=iterations))


def network_panels(iteration: Iteration) -> list[Panel]:
    found = []
    for stack in iteration.evidence.network:
        draw = partial(network, stack=stack, control_name=iteration.control_name)
        if stack.snapshot:
            caption = "A configuration, and the output of each first-layer filter."
            found.append(Panel("outputs", SECTION, caption, draw, (9, 3.2)))
        else:
            caption = f"Weights of {iteration.classifier} after training: red above zero."
            found.append(Panel("weights", SECTION, caption, draw))
    return found


def trajectories(
    axes: Axes, iterations: Sequence[Iteration], reference: float | None = None
) -> None:
    """Fig. 3: the estimate against the rounds. ``reference`` draws a known critical point."""
    sizes = style.size_styles(each.size for each in iterations)
    for index, iteration in enumerate(iterations):
        steps = iteration.trajectory
        low, estimate, high = np.transpose([(step.low, step.estimate, step.high) for step in steps])
        if len(sizes) > 1:
            name, look = f"size {iteration.size}", sizes[iteration.size]
        else:
            name = f"⟨{low[0]:.4g}, {high[0]:.4g}⟩"
            colour, marker = (each[index % len(each)] for each in (style.COLOURS, style.MARKERS))
            look = {"color": colour, "marker": marker}
        rounds = np.arange(len(steps))
        axes.plot(rounds, estimate, label=name, **look)
        shade = 0.16 if len(iterations) == 1 else 0.06
        axes.fill_between(rounds, low, high, color=look["color"], alpha=shade, linewidth=0)
        rolled = [step.action == "rollback" for step in steps]
        axes.plot(rounds[rolled], estimate[rolled], "x", color=look["color"], markersize=8)
    if reference is not None:
        axes.axhline(reference, color=style.GREY, linestyle="--", linewidth=1, label="exact")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    style.label(axes, "round", iterations[0].control_name)
    style.legend(axes, ncols=1 + len(iterations) // 5)


def verdicts(axes: Axes, iteration: Iteration) -> None:
    """The share of samples called the high phase, at each labelled control value."""
    control, share = np.transpose([(v.control, v.high_share) for v in iteration.evidence.verdicts])
    axes.plot(control, share, "o-", color=style.BLUE)
    if iteration.estimate is not None:
        axes.axvspan(*iteration.boundaries, color=style.ORANGE, alpha=0.4, label="final bracket")
    axes.set_ylim(-0.03, 1.03)
    style.label(axes, iteration.control_name, "share of samples called the high phase")
    style.legend(axes)


def network(axes: Axes, stack: Images, control_name: str = "control") -> None:
    """Fig. 4: a stack of weights, or a configuration beside the outputs that it gives."""
    if stack.snapshot:
        place, axes = side_by_side(axes, [1, 2.4])
        draw_snapshot(place, stack.snapshot, control_name)
    draw_stack(axes, stack.images, stack.title)
