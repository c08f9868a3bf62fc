"""Nothing is lost from a store, and nothing unfinished or damaged reads as data."""

import errno
import json
import re
import shutil
import uuid
from dataclasses import replace
from pathlib import Path

import fsspec
import numpy as np
import pytest
import xarray as xr
import zarr
from zarr.core import codec_pipeline
from zarr.storage import LocalStore

import critica
from critica import InputError, StoreError
from critica.ensemble import store as store_module
from critica.ensemble.store import Store
from critica.workflow.sampling import planning, writer
from support import coins
from support.coins import Coins
from support.stores import JOB, files_in, plain, sample

PIPELINES = [name for name in dir(codec_pipeline) if re.fullmatch(r"[A-Z]\w+CodecPipeline", name)]


@pytest.fixture(params=PIPELINES)
def pipeline(request):
    """Each way that the installed zarr has of reading chunks."""
    with zarr.config.set({"codec_pipeline.path": f"{codec_pipeline.__name__}.{request.param}"}):
        yield


@pytest.fixture
def small_pieces(monkeypatch):
    """Several blocks to a chain, chunks to an array, and appends to a size."""
    monkeypatch.setattr(planning, "BLOCK_BYTES", 400)
    monkeypatch.setattr(writer, "HELD_BYTES", 500)
    monkeypatch.setattr(store_module, "CONFIGURATION_CHUNK_BYTES", 80)


@pytest.fixture
def path(tmp_path, small_pieces):
    sample(tmp_path / "s.zarr")
    return tmp_path / "s.zarr"


def test_a_job_resumes_whichever_write_fails(tmp_path, small_pieces, monkeypatch):
    write, left = LocalStore.set, [np.inf]

    async def write_until_full(self, key, value):
        left[0] -= 1
        if left[0] < 0:
            raise OSError(errno.ENOSPC, "No space left on device")
        await write(self, key, value)

    monkeypatch.setattr(LocalStore, "set", write_until_full)
    left[0] = 1000
    whole = sample(tmp_path / "whole", sizes=4)
    writes = 1000 - left[0]
    for allowed in np.random.default_rng(0).choice(writes, 12, replace=False):
        output, left[0] = tmp_path / str(allowed), allowed
        with pytest.raises(OSError, match="No space"):
            sample(output, sizes=4)
        left[0] = np.inf
        if Store(output).exists():
            partial = critica.open_ensemble(output)
            assert not partial.attrs["complete"]
            for child in partial.children.values():
                rows = slice(child.sizes["sample"])
                xr.testing.assert_equal(
                    child.to_dataset(), whole["size_4"].to_dataset().isel(sample=rows)
                )
        xr.testing.assert_identical(sample(output, sizes=4), whole)


def test_samples_do_not_depend_on_the_workers_or_the_place(path):
    url = f"memory://{uuid.uuid4().hex}/s.zarr"
    for output, workers in [(None, 1), (url, 3), (f"file://{path}2", 2)]:
        xr.testing.assert_equal(sample(output, workers=workers), critica.open_ensemble(path))
    assert critica.info(url, verify=True).sizes == critica.info(sample(None)).sizes
    assert sorted(entry.name for entry in path.parent.iterdir()) == ["s.zarr", "s.zarr2"]


def test_more_sizes_controls_and_chains_are_added(path):
    before = critica.open_ensemble(path).compute()
    after = sample(path, sizes=[8, 16], control=[0.3, 0.5, 0.6], chains=3, seed=None)
    xr.testing.assert_equal(after["size_4"], before["size_4"])
    grown = after["size_8"].to_dataset()
    xr.testing.assert_equal(grown.isel(sample=slice(24)), before["size_8"].to_dataset())
    assert grown["c"].groupby("control").count().values.tolist() == [18, 18, 18]
    chains = [rows["configuration"].values.tobytes() for _, rows in grown.groupby("chain")]
    assert len(set(chains)) == 9


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"parameters": {"faces": 3}}, r"holds coins \(faces=2\), not coins \(faces=3\)"),
        ({"model": "ising"}, "not ising"),
        ({"seed": 2}, "sampled with seed 1"),
        ({"draws": 7}, "only 12 samples.*--chains 4"),
        ({"chains": 10**9, "draws": 10**9}, "GB of disk"),
    ],
)
def test_a_refusal_changes_nothing(path, changes, message):
    before = files_in(path.parent)
    with pytest.raises(InputError, match=message):
        sample(path, **changes)
    assert files_in(path.parent) == before


def test_other_sweeps_are_not_silently_ignored(tmp_path):
    options = {"sizes": 4, "sweeps": 1, "algorithm": "metropolis"}
    sample(tmp_path / "s", "ising", warmup=2, **options)
    with pytest.raises(StoreError, match="with warmup 2"):
        sample(tmp_path / "s", "ising", warmup=50, **options)


def test_a_model_that_cannot_resume_never_repeats_a_block(small_pieces):
    class Forgetful(Coins):
        def sample(self, request):
            return replace(super().sample(request), state=None)

    rows = sample(None, Forgetful, sizes=60)["size_60"]["configuration"].values
    assert len(np.unique(rows, axis=0)) == 24


def test_an_edited_model_of_an_imported_module_is_another_too(tmp_path, monkeypatch):
    sample(tmp_path / "s", Coins)
    monkeypatch.setattr(Coins, "bias", 0.5, raising=False)
    with pytest.raises(StoreError, match="its code changed"):
        sample(tmp_path / "s", Coins)


