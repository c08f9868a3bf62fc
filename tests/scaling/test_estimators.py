from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

import critica
from critica import Curves
from support.synthetic_curves import FEATURELESS, featureless, replica, table

SIZES = [8, 16, 32, 64]


def step(size, control):
    return np.tanh((control - 2) * size**1.25 / 3 + 0.6 * size**-1.0)


def steps(noise=0.003, seed=0, points=21, sizes=SIZES):
    return table(step, sizes, lambda size: 2 + np.linspace(-7, 7, points) / size**1.25, noise, seed)


def only(curves, **options):
    (transition,) = critica.scale(curves, **options).transitions
    return transition


def pull(estimate, truth):
    return abs(estimate.value - truth) / estimate.error


@pytest.mark.parametrize("estimator", ["collapse", "crossing", "shift"])
def test_each_estimator_finds_a_step_with_corrections(estimator):
    found = only(steps(), estimator=estimator)
    assert found.status == "confirmed"
    assert pull(found.critical_point, 2) < 3
    assert found.critical_point.error < 2e-3
    name, truth = ("rounding", 1.25) if estimator == "shift" else ("nu", 0.8)
    assert pull(found.exponents[name], truth) < 3
    assert found.exponents[name].error < 0.04


def test_errors_cover_the_truth_and_are_not_padded():
    pulls = []
    for seed in range(20):
        curves, truth, _ = replica(seed, corrected=seed % 2)
        found = only(curves)
        pulls.append(pull(found.critical_point, truth["critical_point"]))
        for name in {"nu", "kappa"} & found.exponents.keys():
            pulls.append(pull(found.exponents[name], truth[name]))
    assert len(pulls) > 42
    assert np.mean(np.array(pulls) < 2) >= 0.9
    # The negative control: errors a third as large would fail the same check.
    assert np.mean(3 * np.array(pulls) < 2) < 0.9


@pytest.mark.parametrize("name", FEATURELESS)
def test_curves_with_no_transition_give_none(name):
    for seed in range(2):
        result = critica.scale(featureless(name, seed))
        assert result.conclusion in ("none", "inconclusive")
        assert ("No transition" in str(result)) == (result.conclusion == "none")
        assert result.warnings


@pytest.mark.parametrize("estimator", ["crossing", "shift"])
def test_no_estimator_confirms_a_transition_in_the_ising_chain(estimator):
    result = critica.scale(featureless("Ising chain, cumulant", 0), estimator=estimator)
    assert not [each for each in result.transitions if each.status == "confirmed"]


@pytest.mark.parametrize(("shift", "rounding"), [(1.0, 0.5), (1.0, 1.0), (0.6, 1.0)])
def test_shift_and_rounding_are_free_of_each_other(shift, rounding):
    def centre(size):
        return 1 + 0.8 * size**-shift

    curves = table(
        lambda size, t: special.ndtr((t - centre(size)) * size**rounding),
        [8, 16, 32, 64, 128, 256],
        lambda size: np.union1d(centre(size) + np.linspace(-4, 4, 41) / size**rounding, [0.9, 1]),
        noise=2e-4,
    )
    found = only(curves, estimator="shift")
    assert pull(found.exponents["shift"], shift) < 3
    assert found.exponents["shift"].error < 0.15
    assert found.exponents["rounding"].value == pytest.approx(rounding, abs=0.01)
    assert found.sizes[1].width.value == pytest.approx(found.sizes[1].size ** -rounding, rel=0.01)
    assert pull(only(curves).critical_point, 1) < 3


@pytest.mark.parametrize("error", [1e-4, np.nan])
def test_pseudo_critical_points_alone(error):
    size = np.array([8.0, 12, 16, 24, 32, 48, 64])
    value = 3 - size**-1.5 + 1e-4 * np.random.default_rng(0).standard_normal(7)
    found = only(Curves(size=size, control=None, value=value, error=np.full(7, error)))
    assert pull(found.critical_point, 3) < 3
    assert pull(found.exponents["shift"], 1.5) < 3
    assert found.critical_point.error < 5e-4


