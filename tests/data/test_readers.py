"""Every built-in reader conforms, faulty ones do not, and input past a limit is refused early."""

import gzip
import json
import pickle
import tracemalloc
from dataclasses import replace

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import xarray as xr
from PIL import Image

import critica
from critica import testing
from critica_plugins.readers import text

X = np.arange(12.0).reshape(4, 3) * 7 % 11 + 1
FRAME = pd.DataFrame(X, columns=["shots", "errors", "d"])


def hdf5(path, array):
    with h5py.File(path, "w") as file:
        file["x"] = array


def carlo(path):
    results = [{"U": {"mean": [value], "error": [None]}} for value in X[:, 0]]
    path.write_text(json.dumps([{"task": "", "parameters": {}, "results": r} for r in results]))


def sinter(path):
    metadata = [json.dumps({"d": d}) for d in FRAME["d"]]
    FRAME.drop(columns="d").assign(json_metadata=metadata).to_csv(path, index=False)


SAMPLES = {
    "text": ("a.dat", lambda path: np.savetxt(path, X)),
    "sinter": ("a.csv", sinter),
    "spreadsheet": ("a.xlsx", lambda path: FRAME.to_excel(path, index=False)),
    "parquet": ("a.parquet", FRAME.to_parquet),
    "json": ("a.json", lambda path: path.write_text(json.dumps(X.tolist()))),
    "carlo": ("a.json", carlo),
    "numpy": ("a.npz", lambda path: np.savez(path, x=X)),
    "pickle": ("a.pkl", lambda path: path.write_bytes(pickle.dumps(X))),
    "hdf5": ("a.h5", lambda path: hdf5(path, X)),
    "jld2": ("a.jld2", lambda path: hdf5(path, X.T)),
    "matlab": ("a.mat", lambda path: scipy.io.savemat(path, {"x": X})),
    "netcdf": ("a.nc", xr.DataArray(X, name="x").to_netcdf),
    "image": ("a.png", Image.fromarray(X.astype(np.uint8)).save),
}


@pytest.mark.parametrize(
    "name",
    [p.name for p in critica.plugins().plugins if p.kind == "reader" and "critica " in p.origin],
)
def test_built_in_conforms(name, tmp_path):
    file, write = SAMPLES[name]
    write(tmp_path / file)
    testing.check_reader(name, tmp_path / file, X[:, 0] if name == "carlo" else X)


class Raw(critica.Reader):
    suffixes = (".raw",)

    def read(self, path, workspace):
        return np.fromfile(path).reshape(4, 3)


class Scrambling(Raw):
    def read(self, path, workspace):
        return super().read(path, workspace).T.reshape(4, 3)


class Foreign(Raw):
    suffixes = (".bin",)


class Unsliced(Raw):
    def read(self, path, workspace):
        array = super().read(path, workspace)
        return replace(critica.NamedArray.of(array), read=lambda index: array)


class Inventive(Raw):
    def read(self, path, workspace):
        return X


@pytest.mark.parametrize(
    ("reader", "fault"),
    [
        (Scrambling, "none of its arrays"),
        (Foreign, "pass over"),
        (Unsliced, "a slice differs"),
        (Inventive, "empty file"),
    ],
)
def test_a_faulty_reader_is_caught(reader, fault, tmp_path):
    X.tofile(tmp_path / "a.raw")
    testing.check_reader(Raw, tmp_path / "a.raw", X)
    with pytest.raises(AssertionError, match=fault):
        testing.check_reader(reader, tmp_path / "a.raw", X)


def unfolding():
    content = [1.0, 2.0]
    for _ in range(20):
        content = dict.fromkeys("abcdefghij", content)
    return pickle.dumps(content)


def circular():
    content = []
    content.append(content)
    return pickle.dumps(content)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", lambda: b"[" * 40 + b"1" + b"]" * 40, "deeper than the limit, 32"),
        ("a.json", lambda: b"[" * 100_000, "deeper than the limit, 32"),
        ("a.pkl", circular, "deeper than the limit, 32"),
        ("a.pkl", unfolding, "too many times"),
        (
            "a.gz",
            lambda: gzip.compress(b"\n" * 10**6) * 1000,
            "100,000 lines in a row hold no data",
        ),
    ],
)
def test_limits(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content())
    with pytest.raises(critica.InputError, match=message):
        critica.scale(tmp_path / name)


def test_an_endless_line_is_refused_in_little_memory(tmp_path):
    (tmp_path / "T2.0.txt.gz").write_bytes(gzip.compress(b"1 " * 2**19) * 2000)
    tracemalloc.start()
    try:
        with pytest.raises(critica.InputError, match="line 1 is longer than the limit"):
            critica.import_ensemble(tmp_path)
        assert tracemalloc.get_traced_memory()[1] < 3 * text.LONGEST_LINE
    finally:
        tracemalloc.stop()
