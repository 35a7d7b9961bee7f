"""What falls due by the clock. Every step is safe on all replicas at once."""

import asyncio
import time
from dataclasses import replace

import structlog

from adapters import views
from adapters.conversation import Conversation
from adapters.delivery import NOTE, Note, Reply
from adapters.platform import DeliveryError
from routing.calls import Request
from routing.errors import ConfirmationError, StoreError
from routing.store.audit import ENTRY
from routing.store.claims import Claim, Lapsed
from routing.store.records import Stored, decode
from routing.store.runs import Runs
from routing.store.schedules import Schedule

log = structlog.get_logger()
_NOT_STARTED = "The bot stopped while handling this, before it had started anything. Try again."
_STALLED_SECONDS = 60


class Sweeps:
    def __init__(self, conversation: Conversation, runs: Runs) -> None:
        self._conversation = conversation
        self._claims = conversation.claims
        self._presenter = conversation.presenter
        self._courier = conversation.presenter.courier
        self._pipeline = conversation.presenter.pipeline
        self._runs = runs
        self._trust_leases_from = 0.0

    async def heartbeat(self) -> None:
        """Renew this process's leases and locks, and write what Redis missed."""
        try:
            await self._runs.renew()
            await self._claims.renew()
        except StoreError:
            self._distrust_leases()

    async def sweep(self) -> None:
        try:
            await self.tidy()
            for mode in self._modes:
                due = await self._pipeline.scheduler.schedules.due(mode)
                await asyncio.gather(*map(self._fire, due))
        except StoreError:
            self._distrust_leases()

    async def tidy(self) -> None:
        """The part of a sweep that runs no action."""
        for held in await self._pipeline.desk.expire():
            self._conversation.spawn(None, self._presenter.update_cards(held, held.cards))
        await self.recover()

    @property
    def _modes(self) -> set[str]:
        # What a terminal left behind needs no connection, so every process sees to it.
        return {*self._courier.platforms, "cli"}

    async def recover(self) -> None:
        """Answer for processes that have gone, and try undelivered cards again."""
        if time.monotonic() < self._trust_leases_from:
            return
        for platform in self._modes:
            for lapsed in await self._claims.lapsed(platform):
                self._conversation.spawn(lapsed.claim, self._recover(lapsed))

    def _distrust_leases(self) -> None:
        # Nobody can renew while Redis is away, so the living get one lease to show themselves.
        self._trust_leases_from = time.monotonic() + self._claims.lease_seconds

    async def _recover(self, lapsed: Lapsed) -> None:
        note = decode(NOTE, lapsed.note)
        if lapsed.run and not lapsed.ended:
            entry = replace(decode(ENTRY, lapsed.run), outcome="interrupted", cause="lease")
            self._pipeline.recorder.tell(entry)
            await self._runs.end(lapsed.claim.id, entry, unlock=False)
        card = note.card or views.notice(_NOT_STARTED, "Interrupted")
        if note.card is None and lapsed.run:
            title = f"Interrupted; outcome unknown: {decode(ENTRY, lapsed.run).action}"
            card = views.notice(views.UNKNOWN, title)
        if not note.address or lapsed.claim.platform not in self._courier.platforms:
            return
        if note.held and not await self._is_open(note.held):
            if note.edit:
                return
            card = views.notice("I couldn't show this call's card in time. Ask again.")
        try:
            address = await self._courier.attempt(note.address, card, edit=note.edit)
        except DeliveryError as error:
            if error.permanent:
                log.warning("card.undelivered", reason=str(error), permanent=True)
                return
            raise
        if note.held and not note.edit:
            await self._presenter.attach(note.held, address)

    async def _is_open(self, id: str) -> bool:
        try:
            await self._pipeline.desk.service.get(id)
        except ConfirmationError:
            return False
        return True

    async def _fire(self, stored: Stored[Schedule]) -> None:
        schedule = stored.record
        note = Note(schedule.card, card=views.interrupted_card(schedule.call))
        owner = schedule.call.origin.account
        if claim := await self._claims.claim(
            schedule.firing, f"{owner}:schedules", NOTE.dump_json(note)
        ):
            self._conversation.spawn(claim, self._run(claim, stored))
        elif stored.now - (schedule.due or 0) > _STALLED_SECONDS:
            # Whoever claimed this firing stopped before moving on; its claim reports that.
            await self._pipeline.scheduler.schedules.advance(stored)

    async def _run(self, claim: Claim, stored: Stored[Schedule]) -> None:
        schedule = stored.record
        reply = Reply(self._courier, claim, schedule.card)
        turn = self._presenter.turn(Request(schedule.call.origin, id=claim.id), reply)
        try:
            if outcome := await self._pipeline.scheduler.fire(stored, turn.request):
                await self._presenter.show(turn, outcome)
        finally:
            await reply.stop_progress()
