"""A small store, and ways to look at one without critica."""

import xarray as xr

import critica
from support.coins import Coins

JOB = {"sizes": [4, 8], "control": [0.3, 0.6], "chains": 2, "draws": 6, "seed": 1}


def sample(output, model=Coins, **changes):
    return critica.sample(model, output=output, **JOB | changes).compute()


def plain(path):
    return xr.open_datatree(path, engine="zarr", consolidated=False)


def files_in(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
