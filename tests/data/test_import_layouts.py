"""Every layout gives back the samples that were written, in order."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import critica
from support import layouts

ALPHABETS = [[-1, 1], [0, 1], [1, 2, 3], [-1.0, 0.0, 1.0], [-0.5, 0.5], list(range(7))]
WRITERS = layouts.RAGGED | layouts.EVEN | layouts.BINARY


def random_data(rng, alphabet, even):
    sizes = sorted(rng.choice([5, 6, 7, 9, 10, 12], 2, replace=False).tolist())
    controls = sorted((rng.choice(np.arange(101, 400), 3, replace=False) / 100).tolist())
    counts = [13] * 3 if even else rng.choice([2, 3, 11, 13, 14], 3, replace=False)
    return {
        size: {
            T: rng.choice(alphabet, (count, size, size))
            for T, count in zip(controls, counts, strict=True)
        }
        for size in sizes
    }


def assert_holds(tree, data, alphabet):
    assert sorted(child.attrs["size"] for child in tree.children.values()) == list(data)
    for child in tree.children.values():
        by_control = data[child.attrs["size"]]
        expected, controls = layouts.joined(by_control)
        assert child["configuration"].dtype == np.uint8
        assert child["configuration"].attrs["states"] == len(alphabet)
        np.testing.assert_array_equal(np.take(alphabet, child["configuration"].values), expected)
        np.testing.assert_array_equal(child["control"], controls)
        np.testing.assert_array_equal(child["chain"], np.unique(controls, return_inverse=True)[1])
        draws = np.concatenate([np.arange(len(x)) for x in by_control.values()])
        np.testing.assert_array_equal(child["draw"], draws)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", WRITERS)
def test_round_trip(name, seed, tmp_path_factory, monkeypatch):
    if seed % 2:
        # Blocks of a sample or two take the paths that huge files take.
        monkeypatch.setattr(critica.NamedArray, "BLOCK_BYTES", 300)
    rng = np.random.default_rng([seed, *name.encode()])
    alphabet = [0, 1] if name in layouts.BINARY else ALPHABETS[rng.integers(len(ALPHABETS))]
    data = random_data(rng, alphabet, even=name in layouts.EVEN)
    source, options = WRITERS[name](tmp_path_factory.mktemp("files"), data)
    assert_holds(critica.import_ensemble(source, **options), data, alphabet)


def test_objects_in_memory():
    data = random_data(np.random.default_rng(0), [-1, 1], even=True)
    size, by_control = next(iter(data.items()))
    x, controls = layouts.joined(by_control)
    grid = np.stack(list(by_control.values()))
    for source, options in [
        (x, {"control": controls}),
        (grid, {"control": list(by_control)}),
        (by_control, {}),
        (xr.DataArray(x, {"beta": ("sample", controls)}, ("sample", "i", "j")), {}),
        (pd.DataFrame(layouts.flat(x)).assign(T=controls), {}),
    ]:
        assert_holds(critica.import_ensemble(source, **options), {size: by_control}, [-1, 1])
    tree = critica.import_ensemble(data)
    assert isinstance(tree[f"size_{size}"]["configuration"].data, np.ndarray)
    assert_holds(tree, data, [-1, 1])
    assert_holds(critica.import_ensemble(tree), data, [-1, 1])


@pytest.mark.parametrize(
    ("low", "high", "angular"), [(0, 2 * np.pi, True), (-np.pi, np.pi, True), (-1, 1, False)]
)
def test_real_values_and_angles(low, high, angular):
    x = np.random.default_rng(0).uniform(low, high, (20, 5, 5))
    stored = critica.import_ensemble(x, control=[1, 2] * 10)["size_5"]["configuration"]
    assert stored.attrs["angular"] == angular
    np.testing.assert_array_equal(stored[:10], x[::2].astype(np.float32))


def test_one_mapping_serves_files_that_lack_a_state(tmp_path):
    np.save(tmp_path / "T1.0.npy", np.full((3, 5, 5), 3))
    np.save(tmp_path / "T2.0.npy", np.arange(75).reshape(3, 5, 5) % 3 + 1)
    assert (critica.import_ensemble(tmp_path)["size_5"]["configuration"][:3] == 2).all()


@pytest.mark.parametrize("shape", [(30, 25), (30, 5, 5)])
def test_n_in_a_name_may_count_samples(shape, tmp_path):
    np.save(tmp_path / "T1.5_N30.npy", np.arange(750).reshape(shape) % 2)
    assert critica.import_ensemble(tmp_path)["size_5"]["configuration"].shape == (30, 5, 5)


def test_each_file_is_a_chain(tmp_path):
    for run in (2, 10):
        np.save(tmp_path / f"T1.5_run{run}.npy", np.arange(25 * run).reshape(run, 5, 5) % 2)
    child = critica.import_ensemble(tmp_path)["size_5"]
    assert child["chain"].values.tolist() == [0] * 2 + [1] * 10


@pytest.mark.parametrize(("repeats", "low", "high"), [(1, 1, 1.4), (10, 7, 14)])
def test_autocorrelation_is_measured(repeats, low, high):
    x = np.random.default_rng(0).integers(2, size=(4000 // repeats, 5, 5)).repeat(repeats, axis=0)
    (size,) = critica.import_ensemble(x, control=1.0).attrs["origin"]["sizes"]
    assert low <= size["autocorrelation_time"] <= high
