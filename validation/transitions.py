"""`critica.run` with default settings, on cases whose answers are known.

python validation/transitions.py [DATA_DIR] [--only=models,lattices,...] [--seed=N]
"""

import math
import resource
import sys
import time
from pathlib import Path

import numpy as np
from scoreboard import Scoreboard, data_directory, option

import critica
from critica_plugins.spins import Clock, Ising, Potts

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import disguises

SEED = option("seed", 0)
ISING = 2 / math.log(1 + math.sqrt(2))
SIZES = (12, 16, 24, 32)
board = Scoreboard()


def potts(q):
    return 1 / math.log(1 + math.sqrt(q))


def timed_run(subject, **options):
    began = time.perf_counter()
    return critica.run(subject, **{"seed": SEED, **options}), time.perf_counter() - began


def check_points(case, findings, truths, tolerance, status="confirmed"):
    """Each truth has its own transition, within the tolerance and within three error bars."""
    target = f"within {100 * tolerance:g}% and 3σ"
    found = [each for each in findings.transitions if each.status == status]
    if len(found) != len(truths):
        board.check(case, target, " ".join(str(findings).split()), False)
        return None
    for transition, truth in zip(found, truths, strict=True):
        point = transition.critical_point
        miss = abs(point.value - truth)
        measured = f"{point} for {truth:.6f}: {100 * miss / truth:.3f}%, {miss / point.error:.1f}σ"
        board.check(case, target, measured, miss <= min(tolerance * truth, 3 * point.error))
    return found[0]


def check_nu(case, transition, truth, tolerance):
    nu = transition and transition.exponents.get("nu")
    met = bool(nu) and abs(nu.value - truth) <= min(tolerance * truth, 3 * nu.error)
    board.check(f"{case}, ν", f"{truth:.3f} within {tolerance:.0%} and 3σ", str(nu), met)


def models():
    rng = np.random.default_rng(SEED)
    cases = {
        2: (["continuous"], 1),
        3: (["continuous"], 5 / 6),
        4: (["continuous", None], None),
        5: (["first", None], None),
        7: (["first"], None),
        10: (["first"], None),
    }
    for q, (orders, nu) in cases.items():
        coupling = round(rng.uniform(0.3, 3), 3)
        case = f"Potts q={q}, J={coupling}"
        findings, seconds = timed_run(Potts(q=q, coupling=coupling))
        found = check_points(case, findings, [coupling * potts(q)], 5e-4)
        board.check(f"{case}, time", "120 s", f"{seconds:.0f} s", seconds < 120)
        order = found.order if found else "no transition"
        board.check(f"{case}, order", " or ".join(map(str, orders)), str(order), order in orders)
        if nu:
            check_nu(case, found, nu, 0.05)


def precise():
    findings, seconds = timed_run(Potts(q=3), precision=1e-4)
    check_points("Potts q=3, precision 1e-4", findings, [potts(3)], 2e-4)
    board.check("Potts q=3, precision 1e-4, time", "1200 s", f"{seconds:.0f} s", seconds < 1200)


def lattices():
    def from_cubic(*coefficients):
        return 1 / math.log(1 + np.roots(coefficients).real.max())

    cases = {
        "Triangular Potts q=3": (Potts(q=3, lattice="triangular"), from_cubic(1, 3, 0, -3)),
        "Honeycomb Potts q=3": (Potts(q=3, lattice="honeycomb"), from_cubic(1, 0, -9, -9)),
        "Cubic Ising": (Ising(lattice="cubic"), 4.511523),
        "Clock q=4": (Clock(q=4), ISING / 2),
        "Ising antiferromagnet": (Ising(coupling=-1), ISING),
    }
    for case, (model, truth) in cases.items():
        findings, seconds = timed_run(model)
        check_points(f"{case} ({seconds:.0f} s)", findings, [truth], 1e-3)


def stores():
    rng = np.random.default_rng(SEED)
    three = disguises.stored("potts", SIZES, np.linspace(0.8, 1.25, 31), q=3, seed=SEED)
    grid = np.linspace(1.7, 3.9, 56)
    ising = disguises.stored("ising", SIZES, grid, seed=SEED)
    stronger = disguises.stored("ising", SIZES, grid, coupling=1.4, seed=SEED + 1)
    cases = {
        "States renamed": (disguises.renamed(three, rng), [potts(3)], 5e-3),
        "Mattis glass, q=3": (disguises.mattis_glass(three, rng), [potts(3)], 5e-3),
        "Mattis glass, Ising": (disguises.mattis_glass(ising, rng), [ISING], 5e-3),
        "Ordered at the high end": (disguises.mirrored(three), [1 / potts(3)], 5e-3),
        "Products of two signs": (disguises.sign_pairs(ising, rng), [ISING], 0.015),
        "The same, side by side": (disguises.sign_pairs(ising, rng, True), [ISING], 0.015),
        "Two layers": (disguises.two_layers(ising, stronger), [ISING, 1.4 * ISING], 5e-3),
    }
    for case, (ensemble, truths, tolerance) in cases.items():
        check_points(case, timed_run(ensemble)[0], truths, tolerance)


