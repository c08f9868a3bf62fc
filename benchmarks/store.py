"""Writing and reading a store beside bare zarr with the same codec and chunks, and at ten times
the samples."""

import shutil
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import zarr

from critica import Layout, open_ensemble
from critica.ensemble.schema import Description
from critica.ensemble.store import CODECS, Store, chunk_rows
from critica.workflow.sampling.writer import HELD_BYTES

LAYOUT = Layout((48, 48), states=3)
BLOCK = np.random.default_rng(0).integers(3, size=(HELD_BYTES // LAYOUT.sites, 48, 48), dtype="u1")


def write_store(path, blocks):
    """With coordinates and done marks, in the appends that `sample` and `import` make at speed."""
    store, draw = Store(path), np.arange(len(BLOCK))
    store.create(Description())
    for chain in range(blocks):
        labels = {"control": 1.0 + 0 * draw, "chain": chain + 0 * draw, "draw": draw}
        store.append(48, LAYOUT, {"configuration": BLOCK, **labels})


def write_bare(path, blocks):
    chunks = (chunk_rows(LAYOUT.shape, BLOCK.dtype), *LAYOUT.shape)
    shape = (blocks * len(BLOCK), *LAYOUT.shape)
    array = zarr.create_array(
        path,
        shape=shape,
        chunks=chunks,
        dtype="u1",
        compressors=CODECS,
        config={"write_empty_chunks": True},
    )
    for start in range(0, shape[0], len(BLOCK)):
        array[start : start + len(BLOCK)] = BLOCK


def stream_store(path):
    """As the verbs read: a chunk at a time, through dask."""
    chunks = open_ensemble(path)["size_48"]["configuration"].data
    chunks.map_blocks(lambda block: block[:1].copy(), chunks=(1, *LAYOUT.shape)).compute()


def stream_bare(path):
    array = zarr.open_array(path)
    for start in range(0, array.shape[0], array.chunks[0]):
        array[start : start + array.chunks[0]]


def load_store(path):
    return open_ensemble(path)["size_48"]["configuration"].values


def load_bare(path):
    return zarr.open_array(path)[:]


def best_times(blocks, write, *reads):
    times = np.empty((3, 1 + len(reads)))
    for repeat in times:
        path = Path(tempfile.mkdtemp())
        for index, step in enumerate([partial(write, blocks=blocks), *reads]):
            start = time.perf_counter()
            step(path)
            repeat[index] = time.perf_counter() - start
        shutil.rmtree(path)
    return times.min(axis=0)


tenth, ours = (best_times(blocks, write_store, stream_store, load_store) for blocks in (1, 10))
bare = best_times(10, write_bare, stream_bare, load_bare)
for index, verb in enumerate(("write", "read in chunks", "load whole")):
    print(
        f"{verb}: {10 * BLOCK.nbytes / 1e6 / ours[index]:.0f} MB/s; "
        f"{ours[index] / bare[index]:.2f}× bare zarr's time (target 1.5); "
        f"{ours[index] / tenth[index]:.1f}× the time of a tenth (target 12)"
    )
