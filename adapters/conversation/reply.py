"""The card that answers one event, from its first progress to its result."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace

from adapters.cards import calls, several
from adapters.cards.model import Card
from adapters.conversation.outbox import Outbox, Outgoing
from adapters.platform import DeliveryError
from routing.actions.model import Effect
from routing.calls import Call, Request
from routing.errors import StoreError
from routing.people import Origin
from routing.store.claims import Claim, Claims

SLOW_SECONDS = 0.7
PROGRESS_SECONDS = 2.0
"""Slack allows about 50 edits a minute."""


class Reply:
    """Posted the first time that it is shown, and edited from then on."""

    def __init__(self, outbox: Outbox, claims: Claims, claim: Claim | None, address: str) -> None:
        self._outbox = outbox
        self._claims = claims
        self._claim = claim
        self._place = Outgoing(address)
        self.is_deciding = False
        self._several: Call | None = None
        self._is_private = False
        self._has_changed_things = False
        self._running: Call | None = None
        self._progress = ""
        self._timer: asyncio.TimerHandle | None = None
        self._ticker: asyncio.Task[None] | None = None
        self._finished = asyncio.Event()

    def take_over(self, card_address: str) -> None:
        """Answer by editing a card that is already there."""
        self._place = Outgoing(card_address, edit=True)

    async def deciding(self, decision: str, call: Call, card_address: str) -> None:
        """Have a sweep find out what came of this decision, if it is cut short."""
        if self._claim:
            outgoing = Outgoing(card_address, edit=True, deciding=call, step=decision)
            await self._claims.note(self._claim, outgoing.dump())
            self.is_deciding = True

    async def running_several(self, call: Call) -> None:
        """Have a sweep say how far these calls got, if the process stops before it has answered."""
        self._several = call
        if self._claim:
            outgoing = replace(self._place, running=call)
            await self._claims.note(self._claim, outgoing.dump(), outgoing.edits)

    async def otherwise(self, card: Card, held: str = "") -> None:
        """Have a sweep show this card if the process stops before it has answered."""
        if self._claim:
            with suppress(StoreError):
                outgoing = Outgoing(self._place.address, self._place.edit, card, held)
                await self._claims.note(self._claim, outgoing.dump(), outgoing.edits)

    async def show(self, card: Card, held: str = "") -> str | None:
        await self.stop_progress()
        outgoing = Outgoing(self._place.address, self._place.edit, card, held)
        if outgoing.edit:  # Or a crash just after the edit would put "interrupted" over it.
            await self.otherwise(card, held)
        if self._has_changed_things and not outgoing.edit:  # Its result can't be asked for again.
            noting = asyncio.create_task(self.otherwise(card))
            address = await self._outbox.send_noted(outgoing)
            await noting
        else:
            address = await self._outbox.send_noted(outgoing)
        if address:
            self.take_over(address)
        return address

    def started(self, call: Call, *, private: bool) -> None:
        def show_progress() -> None:
            self._ticker = asyncio.create_task(self._tick())

        self._running, self._is_private, self._progress = call, private, ""
        self._has_changed_things |= call.effect is not Effect.READ
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(SLOW_SECONDS, show_progress)

    def progress(self, text: str) -> None:
        self._progress = text

    async def stop_progress(self) -> None:
        # An edit under way is waited for, so that it can't land on top of the result.
        self._finished.set()
        if self._timer:
            self._timer.cancel()
        if self._ticker:
            await asyncio.wait([self._ticker])

    async def _tick(self) -> None:
        shown = None
        while self._running and not self._finished.is_set():
            call, progress = self._running, "" if self._is_private else self._progress
            if (call.id, progress) != shown:
                with suppress(DeliveryError, StoreError):
                    await self._show_progress(call, progress)
                    shown = call.id, progress
            with suppress(TimeoutError):
                await asyncio.wait_for(self._finished.wait(), PROGRESS_SECONDS)

    async def _show_progress(self, call: Call, progress: str) -> None:
        if self._several:
            card = several.running_card(self._several, call, progress)
        else:
            card = calls.running_card(call, progress)
        self.take_over(await self._outbox.attempt(self._place.address, card, edit=self._place.edit))
        if self._several:
            await self.running_several(self._several)
        else:
            await self.otherwise(calls.interrupted_card(call))


@dataclass(frozen=True)
class Turn:
    """One claimed event, as a request, and its reply."""

    request: Request
    reply: Reply

    @property
    def origin(self) -> Origin:
        return self.request.origin
