"""Getting cards to people: now if the platform takes them, else by a later sweep."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import structlog
from pydantic import TypeAdapter

from adapters.cards import views
from adapters.cards.model import Card
from adapters.platform import DeliveryError, Platform
from routing import limits
from routing.calls import Call
from routing.errors import StoreError
from routing.people import platform_of
from routing.store.claims import Claim, Claims, new_id

log = structlog.get_logger()
SLOW_SECONDS = 0.7
PROGRESS_SECONDS = 2.0
"""Slack allows about 50 edits a minute."""


def card_at(address: str) -> str:
    """Addresses that differ only after `#` are ways to reach one card."""
    return address.partition("#")[0]


@dataclass(frozen=True)
class Note:
    """What a sweep should show, and where. Stored, so its fields are a lasting format."""

    address: str
    edit: bool = False
    card: Card | None = None
    """`None` until there is something better to say than that the request was interrupted."""
    held: str = ""
    """The id of an open call that the card shows; by the time of a sweep it may have moved on."""
    settling: Call | None = None
    step: str = ""
    """A step on that held call which may or may not have been taken."""

    @property
    def edits(self) -> str:
        return card_at(self.address) if self.edit else ""


NOTE = TypeAdapter(Note)


class Outbox:
    def __init__(self, platforms: Mapping[str, Platform], claims: Claims) -> None:
        self.platforms = platforms
        self.claims = claims

    async def attempt(self, address: str, card: Card, *, edit: bool) -> str:
        """Show a card and return its address, or raise `DeliveryError`."""
        if (platform := self.platforms.get(platform_of(address))) is None:
            raise DeliveryError("This process isn't connected to the platform.")
        if edit:
            try:
                await platform.edit(address, card)
            except DeliveryError as error:
                if not error.permanent:
                    raise
            else:
                return address
        # Also the way round a card that has been deleted, or can no longer be edited.
        return await platform.post(address, card)

    async def send(self, note: Note) -> str | None:
        """Show a note's card, or leave it for a sweep. Returns the card's address if shown."""
        if not note.edits:
            return await self.send_noted(note)
        # Noted first, so that it outlives a crash and no older edit is retried on top of it.
        claim = Claim(new_id(), platform_of(note.address))
        await self.claims.leave(claim, NOTE.dump_json(note), note.edits, limits.LEASE_SECONDS)
        address = await self.send_noted(note)
        await self.claims.close(claim)
        return address

    async def send_noted(self, note: Note) -> str | None:
        """`send`, for a caller whose own claim covers a crash."""
        if note.card is None or not note.address:
            return None
        try:
            return await self.attempt(note.address, note.card, edit=note.edit)
        except DeliveryError as error:
            platform = platform_of(note.address)
            if platform in self.platforms:
                log.warning("card.undelivered", reason=str(error), permanent=error.permanent)
            if not error.permanent:
                await self.claims.leave(Claim(new_id(), platform), NOTE.dump_json(note), note.edits)
            return None


class Reply:
    """The one card that answers an event: posted the first time, and edited from then on."""

    def __init__(self, outbox: Outbox, claim: Claim | None, address: str) -> None:
        self._outbox = outbox
        self._claim = claim
        self._note = Note(address)
        self.is_settling = False
        self._progress = ""
        self._timer: asyncio.TimerHandle | None = None
        self._ticker: asyncio.Task[None] | None = None
        self._finished = asyncio.Event()

    def take_over(self, card_address: str) -> None:
        """Answer by editing a card that is already there."""
        self._note = Note(card_address, edit=True)

    async def settling(self, step: str, call: Call, card_address: str) -> None:
        """Have a sweep find out what came of this step, if it is cut short."""
        if self._claim:
            note = Note(card_address, edit=True, settling=call, step=step)
            await self._outbox.claims.note(self._claim, NOTE.dump_json(note))
            self.is_settling = True

    async def otherwise(self, card: Card, held: str = "") -> None:
        """Have a sweep show this card if the process stops before it has answered."""
        if self._claim:
            with suppress(StoreError):
                note = replace(self._note, card=card, held=held)
                await self._outbox.claims.note(self._claim, NOTE.dump_json(note), note.edits)

    async def show(self, card: Card, held: str = "") -> str | None:
        await self.stop_progress()
        note = replace(self._note, card=card, held=held)
        if note.edit:  # Or a crash just after the edit would put "interrupted" over it.
            await self.otherwise(card, held)
        if self._timer and not note.edit:  # An action has run, and its result must not be lost.
            noting = asyncio.create_task(self.otherwise(card))
            address = await self._outbox.send_noted(note)
            await noting
        else:
            address = await self._outbox.send_noted(note)
        if address:
            self.take_over(address)
        return address

    def started(self, call: Call, *, private: bool) -> None:
        def show_progress() -> None:
            self._ticker = asyncio.create_task(self._tick(call, private))

        self._timer = asyncio.get_running_loop().call_later(SLOW_SECONDS, show_progress)

    def progress(self, text: str) -> None:
        self._progress = str(text)

    async def stop_progress(self) -> None:
        # An edit under way is waited for, so that it can't land on top of the result.
        self._finished.set()
        if self._timer:
            self._timer.cancel()
        if self._ticker:
            await asyncio.wait([self._ticker])

    async def _tick(self, call: Call, private: bool) -> None:
        shown = None
        while not self._finished.is_set():
            if (progress := "" if private else self._progress) != shown:
                with suppress(DeliveryError):
                    card, note = views.running_card(call, progress), self._note
                    self.take_over(await self._outbox.attempt(note.address, card, edit=note.edit))
                    await self.otherwise(views.interrupted_card(call))
                    shown = progress
            with suppress(TimeoutError):
                await asyncio.wait_for(self._finished.wait(), PROGRESS_SECONDS)
