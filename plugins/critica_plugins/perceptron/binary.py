"""The capacity of one instance with weights ±1, by exact branch and bound.

A pattern's slack is its stability if every weight not yet chosen were to favour it. A branch dies
once a slack is negative among the patterns that it must store to beat the best so far. Slacks are
16-bit integers, rounded so as never to prune wrongly, and 32 of them fit one vector register.
Surviving leaves are checked in full precision.
"""

import numpy as np

from critica import Array, Floats, check_interrupt
from critica_plugins.compiling import kernel

LANES = 32
_DEPTH_PER_CALL = 28  # Ctrl-C is heard between calls


def capacity(patterns: Floats) -> int:
    """How many leading rows some w in {−1, 1}^N gives a positive product with."""
    inputs = patterns.shape[1]
    # Heavy inputs first, so that the slacks fall early.
    patterns = np.ascontiguousarray(patterns[:, np.argsort(-np.abs(patterns[:inputs]).sum(axis=0))])
    # Each input's sign is set so that the Hebb rule's choice is tried first.
    patterns *= np.where(patterns[:inputs].sum(axis=0) < 0, -1, 1)
    leading = np.zeros((LANES, inputs))
    leading[: len(patterns)] = patterns[:LANES]
    leading *= 16000 / np.maximum(np.abs(leading).sum(axis=1, keepdims=True), 1e-300)
    slack = np.ceil(np.abs(leading).sum(axis=1)).astype(np.int16)
    losses = np.floor(np.abs(leading.T)[:, None] - leading.T[:, None] * [[1], [-1]])
    losses = np.ascontiguousarray(losses, np.int16)
    fixed, best = max(inputs - _DEPTH_PER_CALL, 0), 0
    for prefix in range(2**fixed):
        check_interrupt()
        best = _search(patterns, losses, slack, prefix, fixed, best)
    return best


@kernel
def _search(
    patterns: Floats, losses: Array, first: Array, prefix: int, fixed: int, best: int
) -> int:
    """Improve on ``best`` among weights whose first ``fixed`` signs are ``prefix``'s bits."""
    count, inputs = patterns.shape
    slack = np.empty((inputs + 1, LANES), np.int16)
    choice = np.zeros(inputs + 1, np.int64)
    needed = np.zeros(LANES, np.int16)
    needed[: best + 1] = -1
    slack[0] = first
    for depth in range(fixed):
        choice[depth] = prefix >> depth & 1
        for lane in range(LANES):
            slack[depth + 1, lane] = slack[depth, lane] - losses[depth, choice[depth], lane]

    depth = fixed
    while True:
        signs = np.int16(0)
        here, side = np.uint64(depth), np.uint64(choice[depth])
        for lane in range(LANES):
            left = np.int16(slack[here, lane] - losses[here, side, lane])
            slack[here + np.uint64(1), lane] = left
            signs = np.int16(signs | left & needed[lane])
        if signs >= 0:
            if depth < inputs - 1:
                depth += 1
                choice[depth] = 0
                continue
            stored = 0
            while stored < count:
                stability = 0.0
                for column in range(inputs):
                    stability += patterns[stored, column] * (1 - 2 * choice[column])
                if stability <= 0:
                    break
                stored += 1
            best = max(best, stored)
            needed[: best + 1] = -1
        while depth >= fixed and choice[depth] == 1:
            depth -= 1
        if depth < fixed:
            return best
        choice[depth] = 1
