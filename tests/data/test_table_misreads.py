"""Tables that could pass for something else are read rightly, or asked about."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

import critica
from critica.workflow.scaling.tables import read_curves
from support.advice import offered

GRID = np.linspace(2, 2.4, 9).round(3)


def scan(grid=GRID, critical=2.2, seed=0):
    size, control = np.repeat([8, 16, 32], len(grid)), np.tile(grid, 3)
    noise = np.random.default_rng(seed).normal(0, 0.003, len(size))
    value = 0.4 + 0.3 * np.tanh((critical - control) * size / 2) + noise
    return pd.DataFrame({"L": size, "T": control, "U": value.round(5), "err": 0.003})


TRUTH = scan()
CURVES = {size: rows.drop(columns="L") for size, rows in TRUTH.groupby("L")}


def assert_reads(source, truth=TRUTH, **options):
    curves, _ = read_curves(source, **options)
    rows = np.column_stack([curves.size, curves.control, curves.value, curves.error])
    np.testing.assert_allclose(rows[np.lexsort((rows[:, 1], rows[:, 0]))], truth)


def lines(form, frame=TRUTH):
    return "".join(form.format(**row) + "\n" for row in frame.to_dict("records"))


def save_scans(folder, **scans):
    for name, frame in scans.items():
        for size, rows in frame.groupby("L"):
            np.savetxt(folder / f"{name}_L{size}.dat", rows.drop(columns="L"))


@pytest.mark.parametrize("columns", [4, 3])
@pytest.mark.parametrize("shift", [0.025, 1])
def test_two_systems_on_different_grids(shift, columns, tmp_path):
    first, other = TRUTH.iloc[:, :columns], scan(GRID + shift, 2.2 + 2 * shift).iloc[:, :columns]
    save_scans(tmp_path, a=first, b=other)
    _, (where, ignore) = offered(tmp_path)
    assert read_curves(tmp_path, **where)[0].value == pytest.approx(TRUTH["U"])
    assert read_curves(tmp_path, **ignore)[1].rows == 54


@pytest.mark.parametrize("columns", [4, 3])
@pytest.mark.parametrize("fine", [np.linspace(2.13, 2.27, 12), GRID + 0.025, GRID + 0.45])
def test_two_scans_of_one_system(fine, columns, tmp_path):
    save_scans(tmp_path, a=TRUTH.iloc[:, :columns], b=scan(fine, seed=1).iloc[:, :columns])
    assert "Pooled a_L*.dat, b_L*.dat, whose curves agree." in read_curves(tmp_path)[1].notes


def test_two_systems_with_a_file_for_each_point(tmp_path):
    for name, frame in {"a": TRUTH, "b": scan((GRID + 0.025).round(3), 2.25)}.items():
        for size, control, *numbers in frame.itertuples(index=False):
            np.savetxt(tmp_path / f"{name}_L{size}_T{control}.dat", [numbers])
    assert_reads(tmp_path, **offered(tmp_path)[1][0])


@pytest.mark.parametrize("shift", [0, 0.025])
def test_samples_that_disagree(shift):
    first = TRUTH.assign(sample="A")
    both = pd.concat([first, scan(GRID + shift, 2.3).assign(sample="B")])
    assert_reads(both, **offered(both)[1][0])
    assert read_curves([first, scan(GRID + shift, seed=1).assign(sample="B")])[1].rows == 54


def nested(path, *columns):
    lists = {
        size: rows.set_index("T")[[*columns]].T.to_dict("list") for size, rows in CURVES.items()
    }
    (path / "t.json").write_text(json.dumps(lists))


def grid(path, *columns):
    values = np.stack(columns, axis=-1).reshape(3, 9, -1)
    np.savez(path / "t.npz", L=[8, 16, 32], T=GRID, U=values)


def test_a_value_and_its_error_are_not_two_runs(tmp_path):
    nested(tmp_path, "U", "err")
    assert_reads(tmp_path / "t.json")
    grid(tmp_path, TRUTH["U"], TRUTH["err"])
    assert_reads(tmp_path / "t.npz")
    for size, control, value, error in TRUTH.itertuples(index=False):
        np.savetxt(tmp_path / f"L{size}_T{control}.dat", [value, error])
    assert_reads(tmp_path / "*.dat")


def test_other_lists_are_runs_or_a_question(tmp_path):
    for count in (2, 7):
        grid(tmp_path, *(scan(seed=seed)["U"] for seed in range(count)))
        assert read_curves(tmp_path / "t.npz")[1].rows == 27 * count
    grid(tmp_path, TRUTH["U"], TRUTH["U"] * 0.8)
    _, (where, ignore) = offered(tmp_path / "t.npz")
    assert_reads(tmp_path / "t.npz", TRUTH.assign(err=np.nan), **where)
    assert read_curves(tmp_path / "t.npz", **ignore)[1].rows == 54


def blocks(form):
    return "".join(
        form.format(L=size, i=i, rows=lines("{T} {U} {err}", rows))
        for i, (size, rows) in enumerate(CURVES.items())
    )


TEXTS = {
    "lists.txt": lines("[{L}, {T}, {U}, {err}]"),
    "tuples.txt": lines("({L}, np.float64({T}), np.float64({U}), np.float64({err}))"),
    "one line.txt": str(TRUTH.to_numpy().tolist()),
    "numpy.txt": str(TRUTH.to_numpy()),
    "wrapped.m": "data = {" + lines("{{{L}, {T},\n {U}, 3*^-3}},").rstrip(",\n") + "};",
    "around.m": lines("{{{L}, {T}, Around[{U}, {err}]}}"),
    "numbered.txt": "L T U err\n(1) (2) (3) (4)\n" + lines("{L} {T} {U} {err}"),
    "lattices.txt": "L\tT\tU\n" + lines("({L},{L})\t{T}\t{U:.5f}(300)"),
    "counted rows.txt": "# n L T U err\n" + lines("1) {L} {T} {U} {err}"),
    "effort.txt": "# sweeps 1000 seed 5\n" + lines("{L} {T} {U} {err}"),
    "t.log": lines("L={L}, T={T}, U={U}, err={err}"),
    "t.tex": "\\begin{tabular}{ccc}\n$L$ & $T$ & $U$ \\\\ \\hline\n"
    + lines(r"{L} & {T} & ${U} \pm {err}$ \\"),
    "t.agr": blocks('@ s{i} symbol size 1\n@ s{i} legend "L={L}"\n')
    + blocks("@target G0.S{i}\n@type xydy\n{rows}&\n"),
    "closing labels.dat": blocks("{rows}# end of L = {L}\n\n"),
    "legend and labels.dat": "# runs at L=8, L=16, L=32, L=64\n" + blocks("# L = {L}\n{rows}"),
    "listed.dat": "".join(
        f"# Column {i}: {n}\n" for i, n in enumerate(["L", "T", "E", "Binder", "err"], 1)
    )
    + lines("{L} {T} -1{U} {U} {err}"),
    "rows.dat": TRUTH.T.to_csv(header=False, index=False),
}


@pytest.mark.parametrize("name", TEXTS)
def test_notations(name, tmp_path):
    (tmp_path / name).write_text(TEXTS[name])
    assert_reads(tmp_path / name)


def test_a_minus_sign_that_fills_the_gap(tmp_path):
    (tmp_path / "t.dat").write_text(lines("{L:4d}{T:8.4f}-{U:7.5f}{err:8.5f}"))
    assert_reads(tmp_path / "t.dat", TRUTH.assign(U=-TRUTH["U"]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines("{L} [{T}, {U}, {err}]"), "without brackets"),
        ("[" + lines("[{L}, {T}, {U}],"), "brackets do not match"),
        (blocks("# L = {L}\n") + blocks("{rows}\n"), "no sizes"),
    ],
)
def test_what_is_refused(text, message, tmp_path):
    (tmp_path / "t.dat").write_text(text)
    with pytest.raises(critica.InputError, match=message):
        read_curves(tmp_path / "t.dat")


@pytest.mark.parametrize("shape", [(20, 36), (20, 6, 6)])
def test_printed_lists_keep_every_site(shape, tmp_path):
    spins = np.random.default_rng(0).choice([-1, 1], (2, *shape))
    for control, samples in zip((2.0, 2.5), spins, strict=True):
        (tmp_path / f"T{control}.txt").write_text("\n".join(map(str, samples.tolist())))
    read = critica.import_ensemble(tmp_path)["size_6"]["configuration"]
    np.testing.assert_array_equal(np.ravel(read), spins.ravel() > 0)


def test_merged_cells(tmp_path):
    TRUTH.set_index(["L", "T"]).to_excel(tmp_path / "down.xlsx")
    assert_reads(tmp_path / "down.xlsx")
    book = openpyxl.Workbook()
    book.active.append([cell for size in CURVES for cell in (f"L = {size}", None, None, None)])
    book.active.append(["T", "U", "err", None] * 3)
    for row in zip(*(rows.to_numpy() for rows in CURVES.values()), strict=True):
        book.active.append([cell for part in row for cell in (*part, None)])
    book.save(tmp_path / "across.xlsx")
    assert_reads(tmp_path / "across.xlsx")


@pytest.mark.parametrize(
    ("header", "asks"),
    [
        ("d,p,N,errors", False),
        ("L,p,trials,successes", False),
        ("L,p,runs,spans", True),
        ("", True),
    ],
)
@pytest.mark.parametrize("order", [[0, 1, 2, 3], [0, 1, 3, 2]])
def test_counts_are_shares_of_their_trials(header, asks, order, tmp_path):
    trials = 64000 // TRUTH["L"]
    counts = TRUTH[["L", "T"]].assign(n=trials, k=(TRUTH["U"] * trials).astype(int))
    named = counts.set_axis(header.split(","), axis=1) if header else counts
    named.iloc[:, order].to_csv(path := tmp_path / "t.csv", index=False, header=bool(header))
    curves, reading = read_curves(path, **(offered(path)[1][0] if asks else {}))
    assert reading.sizes == [8, 16, 32]
    assert curves.value == pytest.approx(counts["k"] / trials)
    assert curves.error == pytest.approx(np.sqrt(curves.value * (1 - curves.value) / trials), 0.01)


def test_a_set_column_is_not_the_value(tmp_path):
    runs = pd.concat(scan(seed=seed).assign(seed=seed) for seed in range(3))
    np.savetxt(path := tmp_path / "t.dat", runs[["L", "T", "seed", "U"]])
    assert read_curves(path, **offered(path)[1][0])[0].value == pytest.approx(runs["U"])
    assert "J looks set" in offered(TRUTH[["L", "T"]].assign(J=1.5))[0]


def test_a_time_series_keeps_its_header_and_is_a_question(tmp_path):
    for size, control, value, _ in TRUTH.itertuples(index=False):
        series = np.column_stack([range(4), value + np.array([-2, -1, 1, 2]) / 100])
        np.savetxt(tmp_path / f"L{size}_T{control}.dat", series, header="step m")
    message, options = offered(tmp_path)
    assert "time series are not independent" in message
    curves, _ = read_curves(tmp_path, **options[1])
    assert curves.value.reshape(-1, 4).mean(axis=1).sum() == pytest.approx(TRUTH["U"].sum())
