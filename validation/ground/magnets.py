"""Magnets. A simulation returns series by name, each shaped (control, sample)."""

import numpy as np
from numba import njit
from scipy import special

import critica


def neighbours(size, dimensions):
    """(site, direction) on a periodic hypercubic lattice; the forward directions come first."""
    sites = np.arange(size**dimensions).reshape((size,) * dimensions)
    rolled = [np.roll(sites, step, axis).ravel() for step in (-1, 1) for axis in range(dimensions)]
    return np.column_stack(rolled)


def built_in(model, size, controls, samples, rng):
    tree = critica.sample(
        model, sizes=size, control=controls, draws=samples // 8, seed=rng.integers(2**32), workers=1
    )
    (data,) = tree.children.values()
    order = np.lexsort([data[name].values for name in ("draw", "chain", "control")])
    m, e = (
        data[name].values[order].reshape(len(controls), -1).astype(float)
        for name in ("order_parameter", "energy")
    )
    return {"m": m, "e": e}


def vector_model(components, dimensions, size, controls, samples, rng):
    """The O(n) model, by Wolff's reflections."""
    table = neighbours(size, dimensions)
    angle = 2 * np.pi / size * (np.arange(len(table)) // size ** (dimensions - 1))
    spins = np.zeros((len(table), components))
    spins[:, 0] = 1
    wave = np.cos(angle), np.sin(angle)
    runs = np.array([_wolff(spins, table, *wave, 1 / t, samples, rng) for t in controls])
    series = dict(zip(("m", "e", "wave", "stiffness"), runs.transpose(2, 0, 1), strict=True))
    return series if components == 2 else {k: v for k, v in series.items() if k != "stiffness"}


@njit(cache=True, fastmath=True)
def _wolff(spins, table, cosine, sine, beta, samples, rng):
    sites, n = spins.shape
    stack, measured = np.empty(sites, np.int64), np.empty((samples, 4))
    flipped = clusters = 0
    while flipped < 40 * sites:
        flipped += _reflect(spins, table, beta, stack, rng)
        clusters += 1
    # A fixed number of clusters between samples: a fixed number of flips would bias them.
    between = max(1, int(clusters / 50))
    for sample in range(samples):
        for _ in range(between):
            _reflect(spins, table, beta, stack, rng)
        square = energy = along = twist = wave = 0.0
        for c in range(n):
            total = real = imaginary = 0.0
            for i in range(sites):
                total += spins[i, c]
                real += spins[i, c] * cosine[i]
                imaginary += spins[i, c] * sine[i]
                along += spins[i, c] * spins[table[i, 0], c]
                for k in range(table.shape[1] // 2):
                    energy -= spins[i, c] * spins[table[i, k], c]
            square += total**2
            wave += real**2 + imaginary**2
        if n == 2:
            for i in range(sites):
                twist += spins[i, 0] * spins[table[i, 0], 1] - spins[i, 1] * spins[table[i, 0], 0]
        measured[sample] = square**0.5, energy, wave / sites, along - beta * twist**2
    return measured / sites


@njit(cache=True, fastmath=True)
def _reflect(spins, table, beta, stack, rng):
    n = spins.shape[1]
    axis = rng.standard_normal(n)
    axis /= np.sqrt((axis**2).sum())
    stack[0], top, done = int(rng.random() * len(spins)), 1, 0
    overlap = _overlap(spins, stack[0], axis)
    for c in range(n):
        spins[stack[0], c] -= 2 * overlap * axis[c]
    while done < top:
        own = -_overlap(spins, stack[done], axis)
        for other in table[stack[done]]:
            overlap = _overlap(spins, other, axis)
            if own * overlap > 0 and rng.random() > np.exp(-2 * beta * own * overlap):
                for c in range(n):
                    spins[other, c] -= 2 * overlap * axis[c]
                stack[top] = other
                top += 1
        done += 1
    return top


@njit(cache=True, inline="always")
def _overlap(spins, site, axis):
    total = 0.0
    for c in range(len(axis)):
        total += spins[site, c] * axis[c]
    return total


def curie_weiss(field, size, controls, samples, rng):
    """Ising spins that all interact, drawn from the exact distribution of their sum."""
    up = np.arange(size + 1)
    m = 2 * up / size - 1
    ways = -special.gammaln(up + 1) - special.gammaln(size - up + 1)
    return _draw(ways, -(m**2) / 2 - field * m, np.abs(m), size, controls, samples, rng)


def mean_field_potts(size, controls, samples, rng):
    """Three states that all interact, with a first-order transition."""
    first, second = np.triu_indices(size + 1)
    counts = np.array([first, second - first, size - second])
    squares = ((counts / size) ** 2).sum(axis=0)
    m = np.sqrt((3 * squares - 1).clip(0) / 2)
    return _draw(-special.gammaln(counts + 1).sum(0), -squares / 2, m, size, controls, samples, rng)


def _draw(entropy, energy, m, size, controls, samples, rng):
    weights = (special.softmax(entropy - size * energy / t) for t in controls)
    states = np.array([rng.choice(len(m), samples, p=p) for p in weights])
    return {"m": m[states], "e": energy[states]}


def majority_vote(size, controls, samples, rng):
    return {"m": np.abs([votes(size, q, samples, rng).mean(axis=(1, 2)) for q in controls])}


def votes(size, noise, samples, rng):
    """Configurations of ±1. Each voter follows the local majority, or with ``noise`` defies it."""
    table = neighbours(size, 2)
    return _vote(table, noise, samples, max(2, size**2 // 40), rng).reshape(-1, size, size)


@njit(cache=True)
def _vote(table, noise, samples, sweeps, rng):
    spins, kept = np.ones(len(table), np.int8), np.empty((samples, len(table)), np.int8)
    for sample in range(-100, samples):
        for _ in range(sweeps * len(table)):
            place = rng.random() * len(table)
            site, chance = int(place), place % 1
            near = table[site]
            total = spins[near[0]] + spins[near[1]] + spins[near[2]] + spins[near[3]]
            spins[site] = 1 if chance < 0.5 + np.sign(total) * (0.5 - noise) else -1
        kept[max(sample, 0)] = spins
    return kept


def transverse_chain(size, controls, samples, rng):
    """The ground state of the quantum Ising ring, exactly, from its free fermions."""
    k = np.pi * (2 * np.arange(size) + 1) / size
    steps = np.arange(-size, size)
    index = np.arange(size // 2)
    found = []
    for g in controls:
        energy = np.sqrt(1 + g * g - 2 * g * np.cos(k))
        contraction = (np.cos(np.outer(steps, k)) - g * np.cos(np.outer(steps + 1, k))) / energy
        toeplitz = contraction.mean(axis=1)[size + index[:, None] - index]
        pairs = np.array([np.linalg.det(toeplitz[:r, :r]) for r in range(size // 2 + 1)])
        pairs = np.concatenate([pairs, pairs[1 : (size + 1) // 2][::-1]])
        shifted = k - np.pi / size
        odd = np.sqrt(1 + g * g - 2 * g * np.cos(shifted[1:])).sum()
        gap = max(energy.sum() - odd + g - 1, 0)
        fidelity = (np.sin(k) ** 2 / energy**4).sum() / 8
        found.append((pairs.mean(), pairs @ np.cos(shifted), size * gap, fidelity))
    square, wave, gap, fidelity = np.array(found).T[..., None]
    return {"square": square, "wave": wave / size, "gap": gap, "fidelity": fidelity}
