"""`run` from end to end on small cases with exact critical points, and on some with none."""

import json
import math
import sys

import numpy as np
import pytest
import xarray as xr

import critica
from critica.cli import main
from critica.workflow.sampling import drawing
from support import disguises

ISING = 2 / math.log(1 + math.sqrt(2))
SIZES, GRID = (6, 10, 16, 24), np.linspace(1.6, 4.0, 41)


@pytest.fixture(scope="module")
def ising():
    return disguises.stored("ising", SIZES, GRID, seed=1)


def run(subject, **options):
    return critica.run(subject, reducer="pca", seed=1, **options)


def found(subject, **options):
    return run(subject, **options).transitions


def assert_confirms(transitions, *truths):
    assert [each.status for each in transitions] == ["confirmed"] * len(truths)
    for transition, truth in zip(transitions, truths, strict=True):
        point = transition.critical_point
        assert abs(point.value - truth) < 3 * point.error < 0.05 * truth


def test_the_ising_transition_is_continuous_with_nu_of_one(ising):
    findings = run(ising)
    assert (findings.conclusion, findings.examined) == ("found", ["linear order"])
    assert_confirms(findings.transitions, ISING)
    nu = findings.transitions[0].exponents["nu"]
    assert findings.transitions[0].order == "continuous"
    assert abs(nu.value - 1) < 3 * nu.error < 0.45


def test_ten_states_give_first_order_and_no_exponents():
    truth = 1 / math.log(1 + 10**0.5)
    potts = disguises.stored(
        "potts", (6, 9, 12, 18), np.linspace(0.66, 0.78, 31), q=10, samples=800
    )
    (transition,) = found(potts)
    assert_confirms([transition], truth)
    assert (transition.order, transition.exponents) == ("first", {})


def test_another_estimator_can_be_named(ising):
    findings = run(ising, estimator="crossing")
    assert findings.evidence.segments[0].scaling.estimator == "crossing"
    assert_covers(findings.transitions, ISING)
    with pytest.raises(critica.InputError, match="choose from: collapse"):
        run(ising, estimator="guess")


def relabelled(ensemble, size, change):
    sizes = {name: child.to_dataset() for name, child in ensemble.children.items()}
    odd = sizes[f"size_{size}"]
    sizes[f"size_{size}"] = odd.assign_coords(control=change(odd["control"]))
    return xr.DataTree.from_dict(sizes)


@pytest.mark.parametrize("change", [lambda t: 1.04 * t, lambda t: 1 / t])
def test_a_mislabelled_size_is_named(ising, change):
    findings = run(relabelled(ising, 16, change))
    assert any(text.startswith("Size 16") for text in findings.warnings)
    assert_covers(findings.transitions, ISING)


def test_short_chains_are_named_and_their_errors_hold():
    chain = {"chains": 1, "draws": 600, "sweeps": 1, "warmup": 5000, "algorithm": "metropolis"}
    grid = np.linspace(1.9, 2.8, 19)
    short = critica.sample("ising", sizes=(8, 12, 16, 24), control=grid, seed=1, **chain)
    findings = run(disguises.rebuilt(short, np.asarray))
    assert any("few autocorrelation times" in text for text in findings.warnings)
    assert_covers(findings.transitions, ISING)


def test_a_transition_in_the_field_lies_at_zero():
    def chains(size, field):
        drawn = critica.sample(
            "ising",
            parameters={"field": field},
            sizes=size,
            control=2,
            draws=60,
            seed=size + round(1e3 * field) + 50,
        )
        return drawn[f"size_{size}"]["configuration"].values

    fields = np.linspace(-0.05, 0.05, 11)
    arrays = [chains(size, field) for size in (8, 12, 16) for field in fields]
    (transition,) = found(critica.import_ensemble(arrays, control=np.tile(fields, 3)))
    assert (transition.status, transition.order) == ("confirmed", "first")
    assert abs(transition.critical_point.value) < 3 * transition.critical_point.error < 0.005


