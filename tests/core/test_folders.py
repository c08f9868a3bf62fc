"""No output overwrites an input or another job's result, at a path or at a URL."""

import json
import shutil
import sys
from contextvars import copy_context
from pathlib import Path

import fsspec
import numpy as np
import pandas as pd
import pytest

import critica
from critica import InputError
from critica.cli import common, main
from critica.reporting import page
from critica.workflow import publishing
from critica.workflow.folder import claimed
from support.coins import Coins
from support.stores import files_in, sample

REDUCE = {"reducer": "pca", "seed": 1}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "draw_figures", lambda result: [])
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")


@pytest.fixture
def stores():
    for seed, name in enumerate(("a.zarr", "b.zarr")):
        sample(name, sizes=8, control=[0.1, 0.2, 0.8, 0.9], draws=20, seed=seed)


def finish(output, verb, subject):
    with claimed(output, verb, subject) as folder:
        publishing.save(critica.Reduction(size=4, reducer="pca", phases=[(0, 1)]), folder)


@pytest.mark.parametrize("verb", ["run", "reduce", "iterate"])
@pytest.mark.parametrize("other", ["b.zarr", Coins, Coins(faces=3)])
def test_another_subject_is_refused(stores, verb, other):
    finish("out", verb, Coins() if other == "b.zarr" else "a.zarr")
    before = files_in(Path())
    with pytest.raises(InputError, match=rf"results of `{verb}` on (coins|\.\./a\.zarr)"):
        getattr(critica, verb)(other, output="out")
    assert files_in(Path()) == before


def test_other_parameters_and_other_verbs_are_refused():
    finish("out", "reduce", Coins())
    for verb, model in (("reduce", Coins(faces=3)), ("iterate", Coins())):
        with pytest.raises(InputError, match="results of `reduce` on coins"):
            getattr(critica, verb)(model, output="out")


def test_a_folder_of_0_1_0_takes_its_own_model_and_no_store(stores):
    sample("out/ensemble.zarr")
    Path("out/.critica").write_text("run")
    with pytest.raises(InputError, match="results of `run`"):
        critica.run("b.zarr", output="out")
    with pytest.raises(InputError, match=r"not coins \(faces=3\)"):
        critica.run(Coins(faces=3), output="out")
    finish("out", "run", Coins())
    assert critica.report("out").phases == [(0, 1)]


def test_the_same_job_repeats_and_other_options_keep_the_earlier_result(stores, tmp_path):
    first = critica.reduce("a.zarr", output="out", **REDUCE)
    before = files_in(Path("out"))
    critica.reduce("a.zarr", output="out", **REDUCE)
    assert files_in(Path("out")) == before
    moved = shutil.copytree(Path(), tmp_path / "moved")
    for seed in (2, 3):
        last = critica.reduce(moved / "a.zarr", output=moved / "out", **REDUCE | {"seed": seed})
    assert critica.report(moved / "out") == last
    assert critica.report(moved / "out/earlier/1") == first
    assert critica.report(moved / "out/earlier/2").provenance.seed == 2


def test_scale_overwrites_neither_its_input_nor_the_result_of_another_table():
    size, control = np.meshgrid([8, 16, 32], np.linspace(1.8, 2.2, 9))
    value = np.tanh((control - 2) * size + 0.5)
    table = pd.DataFrame({"L": size.ravel(), "T": control.ravel(), "U": value.ravel()})
    Path("data").mkdir()
    for name in ("data/a.csv", "b.csv"):
        table.assign(U_err=0.01).to_csv(name, index=False)
    critica.scale("data", output="data/out")
    before = files_in(Path())
    for subject, words in (("data/out/curves.csv", "lies in the output"), ("b.csv", "results of")):
        with pytest.raises(InputError, match=words):
            critica.scale(subject, output="data/out")
    assert files_in(Path()) == before
    critica.scale("data", fix={"nu": 1}, output="data/out")
    assert (
        Path("data/out/earlier/1/results.csv").read_bytes() == before[Path("data/out/results.csv")]
    )
    assert Path("data/out/curves.csv").read_bytes() == before[Path("data/out/curves.csv")]
    Path("data/out/results.csv").write_text("edited")
    critica.scale("data", fix={"nu": 1}, output="data/out")
    assert Path("data/out/earlier/2/results.csv").read_text() == "edited"


def test_an_output_inside_a_store_is_refused(stores):
    with pytest.raises(InputError, match="lies in a store"):
        critica.reduce("a.zarr", output="a.zarr/out", **REDUCE)


def test_files_may_be_added_to_a_job_but_not_swapped():
    finish("out", "scale", ["L8.dat", "L16.dat"])
    finish("out", "scale", ["L32.dat", "L16.dat", "L8.dat"])
    with pytest.raises(InputError, match=r"L32\.dat"):
        finish("out", "scale", ["L8.dat", "L16.dat", "L64.dat"])


@pytest.mark.parametrize("given", ["out/result.json", "out", "out/*.json", "link", "x/../out/a"])
def test_an_input_inside_the_output_is_refused(given):
    finish("out", "scale", [])
    Path("link").symlink_to("out/result.json")
    with pytest.raises(InputError, match="lies in the output"):
        finish("out", "scale", ["table.csv", given])


@pytest.mark.parametrize("scheme", ["", "memory://"])
def test_jobs_that_start_together_do_not_share_a_folder(scheme, tmp_path):
    output = f"{scheme}{tmp_path}/out"
    with claimed(output, "reduce", "a.zarr"), pytest.raises(InputError, match="another process"):
        finish(output, "reduce", "b.zarr")
    finish(output, "reduce", "b.zarr")


def test_jobs_that_start_together_get_a_default_folder_each():
    with common.given_or_fresh(None, "reduce") as one, common.given_or_fresh(None, "reduce") as two:
        assert one != two
    assert not list(Path().iterdir())


def test_run_writes_to_a_url_and_keeps_its_credentials_out(tmp_path, monkeypatch, capsys):
    url = f"memory://me:SECRET@{tmp_path.name}/out"
    job = ["run", "perceptron", "-p", "method=exact", "--sizes", "8,25,100", "--json", "-o", url]
    for words in (job, ["report", url, "--json"]):
        monkeypatch.setattr(sys, "argv", ["critica", *words])
        with pytest.raises(SystemExit, match="0"):
            copy_context().run(main)
        printed = capsys.readouterr()
        assert printed.err == f"Report: memory://{tmp_path.name}/out/report.html\n"
        assert (
            f"-o memory://{tmp_path.name}/out" in json.loads(printed.out)["provenance"]["command"]
        )
    written = fsspec.get_mapper(url)
    assert {"result.json", "report.html", "ensemble.zarr/zarr.json"} <= set(written)
    assert not any(b"SECRET" in content for content in written.values())
    assert not list(Path().iterdir())
