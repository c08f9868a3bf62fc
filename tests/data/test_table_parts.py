"""Each column gets its right part, or the question comes with an option that works."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import critica
from critica.cli.app import app
from critica.workflow.scaling.tables import read_curves
from support.advice import offered

READING = Path(__file__).with_name("reading")
NONE = np.nan
SMALL, LARGE = [8, 16, 24, 32], [8, 16, 32, 64]
# The sizes, and the first row as it stands in the file: control, value and error.
FIRST_ROWS = {
    **dict.fromkeys(
        [
            *("16x16.csv", "beta-follows-size.csv", "runtime-named-t.csv"),
            *("std-and-sem.csv", "utf16.txt", "value-named-g.csv"),
        ],
        (SMALL, [2.15, 0.6113, 0.002]),
    ),
    **dict.fromkeys(["two-values.dat", "wide16x16.csv"], (SMALL, [2.15, 0.6113, NONE])),
    "paren.csv": (SMALL, [2.15, 0.611, 0.002]),
    "control-first.dat": (SMALL, [215, 0.6113, 0.002]),
    "blocks.csv": ([10, 20, 40], [1.3, 0.63255, NONE]),
    "row-of-types.csv": (LARGE, [1.3, 0.61844, NONE]),
    "value-before-control/chi_{size}L.txt": (LARGE, [1.5, 1.017, NONE]),
    **dict.fromkeys(
        ["spaced-names.txt", "three-line-header.csv", "binary-tables/results.json"]
        + [f"binary-tables/t.{suffix}" for suffix in ("jld2", "mat", "npy", "npz", "xlsx")],
        (LARGE, [1.3, 0.61844, 0.002]),
    ),
    **dict.fromkeys(
        ["error-rate.csv", "sinter.csv"],
        ([5, 9, 13, 17], [0.085, 3608 / 30000, np.sqrt(3608 * (1 - 3608 / 30000)) / 30000]),
    ),
}


def table(**more):
    size, control = np.repeat([8, 16, 32], 9), np.tile(np.linspace(2, 2.4, 9), 3)
    value = np.tanh((2.2 - control) * size / 4) + np.random.default_rng(0).normal(0, 0.01, 27)
    return pd.DataFrame({"L": size, "T": control, "U": value, "err": 0.01}).assign(**more)


@pytest.mark.parametrize("name", FIRST_ROWS)
def test_files_that_need_no_option(name):
    sizes, first = FIRST_ROWS[name]
    curves, reading = read_curves(READING / name)
    assert reading.sizes == sizes
    np.testing.assert_allclose([curves.control[0], curves.value[0], curves.error[0]], first, 1e-4)


def test_the_command_asks_and_then_says_what_it_read():
    words = ["scale", str(READING / "second-parameter.csv"), "--observable", "ratio"]
    refusal = CliRunner().invoke(app, words).exception
    assert "several values of J2 (0, 0.4); keep one with --where J2=0," in str(refusal)
    printed = CliRunner().invoke(app, [*words, "--where", "J2=0.4"]).stdout
    assert float(re.search(r"= ([\d.]+)\(", printed)[1]) == pytest.approx(4, abs=0.05)
    assert "Read 84 rows at sizes 8, 12, 16, 24: the size from L; the control from W;" in printed
    assert "the value from ratio; the error from ratio_sem." in printed
    assert "Kept the 84 of 168 rows that have J2 = 0.4." in printed


def test_peaks_of_two_models():
    path = READING / "peaks-of-two-models.csv"
    _, options = offered(path, observable="Wc")
    curves, _ = read_curves(path, observable="Wc", **options[0])
    assert curves.control is None
    assert curves.value.tolist() == [2.25, 2.4, 2.5, 2.57143]


def test_many_columns_with_no_header():
    folder = READING / "headerless-many-columns"
    _, (option,) = offered(folder)
    curves, _ = read_curves(folder, **option)
    assert [curves.control[0], curves.value[0], curves.error[0]] == [1.3, 0.61887, 0.002]
    curves, _ = read_curves(folder, columns={"control": 0, "value": -2, "error": -1})
    assert [curves.value[0], curves.error[0]] == [1.69, 0.02]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    name=st.sampled_from(["J2", "h", "E", "model", "next coupling", "it's; $HOME"]),
    values=st.sampled_from([(0, 0.4), (1, 2), ("a b", "c"), (-1e-9, 1e-9)]),
    shift=st.sampled_from([0, 0.013, 1]),
    order=st.permutations(range(5)),
    shuffled=st.booleans(),
)
def test_a_second_parameter_is_never_pooled(name, values, shift, order, shuffled):
    first, second = table(**{name: values[0]}), table(**{name: values[1]})
    both = pd.concat([first, second.assign(T=second["T"] + shift, U=second["U"] / 2)])
    both = (both.sample(frac=1, random_state=0) if shuffled else both).iloc[:, order]
    message, (where, ignore) = offered(both)
    assert f"several values of {name} " in message
    kept = first if both[name].iloc[0] == values[0] else second.assign(U=second["U"] / 2)
    assert sorted(read_curves(both, **where)[0].value) == sorted(kept["U"])
    assert read_curves(both, **ignore)[1].rows == 54


@pytest.mark.parametrize(
    "names",
    [("chi_L{}.dat", "m_L{}.dat"), ("L{}_D0.5.dat", "L{}_D0.7.dat"), ("L{}_J2=0", "L{}_J2=1")],
)
def test_files_of_two_systems_are_never_pooled(names, tmp_path):
    for size, rows in table().groupby("L"):
        for factor, name in enumerate(names, 1):
            np.savetxt(tmp_path / name.format(size), rows.iloc[:, 1:] * [1, factor, 1])
    _, options = offered(tmp_path)
    assert read_curves(tmp_path, **options[0])[0].value == pytest.approx(table()["U"])


def test_a_name_alone_does_not_make_a_later_column_the_control():
    irregular = np.sort(np.random.default_rng(0).uniform(2, 2.4, (3, 9))).ravel()
    frame = table(T=irregular, U=np.exp(-irregular)).rename(columns={"T": "D", "U": "g"})
    _, options = offered(frame)
    assert options == [{"columns": "control=D"}, {"columns": "control=g"}]
    assert read_curves(frame, **options[0])[0].control == pytest.approx(irregular)


def test_repeats_are_runs_if_they_agree_or_are_numbered():
    again = table(U=table()["U"] + 0.01)
    assert read_curves([table(), again])[1].rows == 54
    apart = table(U=table()["U"] + 1)
    assert read_curves([table(seed=1), apart.assign(seed=2)])[1].rows == 54
    assert read_curves([table(sweeps=100), again.assign(sweeps=200)])[1].rows == 54
    assert offered([table(time=10), apart.assign(time=20)])[1][0] == {"where": "time=10"}
    message, (option,) = offered(pd.concat([table(), apart]))
    assert "differ by about 71 error bars" in message
    assert read_curves(pd.concat([table(), apart]), **option)[1].rows == 54


def test_all_that_was_left_out_is_said(tmp_path):
    frame = table(J=1, beta=lambda t: 2 * t["L"], acceptance=lambda t: t["U"] ** 2)
    frame.assign(U=frame["U"].mask(frame.index == 10)).to_csv(tmp_path / "t.csv", index=False)
    assert read_curves(tmp_path / "t.csv")[1].notes == [
        "Left out 1 row with no value: t.csv, line 12 (size 16 at 2.05).",
        "Constant: J = 1.",
        "Set by the size: beta.",
        "Not used: acceptance.",
    ]


def test_batches_of_shots_add_up_without_their_discards(tmp_path):
    rows = [
        f'{shots},{errors},{discards},1.0,mwpm,id{d}{p},"{{""d"":{d},""p"":{p},""r"":{3 * d}}}",'
        for d in (3, 5)
        for p in (0.01, 0.02, 0.03)
        for shots, errors, discards in [
            (1000, round(d * p * 200), 100),
            (3000, round(d * p * 800), 300),
        ]
    ]
    header = "   shots,  errors,discards, seconds,decoder,strong_id,json_metadata,custom_counts"
    (tmp_path / "stats.csv").write_text("\n".join([header, *rows]))
    curves, _ = read_curves(tmp_path / "stats.csv")
    assert curves.value == pytest.approx(curves.size * curves.control * 1000 / 3600)
    assert curves.error == pytest.approx(np.sqrt(curves.value * (1 - curves.value) / 3600), 0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "colour=L"}, "takes size, control, value, error, trials and ignore"),
        ({"columns": "value=V"}, "no column 'V'; it has: L, T, U, err"),
        ({"columns": "value=4"}, "no column '4'"),
        ({"columns": "size=0,value=L"}, "two parts"),
        ({"where": "L"}, "NAME=VALUE"),
        ({"where": "L=9"}, "no row has L = 9; it takes: 8, 16, 32"),
        ({"reader": "fits"}, "unknown reader 'fits'; choose from: carlo"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(critica.InputError, match=message):
        critica.scale(table(), **options)
