"""Ensembles of random design, with the flaws of real work. They hold only configurations."""

import numpy as np
import xarray as xr

import critica
from critica_plugins.spins import Clock, Ising
from ground import magnets
from ground.systems import MODELS_WITH_A_TRANSITION, MODELS_WITH_NONE

SIMULATIONS = 156
_LADDERS = {1: (16, 24, 32, 64, 128), 2: (7, 10, 12, 17, 20, 24, 33), 3: (4, 5, 6, 8, 10, 13)}


def _design(ladder, span, rng):
    if rng.random() < 0.12:
        first = rng.integers(len(ladder) // 2 - 1, len(ladder) - 2)
        sizes = ladder[first : first + 3]
    else:
        sizes = rng.choice(ladder, rng.choice([3, 3, 4, 4, 5]), replace=False).tolist()
    points = rng.choice([8, 12, 20, 30, 60, 150, 400], p=[0.1, 0.2, 0.2, 0.2, 0.1, 0.1, 0.1])
    grid = np.linspace(*span, points) if rng.random() < 0.8 else rng.uniform(*span, points)
    return sorted(sizes), np.sort(grid), max(2, rng.choice([3000, 8000, 16000]) // points)


def _dataset(size, control, chain, draw, states):
    axes = ("sample", *(f"site_{axis}" for axis in range(states.ndim - 1)))
    labels = {"control": control, "chain": chain, "draw": draw}
    coordinates = {name: ("sample", values) for name, values in labels.items()}
    return xr.Dataset(
        {"configuration": (axes, states.astype(np.uint8))}, coordinates, {"size": size}
    )


def _one_chain_each(sizes, grid, draw):
    """``draw(size, control)`` gives the configurations of one chain."""
    datasets = []
    for size in sizes:
        states = np.array([draw(size, control) for control in grid])
        chain, number = np.indices(states.shape[:2]).reshape(2, -1)
        datasets.append(_dataset(size, grid[chain], chain, number, np.concatenate(states)))
    return datasets


def _spin_model(model, span, rng):
    hamiltonian = model.hamiltonian()
    ladder = (
        (6, 12, 18, 24, 30) if hamiltonian.staggered else _LADDERS[hamiltonian.lattice.dimensions]
    )
    sizes, grid, samples = _design(ladder, span, rng)
    chains, flaws = {"chains": 2, "draws": samples // 2}, []
    if rng.random() < 0.5 and samples >= 50 and hamiltonian.q < 4:
        sweeps = int(rng.choice([2, 10, 50]))
        chains = {"chains": 1, "draws": samples, "algorithm": "metropolis", "sweeps": sweeps}
        chains["warmup"] = 20_000
        flaws = ["short chains"] * (sweeps < 50) + ["shuffled"] * (rng.random() < 0.3)
    seed = rng.integers(2**32)
    tree = critica.sample(model, sizes=sizes, control=grid, seed=seed, workers=1, **chains)
    datasets = []
    for child in tree.children.values():
        control, chain, draw, states = (
            child[name].values for name in ("control", "chain", "draw", "configuration")
        )
        if "shuffled" in flaws:
            order = np.lexsort((rng.random(len(draw)), control))
            control, states, draw = control[order], states[order], np.arange(len(draw)) % samples
        own = np.unique(control, return_inverse=True)[1] * 2 + chain % 2
        datasets.append(_dataset(child.attrs["size"], control, own, draw, states))
    return datasets, flaws


def _with_a_transition(name, rng):
    """The datasets, their flaws, and the true point, ν and kind."""
    edge = rng.random() < 0.1
    reach = rng.uniform([-1.3, 0.3], [-0.2, 1.6])
    reach[rng.integers(2)] *= 0.15 if edge else 1
    flaws = ["edge"] * edge
    if name == "majority vote":
        sizes, grid, samples = _design(_LADDERS[2][:-1], 0.075 + 0.04 * reach, rng)
        draw = lambda size, noise: magnets.votes(size, noise, samples, rng) > 0  # noqa: E731
        return _one_chain_each(sizes, grid, draw), flaws, 0.075, 1, "continuous"
    if name == "Ising, by the field":
        sizes, grid, samples = _design((6, 8, 10, 12, 16, 20), 0.05 * reach, rng)
        grid = grid[:: -(-len(grid) // 30)]

        def draw(size, field):
            options = {"draws": max(25, samples // 2), "seed": rng.integers(2**32), "workers": 1}
            tree = critica.sample(Ising(field=field), sizes=size, control=2, chains=2, **options)
            return tree[f"size_{size}"]["configuration"].values

        return _one_chain_each(sizes, grid, draw), flaws, 0.0, 1 / 2, "first"
    if name == "clock q=6":
        return *_spin_model(Clock(q=6), (0.75, rng.uniform(1.2, 1.6)), rng), 0.907, None, "bkt"
    model, nu = MODELS_WITH_A_TRANSITION[name]
    point = model.exact_critical_point()
    datasets, more = _spin_model(model, point * (1 + (0.35 if nu == 1 else 0.2) * reach), rng)
    kind = {1 / 2: "first", 2 / 3: "logarithms"}.get(nu, "continuous")
    return datasets, flaws + more, point, nu, kind


def _with_none(name, rng):
    if name != "free spins":
        return _spin_model(*MODELS_WITH_NONE[name], rng)
    sizes, grid, samples = _design(_LADDERS[2], rng.uniform([-6, 2], [-2, 6]), rng)

    def draw(size, field):
        return rng.logistic(size=(samples, size, size)) < 2 * field

    return _one_chain_each(sizes, grid, draw), []


def simulate(seed, number):
    """One ensemble, in a list. Two in three have a transition."""
    rng = np.random.default_rng([seed, number, 1])
    if number % 3:
        names = [*MODELS_WITH_A_TRANSITION, "majority vote", "Ising, by the field", "clock q=6"]
        name = names[(number - number // 3) % len(names)]
        datasets, flaws, point, nu, kind = _with_a_transition(name, rng)
        truth = {"critical_point": point, "nu": nu}
    else:
        names = [*MODELS_WITH_NONE, "free spins"]
        name = names[number // 3 % len(names)]
        (datasets, flaws), truth, kind = _with_none(name, rng), None, "none"
    tree = xr.DataTree.from_dict({f"size_{data.attrs['size']}": data for data in datasets})
    return [{"name": name, "kind": kind, "flaws": flaws, "truth": truth, "ensemble": tree}]
