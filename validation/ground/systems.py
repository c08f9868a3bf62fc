"""The simulated systems, and what is known of each. No analysis sees these numbers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from critica_plugins.spins import Clock, Ising, Potts
from ground import graphs, magnets

MAGNET = ("binder", "binder", "ratio", "order", "square", "extensive", "second", "variance", "heat")
VECTOR = (*MAGNET, "length")
CLUSTERS = ("event", "event", "order", "extensive", "cluster", "ratio")
SQUARE, CUBE = (6, 8, 10, 12, 16, 20, 24, 32, 40, 48), (4, 5, 6, 7, 8, 10, 12, 14)
LARGE, NODES = (12, 16, 24, 32, 48, 64, 96), (64, 100, 200, 400, 800, 1600, 3200)


@dataclass(frozen=True)
class System:
    """``width`` is that of the rounded transition at size 1, and ``domain`` bounds the control.

    A system with no ``point`` has no transition in its domain. ``order`` is β/ν. ``cost`` is
    roughly the nanoseconds for one site of one sample.
    """

    simulate: Callable
    observables: tuple[str, ...]
    ladder: tuple[int, ...]
    dimensions: int
    domain: tuple[float, float]
    point: float | None = None
    nu: float | None = None
    order: float | None = None
    width: float = 1.0
    kind: str = "continuous"
    cost: float = 15
    thermal: bool = True


def spins(model, dimensions, domain, *known, observables=MAGNET, **more):
    ladder = {1: (*LARGE, 128, 256), 2: SQUARE, 3: CUBE}[dimensions]
    simulate = partial(magnets.built_in, model)
    point = model.exact_critical_point() if known else None
    return System(simulate, observables, ladder, dimensions, domain, point, *known, **more)


def vectors(components, dimensions, domain, *known, **more):
    ladder = {2: SQUARE, 3: CUBE, 4: (3, 4, 5, 6, 7, 8)}[dimensions]
    observables = VECTOR + ("stiffness",) * (components == 2) * 2
    simulate = partial(magnets.vector_model, components, dimensions)
    return System(simulate, observables, ladder, dimensions, domain, *known, cost=70, **more)


def other(simulate, *details, **more):
    return System(simulate, *details, **more, thermal=False)


def percolation(dimensions, bonds, shared, *known):
    simulate = partial(graphs.percolation, dimensions, bonds, shared)
    ladder = LARGE if dimensions == 2 else (6, 8, 10, 12, 16, 20, 24)
    cost = 8 if shared else 25
    return other(simulate, CLUSTERS, ladder, dimensions, (0.05, 0.95), *known, cost=cost)


def spreading(source, observables, *known, **more):
    simulate, ladder = partial(graphs.directed_percolation, source), (8, 12, 16, 24, 32, 48, 64)
    return other(simulate, observables, ladder, 1, (0.4, 0.85), *known, cost=500, **more)


def first_order(model, width):
    system = spins(model, 2, (0.45, 1.2), 1 / 2, 0, width, kind="first", cost=100)
    return replace(system, ladder=SQUARE[:7])


NO_HEAT = MAGNET[:-1]
QUANTUM = ("exact square", "exact length", "gap", "fidelity")
WITH_A_TRANSITION = {
    "square Ising": spins(Ising(), 2, (1.2, 4), 1, 1 / 8, 1.6),
    "square Ising, by Wolff": vectors(1, 2, (1.2, 4), 2.269185, 1, 1 / 8, 1.6),
    "triangular Ising": spins(Ising(lattice="triangular"), 2, (2, 6), 1, 1 / 8, 2.4),
    "cubic Ising": spins(Ising(lattice="cubic"), 3, (3, 6.5), 0.62997, 0.51815, 4),
    "Potts q=3": spins(Potts(q=3), 2, (0.6, 1.6), 5 / 6, 2 / 15, 0.55),
    "Potts q=4": spins(Potts(q=4), 2, (0.6, 1.4), 2 / 3, 1 / 8, 0.6, kind="logarithms"),
    "Ising in four dimensions": vectors(1, 4, (5, 9), 6.68026, 0.5, 1, 6, kind="logarithms"),
    "cubic XY": vectors(2, 3, (1.2, 3.4), 2.201844, 0.67169, 0.51905, 2.2),
    "cubic Heisenberg": vectors(3, 3, (0.8, 2.2), 1.442995, 0.71164, 0.5189, 1.5),
    "square XY": vectors(2, 2, (0.5, 1.6), 0.8929, None, None, 0.35, kind="bkt"),
    "Potts q=10": first_order(Potts(q=10), 1.2),
    "mean-field Potts": System(
        *(magnets.mean_field_potts, MAGNET, (50, 100, 150, 200, 300, 400, 600), 1, (0.25, 0.5)),
        *(1 / np.log(16), 1, 0, 1.5, "first", 0.1),
    ),
    "Curie-Weiss": System(
        partial(magnets.curie_weiss, 0), NO_HEAT, NODES, 1, (0.3, 2), 1, 2, 1 / 4, 1.3, cost=0.1
    ),
    "site percolation": percolation(2, False, False, 0.592746, 4 / 3, 5 / 48, 0.45),
    "bond percolation": percolation(2, True, True, 0.5, 4 / 3, 5 / 48, 0.4),
    "cubic percolation": percolation(3, False, True, 0.311608, 0.8762, 0.4771, 0.5),
    "random graph": other(graphs.random_graph, CLUSTERS[2:], NODES, 1, (0.2, 2.5), 1, 3, 1 / 3, 1),
    "directed percolation": spreading(0, ("event", "order"), 0.6447, 1.096854, 0.252072, 0.45),
    "majority vote": other(
        *(magnets.majority_vote, NO_HEAT, SQUARE[:7], 2, (0.02, 0.16), 0.075, 1, 1 / 8, 0.2),
        cost=50,
    ),
    "quantum Ising chain": other(
        magnets.transverse_chain, QUANTUM, LARGE, 1, (0.3, 2), 1, 1, 1 / 8, 1.2, cost=0
    ),
    "toric code": other(
        *(graphs.toric_code, ("event",), (8, 10, 12, 14, 16, 20, 24), 2, (0.06, 0.15)),
        *(0.1031, 1.46, None, 0.08),
        cost=50,
    ),
    "perceptron": other(
        *(graphs.separable_patterns, ("event",), (10, 20, 40, 80, 160, 320), 1, (1.05, 3.5)),
        *(2, 2, None, 1.6),
        cost=0.1,
    ),
}


def one_phase(name, domain):
    return replace(WITH_A_TRANSITION[name], domain=domain, point=None, kind="one phase")


SMOOTH, DRIFT = {"kind": "smooth"}, {"kind": "drift"}
WITH_NONE = {
    "Ising in a field": spins(Ising(field=0.15), 2, (1.2, 5), **SMOOTH),
    "cubic Ising in a field": spins(Ising(field=0.3, lattice="cubic"), 3, (3, 8), **SMOOTH),
    "Potts in a field": spins(Potts(q=3, field=0.1), 2, (0.6, 2), **SMOOTH),
    "Curie-Weiss in a field": System(
        partial(magnets.curie_weiss, 0.05), MAGNET, NODES, 1, (0.4, 2), cost=0.1, **SMOOTH
    ),
    "spreading with a source": spreading(0.01, ("order", "variance", "extensive"), **SMOOTH),
    "Ising chain": spins(Ising(lattice="chain"), 1, (0.25, 2.5), **DRIFT),
    "square Heisenberg": vectors(3, 2, (0.45, 1.6), **DRIFT),
    "bootstrap percolation": other(
        graphs.bootstrap_percolation, ("event", "order"), LARGE, 2, (0.02, 0.2), cost=10, **DRIFT
    ),
    "connected graphs": other(graphs.random_graph, ("event",), NODES[:5], 1, (2, 11), **DRIFT),
    "Ising, ordered": one_phase("square Ising", (1.3, 2.15)),
    "Potts, disordered": one_phase("Potts q=3", (1.05, 1.6)),
    "percolation, below": one_phase("site percolation", (0.3, 0.55)),
}

# For ensembles: the model, the reach of the range, and the order that may be reported.
MODELS_WITH_A_TRANSITION = {
    "square Ising": (Ising(), 1),
    "triangular Ising": (Ising(lattice="triangular"), 1),
    "honeycomb antiferromagnet": (Ising(lattice="honeycomb", coupling=-1), 1),
    "cubic Ising": (Ising(lattice="cubic"), 0.62997),
    "Potts q=3": (Potts(q=3), 5 / 6),
    "triangular Potts q=3": (Potts(q=3, lattice="triangular"), 5 / 6),
    "Potts q=4": (Potts(q=4), 2 / 3),
    "Potts q=8": (Potts(q=8), 1 / 2),
    "clock q=4": (Clock(q=4), 1),
}
MODELS_WITH_NONE = {
    "Ising in a field": (Ising(field=0.1), (1, 5)),
    "Ising chain": (Ising(lattice="chain"), (0.3, 2.5)),
    "triangular antiferromagnet": (Ising(lattice="triangular", coupling=-1), (0.5, 4)),
    "Ising, ordered": (Ising(), (1.2, 2.15)),
    "Potts, disordered": (Potts(q=3), (1.05, 1.6)),
    "Potts in a field": (Potts(q=3, field=0.2), (0.6, 2)),
    "Potts antiferromagnet q=4": (Potts(q=4, coupling=-1), (0.2, 2)),
}