def test_a_logarithm_gives_no_amplitude_exponent():
    def heat(size, t):
        return -0.25 * np.log(((t - 2) * size - 0.4) ** 2 / size**2 + size**-2.0) + 0.3

    result = critica.scale(table(heat, SIZES, lambda size: 2 + np.linspace(-5, 5, 25) / size, 0.01))
    (found,) = result.transitions
    assert pull(found.exponents["nu"], 1) < 3
    assert "kappa" not in found.exponents
    assert "logarithm" in result.warnings[0]
    assert pull(found.critical_point, 2) < 3


def test_a_bkt_transition_gives_no_nu():
    def stiffness(size, t):
        """Kosterlitz's running coupling, which the vortices cut off beyond ξ."""
        root, ell = np.sqrt(4 * (t - 0.9) + 1e-12j), np.log(size) + 1
        coupling = (root / np.tan(root * ell)).real
        return np.where(root.real * ell < np.pi, np.logaddexp(0, 3 * (2 + coupling)) / 3, 0)

    curves = table(stiffness, [16, 32, 64, 128, 256], np.linspace(0.7, 1.15, 41), 0.005)
    result = critica.scale(curves)
    (found,) = result.transitions
    assert "BKT" in result.warnings[0]
    assert (found.status, found.exponents) == ("candidate", {})
    assert pull(found.critical_point, 0.9) < 3


def test_curves_that_narrow_only_as_a_logarithm_get_no_nu():
    def stiffness(size, t):
        level = 0.64 + 0.3 / np.log(size) + 0.3 * np.logaddexp(0, 9 * (0.9 - t)) / 9
        return level * special.expit(5 - 2 * (t - 0.9) * np.log(size) ** 2)

    def cumulant(size, t):
        return special.expit(-2 * (t - 0.9) * np.log(size) ** 2)

    for function in (stiffness, cumulant):
        curves = table(function, [16, 32, 64, 128, 256], np.linspace(0.7, 1.3, 41), 0.002)
        result = critica.scale(curves)
        assert "BKT" in result.warnings[0]
        assert [(each.status, each.exponents) for each in result.transitions] == [("candidate", {})]


def test_crossing_refuses_curves_with_an_amplitude_exponent():
    def order(size, t):
        return size**-0.15 * (2 + np.tanh((t - 2) * size))

    result = critica.scale(
        table(order, SIZES, np.linspace(1.8, 2.2, 41), 0.002), estimator="crossing"
    )
    assert not result.transitions
    assert "not dimensionless" in result.warnings[0]


def test_a_first_order_cumulant_still_gives_the_critical_point():
    def ratio(size, t):
        ordered = special.expit(1.5 - (t - 1) * size**2 / 3)
        noise = 6 / size**2
        return (ordered * (1 + noise) + (1 - ordered) * 2 * noise**2) / (
            ordered + (1 - ordered) * noise
        ) ** 2

    def controls(size):
        return 1 + np.linspace(-12, 30, 19) / size**2

    curves = table(ratio, [8, 12, 16, 24, 32], controls, lambda size, y: 0.004 * y)
    found = only(curves)
    assert found.status == "confirmed"
    assert pull(found.critical_point, 1) < 3
    assert found.critical_point.error < 3e-3


def test_an_order_parameter_over_a_wide_range():
    def order(size, t):
        x = (2 - t) * size
        return size**-0.25 * ((x + np.hypot(x, 2)) / 2) ** 0.25 * special.expit(x / 4 + 3) ** 0.1

    found = only(table(order, SIZES, np.linspace(0.5, 3.5, 91), 0.001))
    assert pull(found.critical_point, 2) < 3
    assert pull(found.exponents["kappa"], -0.25) < 3


@pytest.mark.parametrize("given", [0.0, np.nan, 0.0006])
def test_errors_may_be_missing_zero_or_too_small(given):
    curves = steps(points=41)
    found = only(replace(curves, error=np.full(len(curves.size), given)))
    assert pull(found.critical_point, 2) < 3
    assert 0.5 < found.critical_point.error / only(curves).critical_point.error < 3


