"""Layers on one-hot states. A product with a one-hot vector is a row look-up, for any q."""

import numpy as np

from critica import Array, Floats, Integers
from critica_plugins.compiling import kernel

# Single precision would lose the small terms of a longer sum.
_SITES_PER_SUM = 256


@kernel
def pool_states(flat: Array, sites: Integers, table: Floats) -> Floats:
    """The sum over patches of relu(Σ_corner table[corner, state]); 4 or 8 corners."""
    width = table.shape[2]
    sums = np.zeros((len(flat), width))
    total = np.zeros(width, np.float32)
    zero = np.float32(0)
    for row in range(len(flat)):
        states = flat[row]
        for site in range(len(sites)):
            a, b = states[sites[site, 0]], states[sites[site, 1]]
            c, d = states[sites[site, 2]], states[sites[site, 3]]
            if sites.shape[1] == 4:
                for u in range(width):
                    hidden = table[0, a, u] + table[1, b, u] + table[2, c, u] + table[3, d, u]
                    total[u] += max(hidden, zero)
            else:
                e, f = states[sites[site, 4]], states[sites[site, 5]]
                g, h = states[sites[site, 6]], states[sites[site, 7]]
                for u in range(width):
                    hidden = table[0, a, u] + table[1, b, u] + table[2, c, u] + table[3, d, u]
                    hidden += table[4, e, u] + table[5, f, u] + table[6, g, u] + table[7, h, u]
                    total[u] += max(hidden, zero)
            if site % _SITES_PER_SUM == 0 or site == len(sites) - 1:
                for u in range(width):
                    sums[row, u] += total[u]
                    total[u] = zero
    return sums


@kernel
def project_states(flat: Array, sites: Integers, axes: Floats) -> Floats:
    """Σ_i axes[i, state at sites[i]], for each row."""
    width = axes.shape[2]
    projections = np.zeros((len(flat), width), np.float32)
    for row in range(len(flat)):
        for i in range(len(sites)):
            state = flat[row, sites[i]]
            for u in range(width):
                projections[row, u] += axes[i, state, u]
    return projections
