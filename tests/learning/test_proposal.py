"""Each branch of section II.2, driven by a scripted classifier and worked out by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import critica
from critica.workflow.execution import computing
from critica.workflow.iteration.narrowing import iterate_source
from critica.workflow.sources.opening import open_source
from support.scripted import Scripted, Thermometer


def step_at(critical):
    return lambda T: float(critical < T)


def narrow(script, boundaries=(4, 12), subject=Thermometer, tolerance=1.0, **options):
    with computing(1), open_source(subject, seed=0) as source:
        size = source.sizes[0]
        return iterate_source(source, size, script, boundaries, 0, tolerance=tolerance, **options)


def stored(values, each=12):
    controls = tuple(map(float, values))
    request = critica.Request(size=2, controls=controls, chains=1, draws=each, seed=0)
    configurations = Thermometer().sample(request).configuration.reshape(-1, 2)
    control = np.repeat(controls, each)
    return critica.import_ensemble(configurations, control=control, shape=(2,), values="real")


def path(iteration):
    return [(step.action, step.low, step.high) for step in iteration.trajectory]


def test_the_boundary_on_the_side_of_T_m_moves_half_way_to_it():
    iteration, _ = narrow(Scripted(high_share=step_at(8.6)), tolerance=3.5)
    assert path(iteration) == [
        ("start", 4, 12),
        ("label", 6, 12),
        ("label", 6, 10.5),
        ("label", 7.125, 10.5),
    ]
    assert (iteration.stop_reason, iteration.estimate) == ("converged", (7.125 + 10.5) / 2)


def test_the_preliminary_set_is_the_papers():
    _, learner = narrow(Scripted(high_share=step_at(8.6)), reach=1.0, tolerance=7)
    controls, labels, S_1t, N_1t = learner.fits[0]
    assert (len(labels), S_1t, N_1t) == (1200, 0.98, 60)
    for label, ends in enumerate([(3, 4), (12, 13)]):
        values, counts = np.unique(controls[labels == label], return_counts=True)
        assert values == pytest.approx(np.linspace(*ends, 6))
        assert set(counts) == {100}
    controls, labels, *_ = learner.fits[1]
    assert set(labels[controls == 6]) == {0}


def test_the_margins_stay_within_the_limits():
    _, learner = narrow(Scripted(high_share=step_at(8.6)), limits=(3.5, 12), tolerance=7)
    assert (learner.fits[0][0].min(), learner.fits[0][0].max()) == (3.5, 12)


def test_T_mm_retreats_to_the_boundary_until_it_agrees_with_T_m():
    script = Scripted(high_share=lambda T: float(T > 9 or 4.7 < T < 7))
    assert path(narrow(script, tolerance=1)[0])[1] == ("label", 4.5, 12)


def test_it_stops_if_no_T_mm_agrees():
    iteration, _ = narrow(Scripted(high_share=lambda T: float(T > 9 or 4 < T < 7)))
    assert (iteration.stop_reason, iteration.boundaries) == ("unlabelled", (4, 12))


def test_a_failed_training_purges_the_new_samples_and_goes_on():
    failures = iter([0.9])
    script = Scripted(
        high_share=step_at(8.6), learns=lambda Ts: next(failures, 1.0) if 10.5 in Ts else 1.0
    )
    iteration, learner = narrow(script)
    assert path(iteration)[2:5] == [("label", 6, 10.5), ("rollback", 6, 12), ("label", 6, 10.5)]
    assert [10.5 in fit[0] for fit in learner.fits[:5]] == [False, False, True, False, True]
    assert iteration.stop_reason == "converged"


@pytest.mark.parametrize(("failures", "reason"), [(3, "converged"), (4, "rollback")])
def test_a_set_that_was_learned_before_gets_three_tries_after_a_purge(failures, reason):
    accuracies = iter([1.0, *[0.9] * failures])
    script = Scripted(high_share=step_at(8.6), learns=lambda Ts: next(accuracies, 1.0))
    assert narrow(script, tolerance=5)[0].stop_reason == reason


def test_the_same_rollback_twice_ends_the_loop():
    script = Scripted(high_share=step_at(8.6), learns=lambda Ts: 0.9 if 10.5 in Ts else 1.0)
    iteration, _ = narrow(script)
    assert [action for action, *_ in path(iteration)].count("rollback") == 2
    assert (iteration.stop_reason, iteration.boundaries) == ("rollback", (6, 12))


@pytest.mark.parametrize(("margin", "reason"), [(0.2, "undecided"), (0.0, "converged")])
def test_a_label_needs_a_lead_above_the_margin(margin, reason):
    script = Scripted(high_share=lambda T: 0.55 if 4 < T < 12 else float(T >= 12), margin=margin)
    assert narrow(script)[0].stop_reason == reason


def test_an_undecided_T_m_still_lets_a_boundary_move():
    script = Scripted(high_share=lambda T: 0.5 if 7.9 < T < 8.1 else float(T > 8), margin=0.2)
    iteration, _ = narrow(script)
    assert iteration.stop_reason == "converged"
    assert iteration.boundaries[0] < 8 < iteration.boundaries[1]


def test_boundaries_that_cannot_be_learned_move_outward():
    script = Scripted(high_share=step_at(8.6), learns=lambda Ts: 0.95 if 12 in Ts else 1.0)
    assert path(narrow(script, reach=2.5)[0])[1] == ("widen", 3.5, 12.5)


@pytest.mark.parametrize("training_accuracy", [0.5, 1.0])
def test_sides_that_look_alike_give_no_estimate_even_if_learned_by_heart(training_accuracy):
    iteration, _ = narrow(Scripted(high_share=lambda T: 0.5, learns=lambda Ts: training_accuracy))
    assert (iteration.stop_reason, iteration.estimate) == ("inseparable", None)
    assert "no phase boundary" in str(iteration)


def test_an_ensemble_gives_its_nearest_values_until_none_is_left():
    values = [1, 2, 3.5, 4, 5.7, 7, 8.2, 9.1, 11, 12, 13]
    iteration, _ = narrow(Scripted(high_share=step_at(8.6)), subject=stored(values), tolerance=0.1)
    assert path(iteration)[1] == ("label", 5.7, 12)
    assert {end for _, *ends in path(iteration) for end in ends} <= set(values)
    assert (iteration.stop_reason, iteration.boundaries) == ("resolution", (8.2, 9.1))


def test_a_boundary_outside_an_ensemble_is_refused():
    with pytest.raises(critica.InputError, match="no stored control value lies above"):
        narrow(Scripted(high_share=step_at(8.6)), subject=stored([3, 4, 8, 11]))


@settings(max_examples=10, deadline=None, derandomize=True)
@given(seed=st.integers(0, 2**32), reliability=st.floats(0.5, 1), each=st.sampled_from([1, 12]))
def test_it_ends_with_a_bracket_whatever_the_classifier_says(seed, reliability, each):
    rng = np.random.default_rng(seed)
    script = Scripted(
        high_share=lambda T: rng.random() if 4 < T < 12 else float(T >= 12),
        learns=lambda Ts: float(rng.random() < reliability),
        margin=0.2,
    )
    iteration, _ = narrow(script, subject=stored(range(17), each), tolerance=1e-9)
    assert iteration.stop_reason != "round_limit"
    assert all(0 <= low < high <= 16 for _, low, high in path(iteration))
