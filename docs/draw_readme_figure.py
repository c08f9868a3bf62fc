"""Draws the README's figure: python docs/draw_readme_figure.py DIR, the folder of the main job."""

import sys
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure

import critica
from critica.reporting import order_figures, scaling_figures, style

(segment,) = critica.report(sys.argv[1]).evidence.segments
with matplotlib.style.context(style.SETTINGS):
    figure = Figure((9, 3.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    order_figures.means(left, segment.order_parameter, "temperature")
    left.set_xlim(0.9, 1.15)
    scaling_figures.plot_collapse(right, segment.scaling)
    figure.savefig(Path(__file__).with_name("potts.png"), dpi=110)
