"""The likelihood against its plain definition, and its gradient against differences."""

import numpy as np
import pytest
from scipy import stats
from sklearn.gaussian_process.kernels import Matern

from critica_plugins.estimators import features as f
from critica_plugins.estimators.curves import binned, split_by_size
from critica_plugins.estimators.fitting import Fit
from critica_plugins.estimators.hypotheses import Hypothesis
from critica_plugins.estimators.likelihood import covariance
from critica_plugins.estimators.priors import ODDS
from critica_plugins.estimators.rows import Table
from support.synthetic_curves import table


def peak(size, t):
    return size / (1 + ((t - 2) * size) ** 2)


def fit_of(kind):
    curves = [table(peak, [4, 8, 16], np.linspace(1.6, 2.5, 9), 0.05, seed) for seed in (0, 1)]
    rows = Table([split_by_size(each)[0] for each in curves]).rows
    start = {"point": 0.4, "ln_floor": -3, "shared": 0.0, "kappa": 0.8, "drift": 0.05}
    hypothesis = Hypothesis(kind, ("power", "power"), True, middle_size=8, signs=(1, 0))
    return Fit(hypothesis, rows, [start], np.zeros(len(rows.value)))


def test_the_covariance_is_the_sum_of_its_processes():
    fit = fit_of("power law")
    rows, row = fit.rows, fit.features
    curve = np.repeat(np.arange(6), 9)
    matern = Matern(nu=2.5)(row[f.U, :, None])

    def product(first, last):
        return row[first:last].T @ row[first:last]

    plain = (
        np.equal.outer(curve // 3, curve // 3)
        * product(f.SHARED, f.OWN)
        * (matern + 1 + product(f.TAILS, f.SHARED))
        + np.equal.outer(curve, curve) * product(f.OWN, f.NOISE) * matern
        + rows.correlation * product(f.NOISE, f.REGULAR)
        + rows.regular * product(f.REGULAR, f.WHITE)
        + np.diag(row[f.WHITE] ** 2)
    )
    np.testing.assert_allclose(covariance(row, rows), plain, rtol=1e-9)
    z = fit._at.z
    density = stats.multivariate_normal(cov=plain).logpdf(row[f.VALUE]) + row[f.JACOBIAN].sum()
    constant = len(plain) * np.log(2 * np.pi) / 2
    assert fit.ln_posterior == pytest.approx(density + constant - z @ z / 2, abs=1e-5)


@pytest.mark.parametrize("kind", ODDS)
def test_the_gradient_matches_central_differences(kind):
    fit = fit_of(kind)
    z = fit._at.z + 0.05 * np.random.default_rng(0).standard_normal(len(fit._at.z))
    costs = [
        [fit._evaluate(z + sign * step).cost for sign in (1, -1)] for step in 1e-5 * np.eye(len(z))
    ]
    differences = -np.diff(costs)[:, 0] / 2e-5
    np.testing.assert_allclose(fit._slopes(fit._evaluate(z))[0], differences, rtol=2e-3, atol=2e-3)


def test_binning_keeps_the_height_of_a_peak_and_the_information():
    (curve,), _ = split_by_size(table(peak, [8], np.linspace(1.5, 2.5, 2001), 1e-4))
    bins = binned(curve, 30)
    assert len(bins.value) <= 32
    assert np.sum(bins.count) == 2001
    truth = peak(8, bins.control)
    assert np.mean(np.abs(bins.value - truth) < 2 * bins.error) > 0.75
    # The negative control: plain means of the same bins flatten the peak.
    plain = np.add.reduceat(curve.value, np.cumsum([0, *bins.count[:-1]]).astype(int)) / bins.count
    assert np.median(np.abs(plain - truth)) > 5 * np.median(np.abs(bins.value - truth))
