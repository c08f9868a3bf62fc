"""`run` and `scale` on ensembles of random design, as users make them.

The sizes, the range, the grid and the samples a point are all drawn: from 8 control values to
400, and from 2 samples at each to 1,900. Some are one Metropolis chain at each value.

python validation/untuned.py [--seed=N] [--trials=N]
"""

from typing import NamedTuple

import numpy as np
from scoreboard import Scoreboard, option

import critica
from critica_plugins.spins import Clock, Ising, Potts

SEED, TRIALS = option("seed", 0), option("trials", 100)
WITH_A_TRANSITION = [
    (Ising(), 1),
    (Ising(lattice="triangular"), 1),
    (Ising(lattice="honeycomb", coupling=-1), 1),
    (Ising(lattice="cubic"), 0.62997),
    (Potts(q=3), 5 / 6),
    (Potts(q=3, lattice="triangular"), 5 / 6),
    (Potts(q=4), 2 / 3),
    (Potts(q=8), 1 / 2),
]
WITH_NONE_TO_CONFIRM = [
    (Ising(field=0.1), (1, 5)),
    (Ising(lattice="chain"), (0.3, 2.5)),
    (Ising(lattice="triangular", coupling=-1), (0.5, 4)),
    (Ising(), (1.2, 2.15)),
    (Potts(q=3), (1.05, 1.6)),
    (Potts(q=3, field=0.2), (0.6, 2)),
    (Potts(q=4, coupling=-1), (0.2, 2)),
    (Clock(q=6), (0.75, 1.5)),
]
LADDERS = {1: (16, 24, 32, 64, 128), 2: (7, 10, 12, 17, 20, 24, 33), 3: (4, 5, 6, 8, 10, 13)}


class Answer(NamedTuple):
    status: str
    pull: float
    nu_pull: float


def ensemble_of(model, span, rng):
    ladder = LADDERS[model.hamiltonian().lattice.dimensions]
    if model.hamiltonian().staggered:
        ladder = (6, 12, 18, 24, 30)
    sizes = rng.choice(ladder, rng.choice([2, 3, 3, 4, 4, 5]), replace=False).tolist()
    points = rng.choice([8, 12, 20, 30, 60, 150, 400])
    samples = max(2, rng.choice([2000, 6000, 15000]) // points)
    grid = np.linspace(*span, points) if rng.random() < 0.8 else rng.uniform(*span, points)
    chains = {"chains": 2, "draws": samples // 2}
    if rng.random() < 0.5 and samples >= 50 and model.hamiltonian().q < 4:
        chains = {"chains": 1, "draws": samples, "algorithm": "metropolis", "sweeps": 50}
        chains["warmup"] = 20_000
    tree = critica.sample(model, sizes=sizes, control=grid, seed=rng.integers(2**32), **chains)
    for child in tree.children.values():
        del child.attrs["batches"]  # A user's files do not say which chains were stuck.
    return tree


def analyse(verb, ensemble):
    options = {"reducer": "pca", "seed": SEED} if verb == "run" else {}
    return getattr(critica, verb)(ensemble, **options).transitions


def check_transitions(board, rng):
    answers = {"run": [], "scale": []}
    for trial in range(TRIALS):
        model, nu = WITH_A_TRANSITION[trial % len(WITH_A_TRANSITION)]
        truth, reach = model.exact_critical_point(), 0.35 if nu == 1 else 0.2
        span = truth * (1 + reach * rng.uniform([-1.3, 0.3], [-0.2, 1.6]))
        ensemble = ensemble_of(model, span, rng)
        for verb, found in answers.items():
            for each in analyse(verb, ensemble):
                point, exponent = each.critical_point, each.exponents.get("nu")
                nu_pull = (exponent.value - nu) / exponent.error if exponent else np.nan
                found.append(Answer(each.status, (point.value - truth) / point.error, nu_pull))
    for verb, found in answers.items():
        confirmed = sum(each.status == "confirmed" for each in found)
        print(f"{verb}: {len(found)} answers to {TRIALS} ensembles, {confirmed} of them confirmed")
        for name, pulls in (
            ("critical point", [a.pull for a in found]),
            ("ν", [a.nu_pull for a in found]),
        ):
            pulls = np.abs(pulls)[np.isfinite(pulls)]
            two, three = np.mean(pulls <= 2), np.mean(pulls <= 3)
            measured = f"{two:.0%} and {three:.0%} of {len(pulls)}; worst {pulls.max():.1f}σ"
            target = "90% within 2σ, and 97% within 3σ"
            board.check(f"{verb}, {name}", target, measured, two >= 0.9 and three >= 0.97)


def check_nothing(board, rng):
    statuses = {"run": [], "scale": []}
    for trial in range(TRIALS // 2):
        ensemble = ensemble_of(*WITH_NONE_TO_CONFIRM[trial % len(WITH_NONE_TO_CONFIRM)], rng)
        for verb, found in statuses.items():
            found += [each.status for each in analyse(verb, ensemble)]
    for verb, found in statuses.items():
        measured = f"{found.count('confirmed')} confirmed, {found.count('candidate')} candidates"
        case = f"{verb}, {TRIALS // 2} ensembles with no transition, or a BKT one"
        board.check(case, "none confirmed", measured, "confirmed" not in found)


if __name__ == "__main__":
    board = Scoreboard()
    for check in (check_transitions, check_nothing):
        check(board, np.random.default_rng(SEED))
    board.finish()
