"""Output that is too long for its card, sent as a file."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from hashlib import sha256

import structlog

from adapters.platform import DeliveryError
from adapters.slack import sentences
from adapters.slack.address import Address
from adapters.slack.api import Api
from adapters.slack.directory import SlackDirectory
from routing.errors import StoreError
from routing.store.claims import WORK_SECONDS
from routing.store.connection import Store

log = structlog.get_logger()

FILE_NAME = "output.txt"


class Uploads:
    def __init__(self, api: Api, directory: SlackDirectory, store: Store) -> None:
        self._api = api
        self._directory = directory
        self._store = store

    @asynccontextmanager
    async def sent(self, output: str, beside: Address, reader: str) -> AsyncIterator[str]:
        """Send the file, to its only reader if it has one, and give the block a note of where.

        The block shows the card. Until that has worked the file is remembered in Redis, so that
        whichever replica tries the card again doesn't send the file again.
        """
        content = output.encode(errors="backslashreplace")
        name = "uploaded:" + sha256(f"{beside} {reader} ".encode() + content).hexdigest()
        yield await self._send_once(name, content, beside, reader)
        with suppress(StoreError):
            await self._store.delete(name)

    async def _send_once(self, name: str, content: bytes, beside: Address, reader: str) -> str:
        note = (sentences.IN_FILE_IN_DM if reader else sentences.IN_FILE).format(file=FILE_NAME)
        # Without Redis, a second file is better than none.
        with suppress(StoreError):
            if await self._store.get(name):
                return note
        try:
            to = Address(await self._directory.direct_channel(reader)) if reader else beside
            await self._api.upload(to.channel, to.thread, FILE_NAME, content)
        except DeliveryError as error:
            if not error.permanent:
                raise
            log.warning("slack.file_refused", reason=str(error))
            return sentences.FILE_REFUSED.format(error=error)
        with suppress(StoreError):
            await self._store.put(name, b"sent", WORK_SECONDS)
        return note
