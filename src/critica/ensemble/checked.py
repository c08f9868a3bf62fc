"""A view of one array's chunks, in which a missing or damaged one is an error that names it."""

from typing import Any

import google_crc32c
import zarr
from zarr.abc.store import ByteRequest
from zarr.codecs import Crc32cCodec
from zarr.core.buffer import Buffer, BufferPrototype

from critica.ensemble.guarded import GuardedStore
from critica.ensemble.place import Place
from critica.errors import StoreError


class CheckedStore(GuardedStore):
    """zarr reads a missing chunk as fill values, and does not say which one failed its checksum."""

    def __init__(self, place: Place, array: "zarr.Array[Any]") -> None:
        super().__init__(place)
        self._is_summed, self._fills_with_zero = has_checksum(array), array.fill_value == 0

    async def get(
        self, key: str, prototype: BufferPrototype, byte_range: ByteRequest | None = None
    ) -> Buffer | None:
        stored = await super().get(key, prototype, byte_range)
        if stored is None:
            advice = (
                "; a copy leaves out chunks of zeros, unless it is made with "
                "to_zarr(write_empty_chunks=True)"
            )
            raise StoreError(
                f"chunk {key} of {self} is missing{advice if self._fills_with_zero else ''}"
            )
        if self._is_summed and byte_range is None:
            data = stored.to_bytes()
            if google_crc32c.value(data[:-4]).to_bytes(4, "little") != data[-4:]:
                raise StoreError(f"chunk {key} of {self} is damaged: its checksum is wrong")
        return stored


def has_checksum(array: "zarr.Array[Any]") -> bool:
    """Whether each chunk's file ends in a CRC-32C. Those of a copy may not."""
    return isinstance(getattr(array.metadata, "codecs", [None])[-1], Crc32cCodec)
