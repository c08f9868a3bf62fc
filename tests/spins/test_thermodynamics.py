"""Thermodynamic quantities and reweighting, against enumeration and series of known law."""

import numpy as np
import pytest
from scipy.signal import lfilter

import critica
from critica.statistics.resampling import Resampler
from critica.statistics.reweighting import reweighted_means
from critica.statistics.thermodynamics import QUANTITIES
from critica_plugins.spins import Ising

SPINS = np.indices((2,) * 16).reshape(16, -1).T.reshape(-1, 4, 4)


def exact(temperature):
    e, m = Ising().energy(SPINS), np.abs(2 * SPINS.mean(axis=(1, 2)) - 1)
    p = np.exp(-16 * e / temperature)
    p /= p.sum()
    return {
        "energy": p @ e,
        "order_parameter": p @ m,
        "specific_heat": 16 * (p @ e**2 - (p @ e) ** 2) / temperature**2,
        "susceptibility": 16 * (p @ m**2 - (p @ m) ** 2) / temperature,
        "binder_cumulant": 1 - p @ m**4 / (3 * (p @ m**2) ** 2),
    }


def worst_deviation(table, shift=1.0):
    return max(
        abs(row[name] - value) / row[f"{name}_error"]
        for _, row in table.iterrows()
        for name, value in exact(shift * row["control"]).items()
    )


@pytest.fixture(scope="module")
def ensemble():
    return critica.sample("ising", sizes=4, control=[1.8, 2.4, 3.5], draws=2000, seed=1, workers=1)


def test_quantities_match_enumeration(ensemble):
    table = critica.thermodynamics(ensemble)
    assert len(table) == 3
    assert worst_deviation(table) < 4 < worst_deviation(table, shift=1.03)


def test_reweighted_quantities_match_enumeration(ensemble):
    table = critica.reweight(ensemble, control=[1.75, 2.0, 2.4, 3.0])
    assert worst_deviation(table) < 4 < worst_deviation(table, shift=1.03)


@pytest.mark.parametrize("control", [2.4, 1.0, 30.0])
def test_reweighting_refuses_where_histograms_do_not_overlap(control):
    apart = critica.sample("ising", sizes=32, control=[1.8, 1.82, 3.5], seed=1, workers=1)
    assert len(critica.reweight(apart, control=[1.81, 3.5])) == 2
    with pytest.raises(critica.InputError, match=r"size 32.*do not overlap.*1\.8 to 1\.82, 3\.5"):
        critica.reweight(apart, control=control)


def correlated_energies(rng, temperatures, chains=4, draws=500, memory=0.8):
    """AR(1) series for a Gaussian density of states, so that E = −16/T ± 4."""
    noise = rng.normal(size=(len(temperatures), chains, draws + 50))
    series = lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise)[..., 50:]
    which, chain, draw = np.indices(series.shape).reshape(3, -1)
    temperature = np.array(temperatures)[which]
    return temperature, chain + chains * which, draw, 4 * series.ravel() - 16 / temperature


def test_errors_cover_the_truth_on_correlated_series():
    rng, heat, scores = np.random.default_rng(0), QUANTITIES["specific_heat"], []
    for _ in range(40):
        *labels, energy = correlated_energies(rng, [1.0, 1.3])
        resampler = Resampler(*labels, *heat.series(energy, labels[0]))
        value, error = resampler.jackknife(heat.statistic(1))
        (mean,), (copies,) = reweighted_means(*labels, energy, [energy], np.array([1.1]))
        spread = copies.std() * np.sqrt(copies.size - 1)
        scores.append([(value[0] - 16) / error[0], (mean[0] + 16 / 1.1) / spread])
    assert np.abs(np.sqrt(np.mean(np.square(scores), axis=0)) - 1).max() < 0.3
