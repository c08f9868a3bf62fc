"""Numbers of a configuration that need no Hamiltonian, by which to judge how a chain mixes."""

import numpy as np

from critica.contracts import Array, Floats, Layout

_MOST_STATES = 12


def probes(configurations: Array, layout: Layout) -> Floats:
    """Stand-ins for the energy and the squared magnetisation, (sample, 2).

    Neither changes when a chain flips between equivalent ordered states, or fails to.
    """
    rows = configurations.reshape(len(configurations), -1)
    return np.concatenate(
        [
            _probe(part, layout)
            for part in np.array_split(rows, min(len(rows), rows.size // 2**20 + 1))
        ]
    )


def _probe(rows: Array, layout: Layout) -> Floats:
    def share(chosen: Array) -> Floats:
        return np.asarray(np.bitwise_count(np.packbits(chosen, axis=1)).sum(axis=1) / rows.shape[1])

    if layout.states:
        contrast = share(rows[:, 1:] != rows[:, :-1])
        order = sum(share(rows == state) ** 2 for state in range(min(layout.states, _MOST_STATES)))
    else:
        field = layout.encode(rows)
        contrast = np.square(np.diff(field, axis=1)).sum(axis=(1, 2)) / rows.shape[1]
        order = np.square(field.mean(axis=1)).sum(axis=1)
    return np.column_stack([contrast, order])
