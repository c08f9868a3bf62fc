"""Tables give the same curves however they were saved, or a message that names the cause."""

import gzip
import json
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.io

from critica import InputError
from critica.workflow.scaling.tables import read_curves


def read_tables(source, **options):
    return read_curves(source, **options)[0]


@pytest.fixture(params=range(2))
def truth(request):
    rng = np.random.default_rng(request.param)
    size, control = np.repeat([8, 16, 32], 5), np.tile(np.sort(rng.uniform(1, 3, 5)), 3)
    columns = {"L": size, "T": control, "U": rng.normal(size=15), "err": rng.random(15) / 100}
    return pd.DataFrame(columns).round(6)


def assert_reads(source, truth, **options):
    curves = read_tables(source, **options)
    rows = np.column_stack([curves.size, curves.control, curves.value, curves.error])
    np.testing.assert_allclose(rows[np.lexsort((rows[:, 1], rows[:, 0]))], truth, rtol=1e-12)


def csv(frame, **options):
    return frame.to_csv(index=False, **options)


def wide(frame, value, error):
    table = {"T": frame["T"].unique()}
    for size, rows in frame.groupby("L"):
        table |= {value.format(size): rows["U"].values, error.format(size): rows["err"].values}
    return csv(pd.DataFrame(table))


def beside(frame, change):
    parts = [change(size, rows.reset_index(drop=True)) for size, rows in frame.groupby("L")]
    return pd.concat(parts, axis=1)


def rows_as(frame, form):
    rows = enumerate(frame.to_dict("records"), 1)
    return "".join(form.format(i=i, **row) + "\n" for i, row in rows)


def by_size(frame):
    return {size: rows.drop(columns="L") for size, rows in frame.groupby("L")}


def workbook(frame, path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["version"], "": [2]}).to_excel(book, index=False)
        for size, rows in by_size(frame).items():
            rows.to_excel(book, sheet_name=f"L={size}", startrow=2, startcol=1)


def tempering(frame):
    """Carlo.jl's results, with one task for all the temperatures of a size."""
    return [
        {
            "task": f"task{size}",
            "parameters": {
                "Lx": size,
                "Ly": size,
                "parallel_tempering": {"parameter": "T", "values": list(rows["T"])},
            },
            "results": {
                "Energy": {"mean": list(-rows["U"]), "error": list(rows["err"])},
                "BinderRatio": {"mean": list(rows["U"]), "error": list(rows["err"])},
                "_ll_sweep_time": {"mean": [0.1], "error": [None]},
            },
        }
        for size, rows in by_size(frame).items()
    ]


FILES = {
    "t.dat.gz": lambda t, path: path.write_bytes(gzip.compress(csv(t).encode())),
    "utf16.txt": lambda t, path: path.write_text(csv(t, sep="\t"), "utf-16"),
    "cp1252.txt": lambda t, path: path.write_text(rows_as(t, "{L};{T};{U}±{err}"), "cp1252"),
    "t.xlsx": workbook,
    "t.parquet": lambda t, path: t.set_index("L").to_parquet(path),
    "records.json": lambda t, path: t.to_json(path, orient="records"),
    "columns.json": lambda t, path: t.to_json(path),
    "split.json": lambda t, path: t.to_json(path, orient="split"),
    "t.jsonl": lambda t, path: t.to_json(path, orient="records", lines=True),
    "carlo.json": lambda t, path: path.write_text(json.dumps(tempering(t))),
    "t.pkl": lambda t, path: path.write_bytes(
        pickle.dumps({size: rows.to_dict("list") for size, rows in by_size(t).items()})
    ),
    "grid.npz": lambda t, path: np.savez(
        path,
        sizes=t["L"].unique(),
        Ts=t["T"].unique(),
        **{name: t[name].to_numpy().reshape(3, 5) for name in ("U", "err")},
    ),
    "keyed.npz": lambda t, path: np.savez(
        path, **{f"{c}_L{size}": rows[c] for size, rows in by_size(t).items() for c in rows}
    ),
    "rows.npy": lambda t, path: np.save(path, t.to_numpy().T),
    "t.mat": lambda t, path: scipy.io.savemat(path, {"data": t.to_numpy()}),
    "t.nc": lambda t, path: t.set_index(["L", "T"]).to_xarray().to_netcdf(path),
}

