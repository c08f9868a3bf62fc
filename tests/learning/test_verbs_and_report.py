"""`reduce`, `iterate` and `report` as a user calls them."""

import json
import shutil
import sys
from contextvars import copy_context
from html.parser import HTMLParser

import numpy as np
import pytest
from matplotlib.figure import Figure

import critica
from critica.cli.app import main
from critica.reporting import iteration_figures, reduction_figures
from critica.workflow import publishing
from support.magnets import ensemble, magnet, order

AWKWARD = r"<b>$\T_{$ & {{ 1 }}"
POTTS = {"parameters": {"q": 3}, "size": 16, "seed": 3}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("iterate")
    return critica.iterate("potts", **POTTS, output=folder, workers=1), folder


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    def run(*words):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["critica", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            # The command line's own settings must not outlive it.
            copy_context().run(main)
        return stop.value.code, *capsys.readouterr()

    return run


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed((folder / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_iterate_finds_the_potts_transition_with_no_boundaries_given(saved):
    iteration, _ = saved
    assert iteration.estimate == pytest.approx(0.994973, rel=0.05)
    assert iteration.warnings == []


def test_the_seed_alone_fixes_the_trajectory(saved):
    assert critica.iterate("potts", **POTTS, workers=2).trajectory == saved[0].trajectory


def test_boundaries_inside_one_phase_give_no_estimate():
    iteration = critica.iterate("potts", **POTTS, boundaries=(1.25, 2.2), workers=1)
    assert iteration.estimate is None
    assert "try the boundaries 0." in iteration.warnings[0]


def test_a_second_transition_is_pointed_out():
    rng, control = np.random.default_rng(0), np.repeat(np.linspace(0.5, 1.5, 21), 60)
    lower, upper = (magnet(rng, order(control, point)) for point in (0.77, 1.22))
    data = ensemble(2 * lower + upper, control)
    first = critica.iterate(data, seed=0, workers=1)
    second = critica.iterate(data, boundaries=(1.05, 1.4), seed=0, workers=1)
    assert (first.estimate, second.estimate) == pytest.approx((0.77, 1.22), abs=0.07)
    assert "more phases; try the boundaries 1." in first.warnings[0]


def test_the_page_is_self_contained_and_each_figure_is_saved_twice(saved):
    iteration, folder = saved
    page = Page(folder)
    assert all(link.startswith(("data:image/png", "#")) for link in page.links)
    assert iteration.provenance.command in page.text
    pictures = sorted((folder / "figures").glob("*.png"))
    assert len(pictures) == sum(link.startswith("data:") for link in page.links)
    assert {"spectrum", "configurations", "trajectory", "weights"} <= {p.stem for p in pictures}
    assert all(p.with_suffix(".pdf").read_bytes().startswith(b"%PDF") for p in pictures)


def test_report_rebuilds_the_same_page_from_the_json_alone(saved, tmp_path, command):
    iteration, folder = saved
    shutil.copy(folder / "result.json", tmp_path)
    status, printed, _ = command("report", tmp_path, "--json")
    assert (status, json.loads(printed)) == (0, iteration.summary())
    assert (tmp_path / "report.html").read_bytes() == (folder / "report.html").read_bytes()


def test_users_text_stays_text(saved, tmp_path):
    iteration = saved[0].model_copy(deep=True)
    iteration.control_name = iteration.evidence.reduction.control_name = AWKWARD
    iteration.warnings, iteration.provenance.command = [AWKWARD], AWKWARD
    publishing.save(iteration, tmp_path)
    page = Page(tmp_path)
    assert "b" not in page.tags
    assert page.text.count(AWKWARD) == 4
    figure = Figure()
    left, right = figure.subplots(1, 2)
    iteration_figures.trajectories(left, [iteration])
    reduction_figures.phases(right, iteration.evidence.reduction)
    figure.draw_without_rendering()
    assert left.get_ylabel() == right.get_xlabel() == AWKWARD


def test_a_new_result_removes_the_old_figures_but_not_the_users(saved, tmp_path):
    folder = shutil.copytree(saved[1], tmp_path / "again")
    (folder / "figures" / "mine.png").touch()
    publishing.save(critica.Reduction(size=4, reducer="pca", phases=[(0, 1)]), folder)
    assert [path.name for path in (folder / "figures").glob("*.p*")] == ["mine.png"]


@pytest.mark.parametrize(
    "content", ["{", "[]", '{"kind": "Record", "format": 1}', '{"kind": "Iteration", "format": 1}']
)
def test_a_foreign_result_file_is_refused(tmp_path, content):
    (tmp_path / "result.json").write_text(content)
    with pytest.raises(critica.InputError, match="damaged, or is not a result"):
        critica.report(tmp_path)


def test_the_command_line_prints_the_documented_keys(command):
    status, printed, _ = command("iterate", "potts", "--size", 8, "--seed", 0, "--json")
    assert status == 0
    assert {"estimate", "boundaries", "stop_reason", "trajectory"} <= json.loads(printed).keys()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("iterate potts --boundaries 1.2:0.8", "LO below HI"),
        ("iterate potts --boundaries 0:1.2", "temperature"),
        ("iterate potts --classifier svm", "choose from: blstm, cnn, pooled"),
        ("iterate potts --classifier cnn -c pooling=min", "'max', 'average' or 'l2'"),
        ("iterate potts --size 0", "size must be at least"),
        ("iterate perceptron", "no configurations"),
        ("iterate potts -o taken", "holds something else"),
        ("reduce potts --reducer tsne", "unknown reducer"),
        ("report taken", "has no result.json"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(command, tmp_path, words, message):
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken" / "notes.txt").touch()
    status, printed, complaint = command(*words.split())
    assert (status, printed, complaint.count("\n")) == (2, "", 1)
    assert message in complaint
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["notes.txt", "taken"]