def test_rows_that_share_their_noise_do_not_count_as_independent():
    exact, rng = steps(noise=0.0, points=101), np.random.default_rng(0)
    points = []
    for _ in range(5):
        phases = rng.uniform(0, 2 * np.pi, (len(SIZES), 1))
        offsets = 0.014 * np.sin(np.linspace(0, 9, 101) + phases).ravel()
        shared = replace(exact, value=exact.value + offsets, error=np.full(404, 0.01))
        points.append(only(shared).critical_point)
    assert max(pull(point, 2) for point in points) < 3
    independent = only(steps(noise=0.01, points=101)).critical_point.error
    assert np.median([point.error for point in points]) > 2 * independent


def test_a_dense_table_is_binned_without_bias():
    found = only(steps(noise=0.01, points=3000))
    assert pull(found.critical_point, 2) < 3
    assert found.critical_point.error < only(steps(noise=0.01)).critical_point.error / 2


def test_fixed_parameters_are_obeyed_and_start_values_do_no_harm():
    found = only(steps(), fix={"nu": 0.8, "critical_point": 2})
    assert (found.critical_point.value, found.critical_point.error) == (2, 0)
    assert (found.exponents["nu"].value, found.exponents["nu"].error) == (pytest.approx(0.8), 0)
    started = only(steps(), start={"critical_point": 2.3, "nu": 2, "kappa": 1})
    assert pull(started.critical_point, 2) < 3
    assert started.critical_point.error < 1e-3


def test_two_transitions_are_both_found_and_a_window_picks_one():
    def twice(size, t):
        return np.tanh((t - 1) * size) - np.tanh((t - 3) * size)

    curves = table(twice, [4, 8, 16, 32], np.linspace(0, 4, 201), 0.004)
    for found, truth in zip(critica.scale(curves).transitions, (1, 3), strict=True):
        assert pull(found.critical_point, truth) < 3
        assert pull(found.exponents["nu"], 1) < 3
    assert pull(only(curves, window=(2, 4)).critical_point, 3) < 3


@pytest.mark.parametrize("sizes", [[16], [16, 32]])
def test_fewer_than_three_sizes_give_a_candidate(sizes):
    found = only(steps(sizes=sizes))
    assert found.status == "candidate"
    assert pull(found.critical_point, 2) < 3


@settings(derandomize=True, deadline=None, max_examples=4, database=None)
@given(
    st.sampled_from([-1e-6, 1e-3, -1.0, 1e5]),
    st.floats(-50, 50),
    st.sampled_from([1e-9, -1.0, 1e7]),
    st.integers(0, 99),
)
def test_units_and_row_order_change_nothing(stretch, origin, gain, seed):
    curves = steps()
    order = np.random.default_rng(seed).permutation(len(curves.size))
    moved = Curves(
        size=curves.size[order],
        control=stretch * (curves.control[order] - origin),
        value=gain * curves.value[order],
        error=abs(gain) * curves.error[order],
    )
    before, after = only(curves).critical_point, only(moved).critical_point
    assert after.value / stretch + origin == pytest.approx(before.value, abs=0.3 * before.error)
    assert after.error / abs(stretch) == pytest.approx(before.error, rel=0.3)


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(
    st.integers(1, 5),
    st.integers(3, 12),
    st.sampled_from(["noise", "bits", "line", "zero"]),
    st.sampled_from([0.0, np.nan, 1e-6, 0.3]),
    st.sampled_from([None, "crossing", "shift"]),
    st.integers(0, 99),
)
def test_junk_gives_finite_numbers_or_nothing(sizes, points, kind, error, estimator, seed):
    rng = np.random.default_rng(seed)
    size, control = np.repeat(4.0 * 2 ** np.arange(sizes), points), rng.random(sizes * points)
    value = {
        "noise": rng.standard_normal(len(size)),
        "bits": 1.0 * (control > rng.random(len(size))),
        "line": control * size,
        "zero": 0 * size,
    }[kind]
    curves = Curves(size=size, control=control, value=value, error=np.full(len(size), error))
    if sizes == 1 and estimator == "crossing":
        with pytest.raises(critica.InputError, match="2 or more sizes"):
            critica.scale(curves, estimator=estimator)
        return
    text = critica.scale(curves, estimator=estimator).model_dump_json()
    assert "NaN" not in text
    assert "Infinity" not in text
