"""Autocorrelation time, effective sample size and R-hat of Markov chains."""

import numpy as np

from critica.contracts import Array, Floats, Integers


def integrated_time(series: Array) -> float:
    """τ = 1 + 2 Σ ρ(t), in draws, of ``series[chain, draw]``; 1 for independent draws.

    NaN pads short chains. Deviations are taken from the mean of all chains, so chains that
    disagree count as correlated. The sum ends by Geyer's initial monotone sequence.
    """
    series = np.atleast_2d(np.asarray(series, float))
    draws = series.shape[1]
    if draws < 2 or np.nanmin(series) == np.nanmax(series):
        return 1.0
    deviations = np.nan_to_num(series - np.nanmean(series))
    padded = 1 << (2 * draws - 1).bit_length()
    power = (np.abs(np.fft.rfft(deviations, padded)) ** 2).sum(axis=0)
    covariance = np.fft.irfft(power)[: draws + draws % 2]
    pairs = covariance.reshape(-1, 2).sum(axis=1) / covariance[0]
    return max(1.0, 2 * float(np.minimum.accumulate(pairs).clip(0).sum()) - 1)


def effective_size(series: Array) -> float:
    """The number of independent draws that ``series[chain, draw]`` is worth."""
    return np.count_nonzero(~np.isnan(series)) / integrated_time(series)


def r_hat(series: Array) -> float:
    """Split R-hat of ``series[chain, draw]``: near 1 when all half-chains agree.

    Halving the chains exposes a drift that they share. NaN if there are under four draws.
    """
    series = np.atleast_2d(np.asarray(series, float))
    series = series[:, ~np.isnan(series).any(axis=0)]
    half = series.shape[1] // 2
    if half < 2:
        return np.nan
    if series.min() == series.max():
        return 1.0
    halves = np.concatenate([series[:, :half], series[:, -half:]])
    within = halves.var(axis=1, ddof=1).mean()
    between = halves.mean(axis=1).var(ddof=1)
    return float(np.sqrt((half - 1) / half + between / within)) if within else np.inf


def by_chain(values: Array, chain: Integers, draw: Integers) -> Floats:
    """Arrange flat samples as ``[chain, draw]``, padded with NaN."""
    order = np.lexsort((draw, chain))
    _, first, row = np.unique(chain[order], return_index=True, return_inverse=True)
    column = np.arange(order.size) - first[row]
    series = np.full((first.size, column.max() + 1), np.nan)
    series[row, column] = values[order]
    return series
