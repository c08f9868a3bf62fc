"""The projection and the shape statistics, on data made with a known answer."""

import numpy as np
import pytest
from scipy import linalg, stats

from critica import Estimate
from critica.statistics.magnitude import magnitude, primary_count
from critica.statistics.projection import Phase, Recipe, new_order, project, recipes
from critica.statistics.rounding import pearson_shape, steepest
from critica.workflow.search.histograms import order_of
from critica.workflow.search.measured import Measured

WIDTH = 200


def phase(rng, patterns=(), shift=0):
    """Unit noise, plus each pattern with a random sign."""
    rows = rng.normal(size=(400, WIDTH)) + shift
    for pattern in patterns:
        rows += rng.choice([-1, 1], size=(400, 1)) * pattern
    return Phase(*np.split(rows, 2))


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("count", [1, 3])
def test_a_broken_symmetry_is_found_on_either_side(side, count):
    rng = np.random.default_rng(count)
    patterns = rng.choice([-1.0, 1.0], size=(count, WIDTH))
    phases = (phase(rng, patterns), phase(rng))[:: 1 - 2 * side]
    assert recipes(phases, 10) == [Recipe(side, count, count)]
    weights = project(phases, Recipe(side, count, count)).weights
    assert linalg.subspace_angles(weights, patterns.T).max() < 0.15


def test_order_that_both_phases_share_is_left_out():
    rng = np.random.default_rng(0)
    shared, new = rng.choice([-1.0, 1.0], size=(2, WIDTH))
    phases = phase(rng, [shared, new]), phase(rng, [shared])
    assert recipes(phases, 10) == [Recipe(0, 2, 1)]
    weights = project(phases, Recipe(0, 2, 1)).weights[:, 0]
    assert abs(shared @ weights) < 0.05 * abs(new @ weights)
    assert new_order(phases, 0, 10, phase(rng))
    assert not new_order((phase(rng, [shared]), phases[1]), 0, 10, phase(rng))
    stuck = Phase(*(half + shared for half in (phase(rng).fit, phase(rng).check)))
    assert not new_order((phase(rng, [shared]), stuck), 0, 10, phase(rng))


def test_order_of_one_sign_is_a_shift_and_noise_is_nothing():
    rng = np.random.default_rng(0)
    (recipe,) = recipes((phase(rng, shift=1), phase(rng)), 10)
    assert not recipe.breaks_symmetry
    assert recipes((phase(rng), phase(rng)), 10) == []


@pytest.mark.parametrize(("field", "breaks_symmetry"), [(0, True), (0.3, False)])
def test_one_ordered_state_is_a_broken_symmetry_only_if_others_are_seen(field, breaks_symmetry):
    rng = np.random.default_rng(0)

    def with_order(m):
        return Phase(*np.split(m[:, None] + 0.3 * rng.normal(size=(400, WIDTH)), 2))

    critical = tuple(with_order(rng.normal(field * k, 0.3, 400)) for k in (0.3, 1, 2))
    phases = [with_order(rng.normal(*each, 400)) for each in ((1, 0.01), (0, 0.05))]
    found = recipes(tuple(Phase(each.fit, each.check, critical) for each in phases), 10)
    assert found[0].breaks_symmetry == breaks_symmetry


def test_unmixing_makes_the_order_parameter_blind_to_a_drift():
    rng = np.random.default_rng(0)
    pattern = rng.choice([-1.0, 1.0], size=WIDTH)
    drift = 2 * (pattern + rng.normal(size=WIDTH))
    phases = phase(rng, [pattern], drift), phase(rng)
    plain, unmixed = (project(phases, Recipe(0, 1), unmix=u).weights[:, 0] for u in (False, True))
    assert abs(drift @ plain) > abs(pattern @ plain)
    assert abs(drift @ unmixed) < 0.15 * abs(pattern @ unmixed)


