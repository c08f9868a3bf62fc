import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from critica import InputError, Request
from critica_plugins.perceptron import Perceptron, binary, continuous
from support.separability import binary_capacity, separable


def curve(model, size, loads, draws=1, seed=0):
    request = Request(size=size, controls=tuple(loads), chains=1, draws=draws, seed=seed)
    return model.sample(request).observables["storable"].mean(axis=(1, 2))


def cover(patterns, terms):
    return sum(math.comb(patterns - 1, i) for i in range(terms)) / 2 ** (patterns - 1)


@pytest.mark.parametrize("size", [1, 7, 40])
def test_formulas_equal_their_binomial_sums(size):
    counts = range(1, 4 * size + 3)
    loads = [count / size for count in counts]
    for parameters, terms in [
        ({"method": "exact"}, size),
        ({"method": "exact", "threshold": True}, size + 1),
        ({"method": "bound"}, size + 1),
        ({"method": "bound", "vc_ratio": 2}, 2 * size + 1),
    ]:
        expected = [cover(count, terms) for count in counts]
        assert curve(Perceptron(**parameters), size, loads) == pytest.approx(expected, abs=1e-12)


def test_exact_curve_meets_the_asymptotic_one_at_a_million_inputs():
    loads = 2 + np.linspace(-5e-3, 5e-3, 11)
    exact = curve(Perceptron(method="exact"), 10**6, loads)
    assert exact == pytest.approx(curve(Perceptron(method="asymptotic"), 10**6, loads), abs=1e-6)
    assert exact[5] == pytest.approx(0.5)
    assert exact[0] > 0.999 > 0.001 > exact[-1]


@pytest.mark.parametrize("size", [1, 2, 5, 16, 40])
def test_continuous_verdicts_agree_with_highs(size):
    rng = np.random.default_rng(size)
    for _ in range(25):
        patterns = rng.standard_normal((3 * size + 25, size))
        stored = continuous.capacity(patterns)
        assert separable(patterns[:stored])
        assert not separable(patterns[: stored + 1])


def test_continuous_capacity_of_an_early_contradiction():
    patterns = np.random.default_rng(0).standard_normal((150, 50))
    patterns[52] = -patterns[:52].sum(axis=0)
    assert continuous.capacity(patterns) == 52


@pytest.mark.parametrize("size", [1, 2, 7, 12])
def test_binary_capacity_equals_enumeration(size, monkeypatch):
    rng = np.random.default_rng(size)
    for trial in range(40):
        # A bias makes some capacities exceed the lanes that prune.
        patterns = rng.standard_normal((60, size)) + 0.7 * (trial % 4 == 0)
        monkeypatch.setattr(binary, "_DEPTH_PER_CALL", 4 + 24 * (trial % 2))
        assert binary.capacity(patterns) == binary_capacity(patterns)


@pytest.mark.parametrize("threshold", [False, True])
def test_sampled_curve_follows_its_own_count_and_not_the_other(threshold):
    loads, draws = np.arange(8, 19) / 6, 3000
    stored = curve(Perceptron(threshold=threshold), 6, loads, draws) * draws

    def p_value(threshold):
        expected = curve(Perceptron(method="exact", threshold=threshold), 6, loads)
        return min(
            stats.binomtest(round(k), draws, p).pvalue
            for k, p in zip(stored, expected, strict=True)
        )

    assert p_value(threshold) > 1e-3
    assert p_value(not threshold) < 1e-9


def test_threshold_machine_obeys_the_bound():
    loads = np.arange(12, 40) / 10
    bound = curve(Perceptron(method="bound", threshold=True), 10, loads)
    assert (curve(Perceptron(threshold=True), 10, loads, 2000) <= bound + 1e-3).all()


def test_fractional_load_lies_between_whole_pattern_counts():
    low, middle, high = curve(Perceptron(), 4, [1.75, 1.875, 2.0], 4000)
    assert middle == pytest.approx((low + high) / 2, abs=0.012)


def test_samples_do_not_depend_on_how_the_job_is_cut():
    model = Perceptron()
    request = Request(size=8, controls=(1.5, 2.0), chains=2, draws=20, seed=3)
    whole = model.sample(request).observables["storable"]
    first = model.sample(replace(request, chains=1, first_chain=1, draws=5))
    rest = model.sample(replace(request, chains=1, first_chain=1, draws=15, resume=first.state))
    parts = [draws.observables["storable"] for draws in (first, rest)]
    assert np.array_equal(np.concatenate(parts, axis=2), whole[:, 1:])


@pytest.mark.parametrize(
    ("parameters", "options", "message"),
    [
        ({"weights": "binary"}, {"size": 41}, "up to 40"),
        ({}, {"size": 5000}, "up to 2000"),
        ({}, {"controls": (0.0,)}, "above zero"),
        ({}, {"sweeps": 3}, "--sweeps"),
        ({"weights": "binary", "method": "exact"}, {}, "method=sampled"),
        ({"vc_ratio": 2}, {}, "method=bound"),
    ],
)
def test_refusals(parameters, options, message):
    request = Request(
        **{"size": 8, "controls": (1.0,), "chains": 1, "draws": 1, "seed": 0} | options
    )
    with pytest.raises(InputError, match=message):
        Perceptron(**parameters).check(request)
