"""Times the spin samplers beside mcising at Tc, through the public API.

    pip install mcising
    python benchmarks/samplers.py [local] [clusters] [wolff] [default] [stored] [cores] [memory]

Kernel times are the best of three, per site and sweep, with set-up and measurement included for
critica and excluded for mcising. "bits" is the time of the update's random numbers alone.
"""

import contextlib
import itertools
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

os.environ["RAYON_NUM_THREADS"] = "1"

import numba
import numpy as np
import psutil
from mcising import IsingSimulation

import critica
from critica.statistics.autocorrelation import effective_size
from critica_plugins.spins import Ising, Potts
from critica_plugins.spins.kernels.random import (
    STATE_WORDS,
    close_streams,
    open_streams,
    random_bytes,
    random_word,
)
from critica_plugins.spins.kernels.vectors import LANES, filled, store

CORES = sorted(os.sched_getaffinity(0))
PLAIN_ALGORITHMS = ("metropolis", "heat-bath", "swendsen-wang", "wolff")
STATES = (2, 3, 10, 16)
DIMENSIONS = {"square": 2, "cubic": 3}
CUBIC_POTTS_TC = {10: 1.14, 16: 0.99}  # Near enough for timing; the others are built in.


def best_of_three(call):
    """The shortest time of a call, and what that call returned."""
    timings = []
    for _ in range(3):
        start = time.process_time()
        result = call()
        timings.append((time.process_time() - start, result))
    return min(timings, key=lambda timing: timing[0])


@numba.njit
def _draw_vectors(rng, count, out):
    streams, total = open_streams(rng), filled(0)
    for _ in range(count):
        streams, random = random_bytes(streams)
        total = total ^ random
    store(out, 0, total)
    close_streams(rng, streams)


@numba.njit
def _draw_words(rng, count):
    total = np.uint64(0)
    for _ in range(count):
        total ^= random_word(rng)
    return total


def random_ns(scalar=False):
    """Nanoseconds for a random byte in a vector, or for a scalar word."""
    rng, count = np.random.SeedSequence(0).generate_state(STATE_WORDS, np.uint64), 10**7
    if scalar:
        return best_of_three(lambda: _draw_words(rng, count))[0] / count * 1e9
    out = np.empty(LANES, np.uint8)
    return best_of_three(lambda: _draw_vectors(rng, count, out))[0] / (count * LANES) * 1e9


def peer(lattice, size, algorithm):
    """An equilibrated mcising simulation."""
    warm = IsingSimulation(size, 1.0, 0.0, 0.0, 0.0, 1, "swendsen_wang", lattice)
    warm.sweep(30, temperature=Ising(lattice=lattice).exact_critical_point())
    simulation = IsingSimulation(size, 1.0, 0.0, 0.0, 0.0, 2, algorithm, lattice)
    simulation.set_spins(warm.get_spins())
    return simulation


