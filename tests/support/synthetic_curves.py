"""Seeded tables that obey a known scaling form, with or without corrections to it."""

import numpy as np
from scipy import linalg, special

from critica.contracts import Curves

# Each scaling function, and the values of κ that go with it.
FUNCTIONS = {
    "step": (lambda x: 0.5 * (1 + np.tanh(x)), [0.0]),
    "cumulant": (lambda x: 2 / 3 * special.expit(2 - 2.2 * x) ** 1.3, [0.0]),
    "ratio": (lambda x: 0.2 + 0.4 * np.logaddexp(0, -1.5 * x), [0.0]),
    "peak": (lambda x: 1 / (1 + (x - 0.6) ** 2) ** 0.9, [1.0, 1.75]),
    "order": (lambda x: (np.sqrt(x * x + 1) - x) ** 0.4, [-0.125, -0.5]),
}
SIZES = [[8, 16, 32, 64], [8, 12, 16, 24, 32, 48], [16, 32, 64, 128, 256], [10, 20, 40, 80]]


def table(function, sizes, controls, noise=0.0, seed=0):
    """``function(size, control)`` with normal noise; ``controls`` is a grid, or one by size."""
    grids = [controls(size) if callable(controls) else controls for size in sizes]
    size = np.repeat(np.asarray(sizes, float), [len(grid) for grid in grids])
    control = np.concatenate(grids)
    exact = function(size, control)
    error = noise(size, exact) if callable(noise) else np.full(len(size), noise)
    value = exact + error * np.random.default_rng(seed).standard_normal(len(size))
    return Curves(size=size, control=control, value=value, error=error)


def replica(seed, corrected):
    """Curves of a random kind, and the true critical point, ν and κ."""
    rng = np.random.default_rng([seed, 1])
    name = list(FUNCTIONS)[seed // 2 % len(FUNCTIONS)]
    shape, kappas = FUNCTIONS[name]
    point, nu, kappa = rng.uniform(0.5, 4), rng.uniform(0.6, 1.6), rng.choice(kappas)
    sizes = SIZES[rng.integers(len(SIZES))]
    width = point * rng.uniform(0.03, 0.12)
    omega = rng.uniform(0.7, 2)
    # One kind of correction, or all: to the amplitude, the position, the width, the shape.
    kinds = np.vstack([np.eye(4), np.full(4, 0.5)])[rng.integers(5)]
    gain, shift, stretch, bump = corrected * kinds * rng.choice([-1, 1], 4) * rng.uniform(0.3, 1, 4)

    def function(size, control):
        epsilon = (size / sizes[0]) ** -omega
        x = (control - point) / width * (size / sizes[0]) ** (1 / nu)
        x = x * (1 + 0.2 * stretch * epsilon) + 0.3 * shift * epsilon
        scaled = shape(x) * (1 + 0.12 * gain * epsilon) + 0.06 * bump * epsilon / np.cosh(x)
        return size**kappa * scaled

    shared, count = rng.random() < 0.5, rng.integers(15, 32)
    grid = np.linspace(-1, 1, count) + rng.uniform(-0.2, 0.2)
    reach = rng.uniform(2, 4)

    def controls(size):
        scale = np.sqrt(sizes[1] * sizes[-2]) * 1.3 if shared else size
        return point + width * reach * grid * (scale / sizes[0]) ** (-1 / nu)

    level = np.exp(rng.uniform(np.log(0.002), np.log(0.02)))
    curves = table(
        function, sizes, controls, lambda size, y: level * (0.3 * size**kappa + 0.7 * y), seed
    )
    return curves, {"critical_point": point, "nu": nu, "kappa": kappa}, name


def chain_cumulant(size, temperature):
    """The Binder cumulant of the Ising ring, exactly, from the moments of its transfer matrix."""
    cumulants = []
    for length, t in zip(size.astype(int), temperature, strict=True):
        bond = np.exp(np.array([[0, -2], [-2, 0]]) / t)
        # Powers of the field up to the fourth are carried by a nilpotent matrix.
        field = np.eye(5, k=1)
        site = linalg.block_diag(linalg.expm(field), linalg.expm(-field))
        ring = np.linalg.matrix_power(np.kron(bond / bond[0].sum(), np.eye(5)) @ site, length)
        moments = (ring[0, :5] + ring[5, 5:]) * special.factorial(np.arange(5))
        cumulants.append(1 - moments[4] * moments[0] / (3 * moments[2] ** 2))
    return np.array(cumulants)


def _rounded(size, control):
    """A transition that a field rounds: it stops sharpening beyond a size of about 6."""
    return 0.5 * (1 - np.tanh((control - 1) * 3 * np.tanh(size / 6)))


def _chain_susceptibility(size, temperature):
    decay = np.tanh(1 / temperature)
    return np.exp(2 / temperature) * (1 - decay**size) / (1 + decay**size) / temperature


# Curves with no transition in their range.
FEATURELESS = {
    "Ising chain, cumulant": (chain_cumulant, np.linspace(0.2, 2, 25)),
    "Ising chain, susceptibility": (_chain_susceptibility, np.linspace(0.3, 2, 25)),
    "constant": (lambda size, t: 1 + 0 * t, np.linspace(1, 2, 21)),
    "same at every size": (lambda size, t: np.tanh(4 * (t - 1.5)), np.linspace(1, 2, 21)),
    "amplitude only": (lambda size, t: size / (1 + 30 * (t - 1.5) ** 2), np.linspace(1, 2, 21)),
    "rounded by a field": (_rounded, np.linspace(0, 2, 25)),
    "inside one phase": (lambda size, t: 1 / np.hypot(1, (t - 1) * size), np.linspace(1.3, 2, 21)),
}


def featureless(name, seed):
    function, controls = FEATURELESS[name]
    sizes = SIZES[seed % len(SIZES)]
    level = (0.003, 0.01, 0.03)[seed % 3]
    return table(
        function, sizes, controls, lambda size, y: level * (abs(y) + 0.1 * abs(y).mean()), seed
    )