def outside():
    if folder := data_directory():
        ensemble = critica.import_ensemble(folder / "configurations/ising_square/L{size}_ising.npz")
        found = check_points("ising_square", timed_run(ensemble)[0], [ISING], 3e-3)
        check_nu("ising_square", found, 1, 0.12)
        largest = found.sizes[-1].pseudo_critical_point
        met = abs(largest.value / ISING - 1) < 0.03
        board.check("ising_square, size 60", "within 3%", str(largest), met)


def nothing():
    rng = np.random.default_rng(SEED)
    ising = disguises.stored("ising", SIZES, np.linspace(1.5, 3.5, 31), seed=SEED)
    in_field = disguises.stored(
        "ising", (8, 12, 16, 24), np.linspace(1, 5, 31), field=0.1, seed=SEED
    )
    chain = disguises.stored(
        "ising", (16, 32, 64, 128), np.linspace(0.2, 2, 31), lattice="chain", seed=SEED
    )
    cases = {
        "Ising chain": (Ising(lattice="chain"), {}),
        "Ising chain, stored": (chain, {}),
        "Ising in a field of 0.1": (Ising(field=0.1), {}),
        "Ising in a field of 0.1, stored": (in_field, {}),
        "Ising in a field of 0.5": (Ising(field=0.5), {}),
        "Independent spins, gentle bias": (disguises.biased_coins(ising, rng, 2), {}),
        "Independent spins, steep bias": (disguises.biased_coins(ising, rng, 12), {}),
        "Inside the ordered phase": (Potts(q=3), {"range": (0.5, 0.96)}),
        "Inside the disordered phase": (Ising(), {"range": (2.35, 4)}),
        "Inside the disordered phase, stored": (ising, {"range": (2.35, 3.5)}),
        "Clock q=6, whose transitions are BKT": (Clock(q=6), {"budget": 20}),
        "Shuffled control values": (disguises.shuffled(ising, rng), {}),
    }
    for case, (subject, options) in cases.items():
        findings, seconds = timed_run(subject, **options)
        met = all(each.status != "confirmed" for each in findings.transitions)
        answer = findings.describe().splitlines()[0]
        board.check(f"{case} ({seconds:.0f} s)", "no confirmed transition", answer, met)


def one_size():
    for q, size in [(2, 16), (3, 24), (7, 16), (10, 12)]:
        findings = timed_run(Potts(q=q), sizes=size)[0]
        check_points(f"Potts q={q}, size {size} alone", findings, [potts(q)], 0.05, "candidate")


def coverage():
    """Small cases over seeds and ranges: how often is the truth within two error bars?"""
    rng = np.random.default_rng(SEED)
    pulls, moves = [], []
    for trial in range(option("trials", 40)):
        q = (2, 3, 2, 3, 4, 7)[trial % 6]
        reach = 0.45 / math.sqrt(q)
        grid = (
            potts(q) * np.linspace(1 - reach, 1 + reach, 41 + trial % 7) * rng.uniform(0.98, 1.02)
        )
        seed = 1000 * SEED + trial
        ensemble = disguises.stored("potts", (8, 12, 16, 24), grid, q=q, seed=seed)
        ranges = [
            (grid[rng.integers(8)], grid[-1 - rng.integers(8)]) for _ in range(1 + (trial % 4 == 0))
        ]
        runs = [critica.run(ensemble, range=span, seed=seed).transitions for span in ranges]
        points = [found[0].critical_point for found in runs if len(found) == 1]
        pulls.append((points[0].value - potts(q)) / points[0].error if points else math.inf)
        if len(points) == 2:
            moves.append(abs(points[0].value - points[1].value) / points[0].error)
    share = np.mean(np.abs(pulls) <= 2)
    rms = np.sqrt(np.mean(np.square(pulls)))
    measured = f"{share:.0%}; RMS {rms:.2f}σ, worst {np.abs(pulls).max():.1f}σ"
    board.check(f"{len(pulls)} seeds and ranges", "90% within 2σ", measured, share >= 0.9)
    board.check("Moving the range", "at most 1σ", f"{max(moves):.2f}σ at most", max(moves) <= 1)


GROUPS = [stores, outside, nothing, one_size, models, lattices, precise, coverage]

if __name__ == "__main__":
    for group in GROUPS:
        if group.__name__ in option("only", group.__name__).split(","):
            group()
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    board.check("Peak memory, over all these runs", "2 GB", f"{gigabytes:.2f} GB", gigabytes < 2)
    board.finish()
