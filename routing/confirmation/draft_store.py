"""Where drafts wait, and which of them a typed answer in a thread is for."""

import asyncio

from pydantic import TypeAdapter

from routing import sentences
from routing.confirmation.drafts import Draft
from routing.errors import (
    ConfirmationConflictError,
    ConfirmationExpiredError,
    PrincipalMismatchError,
)
from routing.people import Origin
from routing.store.connection import Store
from routing.store.records import decode
from routing.store.runs import check_remembered
from routing.store.sealing import digest

DRAFT_SECONDS = 900
_DRAFT = TypeAdapter(Draft)


class DraftStore:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def save(self, draft: Draft) -> None:
        await self._store.put(f"draft:{draft.id}", _DRAFT.dump_json(draft), DRAFT_SECONDS)
        await self.attach(draft, "")

    async def attach(self, draft: Draft, card: str) -> None:
        """Make it the draft that a typed answer in its thread goes to, if it is about a call."""
        if draft.thread and draft.reading.action:
            latest = self._names(draft.origin, draft.thread)[0]
            await self._store.put(latest, f"{draft.id} {card}".encode(), DRAFT_SECONDS)

    async def move_on(self, origin: Origin, thread: str) -> None:
        """After a newer card, a typed answer is no longer meant for an older question."""
        await asyncio.gather(*map(self._store.delete, self._names(origin, thread)))

    async def get(self, id: str, origin: Origin) -> Draft:
        plain = await self._store.get(f"draft:{id}")
        if plain is None:
            raise ConfirmationExpiredError(sentences.EXPIRED)
        if not plain:
            raise ConfirmationConflictError(sentences.ALREADY_ANSWERED)
        draft = decode(_DRAFT, plain)
        if draft.origin.principal != origin.principal:
            raise PrincipalMismatchError(sentences.ONLY_REQUESTER)
        return draft

    async def take(self, draft: Draft) -> None:
        """Use a draft up. Of several who try, one gets through."""
        if not await self._store.once(f"taken:{draft.id}", DRAFT_SECONDS):
            raise ConfirmationConflictError(sentences.ALREADY_ANSWERED)
        await self._store.put(f"draft:{draft.id}", b"", DRAFT_SECONDS)
        await check_remembered(self._store, draft.asked_at)

    async def awaiting(self, origin: Origin, thread: str) -> tuple[Draft, str] | None:
        """The person's latest draft in a thread and its card, if it still waits for an answer."""
        found = await asyncio.gather(*map(self._store.get, self._names(origin, thread)))
        latest = next(filter(None, found), None)
        if latest is None:
            return None
        id, _, card = latest.decode().partition(" ")
        plain = await self._store.get(f"draft:{id}")
        return (decode(_DRAFT, plain), card) if plain else None

    def _names(self, origin: Origin, thread: str) -> tuple[str, str]:
        """Where the latest draft is noted, and where format 1 noted it."""
        place = f"{origin.principal} {thread}"
        return f"latest:{digest(place)}", f"latest:{self._store.sealer.blind(place)}"
