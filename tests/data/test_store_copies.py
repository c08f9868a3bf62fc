"""What xarray and zarr make of a store opens again, and never passes a lost chunk for data."""

import pytest
import xarray as xr
import zarr

import critica
from critica import StoreError
from critica.ensemble.store import Store
from support.stores import plain, sample

pytestmark = pytest.mark.filterwarnings("ignore:.*onsolidated metadata")

COPIES = {
    "of critica's tree": critica.open_ensemble,
    "of xarray's tree": plain,
    "with xarray's defaults": lambda path: (
        plain(path).compute().map_over_datasets(xr.Dataset.drop_encoding)
    ),
}


@pytest.fixture
def path(tmp_path):
    sample(tmp_path / "s.zarr", chains=1)  # Every chain is then 0, which zarr need not write.
    return tmp_path / "s.zarr"


@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_opens_and_is_extended_like_the_original(path, tmp_path, kind):
    copy = tmp_path / "copy"
    COPIES[kind](path).to_zarr(copy)
    xr.testing.assert_identical(critica.open_ensemble(copy), critica.open_ensemble(path))
    warnings = critica.info(copy, verify=True).warnings
    assert ("no checksums" in "".join(warnings)) == (kind != "of xarray's tree")
    more = {"sizes": [8, 16], "chains": 3}
    grown = sample(path, **more)
    xr.testing.assert_identical(sample(copy, **more), grown)
    xr.testing.assert_equal(plain(copy), grown)


@pytest.mark.parametrize("kind", COPIES)
@pytest.mark.parametrize("chunk", ["configuration/c/0/0", "c/c/0", "chain/c/0", "draw/c/0"])
def test_a_chunk_that_a_copy_has_lost_is_named(tmp_path, kind, chunk):
    sample(tmp_path / "s", sizes=4)
    COPIES[kind](tmp_path / "s").to_zarr(tmp_path / "copy")
    (tmp_path / "copy/size_4" / chunk).unlink()
    with pytest.raises(StoreError, match=f"size_4/{chunk}"):
        critica.info(tmp_path / "copy", verify=True)


def test_a_copy_keeps_a_wholly_ordered_lattice(tmp_path):
    sample(None, sizes=4, control=0).to_zarr(tmp_path)
    assert not critica.open_ensemble(tmp_path)["size_4"]["configuration"].values.any()


def test_a_sharded_copy_is_checked_too(path, tmp_path):
    encoding = {"/size_4": {"configuration": {"chunks": (2, 4), "shards": (8, 4)}}}
    critica.open_ensemble(path).compute().to_zarr(tmp_path / "copy", encoding=encoding)
    xr.testing.assert_equal(sample(tmp_path / "copy"), sample(path))
    (tmp_path / "copy/size_4/configuration/c/1/0").unlink()
    with pytest.raises(StoreError, match="configuration/c/1/0"):
        critica.open_ensemble(tmp_path / "copy").load()


def test_rows_added_after_consolidating_are_seen_and_a_users_notes_stay(path):
    for group in ("", "size_4"):
        zarr.open_group(path, path=group, mode="r+").attrs["note"] = "mine"
    zarr.consolidate_metadata(path)
    assert sample(path, chains=3)["size_4"].sizes["sample"] == 36
    seen = xr.open_datatree(path, engine="zarr")
    assert seen["size_4"].sizes["sample"] == 36
    assert seen.attrs["note"] == seen["size_4"].attrs["note"] == "mine"


def test_a_netcdf_copy_keeps_what_the_store_knew(path, tmp_path):
    Store(path).update(complete=False, bound=True)
    critica.open_ensemble(path, plain_attributes=True).to_netcdf(tmp_path / "copy.nc")
    with xr.open_datatree(tmp_path / "copy.nc") as copy:
        xr.testing.assert_equal(copy, critica.open_ensemble(path))
        assert critica.info(copy) == critica.info(path)
        assert not critica.info(copy).complete


def test_a_copy_in_zarrs_older_format_is_told_how_to_open(path, tmp_path):
    critica.open_ensemble(path).to_zarr(tmp_path / "old", zarr_format=2)
    with pytest.raises(StoreError, match=r"drop_encoding.*zarr_format=3"):
        critica.open_ensemble(tmp_path / "old")
    old = xr.open_datatree(tmp_path / "old", engine="zarr")
    old.map_over_datasets(xr.Dataset.drop_encoding).to_zarr(tmp_path / "new", zarr_format=3)
    xr.testing.assert_equal(critica.open_ensemble(tmp_path / "new"), critica.open_ensemble(path))