def peer_ns(lattice, size, algorithm):
    simulation = peer(lattice, size, algorithm.replace("-", "_"))
    temperature = Ising(lattice=lattice).exact_critical_point()
    sweeps = max(4, 3_000_000 // simulation.num_sites) * (10 if algorithm == "wolff" else 1)
    timings = []
    for _ in range(3):
        start = time.process_time()
        _, attempted, _ = simulation.sweep(sweeps, temperature=temperature)
        timings.append((time.process_time() - start) / attempted * 1e9)
    return min(timings)


def own_ns(q, lattice, size, chains, algorithm, work):
    """Nanoseconds for each site visited, by chains that have been warmed up."""
    model = Ising(lattice=lattice) if q == 2 else Potts(q=q, lattice=lattice)
    sites = model.layout(size).sites
    temperature = model.exact_critical_point() or CUBIC_POTTS_TC[q]
    sweeps = max(20, int(work / (chains * sites)))
    common = {"size": size, "controls": (temperature,), "chains": chains, "draws": 1, "seed": 1}
    common |= {"first_chain": 1, "sweeps": sweeps, "warmup": 0, "algorithm": algorithm}
    state = model.sample(critica.Request(**common)).state
    seconds, draws = best_of_three(lambda: model.sample(critica.Request(**common, resume=state)))
    if algorithm == "wolff":
        return seconds / (draws.cost / state[0].chains.site_cost) * 1e9  # Cost counts the flips.
    return seconds / (chains * sweeps * sites) * 1e9


def report(case, ratio, target, detail):
    verdict = "ok  " if ratio >= target else "MISS"
    print(f"{verdict} | {case} | {ratio:.1f}× (target {target}×) | {detail}", flush=True)


def compare(algorithm, cases, target, work, bits_ns, states=STATES):
    for lattice, size, chains in cases:
        theirs = peer_ns(lattice, size, algorithm)
        ours = {q: own_ns(q, lattice, size, chains, algorithm, work) for q in states}
        each = ", ".join(f"q={q} {ns:.3g}" for q, ns in ours.items())
        limit = bits_ns(DIMENSIONS[lattice])
        detail = f"ns: mcising {theirs:.3g}; {each}; bits {limit:.2g}"
        case = f"{algorithm}, {lattice} L={size}, {chains} chains"
        report(case, theirs / max(ours.values()), target, detail)


def local():
    byte = random_ns()
    cases = [*(("square", size, 256) for size in (16, 32, 64, 128)), ("cubic", 16, 256)]
    compare("metropolis", cases, 20, 6e8, lambda _: 3 * byte)
    compare("metropolis", [("square", 1024, 1)], 10, 6e8, lambda _: 3 * byte)


def clusters():
    byte = random_ns()
    cases = [("square", 16, 8), ("square", 16, 1), ("square", 128, 1), ("square", 1024, 1)]
    compare("swendsen-wang", [*cases, ("cubic", 32, 1)], 5, 2e7, lambda d: (2 * d + 1) * byte)


def wolff():
    word = random_ns(scalar=True)
    cases = [("square", 32, 1), ("square", 128, 1), ("cubic", 32, 1)]
    compare("wolff", cases, 2, 3e7, lambda d: 2 * d * word)


def independent(energy, order):
    return min(effective_size(energy), effective_size(np.abs(order)))


def samples_per_second(model, size, temperature, algorithm, budget=0.4):
    """After warm-up, and without the store. Zero if warm-up alone takes twice the budget."""
    request = critica.Request(
        size=size, controls=(temperature,), chains=8, draws=4, seed=1, algorithm=algorithm
    )
    try:
        warm = model.sample(replace(request, patience=2 * budget))
    except critica.SamplingError:
        return 0.0
    request = replace(request, resume=warm.state)
    request = replace(request, draws=max(30, int(4 * budget / model.sample(request).cost)))
    start = time.process_time()
    observables = model.sample(request).observables.values()
    return independent(*(values[0] for values in observables)) / (time.process_time() - start)


def default():
    cases = {
        "Ising L=16": (Ising(), 16, None),
        "Ising L=64": (Ising(), 64, None),
        "Ising L=64, T=3.5": (Ising(), 64, 3.5),
        "cubic Ising L=16": (Ising(lattice="cubic"), 16, None),
        "antiferromagnet in a field, L=32": (Ising(coupling=-1, field=1.5), 32, 2.03),
        "Potts q=3, L=48": (Potts(), 48, None),
        "Potts q=10, L=24": (Potts(q=10), 24, None),
    }
    for case, (model, size, temperature) in cases.items():
        job = model, size, temperature or model.exact_critical_point()
        rates = {name: samples_per_second(*job, name) for name in PLAIN_ALGORITHMS}
        own, best = samples_per_second(*job, None), max(rates, key=rates.get)
        detail = f"a second: {best} {rates[best]:,.0f}; default {own:,.0f}"
        report(f"default against the best plain update, {case}", own / rates[best], 1, detail)


def peer_samples_per_second(size, algorithm, folder):
    """With the best of several spacings, no warm-up, and a bare np.save."""
    simulation, temperature = peer("square", size, algorithm), Ising().exact_critical_point()
    spacings = {"metropolis": (16, 64), "swendsen_wang": (2, 6), "wolff": (4, 12)}[algorithm]
    rates = []
    for spacing in spacings:
        spacing *= (size // 32) ** 2 if algorithm == "metropolis" else 1
        draws = (1e8 if algorithm == "metropolis" else 5e7) // (spacing * size**2)
        start = time.perf_counter()
        out = simulation.production_sweeps(
            max(int(draws), 20), spacing, temperature=temperature, store_configs=True
        )
        np.save(Path(folder, "peer.npy"), out["configurations"])
        seconds = time.perf_counter() - start
        rates.append(independent(out["energies"], out["magnetizations"]) / seconds)
    return max(rates)


def confine(cores):
    """Hold every thread to so many cores, or the store's writer would take another."""
    for thread in psutil.Process().threads():
        with contextlib.suppress(ProcessLookupError):
            os.sched_setaffinity(thread.id, CORES[:cores])


def sample_to_disk(folder, size, draws, workers, control=None, seed=1):
    confine(workers)
    control = control or Ising().exact_critical_point()
    store = Path(tempfile.mkdtemp(dir=folder), "store.zarr")
    options = {"draws": draws, "seed": seed, "output": store, "workers": workers}
    return critica.sample("ising", sizes=size, control=control, **options)


def stored():
    with tempfile.TemporaryDirectory() as folder:
        sample_to_disk(folder, 8, 10, 1)
        for size, draws in ((32, 10_000), (128, 500)):
            algorithms = ("metropolis", "swendsen_wang", "wolff")
            theirs = {name: peer_samples_per_second(size, name, folder) for name in algorithms}
            start = time.perf_counter()
            tree = sample_to_disk(folder, size, draws, 1)
            seconds = time.perf_counter() - start
            data = tree[f"size_{size}"].to_dataset().drop_vars("configuration").compute()
            data = data.sortby(["chain", "draw"])
            series = (
                data[name].values.reshape(-1, draws) for name in ("energy", "order_parameter")
            )
            ours, best = independent(*series) / seconds, max(theirs, key=theirs.get)
            detail = f"a second: mcising {best} {theirs[best]:,.0f}; critica {ours:,.0f}"
            report(f"independent samples to disk, L={size}", ours / theirs[best], 5, detail)


def cores():
    with tempfile.TemporaryDirectory() as folder:
        sample_to_disk(folder, 8, 10, 1)
        jobs = {
            "L=128, one temperature": (128, 2500, None),
            "L=48, 20 temperatures": (48, 1200, list(np.linspace(2.1, 2.5, 20))),
        }
        for case, (size, draws, control) in jobs.items():
            seconds = {1: 0.0, 2: 0.0}
            # The seed sets each task's spacing, and so how evenly they share the work.
            for seed, workers in itertools.product(range(3), seconds):
                start = time.perf_counter()
                sample_to_disk(folder, size, draws, workers, control, seed)
                seconds[workers] += time.perf_counter() - start
            one, two = seconds.values()
            report(f"two cores, {case}", one / two, 1.8, f"{one:.2f} s and {two:.2f} s")


PEAK_GROWTH = """
import re, sys, tempfile, critica
def peak(size):
    with tempfile.TemporaryDirectory() as folder:
        critica.sample("ising", sizes=size, control=3.0, chains=1, draws=2, workers=1,
                       output=folder + "/store.zarr", algorithm=sys.argv[1] or None, **{options})
    # Unlike getrusage, this does not start from the parent's peak.
    return 1024 * int(re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1])
small = peak(16)
print((peak(4096) - small) / 4096**2)
"""


def memory():
    fixed = {"warmup": 2, "sweeps": 1}
    for algorithm, options in (("", {}), ("swendsen-wang", fixed), ("wolff", fixed)):
        command = [sys.executable, "-c", PEAK_GROWTH.format(options=options), algorithm]
        used = float(subprocess.run(command, capture_output=True, check=True).stdout)
        verdict = "ok  " if used <= 24 else "MISS"
        case = f"memory, one chain, L=4096, {algorithm or 'default'}"
        print(f"{verdict} | {case} | {used:.1f} bytes a site (target 24)", flush=True)


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (local, clusters, wolff, default, stored, cores, memory)
    }
    for name in sys.argv[1:] or parts:
        parts[name]()
