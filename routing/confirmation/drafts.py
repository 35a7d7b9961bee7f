"""Drafts: requests that wait for their requester to pick an action or give a value."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from pydantic import JsonValue, TypeAdapter

from routing.confirmation.held import expired
from routing.errors import ConfirmationConflictError, PrincipalMismatchError
from routing.interpretation.reading import Reading
from routing.people import ChatUser, Origin
from routing.store.connection import Store
from routing.store.records import decode

DRAFT_SECONDS = 900


@dataclass(frozen=True, repr=False)
class Draft:
    """Stored, so its fields are a lasting format."""

    id: str
    origin: Origin
    asking: Literal["action", "time", "values"]
    reading: Reading
    text: str = ""
    asked_at: float = 0.0
    mentions: Mapping[str, ChatUser] = field(default_factory=dict)
    arguments: Mapping[str, JsonValue] = field(default_factory=dict)
    """The valid values so far, and the same as cards show them."""
    shown: Mapping[str, str] = field(default_factory=dict)
    problems: Mapping[str, str] = field(default_factory=dict)
    options: tuple[str, ...] = ()
    """What the card offers: actions, or values for the first problem."""
    page: int = 0
    """The next page of a form that has several."""
    thread: str = ""


_DRAFT = TypeAdapter(Draft)


class Drafts:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def save(self, draft: Draft) -> None:
        await self._store.put(f"draft:{draft.id}", _DRAFT.dump_json(draft), DRAFT_SECONDS)
        await self.attach(draft, "")

    async def attach(self, draft: Draft, card: str) -> None:
        """Make it the draft that a typed answer in its thread goes to."""
        if draft.thread:
            latest = self._latest(draft.origin, draft.thread)
            await self._store.put(latest, f"{draft.id} {card}".encode(), DRAFT_SECONDS)

    async def move_on(self, origin: Origin, thread: str) -> None:
        """After a newer card, a typed answer is no longer meant for an older question."""
        await self._store.delete(self._latest(origin, thread))

    async def get(self, id: str, origin: Origin) -> Draft:
        if (plain := await self._store.get(f"draft:{id}")) is None:
            raise expired()
        if not plain:
            raise ConfirmationConflictError("This has already been answered.")
        draft = decode(_DRAFT, plain)
        if draft.origin.principal != origin.principal:
            raise PrincipalMismatchError("Only the person who asked for this can do that.")
        return draft

    async def take(self, draft: Draft) -> None:
        """Use a draft up. Of several who try, one gets through."""
        if not await self._store.once(f"taken:{draft.id}", DRAFT_SECONDS):
            raise ConfirmationConflictError("This has already been answered.")
        await self._store.put(f"draft:{draft.id}", b"", DRAFT_SECONDS)

    async def awaiting(self, origin: Origin, thread: str) -> tuple[Draft, str] | None:
        """The person's latest draft in a thread and its card, if it still waits for an answer."""
        if (latest := await self._store.get(self._latest(origin, thread))) is None:
            return None
        id, _, card = latest.decode().partition(" ")
        plain = await self._store.get(f"draft:{id}")
        return (decode(_DRAFT, plain), card) if plain else None

    def _latest(self, origin: Origin, thread: str) -> str:
        return f"latest:{self._store.sealer.blind(f'{origin.principal} {thread}')}"
