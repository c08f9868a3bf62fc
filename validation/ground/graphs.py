"""Percolation, spreading and codes. A simulation returns series, each (control, sample)."""

import numpy as np
import pymatching
from numba import njit
from scipy import sparse, special

from ground.magnets import neighbours


def percolation(dimensions, bonds, shared, size, controls, samples, rng):
    """On a box with open ends. With ``shared`` one realisation serves every control value."""
    table = neighbours(size, dimensions)[:, :dimensions]
    edges = np.column_stack([np.arange(table.size) // dimensions, table.ravel()])
    edges = edges[edges[:, 1] > edges[:, 0]]
    layer = np.arange(len(table)) // size ** (dimensions - 1)
    faces = (layer == 0) + 2 * (layer == size - 1)
    groups = [controls] if shared else controls[:, None]
    found = np.concatenate([_percolate(edges, faces, bonds, g, samples, rng) for g in groups])
    return dict(zip(("m", "cluster", "event"), found.transpose(2, 0, 1), strict=True))


@njit(cache=True)
def _percolate(edges, faces, bonds, controls, samples, rng):
    sites, found = len(faces), np.empty((len(controls), samples, 3))
    for sample in range(samples):
        parent, touch = np.full(sites, -1), faces.copy()
        level = rng.random(len(edges) if bonds else sites)
        opens = level if bonds else np.maximum(level[edges[:, 0]], level[edges[:, 1]])
        largest, squares, spans, last = 1, 0, 0, 0.0
        for row, p in enumerate(controls):
            for edge in range(len(edges)):
                if last <= opens[edge] < p:
                    root, gain, other = _join(parent, edges[edge, 0], edges[edge, 1])
                    touch[root] |= touch[other]
                    squares += gain
                    largest, spans = max(largest, -parent[root]), spans | (touch[root] == 3)
            occupied = sites if bonds else (level < p).sum()
            finite = (squares + occupied - largest**2) / sites
            found[row, sample] = largest / sites, finite, float(spans)
            last = p
    return found


@njit(cache=True, inline="always")
def _join(parent, a, b):
    """The new root, the gain in the sum of squared masses, and the root that it replaced."""
    while parent[a] >= 0:
        a = parent[a]
    while parent[b] >= 0:
        b = parent[b]
    if a == b:
        return a, 0, b
    if parent[a] > parent[b]:
        a, b = b, a
    gain = 2 * parent[a] * parent[b]
    parent[a] += parent[b]
    parent[b] = a
    return a, gain, b


def random_graph(size, controls, samples, rng):
    """The control is the mean degree, and the event is that the graph is connected."""
    found = np.array([_random_graph(size, degree, samples, rng) for degree in controls])
    return {"m": found[..., 0], "cluster": found[..., 1], "event": 1.0 * (found[..., 0] == 1)}


@njit(cache=True)
def _random_graph(size, degree, samples, rng):
    found = np.empty((samples, 2))
    for sample in range(samples):
        parent, squares = np.full(size, -1), size
        for _ in range(rng.poisson(degree * size / 2)):
            squares += _join(parent, int(rng.random() * size), int(rng.random() * size))[1]
        found[sample] = -parent.min() / size, (squares - parent.min() ** 2) / size
    return found


def bootstrap_percolation(size, controls, samples, rng):
    """Sites with two full neighbours fill. The threshold for filling all falls as 1/ln L."""
    table = neighbours(size, 2)
    filled = np.array([_bootstrap(table, p, samples, rng) for p in controls])
    return {"m": filled, "event": 1.0 * (filled == 1)}


@njit(cache=True)
def _bootstrap(table, p, samples, rng):
    filled, stack = np.empty(samples), np.empty(len(table), np.int64)
    for sample in range(samples):
        count, top, done = np.zeros(len(table), np.int8), 0, 0
        for site in range(len(table)):
            if rng.random() < p:
                count[site], stack[top], top = 2, site, top + 1
        while done < top:
            for other in table[stack[done]]:
                count[other] += 1
                if count[other] == 2:
                    stack[top], top = other, top + 1
            done += 1
        filled[sample] = top / len(table)
    return filled


def directed_percolation(source, size, controls, samples, rng):
    """Bond percolation on a ring, full at first, after a time of 0.6 L^z.

    A ``source`` of activity rounds the transition off.
    """
    steps = 0.6 * size**1.580745
    density = np.array([_spread(size, p, source, steps, samples, rng) for p in controls])
    return {"m": density, "event": 1.0 * (density > 0)}


@njit(cache=True)
def _spread(size, p, source, steps, samples, rng):
    chance = 1 - (1 - source) * (1 - p) ** np.arange(3)
    density = np.empty(samples)
    for sample in range(samples):
        active = np.ones(size + 1, np.int8)
        for _ in range(int(steps + rng.random())):
            alive = 0
            for site in range(size):
                active[site] = rng.random() < chance[active[site] + active[site + 1]]
                alive += active[site]
            active[size] = active[0]
            if not (alive or source):
                break
        density[sample] = active[:size].mean()
    return density


def toric_code(size, controls, samples, rng):
    """Whether minimum-weight matching fails to undo independent bit flips."""
    table = neighbours(size, 2)[:, :2]
    qubits = np.arange(table.size)
    ends = np.concatenate([qubits // 2, table.ravel()])
    checks = sparse.csc_array((np.ones(ends.size, np.uint8), (ends, np.tile(qubits, 2))))
    loops = np.array([(table.ravel() < qubits // 2) & (qubits % 2 == axis) for axis in (0, 1)])
    loops = sparse.csc_array(loops.astype(np.uint8))
    matching = pymatching.Matching.from_check_matrix(checks, faults_matrix=loops)
    failures = []
    for p in controls:
        flips = (rng.random((table.size, samples), np.float32) < p).astype(np.uint8)
        guess = matching.decode_batch(np.ascontiguousarray((checks @ flips % 2).T))
        failures.append((guess != (loops @ flips % 2).T).any(axis=1))
    return {"event": np.array(failures, float)}


def separable_patterns(size, controls, samples, rng):
    """Whether a perceptron stores αN patterns, drawn with the chance that Cover counted."""
    chance = special.betainc(((controls - 1) * size).clip(1e-9), size, 0.5)
    return {"event": 1.0 * (rng.random((len(controls), samples)) < chance[:, None])}
