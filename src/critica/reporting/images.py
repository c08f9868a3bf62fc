"""Draws configurations and stacks of small images."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from critica.reporting import style
from critica.results.reduction import Snapshot


def draw_snapshot(axes: Axes, snapshot: Snapshot, control_name: str) -> None:
    """One configuration. A chain is drawn as a bar code."""
    colours: dict[str, Any] = {"cmap": style.CYCLIC if snapshot.angular else style.SEQUENTIAL}
    pixels = np.array(snapshot.pixels)
    if snapshot.states:
        colours |= {"vmin": -0.5, "vmax": snapshot.states - 0.5}
        if snapshot.states <= len(style.COLOURS):
            colours["cmap"] = ListedColormap(style.COLOURS[: snapshot.states])
    elif snapshot.angular:
        pixels, colours = pixels % math.tau, colours | {"vmin": 0, "vmax": math.tau}
    rows, columns = pixels.shape
    axes.imshow(pixels, interpolation="none", aspect=max(1, columns / rows / 3), **colours)
    axes.set_title(f"{control_name} = {snapshot.control:.4g}", parse_math=False, fontsize=9)
    axes.set_axis_off()


def draw_stack(axes: Axes, images: Sequence[Any], title: str) -> None:
    """Images side by side, as one picture on one scale: red above zero, blue below."""
    stack = np.array(images, float)
    count, height, width = stack.shape
    columns = min(count, 8 if width < 3 * height else 2)
    gap = max(1, height // 12)
    blanks = ((0, -count % columns), (0, gap), (0, gap))
    tiles = np.pad(stack, blanks, constant_values=np.nan).reshape(
        -1, columns, height + gap, width + gap
    )
    mosaic = tiles.swapaxes(1, 2).reshape(-1, columns * (width + gap))[:-gap, :-gap]
    limit = np.abs(stack).max() or 1
    axes.imshow(mosaic, cmap=style.DIVERGING, vmin=-limit, vmax=limit, interpolation="none")
    axes.set_title(f"{title} (±{limit:.2g})", parse_math=False, fontsize=10)
    axes.set_axis_off()


def side_by_side(axes: Axes, widths: Sequence[float]) -> list[Axes]:
    """Cut the room of ``axes`` into a row of axes, with these relative widths."""
    axes.set_axis_off()
    edges = np.cumsum([0, *widths]) / sum(widths)
    return [
        axes.inset_axes((left + 0.01, 0, share - 0.02, 1))
        for left, share in zip(edges, np.diff(edges), strict=False)
    ]
