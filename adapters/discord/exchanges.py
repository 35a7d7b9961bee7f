"""Which request a chain of replies began with.

Discord names only the message that a reply answers, and reading further back takes a permission
and a request for each step. So every request and card is noted in Redis as it appears.
"""

from contextlib import suppress
from typing import NamedTuple

from routing.errors import StoreError, UnreadableRecordError
from routing.store.connection import Store

_SECONDS = 86_400
_UNASKED_SECONDS = 30 * 86_400
"""As long as an alert's buttons work."""


class Exchange(NamedTuple):
    first: int
    """The message or command that began the exchange."""
    asker: int = 0
    """Who sent this request, or the one that this card answers."""
    channel: int = 0
    """Where `first` is, if it is a card that answers nobody, as an alert's does."""


class Exchanges:
    """Where Redis fails or has forgotten, a message begins an exchange of its own."""

    def __init__(self, store: Store) -> None:
        self._store = store

    async def find(self, message: int) -> Exchange:
        with suppress(StoreError, UnreadableRecordError):
            if noted := await self._store.get(_name(message)):
                return Exchange(*map(int, noted.split()))
        return Exchange(message)

    async def note(self, message: int, exchange: Exchange) -> None:
        noted = " ".join(map(str, exchange)).encode()
        seconds = _UNASKED_SECONDS if exchange.channel else _SECONDS
        with suppress(StoreError):
            await self._store.put(_name(message), noted, seconds)


def _name(message: int) -> str:
    return f"discord-exchange:{message}"