LAYOUTS = {
    "plain": csv,
    "index": lambda t: t.to_csv(),
    "headerless": lambda t: csv(t, header=False, sep=" "),
    "aligned": lambda t: t.to_string(index=False),
    "semicolons": lambda t: csv(t, sep=";", decimal=",", lineterminator="\r\n"),
    "decimal commas and spaces": lambda t: csv(t, sep=" ", decimal=","),
    "quoted decimal commas": lambda t: csv(t, decimal=",", quoting=1),
    "title": lambda t: (
        "\ufeffBinder cumulant, run 2\n\n" + csv(t).replace("\n16,", "\n,,,\n# more\n16,")
    ),
    "commented header": lambda t: "# made by mc\n# " + csv(t, sep="\t"),
    "trailing separator": lambda t: csv(t).replace("\n", ",\n"),
    "fortran": lambda t: csv(t, header=False, sep=" ", float_format="%.8E").replace("E", "D"),
    "reordered": lambda t: csv(t[["err", "U", "T", "L"]].rename(columns={"err": "U_err"})),
    "other names": lambda t: csv(t.set_axis(["n", "ALPHA", "P", "dP"], axis=1)),
    "unknown control": lambda t: csv(t.set_axis(["Size", "V0", "S", "Std. Error"], axis=1)),
    "settings": lambda t: csv(t.assign(J=1, model="ising", beta=1 / t["T"], seed=range(15))),
    "joined files": lambda t: csv(t[:5]) + csv(t[5:]),
    "blocks": lambda t: "".join(
        f"# L = {size}\n{csv(rows.drop(columns='L'), header=False)}\n"
        for size, rows in t.groupby("L")
    ),
    "wide": lambda t: wide(t, "L={}", "L={}_error"),
    "wide, named": lambda t: wide(t, "U_L{}", "dU_L{}"),
    "wide, lattices": lambda t: wide(t, "{0}x{0}", "{0}x{0} err"),
    "wide, in tiers": lambda t: t.pivot(index="T", columns="L", values=["U", "err"]).to_csv(),
    "side by side": lambda t: csv(beside(t, lambda size, rows: rows)),
    "side by side, named": lambda t: csv(
        beside(t, lambda size, rows: rows.drop(columns="L").add_suffix(f"_L{size}"))
    ),
    "captions": lambda t: "".join(
        f"Lattice size {size}\n{csv(rows.drop(columns='L'), header=False, sep=' ')}"
        for size, rows in t.groupby("L")
    ),
    "a block for each control value": lambda t: "".join(
        f"# T = {T}\n{csv(rows.drop(columns='T'), header=False)}" for T, rows in t.groupby("T")
    ),
    "a comment that is prose": lambda t: "# data for size scaling\n" + csv(t, header=False),
    "numbered names": lambda t: "# 1:L 2:T 3:U 4:err\n" + csv(t, header=False, sep=" "),
    "units": lambda t: "L T [K] U err\n" + csv(t, header=False, sep=" "),
    "no names, from pandas": lambda t: pd.DataFrame(t.values).to_csv(),
    "from R": lambda t: '"L" "T" "U" "err"\n' + rows_as(t, '"{i}" {L} {T} {U} {err}'),
    "tabs and spaces": lambda t: rows_as(t, "{L}\t{T} {U}\t\t{err}"),
    "markdown": lambda t: "|L|T|U|err|\n|-|-|-|-|\n" + rows_as(t, "| {L} | {T} | {U} | {err} |"),
    "plus or minus": lambda t: rows_as(t, "{L}x{L} {T} {U} ± {err}"),
    "error in brackets": lambda t: rows_as(
        t.assign(err=(t["err"] * 1e6).round().astype(int)), "{L} {T} {U:.6f}({err})"
    ),
    "control first": lambda t: csv(t[["T", "L", "U", "err"]], header=False),
    "shuffled": lambda t: csv(t.sample(frac=1, random_state=0), header=False),
    "text over two lines": lambda t: csv(t.assign(remark="first\nsecond")),
    "error rates": lambda t: csv(
        t.set_axis(["d", "p_err", "logical_error_rate", "logical_error_rate_err"], axis=1)
    ),
    "wide, bare": lambda t: wide(t, "{}", "err_{}"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_agree(layout, truth, tmp_path):
    (tmp_path / "table.csv").write_bytes(LAYOUTS[layout](truth).encode())
    assert_reads(tmp_path / "table.csv", truth)


@pytest.mark.parametrize("name", FILES)
def test_formats_agree(name, truth, tmp_path):
    FILES[name](truth, tmp_path / name)
    assert_reads(tmp_path / name, truth)


@pytest.mark.parametrize("header", [True, False])
def test_one_file_per_size(header, truth, tmp_path):
    for size, rows in truth.groupby("L"):
        for name in (f"order_L{size}.dat", f"{size}.txt"):
            (tmp_path / name).write_text(csv(rows.drop(columns="L"), sep=" ", header=header))
    assert_reads(sorted(tmp_path.glob("*.dat")), truth)
    assert_reads(tmp_path / "{size}.txt", truth)


def test_wide_without_errors(truth, tmp_path):
    truth.pivot(index="T", columns="L", values="U").to_csv(tmp_path / "wide.csv")
    assert_reads(tmp_path / "wide.csv", truth.assign(err=np.nan))
    truth.pivot(index="L", columns="T", values="U").to_csv(tmp_path / "wide.csv")
    assert_reads(tmp_path / "wide.csv", truth.assign(err=np.nan))


def test_a_frame_and_a_choice_of_column(truth):
    frame = truth.assign(chi=truth["U"] + 1, chi_err=2 * truth["err"])
    assert_reads(frame, truth.assign(U=frame["chi"], err=frame["chi_err"]), observable="chi")
    with pytest.raises(InputError, match="--observable; it has: U, chi"):
        read_tables(frame)


@pytest.mark.parametrize("header", ["", "L,Tc,err\n", "size,T,sigma\n"])
def test_pseudo_critical_points(header, tmp_path):
    (tmp_path / "peaks.csv").write_text(header + "8,2.4,0.1\n16,2.3,\n32,2.28,0\n")
    curves = read_tables(tmp_path / "peaks.csv")
    assert curves.control is None
    np.testing.assert_array_equal(
        [curves.value, curves.error], [[2.4, 2.3, 2.28], [0.1, np.nan, 0]]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("L,T,U\n8,1,0.5\n8,2,O.4\n8,3,0.3\n", "line 3, column 3: 'O.4'"),
        ("L,T,U\n1,2,failed\n1,3,0.4\n1,4,0.3\n1,5,0.3\n", "line 2, column 3: 'failed'"),
        ("8,1,x\n8,2,0.4\n8,3,0.3\n", "line 1, column 3"),
        ("T,L=8,L=16\nabout 1,0.5,0.6\n2,0.4,0.3\n3,0.2,0.1\n", "line 2, column 1"),
        ("L,T,U\n8,1,0.52(3\n8,2,0.41(2)\n8,3,0.3(2)\n", "line 2, column 3: '0.52"),
        ("L,T,U\n8,1,0.5\n8,2\n8,3,0.3\n", "line 3: 2 columns"),
        ("L,T,U\n8,1,0.5\n8,,0.4\n", "line 3: the control value is missing"),
        ("L,T,U,err\n8,1,0.5,-1\n8,2,0.4,1\n", "line 2: the error is negative"),
        ("L;T;U\n1.024;1,5;0,5\n1.024;2,5;0,4\n", "thousands separator"),
        ("T,U\n1,0.5\n2,0.4\n", "no size"),
        ("1.5 0.5 0.1\n2.5 0.4 0.1\n", "add a header"),
        ("L,T,h,U\n8,1,0,.5\n8,2,0,.4\n8,1,1,.3\n8,2,1,.2\n", "several values of h"),
        ("L,T,U\n", "no rows of numbers"),
    ],
)
def test_faults_are_named(text, message, tmp_path):
    (tmp_path / "table.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_tables(tmp_path / "table.csv")
