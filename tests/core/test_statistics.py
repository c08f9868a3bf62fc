"""Autocorrelation and resampling against AR(1) series, whose answers are exact."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from critica.statistics.autocorrelation import by_chain, effective_size, integrated_time, r_hat
from critica.statistics.resampling import Resampler


def ar1(rng, chains, draws, tau):
    rho = (tau - 1) / (tau + 1)
    noise = rng.normal(size=(chains, draws + 20 * tau)) * np.sqrt(1 - rho**2)
    return signal.lfilter([1], [1, -rho], noise)[:, -draws:]


def flat(series):
    """(control, chain, draw, values) of series[control, chain, draw]."""
    control, chain, draw = np.indices(series.shape).reshape(3, -1)
    return control.astype(float), control * series.shape[1] + chain, draw, series.ravel()


@pytest.mark.parametrize("tau", [1, 3, 20])
def test_integrated_time_is_that_of_the_process(tau):
    series = ar1(np.random.default_rng(tau), 8, 20_000, tau)
    assert integrated_time(series) == pytest.approx(tau, rel=0.08)
    assert effective_size(series) == pytest.approx(series.size / tau, rel=0.08)


def test_r_hat_passes_mixed_chains_and_rejects_a_ramp_or_an_offset():
    series = ar1(np.random.default_rng(0), 4, 1000, 3)
    assert r_hat(series) < 1.01
    assert r_hat(series + np.linspace(0, 3, 1000)) > 1.1
    assert r_hat(series + np.arange(4)[:, None]) > 1.1


@pytest.mark.parametrize(("chains", "draws", "tau"), [(8, 400, 10), (1, 4000, 10), (8, 20, 1)])
@pytest.mark.parametrize("method", ["bootstrap", "jackknife"])
def test_errors_match_the_real_scatter(chains, draws, tau, method):
    series = ar1(np.random.default_rng(1), 300 * chains, draws, tau).reshape(300, chains, draws)
    mean, error = getattr(Resampler(*flat(series)), method)(lambda x: x)
    error = error.std(axis=0) if method == "bootstrap" else error
    assert np.sqrt(np.mean(error**2)) == pytest.approx(mean.std(), rel=0.12)
    naive = series.std(axis=(1, 2)) / np.sqrt(chains * draws)
    assert (naive.mean() < 0.5 * mean.std()) == (tau > 1)


def test_a_chain_that_spans_control_values_correlates_their_replicas():
    shared = np.random.default_rng(2).normal(size=(8, 50))
    control, own_chain, draw, values = flat(np.stack([shared, shared]))
    for chain, expected in [(own_chain % 8, 1), (own_chain, 0)]:
        replicas = Resampler(control, chain, draw, values).bootstrap(lambda x: x)[1]
        assert np.corrcoef(replicas.T)[0, 1] == pytest.approx(expected, abs=0.2)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(1, 4), st.integers(1, 30), st.integers(1, 5))
def test_row_order_and_thinning_change_nothing(chains, draws, stride):
    rng = np.random.default_rng(draws)
    series = rng.normal(size=(2, chains, draws))
    control, chain, draw, values = flat(series)
    mixed = rng.permutation(values.size)
    arranged = by_chain(values[mixed], chain[mixed], draw[mixed])
    np.testing.assert_array_equal(arranged, series.reshape(-1, draws))
    plain = Resampler(control, chain, draw, values).jackknife(np.square)
    other = Resampler(control[mixed], chain[mixed], stride * draw[mixed], values[mixed])
    np.testing.assert_allclose(other.jackknife(np.square), plain, atol=1e-12)
    np.testing.assert_allclose(plain[0], series.mean(axis=(1, 2)) ** 2)
