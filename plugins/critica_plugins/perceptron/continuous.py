"""The capacity of one instance with real weights, by a dual simplex that takes patterns in turn.

The first N patterns are always storable, and their stabilities s = ξ·w can serve as the
unknowns. Every later pattern's stability is then one row of a tableau times s. The simplex keeps
s = 1 for the N patterns in its basis, and swaps in any pattern whose stability is below 1. A row
with no positive entry proves that its pattern cannot be stored with the others. One pass over the
patterns thus gives the verdict at every load.
"""

import numpy as np

from critica import Floats, check_interrupt
from critica_plugins.compiling import kernel

_WORK_PER_CALL = 10**8  # tableau entries; Ctrl-C is heard between calls
_FEASIBLE, _INFEASIBLE, _UNFINISHED = 0, 1, 2


def capacity(patterns: Floats) -> int:
    """How many leading rows some w gives a positive product with. Rows are in general position."""
    count, inputs = len(patterns), len(patterns.T)
    if count <= inputs:
        return count
    tableau = np.linalg.solve(patterns[:inputs].T, patterns[inputs:].T).T
    # Patterns that are almost surely storable go in together, which takes fewer pivots.
    together = int(np.clip(inputs - 1.5 * np.sqrt(2 * inputs), 1, len(tableau)))
    while True:
        stored = _stored_rows(np.array(tableau[:count], order="C"), together)
        if stored >= together or together == 1:
            return inputs + stored
        count, together = together, max(1, together - int(np.sqrt(4 * inputs)))


def _stored_rows(tableau: Floats, together: int) -> int:
    """``together`` − 1 if the first ``together`` rows cannot all be stored."""
    costs = np.ones(tableau.shape[1])
    rows, status = together, _UNFINISHED
    while status == _UNFINISHED:
        check_interrupt()
        rows, status = _pivot(tableau, costs, rows, 1 + _WORK_PER_CALL // tableau.size)
    return rows - (status == _INFEASIBLE)


@kernel
def _pivot(tableau: Floats, costs: Floats, rows: int, most: int) -> tuple[int, int]:
    """Minimise ``costs``·s, taking one more row whenever the first ``rows`` are satisfied."""
    count, inputs = tableau.shape
    stability, length = np.zeros(count), np.ones(count)
    for row in range(count):
        for column in range(inputs):
            stability[row] += tableau[row, column]
            length[row] += tableau[row, column] ** 2
    entering = np.empty(inputs)
    pivots = 0
    while pivots < most:
        # Steepest edge: the most violated row, in units of its length.
        worst, violation = -1, 0.0
        for row in range(rows):
            lack = 1 - stability[row]
            if lack > 1e-9 and lack * lack > violation * length[row]:
                worst, violation = row, lack * lack / length[row]
        if worst < 0:
            if rows == count:
                return rows, _FEASIBLE
            rows += 1
            continue

        leaving, ratio = -1, 0.0
        for column in range(inputs):
            entering[column] = entry = tableau[worst, column]
            if entry > 1e-11 and (leaving < 0 or costs[column] < ratio * entry):
                leaving, ratio = column, costs[column] / entry
        if leaving < 0:
            return rows, _INFEASIBLE

        # With these two changes one update serves the pivot's row and column too.
        pivot = entering[leaving]
        entering[leaving] -= 1
        tableau[worst] = 0
        tableau[worst, leaving] = 1
        for column in range(inputs):
            costs[column] -= ratio * entering[column]
        for row in range(count):
            line = tableau[row]
            factor, total, square = line[leaving] / pivot, 0.0, 1.0
            for column in range(inputs):
                line[column] = entry = line[column] - factor * entering[column]
                total += entry
                square += entry * entry
            stability[row], length[row] = total, square
        pivots += 1
    return rows, _UNFINISHED
