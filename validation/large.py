"""Import, reduce, iterate and run on 8 GB in under 2 GB, in time about linear from a tenth.

It needs 18 GB of disk, in the temporary folder.
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from commands import critica
from scoreboard import Scoreboard

from critica import open_ensemble

TRUTH, GIGABYTES = 2.269185, 8
SIZES, TEMPERATURES = (32, 48, 64), np.linspace(2.1, 2.5, 21).round(3)


def write_files(folder, seeds, gigabytes):
    """One npy file per size. Real samples, each copied under random lattice translations."""
    rng = np.random.default_rng(0)
    each = round(gigabytes * 1e9 / len(TEMPERATURES) / sum(size**2 for size in SIZES))
    folder.mkdir()
    for size in SIZES:
        child = seeds[f"size_{size}"]
        np.save(folder.with_name(f"T{size}.npy"), np.repeat(TEMPERATURES, each))
        with (folder / f"ising_L{size}.npy").open("wb") as file:
            shape = (len(TEMPERATURES) * each, size * size)
            header = {"descr": "|i1", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
            for value in TEMPERATURES:
                spins = (
                    2 * child["configuration"][child["control"] == value].values.view(np.int8) - 1
                )
                # Copies of a sample stand together, so that they show as autocorrelation.
                for rows in np.array_split(np.arange(each) * len(spins) // each, each // 2000 + 1):
                    file.write(np.roll(spins[rows], rng.integers(size, size=2), (1, 2)).data)


def measure(scratch, seeds, gigabytes):
    files, store = scratch / "files", scratch / "large.zarr"
    write_files(files, seeds, gigabytes)
    labels = ["--control-file", scratch / "T{size}.npy"]
    outcomes = {"import": critica("import", files, *labels, "-o", store, "--json")}
    shutil.rmtree(files)
    for verb in ("reduce", "iterate", "run"):
        outcomes[verb] = critica(verb, store, "--seed", 1, "--json", cwd=scratch)
    shutil.rmtree(store)
    return outcomes


board = Scoreboard()
with tempfile.TemporaryDirectory() as folder:
    scratch = Path(folder)
    grid = ["--sizes", ",".join(map(str, SIZES)), "--control", ",".join(map(str, TEMPERATURES))]
    critica("sample", "ising", *grid, "--seed", 1, "-o", scratch / "seeds", "--json").json()
    seeds = open_ensemble(scratch / "seeds")
    tenth, whole = (measure(scratch, seeds, size) for size in (GIGABYTES / 10, GIGABYTES))
for verb, outcome in whole.items():
    outcome.json()
    memory = f"{outcome.peak_gb:.2f} GB ({tenth[verb].peak_gb:.2f} at a tenth)"
    board.check(f"{verb}, {GIGABYTES} GB", "under 2 GB", memory, outcome.peak_gb < 2)
    ratio = outcome.cpu_seconds / tenth[verb].cpu_seconds
    time = f"{ratio:.1f}× ({outcome.cpu_seconds:.0f} CPU seconds)"
    board.check(f"{verb}, ten times the samples", "at most 12× the time", time, ratio <= 12)
points = [transition["critical_point"] for transition in whole["run"].json()["transitions"]]
met = len(points) == 1 and abs(points[0]["value"] - TRUTH) <= 3 * points[0]["error"]
board.check("run's answer", f"{TRUTH} within 3 errors", str(points), met)
board.finish()
