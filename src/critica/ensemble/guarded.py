"""The one door through which zarr reaches a store's files."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any, TypeVar

from zarr.abc.store import ByteRequest, Store
from zarr.core.buffer import Buffer, BufferPrototype
from zarr.storage import FsspecStore, LocalStore

from critica.ensemble.place import PAUSES, REMOTE_OPTIONS, Place

T = TypeVar("T")
Buffers = list[Buffer | None]


class GuardedStore(Store):
    """Waits for a file that is in use, and explains a failure.

    It is no `WrapperStore`, which hands each new way of reading straight to the inner store.
    zarr builds those of a plain `Store` on ``get``, so a subclass sees every byte that is read.
    """

    supports_writes = supports_deletes = supports_listing = True

    def __init__(self, place: Place) -> None:
        super().__init__()
        self.place = place
        with place.explained():
            self._inner: Store = (
                LocalStore(place.path)
                if place.path
                else FsspecStore.from_url(place.location, dict(REMOTE_OPTIONS))
            )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.place.location == other.place.location

    def __str__(self) -> str:
        return str(self.place)

    async def get(
        self, key: str, prototype: BufferPrototype, byte_range: ByteRequest | None = None
    ) -> Buffer | None:
        return await self._attempt(self._inner.get, key, prototype, byte_range)

    async def get_partial_values(
        self, prototype: BufferPrototype, key_ranges: Iterable[tuple[str, ByteRequest | None]]
    ) -> Buffers:
        return [await self.get(key, prototype, part) for key, part in key_ranges]

    async def exists(self, key: str) -> bool:
        return await self._attempt(self._inner.exists, key)

    async def set(self, key: str, value: Buffer) -> None:
        await self._attempt(self._inner.set, key, value)

    async def delete(self, key: str) -> None:
        await self._attempt(self._inner.delete, key)

    async def delete_dir(self, prefix: str) -> None:
        await self._attempt(self._inner.delete_dir, prefix)

    def list(self) -> AsyncIterator[str]:
        return self._inner.list()

    def list_prefix(self, prefix: str) -> AsyncIterator[str]:
        return self._inner.list_prefix(prefix)

    def list_dir(self, prefix: str) -> AsyncIterator[str]:
        return self._inner.list_dir(prefix)

    async def _attempt(self, action: Callable[..., Awaitable[T]], *arguments: Any) -> T:
        with self.place.explained():
            for pause in PAUSES if self.place.path else ():
                with suppress(PermissionError):
                    return await action(*arguments)
                await asyncio.sleep(pause)
            return await action(*arguments)
