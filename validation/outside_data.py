"""Other people's files: each folder imports with one command and gives the right answer."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from commands import critica
from scoreboard import Scoreboard, data_directory

from critica.workflow.scaling.tables import read_curves

ISING = 2.269185
FOLDERS = {
    "ising_square": (ISING, np.inf),
    "ising_text": (ISING, np.inf),
    "ising_last_column": (ISING, np.inf),
    "quantum_chain": (0.5, 0.07),
}
TWINS = {"perc2d_site": "perc2d_site.csv", "ising-square-X.dat": "ising2d_chi.csv"}


def check_folder(board, folder, truth, tolerance, scratch):
    store = scratch / f"{folder.name}.zarr"
    critica("import", folder, "-o", store, "--json").json()
    found = critica("run", store, "--seed", 1, "--json", "-o", scratch / folder.name).json()
    points = [transition["critical_point"] for transition in found["transitions"]]
    met = len(points) == 1 and abs(points[0]["value"] - truth) <= min(
        3 * points[0]["error"], tolerance
    )
    target = f"{truth} within 3 errors" + (f" and {tolerance}" if tolerance < np.inf else "")
    measured = ", ".join(f"{point['value']:.4f} ± {point['error']:.4f}" for point in points)
    board.check(folder.name, target, measured or "no transition", met)


def check_twins(board, published, clean, scratch):
    def rows(path):
        curves, _ = read_curves(path)
        table = np.array([curves.error, curves.value, curves.control, curves.size])
        return table[:, np.lexsort(table)]

    same = np.allclose(rows(published), rows(clean), rtol=1e-9, atol=0)
    board.check(published.name, f"the rows of {clean.name}", "equal" if same else "other", same)
    first, second = (
        critica("scale", path, "--json", cwd=scratch).json()["transitions"][0]["critical_point"]
        for path in (published, clean)
    )
    apart = abs(first["value"] - second["value"]) / second["error"]
    board.check(
        published.name, f"the result of {clean.name}", f"{apart:.1g} errors apart", apart < 1e-3
    )


if (data := data_directory()) is None:
    print("No folder of outside data was given.")
    sys.exit()
board, tables = Scoreboard(), data.resolve() / "tables"
with tempfile.TemporaryDirectory() as scratch:
    for name, (truth, tolerance) in FOLDERS.items():
        check_folder(board, data / "configurations" / name, truth, tolerance, Path(scratch))
    for name, twin in TWINS.items():
        check_twins(board, tables / "as-published" / name, tables / twin, scratch)
board.finish()
