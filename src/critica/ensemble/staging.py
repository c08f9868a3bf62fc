"""Makes a store that appears whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from critica.ensemble.place import rename
from critica.ensemble.store import Store
from critica.errors import StoreError


@contextmanager
def staged(target: Store) -> Iterator[Store]:
    """Yield a store to fill, which becomes ``target`` on a clean exit and else is removed."""
    with target.locked():
        if not target.is_vacant():
            raise StoreError(f"{target.place} holds something; choose a new or empty path")
        if target.path is None:
            # Object stores cannot rename, so there the store is marked unfinished until the end.
            try:
                yield target
            except BaseException:
                if target.exists():
                    with target.place.remote() as (files, root):
                        # rm would read a name with * or [ as a pattern, and reach other stores.
                        for name in files.find(root):
                            files.rm_file(name)
                raise
            return
        stage = target.path.with_name(f".{target.path.name}.importing")
        shutil.rmtree(stage, ignore_errors=True)  # What a killed import left.
        try:
            with target.place.explained():
                stage.mkdir()
                yield Store(stage)
            target.sweep()
            with suppress(FileNotFoundError):
                target.path.rmdir()  # Windows cannot rename onto an empty folder.
            rename(stage, target.path)
        finally:
            shutil.rmtree(stage, ignore_errors=True)
