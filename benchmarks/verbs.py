"""Times every verb with every built-in plugin, by the command line and in Python.

    python benchmarks/verbs.py [start] [sample] [store] [learn] [scale] [run] [shapes] ...

Each case has a small input and one at least ten times larger. The command is a fresh process, with
its peak memory; the Python call is in this process, after the command has filled the kernel cache.
"""

import os
import shlex
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import critica

sys.path.append(str(Path(__file__).parents[1] / "validation"))
import commands


def row(label, words, call=None, cores=None):
    allowed = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, allowed[:cores])  # The command inherits this.
    outcome = commands.critica(*shlex.split(words))
    os.sched_setaffinity(0, allowed)
    if outcome.status:
        raise RuntimeError(f"{words}: {outcome.stderr}")
    inside = ""
    if call:
        began = time.perf_counter()
        call()
        inside = f"{time.perf_counter() - began:.2f} s"
    times = f"{outcome.seconds:.2f} s | {outcome.cpu_seconds:.2f} s"
    print(f"| {label} | {times} | {outcome.peak_gb:.2f} GB | {inside} |", flush=True)
    return outcome.seconds


def sample_row(model, parameters, size, controls, draws):
    settings = " ".join(f"-p {name}={value}" for name, value in parameters.items())
    grid = ",".join(map(str, controls))
    stem = tempfile.mkdtemp(dir=".")
    row(
        f"sample {model} {settings}, size {size}, {len(controls)} × 8 × {draws}",
        f"sample {model} {settings} --sizes {size} --control {grid} --draws {draws} -o {stem}/a",
        lambda: critica.sample(
            model,
            parameters=parameters,
            sizes=size,
            control=controls,
            draws=draws,
            output=f"{stem}/b",
        ),
    )


def start():
    row("--help", "--help")
    row("plugins", "plugins")
    tiny = "sample potts --sizes 8 --control 1 --draws 10 -o"
    row("tiny sample, first", f"{tiny} first")
    row("tiny sample, warm", f"{tiny} second")
    row("info", "info second")
    job = "run potts -p q=3 --sizes 24 --seed 1 -o"
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache
        row("run at one size, empty kernel cache", f"{job} cold")
        row("run at one size, warm", f"{job} warm")
        del os.environ["NUMBA_CACHE_DIR"]


def sample():
    for draws in (50, 500):
        sample_row("potts", {"q": 6, "lattice": "triangular"}, 21, [1.1, 1.2, 1.4], draws)
        sample_row("ising", {"lattice": "cubic"}, 11, [4.2, 4.5, 4.8], draws)
        sample_row("clock", {"q": 5}, 27, [0.8, 0.95, 1.1], draws)
        sample_row("perceptron", {}, 45, [1.8, 2.0, 2.2], draws)
    for points in (40, 400):
        sample_row("ising", {"lattice": "honeycomb"}, 13, np.linspace(1, 2, points).tolist(), 2)


def stores():
    for draws in (10, 100):
        path = f"store-{draws}"
        grid = np.linspace(1.2, 2.0, 23)
        options = {"parameters": {"q": 3, "lattice": "triangular"}, "seed": 1, "output": path}
        critica.sample("potts", sizes=[9, 15, 21], control=grid, draws=draws, **options)
        yield path, f"{8 * draws * grid.size * 3:,} samples"


def store():
    for path, label in stores():
        row(
            f"info --verify, {label}",
            f"info {path} --verify",
            lambda p=path: critica.info(p, verify=True),
        )
        for name, data in critica.open_ensemble(path).children.items():
            np.savez(f"{path}-{name}.npz", spins=data["configuration"], T=data["control"])
        files = f"{path}-size_{{size}}.npz"
        row(
            f"import, {label}",
            f"import {files} -o {path}-a",
            lambda p=path, f=files: critica.import_ensemble(f, output=f"{p}-b"),
        )


def learn():
    listing = critica.plugins().plugins
    verbs = {"reducer": "reduce", "classifier": "iterate"}
    for path, label in stores():
        for plugin in (each for each in listing if each.kind in verbs):
            verb, choice = verbs[plugin.kind], {plugin.kind: plugin.name}
            row(
                f"{verb} {plugin.name}, {label}",
                f"{verb} {path} --{plugin.kind} {plugin.name} --seed 1",
                lambda p=path, v=verb, c=choice: getattr(critica, v)(p, seed=1, **c),
            )


def scale():
    for path, label in stores():
        for name in ("collapse", "crossing", "shift"):
            row(
                f"scale {name}, {label}",
                f"scale {path} --observable binder_cumulant --estimator {name}",
                lambda p=path, n=name: critica.scale(p, observable="binder_cumulant", estimator=n),
            )


def run():
    for path, label in stores():
        row(
            f"run, {label}",
            f"run {path} --seed 1 -o {path}-run",
            lambda p=path: critica.run(p, seed=1),
        )
        row(f"report, {label}", f"report {path}-run", lambda p=path: critica.report(f"{p}-run"))


def shapes():
    """Three dimensions, a slow sweep and a few long chains, each at ten times the samples too."""
    designs = {
        "cubic": ("ising -p lattice=cubic --sizes 5,7,11,15 --control 4:5:13 --draws {}", 100),
        "sweep": ("ising --sizes 9,13,19 --control 1.5:3.2:{} --chains 2 --draws 2", 100),
        "long": ("potts -p q=6 --sizes 7,9,13 --control 0.74:0.92:7 --draws {}", 1000),
    }
    for name, (words, fewest) in designs.items():
        for count in (fewest, 10 * fewest):
            path = f"{name}-{count}"
            row(f"sample {path}", f"sample {words.format(count)} --seed 1 -o {path}")
            for verb in ("info", "scale", "run --seed 1"):
                row(f"{verb} {path}", f"{verb} {path}")


def default_classifier():
    jobs = [f"iterate potts -p q=3 --size 24 --seed {seed}" for seed in (1, 2, 3)]
    pooled, cnn = np.sum(
        [[row(f"{job} {c}", f"{job} --classifier {c}") for c in ("pooled", "cnn")] for job in jobs],
        axis=0,
    )
    print(f"pooled against cnn, as commands: {cnn / pooled:.2f}× (target 5)")


def two_cores():
    grid = "--sizes 45,81 --control 0.97:1.02:10 --draws 2500"
    for job, target in ((f"sample potts -p q=3 {grid}", 1.8), ("run potts -p q=3", 1.5)):
        verb = job.split()[0]
        two, one = (
            row(f"{job}, {n} cores", f"{job} --seed 1 -o {verb}-{n}", cores=n) for n in (2, 1)
        )
        print(f"{verb}, two cores against one: {one / two:.2f}× (target {target})")


GROUPS = (start, sample, store, learn, scale, run, shapes, default_classifier, two_cores)

if __name__ == "__main__":
    print("| Case | Command | CPU | Peak memory | Python |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for group in GROUPS:
            if group.__name__ in (sys.argv[1:] or [group.__name__]):
                group()
