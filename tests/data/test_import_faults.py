"""Bad and ambiguous files are named, with the place or the option, and leave nothing behind."""

import os
import pickle

import numpy as np
import pytest
from typer.testing import CliRunner

import critica
from critica.cli.app import app


def spins(*shape):
    return np.random.default_rng(0).choice([-1, 1], shape)


def changed(array, index, value):
    array = array.astype(float)
    array[index] = value
    return array


def text(array):
    return "".join(" ".join(f"{value:g}" for value in row) + "\n" for row in array)


GOOD = text(spins(30, 25))
CASES = {
    "nan": ({"T1.0.npy": changed(spins(9, 25), (4, 7), np.nan)}, "T1.0.npy, sample 4, site 7"),
    "nan in text": (
        {"T1.0.txt": "# c\n" + text(changed(spins(9, 25), (4, 7), np.nan))},
        "line 6, site 8",
    ),
    "ragged": ({"T1.0.txt": GOOD + "1 1\n" + GOOD}, "T1.0.txt, line 31: 2 columns"),
    "ragged first row": ({"T1.0.txt": "1 1\n" + GOOD}, "line 1: 2 columns"),
    "word": ({"T1.0.txt": GOOD + "1 x" + " 1" * 23 + "\n"}, "line 31, column 2: 'x'"),
    "word among digits": ({"T1.0.txt": "011010010\n" * 9 + "01101001x\n"}, "line 10, column 1"),
    "stray value": (
        {"T1.0.txt": text(changed(spins(30, 25), (2, 3), 7))},
        "line 3, site 4: the value 7",
    ),
    "stray file": ({"T1.0.txt": GOOD, "notes.txt": GOOD}, "notes.txt has no temperature"),
    "stray table": (
        {"T1.0.txt": GOOD, "T2.0.txt": "E M\n0.1 0.2\n0.3 0.4\n"},
        "T2.0.txt: it holds no conf",
    ),
    "stray reals": (
        {"T1.0.txt": GOOD, "T2.0.npy": np.linspace(0, 1, 2500).reshape(-1, 5, 5)},
        "T2.0.npy holds real",
    ),
    "empty": ({"T1.0.txt": GOOD, "T2.0.txt": ""}, "T2.0.txt holds no rows"),
    "truncated": ({"T1.0.npz": b"PK\x03\x04abc"}, "T1.0.npz cannot be read"),
    "not matlab": ({"T1.0.mat": b"abc"}, "T1.0.mat cannot be read"),
    "two conventions": ({"T1.0.npy": spins(9, 25), "T2.0.npy": spins(9, 25) > 0}, "one convention"),
    "square or cube": ({"T1.0.npy": spins(10, 64)}, "--shape 8,8 or --shape 4,4,4"),
    "rows or columns": ({"T1.0.npy": spins(256, 500)}, "--shape 16,16 --transpose"),
    "chain or square": ({"N100_T1.0.npy": spins(7, 100)}, "--shape 10,10 or --shape 100"),
    "wrong size": ({"L6_T1.0.npy": spins(7, 25)}, "whole samples of size 6"),
    "bits": ({"T1.0.npy": np.packbits(spins(900, 200) > 0, axis=1)}, "--packed-bits"),
    "two arrays": ({"T1.0.npz": {"a": spins(9, 25), "b": spins(9, 25)}}, "--key, from: a, b"),
    "too few controls": ({"x.npz": {"x": spins(9, 25), "T": [1, 2]}}, "with 2 control values"),
    "nan control": ({"x.npz": {"x": spins(3, 25), "T": [1, np.nan, 2]}}, "entry 1"),
    "no control": ({"x.npy": spins(9, 25)}, "--control-column or --control-file"),
    "decimal or run": ({"T2_25.npy": spins(9, 25), "T2_50.npy": spins(9, 25)}, "reads two ways"),
    "stray shape": (
        {"T1.0.npy": spins(7, 25), "T2.0.npy": spins(7, 25), "T3.0.npy": spins(7, 24)},
        "T3.0.npy has samples of shape (24,)",
    ),
    "ragged json": ({"T1.0.json": "[[1, 0, 1], [1, 0], [0, 0, 1]]"}, "[1] has 2 values"),
    "unnamed control": ({"x.npz": {"x": spins(3, 25), "y": [1, 1, 2]}}, "it has the arrays y"),
    "minus or dash": ({"L-5-h-0.5.npy": spins(9, 25)}, "reads two ways"),
    "two fields": (
        {name: spins(9, 25) for name in ("T1_h0.npy", "T2_h0.npy", "T1_h1.npy")},
        "one value of h at a time",
    ),
}


def write(folder, files):
    for name, content in files.items():
        if isinstance(content, dict):
            np.savez(folder / name, **content)
        elif isinstance(content, np.ndarray):
            np.save(folder / name, content)
        else:
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return [folder / name for name in files]


@pytest.mark.parametrize("case", CASES)
def test_fault_is_named_and_leaves_no_store(case, tmp_path):
    files, message = CASES[case]
    paths = write(tmp_path, files)
    with pytest.raises(critica.InputError) as caught:
        critica.import_ensemble(paths, output=tmp_path / "out.zarr")
    assert message in str(caught.value)
    assert {path.name for path in tmp_path.iterdir()} == set(files)


@pytest.mark.parametrize("name", ["T1.0.pkl", "T1.0.npy"])
def test_a_pickle_runs_no_code(name, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    if name.endswith("pkl"):
        (tmp_path / name).write_bytes(pickle.dumps([spins(3, 25), Payload()]))
    else:
        np.save(tmp_path / name, {"x": Payload()}, allow_pickle=True)
    with pytest.raises(critica.InputError, match=r"refers to \w+\.mkdir"):
        critica.import_ensemble(tmp_path / name)
    assert not (tmp_path / "ran").exists()


def test_an_occupied_output_is_untouched(tmp_path):
    paths = write(tmp_path, {"T1.0.txt": GOOD})
    with pytest.raises(critica.InputError, match="holds something"):
        critica.import_ensemble(paths, output=tmp_path)
    assert list(tmp_path.iterdir()) == paths


def test_the_command_says_what_it_understood(tmp_path):
    table = np.column_stack([spins(20, 25), np.repeat([1.5, 2.5], 10)])
    (path,) = write(tmp_path, {"table.txt": text(table)})
    for index, options in enumerate([[], ["--control-column", "-1"]]):
        output = str(tmp_path / f"{index}.zarr")
        printed = CliRunner().invoke(app, ["import", str(path), "-o", output, *options]).stdout
        assert "Size 5 (5×5): 20 samples at 2 values from 1.5 to 2.5; autocorrelation" in printed
        assert "The values -1, 1 are the states 0, 1." in printed
        assert ("Column 25" in printed) == (not options)


def test_a_folder_may_hold_other_files(tmp_path):
    write(tmp_path, {"T1.0.txt": GOOD, "T2.0.txt": GOOD, "observables.txt": "1 2\n"})
    assert "Left out" in critica.import_ensemble(tmp_path).attrs["origin"]["notes"][0]
