"""Makes a store that appears whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

import fsspec

from critica.ensemble.store import Store
from critica.errors import StoreError


@contextmanager
def staged(target: Store) -> Iterator[Store]:
    """Yield a store to fill, which becomes ``target`` on a clean exit and else is removed."""
    with target.locked():
        if not target.is_vacant():
            raise StoreError(f"{target.location} holds something; choose a new or empty path")
        if target.path is None:
            # Object stores cannot rename, so there the store is marked unfinished until the end.
            try:
                yield target
            except BaseException:
                if target.exists():
                    files, root = fsspec.url_to_fs(target.location)
                    files.rm(root, recursive=True)
                raise
            return
        stage = target.path.with_name(f".{target.path.name}.importing")
        shutil.rmtree(stage, ignore_errors=True)  # What a killed import left.
        stage.mkdir()
        try:
            yield Store(stage)
            stage.replace(target.path)
        finally:
            shutil.rmtree(stage, ignore_errors=True)
