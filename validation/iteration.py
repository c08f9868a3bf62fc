"""Fig. 3 of the iterative proposal in full, and the iteration on other people's samples.

Draws Figs. 2 to 4 into critica-out/iteration/. The twenty runs take a quarter of an hour.
"""

import math
import tempfile
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure
from scoreboard import Scoreboard, data_directory

import critica
from critica.reporting import iteration_figures, style
from critica.workflow import publishing
from critica.workflow.execution import computing
from critica.workflow.iteration.narrowing import iterate_source
from critica.workflow.reduction import reduce_source
from critica.workflow.sources.opening import open_source

SIZE = 24
TOLERANCE = {3: 0.03, 7: 0.015}
STARTS = [(0.25, 1.2), (0.4, 1.5), (0.5, 1.1), (0.6, 1.4), (0.7, 1.3)]
PAPER_REACH = 0.2
ANY_TEMPERATURE = (0.01, math.inf)
OUTPUT = Path("critica-out", "iteration")


def check(board, case, iteration, exact, tolerance):
    off = math.inf if iteration.estimate is None else iteration.estimate / exact - 1
    rounds = len(iteration.trajectory) - 1
    (low, high), start = iteration.boundaries, iteration.trajectory[0]
    measured = f"{off:+.2%}, {low:.4f} to {high:.4f}, {rounds} rounds ({iteration.stop_reason})"
    # The midpoint of a bracket that never narrowed could only be right by luck.
    met = abs(off) <= tolerance and high - low <= (start.high - start.low) / 2
    board.check(case, f"within {tolerance:.1%} of {exact:.6g}", measured, met)


def five_runs(board, axes, q, classifier):
    exact = 1 / math.log(1 + math.sqrt(q))
    runs = []
    for seed, start in enumerate(STARTS):
        with computing(), open_source("potts", {"q": q}, seed) as source:
            run, _ = iterate_source(
                source, SIZE, classifier, start, seed, reach=PAPER_REACH, limits=ANY_TEMPERATURE
            )
            if not runs:
                run.evidence.reduction = reduce_source(source, SIZE, seed=seed)
                publishing.save(run, OUTPUT / f"q{q}-{classifier}")
        check(board, f"q = {q}, {classifier}, from {start}", run, exact, TOLERANCE[q])
        runs.append(run)
    iteration_figures.trajectories(axes, runs, reference=exact)
    axes.set_title(f"q = {q}, {classifier}")


def figure_3(board):
    with matplotlib.style.context(style.SETTINGS):
        figure = Figure((10, 7), layout="constrained")
        for q, row in zip(TOLERANCE, figure.subplots(2, 2), strict=True):
            for classifier, axes in zip(("cnn", "blstm"), row, strict=True):
                five_runs(board, axes, q, classifier)
        figure.savefig(OUTPUT / "trajectories.png")


def reducers(board):
    exact = 1 / math.log(1 + math.sqrt(3))
    for name in ("pca", "svd", "mds", "isomap", "lle", "umap"):
        gaps = critica.reduce(
            "potts", parameters={"q": 3}, size=SIZE, reducer=name, seed=0
        ).boundaries
        measured = ", ".join(f"{low:.3f} to {high:.3f}" for low, high in gaps) or "one phase"
        met = len(gaps) == 1 and gaps[0][0] < exact < gaps[0][1]
        board.check(f"q = 3, {name}", f"two phases, either side of {exact:.4f}", measured, met)


def outside_samples(board, data):
    with tempfile.TemporaryDirectory() as scratch:
        store = Path(scratch, "ising.zarr")
        critica.import_ensemble(data / "configurations" / "ising_square", output=store)
        run = critica.iterate(store, size=60, seed=0)
    check(board, "imported Ising samples, L = 60, pooled", run, 2.269185, 0.03)


if __name__ == "__main__":
    board = Scoreboard()
    if data := data_directory():
        outside_samples(board, data)
    reducers(board)
    figure_3(board)
    board.finish()
