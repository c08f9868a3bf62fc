"""Built-in readers. Each imports its library on first use."""

from critica import Reader, hookimpl
from critica_plugins.readers.arrays import NumPy
from critica_plugins.readers.hdf5 import HDF5, JLD2, MATLAB, NetCDF
from critica_plugins.readers.images import Image
from critica_plugins.readers.pickles import Pickle
from critica_plugins.readers.records import JSON, Carlo
from critica_plugins.readers.tables import Parquet, Spreadsheet
from critica_plugins.readers.text import Sinter, Text


@hookimpl
def critica_readers() -> list[type[Reader]]:
    tables = [Text, Sinter, Spreadsheet, Parquet, JSON, Carlo]
    return [*tables, NumPy, Pickle, HDF5, JLD2, MATLAB, NetCDF, Image]