def test_an_edited_model_is_another_model(tmp_path):
    file, source = tmp_path / "model.py", Path(coins.__file__).read_text()
    file.write_text(source.replace("< control", "< control * BIAS") + "BIAS = 1.0\n")
    sample(tmp_path / "s", file)
    file.write_text("# A comment.\n" + file.read_text().replace("(4, 8)", "(4, 8, 16)"))
    sample(tmp_path / "s", file, sizes=16)
    file.write_text(file.read_text().replace("BIAS = 1.0", "BIAS = 0.5"))
    with pytest.raises(StoreError, match="its code changed"):
        sample(tmp_path / "s", file)


def test_past_memory_is_refused_and_leaves_nothing(tmp_path):
    with pytest.raises(InputError, match="GB of memory"):
        sample(None, sizes=10**12)
    with pytest.raises(InputError, match="GB of"):
        sample(tmp_path / "s", sizes=10**13)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("scheme", ["", "memory://"])
def test_a_second_writer_is_refused(tmp_path, scheme):
    output = f"{scheme}{tmp_path}/s.zarr"
    with Store(output).locked(), pytest.raises(StoreError, match="another process"):
        sample(output)
    assert sample(output).attrs["complete"]


def test_a_failed_import_to_a_url_leaves_nothing(tmp_path):
    with pytest.raises(InputError):
        spins = np.linspace(0, 1, 1000).reshape(-1, 5, 5)
        critica.import_ensemble(spins, control=1, values="states", output=f"memory://{tmp_path}/s")
    assert not fsspec.filesystem("memory").find(str(tmp_path))


@pytest.mark.parametrize("chunk", ["configuration/c/1/0", "c/c/0", "control/c/0"])
@pytest.mark.parametrize("damage", ["missing", "empty", "truncated", "flipped"])
def test_a_damaged_chunk_is_named(pipeline, path, chunk, damage):
    file = path / "size_8" / chunk
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 16
    file.unlink()
    if damage != "missing":
        file.write_bytes({"empty": b"", "truncated": data[:20], "flipped": data}[damage])
    for read in (
        lambda: critica.open_ensemble(path).load(),
        lambda: critica.info(path, verify=True),
    ):
        with pytest.raises(StoreError, match=f"size_8/{chunk}"):
            read()


def test_an_append_does_not_paper_over_a_missing_chunk(pipeline, path):
    (path / "size_8/configuration/c/2/0").unlink()
    with pytest.raises(StoreError, match="c/2/0"):
        critica.sample(Coins, output=path, **JOB | {"chains": 3})


def test_damaged_attributes_are_named(path):
    file = path / "size_4/zarr.json"
    metadata = json.loads(file.read_text())
    metadata["attributes"]["batches"][0]["rows"] += 1
    for text in (json.dumps(metadata), "{"):
        file.write_text(text)
        with pytest.raises(StoreError, match=r"size_4/.*damaged"):
            critica.open_ensemble(path)


def test_plain_xarray_opens_a_store(path):
    xr.testing.assert_equal(plain(path), critica.open_ensemble(path))


def test_plain_xarray_opens_a_store_after_any_one_write(tmp_path, small_pieces, monkeypatch):
    write, output, copies = LocalStore.set, tmp_path / "s", []

    async def write_and_copy(self, key, value):
        await write(self, key, value)
        if key.endswith("zarr.json"):
            copies.append(shutil.copytree(output, tmp_path / str(len(copies))))

    with monkeypatch.context() as patch:
        patch.setattr(LocalStore, "set", write_and_copy)
        for chains in (1, 2):
            whole = sample(output, sizes=4, control=0.3, chains=chains)["size_4"].to_dataset()
    lengths = set()
    for killed in copies:
        for child in plain(killed).children.values():
            lengths.add(rows := child.sizes.get("sample", 0))
            if rows:
                xr.testing.assert_equal(child.to_dataset(), whole.isel(sample=slice(rows)))
    assert lengths == {0, 6, 12}


def test_plain_xarray_sees_what_is_added_to_a_finished_store(path):
    xr.Dataset({"mine": 1}).to_zarr(path, group="size_4", mode="a", consolidated=False)
    assert plain(path)["size_4"]["mine"] == 1


def test_the_next_job_evens_out_the_lengths_that_a_kill_left(path):
    file = path / "size_4/c/zarr.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"shape": [30]}))
    Store(path).update(complete=False)
    sample(path, sizes=8)
    assert xr.open_zarr(path, group="size_4", consolidated=False).sizes["sample"] == 24


def test_format_1_still_opens(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format_1.zip"), tmp_path)
    child = critica.open_ensemble(tmp_path)["size_3"]
    np.testing.assert_array_equal(child["configuration"], np.arange(36).reshape(4, 3, 3) % 5 % 3)
    assert child["control"].values.tolist() == [1.5, 1.5, 2.5, 2.5]
    assert child["control"].attrs["long_name"] == "temperature"
    assert (child["chain"].values.tolist(), child["draw"].values.tolist()) == (
        [0, 0, 1, 1],
        [0, 1] * 2,
    )
    assert critica.info(tmp_path, verify=True).verified
    Store(tmp_path).update(format_version=2)
    with pytest.raises(StoreError, match="format version 2"):
        critica.open_ensemble(tmp_path)