def test_a_product_of_order_parameters_is_left_out():
    rng = np.random.default_rng(0)
    first, second, third = rng.uniform(-1, 1, (3, 4000))
    turned = np.column_stack([first, second, first * second]) @ np.linalg.qr(rng.random((3, 3)))[0]
    assert primary_count(turned) == 2
    np.testing.assert_allclose(magnitude(turned, 2), np.hypot(first, second), atol=0.05)
    assert primary_count(np.column_stack([first, second, third])) == 3


@pytest.mark.parametrize("sign", [1, -1])
def test_steepest_finds_the_middle_of_a_sigmoid(sign):
    control = np.sort(np.random.default_rng(0).uniform(0, 4, 400))
    mean, spread = sign * np.tanh((control - 1.5) / 0.2), np.full(400, 0.3)
    assert steepest(control, mean, spread) == pytest.approx((1.5, 0.2 * np.arctanh(0.3)), rel=0.02)
    assert steepest(control, mean / 10, spread) is None


@pytest.mark.parametrize(
    ("distribution", "shape"),
    [(stats.norm(3), 3), (stats.uniform(1), 1.8), (stats.bernoulli(0.2), 1), (stats.expon(), 5)],
)
def test_pearson_shape_of_known_distributions(distribution, shape):
    assert pearson_shape(*(distribution.moment(k) for k in range(1, 5))) == pytest.approx(shape)


def histograms(draw, dimension=2):
    """|m| at sizes 8 to 32, from ``draw(size, x, count, rng)`` at the scaled control values x."""
    rng, found = np.random.default_rng(0), []
    for size in (8, 16, 32):
        x = np.linspace(-4, 4, 17)
        values = np.concatenate([draw(size, each, 1500, rng) for each in x])
        chain, number = np.indices((len(x), 1500)).reshape(2, -1)
        labels = x[chain] / size, chain, number
        found.append(Measured(size, size**dimension, *labels, values, components=1, seed=0))
    return found


def coexisting(width):
    def draw(size, x, count, rng):
        return rng.normal(0.3 + 0.5 * (rng.logistic(size=count) > x), width(size))

    return draw


def test_two_peaks_are_first_order_only_if_they_narrow():
    assert order_of(histograms(coexisting(lambda size: 1.2 / size)), None, False) == "first"
    assert order_of(histograms(coexisting(lambda size: 0.2 * (size == 8))), None, False) == "first"
    assert order_of(histograms(coexisting(lambda size: 0.08)), None, False) is None


def test_two_peaks_at_one_of_many_close_values_are_chance():
    rng, control = np.random.default_rng(0), np.repeat(np.linspace(-4, 4, 161), 400)
    values = rng.normal(5 - 2 * np.tanh(control), 1)
    values[np.abs(control) < 0.01] = 5 + rng.choice([-1, 1], 400)
    labels = control, np.arange(len(control)) // 400, np.arange(len(control))
    assert Measured(32, 1024, *labels, values, components=1, seed=0).two_peakedness()[0] > 2


def test_the_dip_of_coexistence_is_within_the_critical_stretch():
    rng, control = np.random.default_rng(0), np.repeat(np.arange(8.0), 2000)
    disorder = np.linalg.norm(rng.normal(0, 0.02, (len(control), 7)), axis=1)
    is_ordered = (control < 4) | ((control == 4) & (rng.random(len(control)) < 0.01))
    values = np.where(is_ordered, 0.9, disorder)
    labels = control, control.astype(int), np.arange(len(control))
    low, high = Measured(32, 1024, *labels, values, components=7, seed=0).critical_stretch()
    assert low <= 3
    assert high >= 4


def test_one_peak_of_a_steady_shape_is_continuous_whatever_nu_is():
    def draw(size, x, count, rng):
        return rng.beta(2 * np.exp(-x / 3), 2 * np.exp(x / 3), count) / size**0.125

    chain = histograms(draw, dimension=1)
    assert order_of(chain, Estimate(value=1, error=0.02), False) == "continuous"
    assert order_of(chain, None, True) is None