def test_a_range_that_stops_short_is_not_confirmed_and_says_which_way_to_go(ising):
    findings = run(ising, range=(2.3, 3.2))
    assert findings.conclusion != "found" or findings.transitions[0].status == "candidate"
    assert any("below" in text for text in findings.warnings)


def test_renaming_states_at_every_site_changes_nothing(ising):
    plain, glass = found(ising), found(disguises.mattis_glass(ising, np.random.default_rng(0)))
    assert_confirms(plain, ISING)
    point = plain[0].critical_point
    assert glass[0].critical_point.value == pytest.approx(point.value, abs=point.error / 10)


def test_the_ordered_side_may_be_the_high_one(ising):
    assert_confirms(found(disguises.mirrored(ising)), 1 / ISING)


def test_the_network_finds_order_that_no_linear_map_sees(ising):
    findings = critica.run(disguises.sign_pairs(ising, np.random.default_rng(0)), seed=1)
    assert_confirms(findings.transitions, ISING)
    assert findings.evidence.segments[0].order_parameter.kind == "network"


def test_two_layers_give_two_transitions(ising):
    stronger = disguises.stored("ising", SIZES, GRID, coupling=1.4, seed=2)
    assert_confirms(found(disguises.two_layers(ising, stronger)), ISING, 1.4 * ISING)


def test_one_size_is_a_candidate_whose_error_covers_the_shift(ising):
    (transition,) = found(ising, sizes=16)
    point = transition.critical_point
    assert (transition.status, transition.order, transition.exponents) == ("candidate", None, {})
    assert abs(point.value - ISING) < 1.5 * point.error < 0.15 * ISING


def thinned(ensemble, keep):
    sizes = {name: child.to_dataset() for name, child in ensemble.children.items()}
    return xr.DataTree.from_dict({n: d.isel(sample=keep(d).values) for n, d in sizes.items()})


def test_larger_sizes_may_cover_narrower_ranges(ising):
    narrowing = thinned(ising, lambda data: abs(data["control"] - 2.3) < 6 / data.attrs["size"])
    assert_confirms(found(narrowing), ISING)


def test_a_largest_size_that_covers_one_phase_denies_nothing(ising):
    hot = thinned(ising, lambda data: data["control"] > 2.9 * (data.attrs["size"] == 24))
    assert_covers(found(hot), ISING)


def test_chains_that_freeze_are_not_confirmed():
    chain = {"chains": 1, "draws": 300, "sweeps": 2, "warmup": 20_000, "algorithm": "metropolis"}
    grid, line = np.linspace(0.3, 2.5, 20), {"lattice": "chain"}
    frozen = critica.sample(
        "ising", parameters=line, sizes=(16, 24, 32, 64), control=grid, seed=1, **chain
    )
    findings = run(disguises.rebuilt(frozen, np.asarray))
    assert "confirmed" not in [each.status for each in findings.transitions]
    assert any("few autocorrelation times" in text for text in findings.warnings)


def test_a_handful_of_samples_is_refused(ising):
    handful = thinned(ising, lambda data: (data["draw"] == 0) & (data["chain"] % 16 == 0))
    with pytest.raises(critica.InputError, match="too few"):
        found(handful)


def assert_covers(transitions, truth):
    (transition,) = transitions
    point = transition.critical_point
    assert abs(point.value - truth) < 3 * point.error < 0.2 * truth


def test_a_slow_sweep_with_few_samples_at_each_value_is_pooled():
    grid = np.linspace(1.5, 3.2, 500)
    sweep = critica.sample("ising", sizes=(9, 13, 19), control=grid, chains=2, draws=2, seed=1)
    assert_covers(found(sweep), ISING)
    point = critica.scale(sweep).transitions[0].critical_point
    assert abs(point.value - ISING) < 3 * point.error


