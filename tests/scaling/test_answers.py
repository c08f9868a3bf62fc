"""Tables that imitate published ones, each with a flaw that invites a confident wrong answer."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import critica
from critica import registry
from critica.reporting.scaling_figures import plot_curves
from support.synthetic_curves import featureless, table

ANSWERS = Path(__file__).with_name("answers")
# The known values, and words that the warnings must hold.
KNOWN = {
    "threshold-wrong": ({"critical_point": 0.103, "nu": 1.5}, ""),
    "threshold-denied": ({"critical_point": 0.103, "nu": 1.5}, ""),
    "information": ({"critical_point": 0.2, "nu": 4 / 3}, ""),
    "peak-with-upturn": ({"critical_point": 1.2, "nu": 0.714, "kappa": 2}, ""),
    "narrow-largest-size": ({"critical_point": 0.8}, ""),
    "one-bad-row": ({"critical_point": 2.2692, "nu": 1}, "size 24 at temperature = 2.24."),
    "one-bad-size": ({"critical_point": 3, "nu": 0.625}, "size 20 at"),
    "zero-placeholders": ({"critical_point": 2, "shift": 1}, "0 ± 0"),
    "log-spaced": ({"critical_point": 0.01, "nu": 2}, ""),
    "first-order": ({"critical_point": 0.7}, "first-order"),
}


def assert_right(result, truths):
    (found,) = result.transitions
    assert result.conclusion == "found"
    assert found.status == "confirmed"
    estimates = {"critical_point": found.critical_point, **found.exponents}
    for name, truth in truths.items():
        assert abs(estimates[name].value - truth) < 3 * estimates[name].error, name
    assert found.critical_point.error < 0.1 * truths["critical_point"]


@pytest.mark.parametrize("name", KNOWN)
def test_a_flawed_table_gives_the_known_answer(name):
    truths, words = KNOWN[name]
    result = critica.scale(ANSWERS / f"{name}.csv")
    assert_right(result, truths)
    assert words in " ".join(result.warnings)
    assert sum(result.hypotheses.values()) == pytest.approx(1, abs=1e-4)


def test_an_extensive_quantity_gives_the_answer_of_its_density():
    (total,), (density,) = (
        critica.scale(ANSWERS / "clusters.csv", observable=name).transitions
        for name in ("largest", "fraction")
    )
    point = total.critical_point
    assert point.value == pytest.approx(density.critical_point.value, abs=point.error)
    assert point.value == pytest.approx(0.5, abs=0.003)
    for found, truth in ((total, 91 / 48), (density, -5 / 48)):
        kappa = found.exponents["kappa"]
        assert abs(kappa.value - truth) < 3 * kappa.error


@pytest.mark.parametrize("name", ["never-orders", "smooth-decay", "drifting"])
def test_an_imitation_of_a_transition_is_not_found(name):
    result = critica.scale(ANSWERS / f"{name}.csv")
    assert result.conclusion in ("none", "inconclusive")
    assert name != "drifting" or "do not settle" in result.warnings[0]


def test_the_magnetisation_of_a_store_gives_its_transition():
    ising = critica.sample(
        "ising", sizes=(8, 12, 16, 24, 32), control=np.linspace(2, 2.6, 16), seed=3
    )
    result = critica.scale(ising, observable="order_parameter")
    assert_right(result, {"critical_point": 2.269185, "nu": 1, "kappa": -1 / 8})


def crossing(noise=0.004, sizes=(8, 12, 16, 24, 32)):
    return table(
        lambda size, t: np.tanh((2 - t) * size / 3), sizes, np.linspace(1.7, 2.3, 16), noise
    )


@settings(derandomize=True, deadline=None, max_examples=6, database=None)
@given(st.integers(0, 79), st.sampled_from([-999, -2.5, 1.8, 1e6]))
def test_any_one_wild_row_is_named_and_moves_nothing(row, value):
    curves = crossing()
    clean = critica.scale(curves).transitions[0].critical_point
    result = critica.scale(
        replace(curves, value=np.where(np.arange(80) == row, value, curves.value))
    )
    assert result.transitions[0].critical_point.value == pytest.approx(clean.value, abs=clean.error)
    assert f"size {curves.size[row]:g} at control = {curves.control[row]:.6g}" in result.warnings[0]


def test_a_wild_row_does_not_flatten_the_figure():
    curves, axes = crossing(), Figure().subplots()
    wild = replace(curves, value=np.where(np.arange(80) == 15, -999, curves.value))
    plot_curves(axes, critica.scale(wild))
    assert axes.get_ylim() == pytest.approx((-1.1, 1.1), abs=0.05)


def test_a_shifted_size_is_named():
    curves = crossing()
    result = critica.scale(replace(curves, control=curves.control + 0.04 * (curves.size == 16)))
    assert_right(result, {"critical_point": 2, "nu": 1})
    assert "Size 16 disagrees" in result.warnings[0]


def test_the_flank_of_a_transition_beyond_the_range_is_not_confirmed():
    def flank(size, t):
        return size**1.75 / (1 + ((t - 2) * size / 0.3) ** 2) ** 0.875

    result = critica.scale(table(flank, (48, 55, 62), np.linspace(1.7, 1.95, 20), 0.01))
    assert "confirmed" not in [each.status for each in result.transitions]


def test_weak_data_are_inconclusive_and_say_what_would_help():
    result = critica.scale(crossing(noise=1.5, sizes=(10, 11, 12)))
    assert (result.conclusion, result.transitions) == ("inconclusive", [])
    assert "no transition" not in str(result).lower()
    assert "would help" in result.warnings[0]


def test_a_denial_says_what_was_examined():
    result = critica.scale(replace(featureless("same at every size", 0), name="U"))
    assert (result.summary()["conclusion"], result.summary()["examined"]) == ("none", ["U"])
    assert str(result).startswith("No transition in U for control from 1 to 2.")


def test_installing_an_estimator_changes_no_default(monkeypatch):
    class Eager(critica.Estimator):
        def estimate(self, curves, guidance):
            return critica.Scaling()

        def suitability(self, curves):
            return 1.0

    monkeypatch.setitem(registry.available(critica.Estimator), "eager", Eager)
    assert critica.scale(crossing()).estimator == "collapse"
    assert critica.scale(crossing(), estimator="eager").conclusion == "inconclusive"


@pytest.mark.parametrize(("name", "conclusion"), [("found", "found"), ("nothing", "none")])
def test_results_of_format_1_open_whole(name, conclusion, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("results_1.zip"), tmp_path)
    saved = json.loads((tmp_path / name / "result.json").read_text())
    opened = critica.report(tmp_path / name).model_dump(mode="json")
    assert opened["conclusion"] == conclusion
    for key in ("transitions", "warnings", "provenance", "range"):
        assert key not in saved or opened[key] == saved[key]
    assert (tmp_path / name / "figures" / "order-parameter.png").exists() == (name == "found")


@pytest.mark.parametrize("fix", [{"nu": 0.4}, {"critical_point": 2.2}])
def test_a_wrong_held_value_denies_nothing(fix):
    result = critica.scale(crossing(), fix=fix)
    assert result.conclusion == "inconclusive"
    assert "held" in result.warnings[0]


def test_a_held_value_that_the_curves_rule_out_is_not_confirmed():
    def peak(size, t):
        return size**1.75 / (1 + ((t - 2) * size / 3) ** 2)

    curves = table(peak, (8, 16, 32, 64), np.linspace(1.7, 2.3, 25), 0.5)
    assert_right(critica.scale(curves, fix={"kappa": 1.75}), {"critical_point": 2, "nu": 1})
    result = critica.scale(curves, fix={"kappa": 1.4})
    assert [each.status for each in result.transitions] == ["candidate"]
    assert "rules out the held 1.4" in result.warnings[0]


def test_flat_curves_confirm_nothing_whatever_is_held():
    flat = replace(crossing(), value=np.full(80, 2e4), error=np.linspace(5e3, 9e3, 80))
    result = critica.scale(flat, fix={"nu": 1, "kappa": 0, "critical_point": 2})
    assert result.conclusion != "found" or result.transitions[0].status == "candidate"


def test_a_size_that_was_never_run_is_named():
    curves = crossing()
    run = curves.size != 24
    result = critica.scale(replace(curves, value=curves.value * run, error=curves.error * run))
    assert_right(result, {"critical_point": 2, "nu": 1})
    assert "size 24 at" in " ".join(result.warnings)


def pseudo_critical(points):
    size = np.array([8.0, 12, 16, 24, 32, 48, 64])
    noise = 1e-3 * np.random.default_rng(0).standard_normal(7)
    return critica.Curves(
        size=size, control=None, value=points(size) + noise, error=0 * size + 1e-3
    )


@pytest.mark.parametrize("points", [lambda size: size / 100, lambda size: 0.3 * np.log(size)])
def test_pseudo_critical_points_that_run_away_are_no_transition(points):
    assert critica.scale(pseudo_critical(points)).conclusion == "inconclusive"


def test_a_wild_pseudo_critical_point_is_named():
    result = critica.scale(pseudo_critical(lambda size: 3 - 2 / size + 0.1 * (size == 24)))
    assert_right(result, {"critical_point": 3, "shift": 1})
    assert result.warnings == ["Size 24 disagrees with the others, and was left out."]
