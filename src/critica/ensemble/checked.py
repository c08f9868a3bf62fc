"""A view of a zarr store in which a missing or damaged chunk is an error that names it."""

import google_crc32c
from zarr.abc.store import ByteRequest, Store
from zarr.core.buffer import Buffer, BufferPrototype
from zarr.storage import WrapperStore

from critica.errors import StoreError


class CheckedStore(WrapperStore[Store]):
    """zarr reads a missing chunk as fill values, and does not say which one failed its checksum."""

    async def get(
        self, key: str, prototype: BufferPrototype, byte_range: ByteRequest | None = None
    ) -> Buffer | None:
        stored = await self._store.get(key, prototype, byte_range)
        if key.endswith("zarr.json"):
            return stored
        if stored is None:
            raise StoreError(f"chunk {key} of {self._store} is missing")
        data = stored.to_bytes()
        if google_crc32c.value(data[:-4]).to_bytes(4, "little") != data[-4:]:
            raise StoreError(f"chunk {key} of {self._store} is damaged: its checksum is wrong")
        return stored
