"""What is particular to a format: the order of its axes, its frames, and its unwritten space."""

import json
import pickle

import h5netcdf
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
from PIL import Image

import critica

TEMPERATURES = [1.5, 2.5, 3.5]


def bits(*shape):
    return np.random.default_rng(0).integers(2, size=shape)


def imported(path, **options):
    tree = critica.import_ensemble(path, **options)
    (child,) = tree.children.values()
    return child["configuration"].values, child["control"].values, tree.attrs["origin"]["notes"]


def cells(arrays):
    held = np.empty(len(arrays), object)
    held[:] = list(arrays)
    return held


def save_matlab_7_3(path, **variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            if value.dtype == object:
                parts = [file.create_dataset(f"#refs#/{i}", data=v.T) for i, v in enumerate(value)]
                file.create_dataset(name, data=[[p.ref] for p in parts], dtype=h5py.ref_dtype)
            else:
                file[name] = value.T
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


@pytest.mark.parametrize(("side", "count"), [(6, 20), (6, 25), (6, 6), (3, 20)])
@pytest.mark.parametrize("pack", [cells, np.array])
@pytest.mark.parametrize("version", [5, 7.3])
def test_matlab_keeps_samples_along_the_last_axis(version, pack, side, count, tmp_path):
    x = bits(3, count, side, side)
    variables = {"spins": pack(list(np.moveaxis(x, 1, -1))), "T": np.array([TEMPERATURES])}
    if version == 5:
        scipy.io.savemat(tmp_path / "a.mat", variables)
    else:
        save_matlab_7_3(tmp_path / "a.mat", **variables)
    samples, control, _ = imported(tmp_path / "a.mat", shape="L,L" if side == count else None)
    np.testing.assert_array_equal(samples, x.reshape(-1, side, side))
    np.testing.assert_array_equal(control, np.repeat(TEMPERATURES, count))


@pytest.mark.parametrize("name", ["columns.mat", "rows.mat", "columns.jld2"])
def test_flat_samples_of_matlab_and_julia_are_column_major(name, tmp_path):
    x = bits(10, 4, 16)
    columns = np.column_stack([sample.ravel(order="F") for sample in x])
    if name.endswith("mat"):
        scipy.io.savemat(tmp_path / name, {"s": columns.T if "rows" in name else columns})
    else:
        with h5py.File(tmp_path / name, "w") as file:
            file["s"] = columns.T  # HDF5 lists Julia's axes backwards.
    np.testing.assert_array_equal(imported(tmp_path / name, shape="4,16", control=2)[0], x)


def test_a_matlab_matrix_with_two_square_sides_is_a_question(tmp_path):
    scipy.io.savemat(tmp_path / "T2.0.mat", {"s": bits(256, 100)})
    with pytest.raises(critica.InputError, match="--shape 10,10 or --shape 16,16 --transpose"):
        imported(tmp_path)


@pytest.mark.parametrize("options", [{}, {"control_column": 1}])
@pytest.mark.parametrize("layout", ["by sample", "by control value", "pairs"])
def test_a_list_of_configurations_and_temperatures(layout, options, tmp_path):
    x, control = bits(3, 8, 25), np.repeat(TEMPERATURES, 8)
    content = {
        "by sample": [x.reshape(24, 25).tolist(), control.tolist()],
        "by control value": [x.tolist(), TEMPERATURES],
        "pairs": list(zip(x.reshape(24, 25).tolist(), control.tolist(), strict=True)),
    }[layout]
    (tmp_path / "a.json").write_text(json.dumps(content))
    samples, found, _ = imported(tmp_path / "a.json", **options)
    np.testing.assert_array_equal(samples, x.reshape(24, 5, 5))
    np.testing.assert_array_equal(found, control)


def test_an_array_of_one_sample_is_not_lost_from_a_list(tmp_path):
    content = {"T": TEMPERATURES, "spins": [bits(4, 25), bits(1, 25), bits(3, 25)]}
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(content))
    assert imported(tmp_path)[1].tolist() == [1.5] * 4 + [2.5] + [3.5] * 3


@pytest.mark.parametrize("states", [[0, 1], [-1, 1]])
@pytest.mark.parametrize("chunks", [None, (1, 1, 5, 5), (1, 7, 5, 5), (2, 8, 3, 3)])
def test_samples_that_were_never_written_are_left_out(chunks, states, tmp_path):
    x = bits(3, 30, 5, 5)
    x[0, 25:] = 0  # Ordered samples look like unwritten ones, and must stay.
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["T"] = TEMPERATURES
        spins = file.create_dataset("spins", x.shape, "i1", chunks=chunks)
        spins[0], spins[1, :17] = np.take(states, x[0]), np.take(states, x[1, :17])
    samples, _, notes = imported(tmp_path / "a.h5")
    np.testing.assert_array_equal(samples, x.reshape(-1, 5, 5)[:47])
    assert "Left out 43 samples that were never written." in notes


@pytest.mark.parametrize("fill", [None, -127])
def test_unwritten_samples_in_netcdf(fill, tmp_path):
    with h5netcdf.File(tmp_path / "T2.0.nc", "w") as file:
        file.dimensions = {"sample": 30, "x": 5, "y": 5}
        spins = file.create_variable("spins", ("sample", "x", "y"), "i1", fillvalue=fill)
        spins[:17] = 2 * bits(17, 5, 5) - 1
    np.testing.assert_array_equal(imported(tmp_path)[0], bits(17, 5, 5))


def test_a_chain_that_froze_in_the_fill_value_is_kept(tmp_path):
    x = bits(3, 30, 5, 5)
    x[2] = 0
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["beta"], file["spins"] = TEMPERATURES, x
    samples, _, notes = imported(tmp_path / "a.h5")
    np.testing.assert_array_equal(samples, x.reshape(-1, 5, 5))
    assert notes[0].startswith("Kept samples at the end of an array that are all 0.")


@pytest.mark.parametrize("suffix", ["tif", "gif", "png"])
def test_every_frame_is_a_sample(suffix, tmp_path):
    x = bits(6, 6, 6)
    first, *rest = map(Image.fromarray, (255 * x).astype(np.uint8).repeat(3, 1).repeat(3, 2))
    first.save(tmp_path / f"L6_T2.0.{suffix}", save_all=True, append_images=rest)
    np.testing.assert_array_equal(imported(tmp_path)[0], x)


@pytest.mark.parametrize("name", ["columns.xlsx", "columns.parquet", "lists.parquet"])
def test_spreadsheets_and_parquet(name, tmp_path):
    x, control = bits(12, 25), np.repeat(TEMPERATURES, 4)
    sites = pd.DataFrame({"spins": list(x)}) if "lists" in name else pd.DataFrame(x).add_prefix("s")
    save = pd.DataFrame.to_excel if name.endswith("xlsx") else pd.DataFrame.to_parquet
    save(sites.assign(T=control), tmp_path / name)
    samples, found, _ = imported(tmp_path / name)
    np.testing.assert_array_equal(samples, x.reshape(-1, 5, 5))
    np.testing.assert_array_equal(found, control)


def test_a_named_reader_overrules_the_suffix(tmp_path):
    with h5py.File(tmp_path / "T2.0.out", "w") as file:
        file["spins"] = bits(4, 5, 5)
    with pytest.raises(critica.InputError, match="not text; name its format with --reader"):
        imported(tmp_path)
    np.testing.assert_array_equal(imported(tmp_path, reader="hdf5")[0], bits(4, 5, 5))
