"""What falls due by the clock. Every step is safe on all replicas at once."""

import asyncio
import time
from dataclasses import replace

import structlog

from adapters.cards import views
from adapters.cards.model import Card
from adapters.conversation.events import Conversation
from adapters.conversation.outbox import NOTE, Note, Reply
from adapters.platform import DeliveryError
from routing import limits
from routing.calls import Request
from routing.errors import StoreError
from routing.store.audit import ENTRY
from routing.store.claims import Claim, Lapsed, UnsureClaimError
from routing.store.records import Stored, decode
from routing.store.runs import Runs
from routing.store.schedules import Schedule

log = structlog.get_logger()


class Sweeps:
    def __init__(self, conversation: Conversation, runs: Runs) -> None:
        self._conversation = conversation
        self._claims = conversation.claims
        self._presenter = conversation.presenter
        self._outbox = conversation.presenter.outbox
        self._pipeline = conversation.presenter.pipeline
        self._settling = conversation.handlers.settling
        self._runs = runs
        self._trust_leases_from = 0.0
        self._unsure_firings: dict[str, str] = {}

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
        return {*self._outbox.platforms, "cli"}

    async def recover(self) -> None:
        """Answer for processes that have gone, and try undelivered cards again."""
        if time.monotonic() < self._trust_leases_from:
            return
        for platform in self._modes:
            for lapsed in await self._claims.lapsed(platform):
                self._conversation.spawn(lapsed.claim, self._recover(lapsed))

    def _distrust_leases(self) -> None:
        # Nobody can renew while Redis is away, so the living get one lease to show themselves.
        self._trust_leases_from = time.monotonic() + limits.LEASE_SECONDS

    async def _recover(self, lapsed: Lapsed) -> None:
        note = decode(NOTE, lapsed.note)
        if lapsed.run and not lapsed.ended:
            entry = replace(decode(ENTRY, lapsed.run), outcome="interrupted", cause="lease")
            self._pipeline.recorder.tell(entry)
            await self._runs.end(lapsed.claim.id, entry, unlock=False)
        if not note.address or lapsed.claim.platform not in self._outbox.platforms:
            return
        if note.settling:
            await self._settling.recover(lapsed.claim.id, note.step, note.settling, note.address)
        elif card := await self._card_for(lapsed, note):
            await self._deliver(note, card)

    async def _card_for(self, lapsed: Lapsed, note: Note) -> Card | None:
        """What is still worth showing."""
        if note.edit and await self._claims.is_stale(lapsed.claim, note.edits):
            return None
        if note.held and not await self._settling.still_open(note.held):
            late = "I couldn't show this call's card in time. Ask again."
            return None if note.edit else views.notice(late)
        if note.card is None and lapsed.run:
            title = f"Interrupted; outcome unknown: {decode(ENTRY, lapsed.run).action}"
            return views.notice(views.UNKNOWN, title)
        return note.card or views.notice(views.NOT_STARTED, "Interrupted")

    async def _deliver(self, note: Note, card: Card) -> None:
        try:
            address = await self._outbox.attempt(note.address, card, edit=note.edit)
        except DeliveryError as error:
            if error.permanent:
                log.warning("card.undelivered", reason=str(error), permanent=True)
                return
            raise
        if note.held and not note.edit:
            await self._presenter.attach(note.held, address)

    async def _fire(self, stored: Stored[Schedule]) -> None:
        schedule, firing = stored.record, stored.record.firing
        note = NOTE.dump_json(Note(schedule.card, card=views.interrupted_card(schedule.call)))
        owner = f"{schedule.call.origin.account}:schedules"
        try:
            claim = await self._claims.claim(
                firing, owner, note, self._unsure_firings.pop(firing, "")
            )
        except UnsureClaimError as unsure:
            self._unsure_firings[firing] = unsure.claim.id
            raise
        if claim:
            self._conversation.spawn(claim, self._run(claim, stored))
        elif not await self._claims.is_live(firing):
            # Whoever claimed this firing stopped before moving on; its claim reports that.
            await self._pipeline.scheduler.schedules.advance(stored)

    async def _run(self, claim: Claim, stored: Stored[Schedule]) -> None:
        schedule = stored.record
        reply = Reply(self._outbox, claim, schedule.card)
        origin = schedule.call.origin
        if platform := self._outbox.platforms.get(origin.mode):
            origin = replace(origin, shared=await platform.is_shared(origin))
        turn = self._presenter.turn(Request(origin, id=claim.id), reply)
        try:
            if outcome := await self._pipeline.scheduler.fire(stored, turn.request):
                await self._presenter.show(turn, outcome)
                if not await self._pipeline.scheduler.schedules.get(schedule.call.id):
                    await self._outbox.send(
                        Note(schedule.card, edit=True, card=views.over_card(schedule))
                    )
        finally:
            await reply.stop_progress()
