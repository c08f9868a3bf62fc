"""What all figures share: colours that colour-blind readers can tell apart, and plain text."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.rcsetup import cycler

# Okabe and Ito's palette.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PINK, SKY, YELLOW, BLACK = "#CC79A7", "#56B4E9", "#F0E442", "#000000"
COLOURS = (BLUE, ORANGE, GREEN, RED, PINK, SKY, BLACK, YELLOW)
GREY = "#767676"
MARKERS = "osD^vP<X>"
SEQUENTIAL, DIVERGING, CYCLIC = "viridis", "RdBu_r", "twilight"

SETTINGS: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.formatter.useoffset": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "font.size": 10,
    "image.cmap": SEQUENTIAL,
    "legend.fontsize": "small",
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "savefig.dpi": 160,
}


@dataclass(frozen=True)
class Panel:
    """One figure of a report. ``name`` is its file name, and never holds a user's text.

    ``size`` is in inches; a figure wider than 7 takes a whole row of the page.
    """

    name: str
    section: str
    caption: str
    draw: Callable[[Axes], object]
    size: tuple[float, float] = (5.2, 3.7)


def label(axes: Axes, x: str = "", y: str = "", title: str = "") -> None:
    """Label the axes. A ``$`` in a user's name stays a dollar sign."""
    axes.set_xlabel(x, parse_math=False)
    axes.set_ylabel(y, parse_math=False)
    axes.set_title(title, parse_math=False)


def legend(axes: Axes, **options: Any) -> None:
    """Add a legend of plain text, if anything has a label."""
    if axes.get_legend_handles_labels()[0]:
        for text in axes.legend(**options).get_texts():
            text.set_parse_math(False)


def size_styles(sizes: Iterable[float]) -> dict[float, dict[str, Any]]:
    """A colour and a marker for each size, from light for the smallest to dark for the largest."""
    ordered = sorted(set(sizes))
    colours = mpl.colormaps[SEQUENTIAL](np.linspace(0.85, 0, len(ordered)))
    return {
        size: {"color": tuple(colours[index]), "marker": MARKERS[index % len(MARKERS)]}
        for index, size in enumerate(ordered)
    }
