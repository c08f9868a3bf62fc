"""Errors of any function of per-control means, resampled by chain or by block of a chain."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from critica.contracts import Array, Floats, Integers
from critica.statistics.autocorrelation import by_chain, integrated_time
from critica.statistics.grouping import rows_by_value

FEWEST_BLOCKS = 4
ENOUGH_BLOCKS = 200

Statistic = Callable[..., Floats]


def independent_blocks(control: Floats, chain: Integers, draw: Integers, *series: Array) -> Array:
    """Number the samples by block, so that different blocks are nearly independent.

    A block is a stretch of one chain, at all the control values that the chain visits.
    """
    chain = np.unique(chain, return_inverse=True)[1]
    length = np.ones(chain.max() + 1, np.int64)
    stride = _draw_stride(chain, draw)
    for rows in rows_by_value(control)[1]:
        chains = np.unique(chain[rows])
        tau = max(integrated_time(by_chain(x[rows], chain[rows], draw[rows])) for x in series)
        # Blocks of this length miss under 5% of the variance of an AR(1) series.
        wanted = max(10 * (tau - 1 / tau), rows.size / ENOUGH_BLOCKS, 1)
        span = np.ptp(draw[rows]) // stride + 1
        pieces = max(span // wanted, np.ceil(FEWEST_BLOCKS / chains.size))
        length[chains] = np.maximum(length[chains], np.ceil(span / pieces))
    start = np.full(length.size, draw.max())
    np.minimum.at(start, chain, draw)
    piece = (draw - start[chain]) // (length[chain] * stride)
    return np.unique(chain * (piece.max() + 1) + piece, return_inverse=True)[1]


def _draw_stride(chain: Integers, draw: Integers) -> int:
    """The step between draw numbers: above 1 in a thinned ensemble."""
    order = np.lexsort((draw, chain))
    steps = np.diff(draw[order])[np.diff(chain[order]) == 0]
    return int(np.gcd.reduce(steps)) or 1


class Resampler:
    """Block sums of some series of samples, from which statistics get their errors.

    A statistic takes the mean of each series and works elementwise, as
    ``lambda m2, m4: m4 / m2**2`` does. Results have one entry per value in ``control``;
    errors are NaN where there is a single sample.
    """

    def __init__(self, control: Floats, chain: Integers, draw: Integers, *series: Array) -> None:
        self.control, column, self.count = np.unique(
            control, return_inverse=True, return_counts=True
        )
        block = independent_blocks(control, chain, draw, *series)
        cells, cell = np.unique(block * self.control.size + column, return_inverse=True)
        self._block, self._column = np.divmod(cells, self.control.size)
        self._counts = np.bincount(cell).astype(float)
        self._sums = [np.bincount(cell, np.asarray(x, float)) for x in series]
        blocks = np.bincount(self._column)
        self._freedom = np.where(blocks > 1, blocks - 1, np.nan)
        self.means = [self._total(sums) / self.count for sums in self._sums]

    def bootstrap(
        self, statistic: Statistic, replicas: int = 200, seed: int = 0
    ) -> tuple[Floats, Floats]:
        """The statistic, and copies of it ``[replica, control]`` that scatter as it does.

        Blocks get exponential weights (the Bayesian bootstrap), so no copy is ever empty.
        """
        weights = np.random.default_rng(seed).exponential(size=(replicas, self._block.max() + 1))
        counts, *sums = (
            weights @ sparse.csr_array((cells, (self._block, self._column)))
            for cells in (self._counts, *self._sums)
        )
        value = statistic(*self.means)
        copies = statistic(*(total / counts for total in sums))
        # With B blocks such copies have (B − 1)/(B + 1) of the true variance.
        return value, value + (copies - value) * np.sqrt(1 + 2 / self._freedom)

    def jackknife(self, statistic: Statistic) -> tuple[Floats, Floats]:
        """The statistic and its standard error, from leaving out each block in turn."""
        remaining = (self.count[self._column] - self._counts).clip(1)
        copies = statistic(
            *((self._total(sums)[self._column] - sums) / remaining for sums in self._sums)
        )
        blocks = np.bincount(self._column)
        scatter = self._total((copies - (self._total(copies) / blocks)[self._column]) ** 2)
        return statistic(*self.means), np.sqrt(scatter * self._freedom / blocks)

    def _total(self, cells: Array) -> Floats:
        return np.asarray(np.bincount(self._column, cells), float)
