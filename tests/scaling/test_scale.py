import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.figure import Figure
from typer.testing import CliRunner

import critica
from critica.cli.app import app
from critica.reporting import scaling_figures
from critica.workflow.search.by_observables import search_observables
from critica.workflow.search.goal import Goal
from critica.workflow.sources.opening import open_source
from support.synthetic_curves import table

EXAMPLES = Path(__file__).parents[2] / "plugins/examples"


@pytest.fixture(scope="module")
def frame():
    def step(size, t):
        return np.tanh((t - 2) * size + 0.5)

    curves = table(step, [8, 16, 32], np.linspace(1.8, 2.2, 41), 0.003)
    return pd.DataFrame({k: getattr(curves, k) for k in ("size", "control", "value", "error")})


def test_every_kind_of_table_gives_the_same_answer(frame, tmp_path):
    frame.to_csv(tmp_path / "table.csv", index=False)
    grid = frame.set_index(["size", "control"]).to_xarray()
    expected = critica.scale(frame).transitions[0].critical_point.value
    assert expected == pytest.approx(2, abs=1e-3)
    for subject in (tmp_path / "table.csv", frame.to_numpy(), frame.to_dict("list"), grid):
        (found,) = critica.scale(subject).transitions
        assert found.critical_point.value == pytest.approx(expected, abs=1e-6)


def test_the_command_prints_json_and_writes_exports_and_figures(frame, tmp_path):
    frame.to_csv(tmp_path / "table.csv", index=False)
    words = [
        "scale",
        str(tmp_path / "table.csv"),
        "--fix",
        "nu=1",
        "--json",
        "-o",
        str(tmp_path / "out"),
    ]
    printed = json.loads(CliRunner().invoke(app, words, catch_exceptions=False).stdout)
    (found,) = printed["transitions"]
    assert found["exponents"]["nu"] == {"value": 1, "error": 0}
    assert printed["quality"]["p_value"] > 0.001
    assert "evidence" not in printed

    exported = pd.read_csv(tmp_path / "out/results.csv").set_index("quantity")
    assert exported.loc["critical_point", "value"] == pytest.approx(
        found["critical_point"]["value"]
    )
    with xr.open_datatree(tmp_path / "out/results.nc", engine="h5netcdf") as tree:
        assert tree["value"].values == pytest.approx(exported["value"].to_numpy())
        assert tree["curves/value"].values == pytest.approx(frame["value"].to_numpy())
    drawn = {path.stem for path in (tmp_path / "out/figures").glob("*.png")}
    assert drawn == {"curves", "collapse", "residuals", "crossings", "shift", "width"}


def test_a_result_with_no_transition_is_still_exported(frame, tmp_path):
    result = critica.scale(frame.assign(value=1.0), output=tmp_path / "out")
    assert not result.transitions
    assert pd.read_csv(tmp_path / "out/results.csv").empty


def test_collapsed_points_lie_on_the_true_scaling_function(frame):
    axes = Figure().add_subplot()
    scaling_figures.plot_collapse(axes, critica.scale(frame, fix={"nu": 1}))
    assert len(axes.containers) == 3
    for container in axes.containers:
        x, y = np.array(container.lines[0].get_data(), float)
        assert y == pytest.approx(np.tanh(x + 0.5), abs=0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fix": {"eta": 1}}, "its parameters are: critical_point, nu, kappa"),
        ({"fix": {"nu": "one"}}, "finite number"),
        ({"fix": {"nu": 0}}, "must lie between"),
        ({"estimator": "guess"}, "choose from: collapse, crossing, shift"),
        ({"window": (5, 6)}, "in the window"),
        ({"window": (2, 1)}, "LO below HI"),
        ({"estimator": "crossing", "fix": {"kappa": 1}}, "use collapse"),
    ],
)
def test_bad_options_are_named(frame, options, message):
    with pytest.raises(critica.InputError, match=message):
        critica.scale(frame, **options)


def test_exact_perceptron_has_the_papers_shift_and_rounding():
    sizes, loads = [8, 25, 100, 400], np.linspace(1, 3, 161)
    ensemble = critica.sample(
        "perceptron", parameters={"method": "exact"}, sizes=sizes, control=loads
    )
    (found,) = critica.scale(ensemble, estimator="shift").transitions
    shifts = {each.size: each.size * (each.pseudo_critical_point.value - 2) for each in found.sizes}
    assert [shifts[8], shifts[100], shifts[400]] == pytest.approx(
        [-1.0179, -1.00126, -1.00031], abs=2e-3
    )
    assert found.critical_point.value == pytest.approx(2, abs=2e-4)
    assert found.exponents["shift"].value == pytest.approx(1, abs=0.02)
    assert found.exponents["rounding"].value == pytest.approx(0.5, abs=0.02)
    with pytest.raises(critica.InputError, match="choose from: storable"):
        critica.scale(ensemble, observable="energy")


def test_a_bound_is_reported_as_one():
    parameters = {"method": "bound", "vc_ratio": 1.5}
    result = critica.run("perceptron", parameters=parameters, sizes=[25, 50, 100, 200], seed=0)
    point = result.transitions[0].critical_point
    assert abs(point.value - 3) < 3 * point.error < 0.02
    assert {"critical_point", "shift", "rounding"} <= {*result.bounds}
    assert "upper bounds" in str(result)


def test_adaptive_sampling_keeps_to_its_budget_and_finds_the_capacity():
    with open_source("perceptron", seed=0) as source:
        result = search_observables(source, Goal([8, 16, 32], source.range, 1e-4, seconds=1.5))
        assert sum(source.cost(size)[0] for size in (8, 16, 32)) < 1.5
    point = result.transitions[0].critical_point
    assert abs(point.value - 2) < 3 * point.error < 0.3
    assert "budget" in result.warnings[-1]


def test_random_graph_example_has_the_giant_component_of_the_theory():
    model = runpy.run_path(EXAMPLES / "random-graph/critica_random_graph.py")["RandomGraph"]()
    share = model.draw(50_000, 2.0, np.random.default_rng(0))["largest_component"]
    assert share == pytest.approx(1 - np.exp(-2 * share), abs=0.005)
    assert share > 0.5


def test_two_sat_example_matches_a_count_on_two_variables():
    model = runpy.run_path(EXAMPLES / "2-sat/critica_two_sat.py")["TwoSat"]()
    rng = np.random.default_rng(0)
    rate = np.mean([model.draw(2, 3.0, rng)["satisfiable"] for _ in range(1500)])
    # Six clauses are unsatisfiable when they include all four possible ones: 1560 of 4^6 ways.
    assert rate == pytest.approx(1 - 1560 / 4**6, abs=0.04)
