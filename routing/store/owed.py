"""Writes that Redis missed, kept until it is back."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from routing.errors import StoreError
from routing.store.connection import Argument, Store

MOST_OWED = 10_000


class Write(NamedTuple):
    script: str
    keys: Mapping[str, str]
    args: Mapping[str, Argument]


class OwedWrites:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._owed: dict[str, Write] = {}

    async def write(self, subject: str, write: Write) -> None:
        """Write now, or at a `retry`, unless a later write on the subject has replaced this one.

        Raises `StoreError` only when too many writes are owed already.
        """
        self._owed.pop(subject, None)
        try:
            await self._store.lua(write.script, write.keys, write.args)
        except StoreError:
            if len(self._owed) >= MOST_OWED:
                raise
            self._owed[subject] = write

    async def retry(self) -> None:
        await asyncio.gather(*map(self._retry, list(self._owed)))

    async def _retry(self, subject: str) -> None:
        if subject in self._owed:
            with suppress(StoreError):
                await self.write(subject, self._owed[subject])