@pytest.mark.parametrize("seed", range(3))
def test_chains_stuck_in_their_ordered_states_still_give_the_transition(seed):
    three = disguises.stuck("potts", (8, 12, 24), np.linspace(0.8, 1.25, 25), q=3, seed=seed)
    assert_covers(found(three), 1 / math.log(1 + 3**0.5))


def test_a_grid_that_leaps_over_the_transition_claims_no_more_than_its_spacing():
    coarse = disguises.stored("potts", (8, 16, 20), np.linspace(0.677, 0.906, 8), q=8, samples=800)
    (transition,) = found(coarse)
    assert_covers([transition], 1 / math.log(1 + 8**0.5))
    assert not transition.exponents
    assert_covers(critica.scale(coarse).transitions, 1 / math.log(1 + 8**0.5))


def test_the_energy_alone_gives_a_candidate_and_not_a_denial(ising):
    assert_covers(found(disguises.bonds(ising)), ISING)


def test_a_small_size_just_above_the_transition_does_not_make_one():
    hot = disguises.stored("potts", (6, 18, 24), np.linspace(1.05, 1.6, 20), q=3, samples=800)
    assert found(hot) == []


def test_a_smooth_change_is_no_transition(ising):
    rng = np.random.default_rng(0)
    chain = disguises.stored("ising", (16, 32, 64), np.linspace(0.2, 2, 25), lattice="chain")
    assert run(chain).conclusion != "found"
    assert run(disguises.biased_coins(ising, rng, 12)).conclusion != "found"
    for findings in (
        run(disguises.shuffled(ising, rng)),
        run(ising, range=(2.7, 4.0)),
        run(ising, range=(1.6, 2.1)),
    ):
        assert (findings.conclusion, findings.transitions) == ("none", [])
        assert str(findings).startswith("No transition in linear order")
        assert "topological" in str(findings)


def test_a_frustrated_model_is_searched_with_the_network_and_shows_nothing():
    parameters = {"coupling": -1, "lattice": "triangular"}
    findings = run("ising", parameters=parameters, sizes=(6, 12, 18), budget=1)
    assert findings.examined[0] == "linear order"
    assert [each.status for each in findings.transitions] in ([], ["candidate"])


def test_a_bkt_transition_is_a_candidate_with_no_exponents():
    clock = disguises.stored("clock", (8, 16, 32), np.linspace(0.75, 1.5, 26), q=6, samples=1200)
    findings = run(clock)
    (transition,) = findings.transitions
    assert (transition.status, transition.exponents) == ("candidate", {})
    assert "BKT" in findings.warnings[0]
    assert abs(transition.critical_point.value - 0.907) < 3 * transition.critical_point.error


def test_the_command_samples_a_model_and_resumes_where_it_was_stopped(
    tmp_path, monkeypatch, capsys
):
    def command(folder):
        words = f"critica run potts -p q=3 --sizes 8,12,16 --budget 1 --seed 3 --json -o {folder}"
        monkeypatch.setattr(sys, "argv", words.split())
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr().out

    def stopping(*arguments):
        if not next(allowed, False):
            raise critica.SamplingError("stopped")
        carry_out(*arguments)

    monkeypatch.chdir(tmp_path)
    unbroken = json.loads(command("unbroken")[1])["transitions"]
    assert_confirms([critica.Transition(**each) for each in unbroken], 1 / math.log(1 + 3**0.5))
    assert (tmp_path / "unbroken" / "figures" / "order-parameter.pdf").is_file()

    allowed, carry_out = iter([True] * 12), drawing.carry_out
    with monkeypatch.context() as patch:
        patch.setattr(drawing, "carry_out", stopping)
        assert command("broken")[0] == 1
    assert json.loads(command("broken")[1])["transitions"] == unbroken
    stores = [critica.open_ensemble(f"{name}/ensemble.zarr") for name in ("unbroken", "broken")]
    xr.testing.assert_equal(*stores)
