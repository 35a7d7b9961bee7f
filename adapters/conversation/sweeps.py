"""What falls due by the clock. Every step is safe on all replicas at once."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from adapters.cards import calls, notices, several
from adapters.cards.model import Card
from adapters.conversation.confirmations import Confirmations
from adapters.conversation.events import Conversation
from adapters.conversation.held_cards import HeldCards
from adapters.conversation.outbox import Outbox, Outgoing
from adapters.conversation.schedule_cards import ScheduleCards
from adapters.platform import Platform
from routing import limits
from routing.calls import Call, Schedule
from routing.errors import Cause, StoreError
from routing.held_calls import HeldCalls
from routing.people import TERMINAL
from routing.recorder import Recorder
from routing.scheduler import Scheduler
from routing.store.audit import ENTRY
from routing.store.claims import Claims, Lapsed, UnsureClaimError
from routing.store.owed import OwedWrites
from routing.store.records import Stored, decode
from routing.store.runs import Runs
from routing.store.schedules import Schedules


@dataclass(kw_only=True)
class Sweeps:
    conversation: Conversation
    confirmations: Confirmations
    held_calls: HeldCalls
    held_cards: HeldCards
    scheduler: Scheduler
    schedules: Schedules
    schedule_cards: ScheduleCards
    claims: Claims
    runs: Runs
    owed: OwedWrites
    recorder: Recorder
    outbox: Outbox
    platforms: Mapping[str, Platform]
    _trust_leases_from: float = 0.0
    _unsure_firings: dict[str, str] = field(default_factory=dict)

    async def heartbeat(self) -> None:
        """Renew this process's leases and locks, and write what Redis missed."""
        try:
            await self.runs.renew()
            await self.claims.renew()
        except StoreError:
            self._distrust_leases()
        else:
            await self.owed.retry()

    async def sweep(self) -> None:
        try:
            await self.tidy()
            for mode in self._modes:
                await asyncio.gather(*map(self._claim_firing, await self.scheduler.due(mode)))
        except StoreError:
            self._distrust_leases()

    async def tidy(self) -> None:
        """The part of a sweep that runs no action."""
        await self.held_cards.note_overdue()
        for held in await self.held_calls.expire():
            self.conversation.spawn(None, self.held_cards.update(held))
        await self.recover()

    @property
    def _modes(self) -> set[str]:
        # What a terminal left behind needs no connection, so every process sees to it.
        return {*self.platforms, TERMINAL}

    async def recover(self) -> None:
        """Answer for processes that have gone, and try undelivered cards again."""
        if time.monotonic() < self._trust_leases_from:
            return
        for platform in self._modes:
            for lapsed in await self.claims.lapsed(platform):
                self.conversation.spawn(lapsed.claim, self._recover(lapsed))

    def _distrust_leases(self) -> None:
        # Nobody can renew while Redis is away, so the living get one lease to show themselves.
        self._trust_leases_from = time.monotonic() + limits.LEASE_SECONDS

    async def _recover(self, lapsed: Lapsed) -> None:
        outgoing, claim = Outgoing.load(lapsed.note), lapsed.claim
        for run in lapsed.runs:
            if not run.outcome:
                started = decode(ENTRY, run.entry)
                entry = replace(started, outcome="interrupted", cause=Cause.PROCESS_GONE)
                self.recorder.tell(entry)
                await self.runs.end(claim.id, entry, unlock=False)
        if outgoing.running:
            outgoing = replace(outgoing, card=await self._account_for(outgoing.running, lapsed))
        if not outgoing.address or claim.platform not in self.platforms:
            return
        if outgoing.deciding:
            await self.confirmations.recover(
                claim.id, outgoing.step, outgoing.deciding, outgoing.address
            )
            return
        card = await self._card_for(lapsed, outgoing)
        address = await self.outbox.deliver(replace(outgoing, card=card))
        if outgoing.held and not outgoing.edit:
            await self.held_cards.attach(outgoing.held, address)

    async def _account_for(self, call: Call, lapsed: Lapsed) -> Card:
        """Close the books on those of several calls that never started, and say how each stands."""
        recorded = {decode(ENTRY, run.entry).request: run.outcome for run in lapsed.runs}
        for each in call.each:
            if each.id not in recorded:
                entry = self.recorder.entry("refused", each, cause=Cause.PROCESS_GONE)
                self.recorder.tell(entry)
                await self.runs.end(lapsed.claim.id, entry, unlock=False)
        return several.crash_card(call, recorded)

    async def _card_for(self, lapsed: Lapsed, outgoing: Outgoing) -> Card | None:
        """What is still worth showing."""
        if outgoing.edit and await self.claims.is_stale(lapsed.claim, outgoing.edits):
            return None
        if outgoing.held and not await self.held_cards.still_open(outgoing.held):
            return None if outgoing.edit else notices.TOO_LATE_TO_SHOW
        if outgoing.card is None and lapsed.runs:
            unknown = [run for run in lapsed.runs if not run.outcome] or lapsed.runs
            return notices.outcome_unknown(decode(ENTRY, unknown[0].entry).action)
        return outgoing.card or notices.INTERRUPTED

    async def _claim_firing(self, stored: Stored[Schedule]) -> None:
        schedule, firing = stored.record, stored.record.firing
        call = schedule.call
        card = several.crash_card(call, {}) if call.then else calls.interrupted_card(call)
        note = Outgoing(schedule.card, card=card).dump()
        owner = f"{schedule.call.origin.account}:schedules"
        try:
            claim = await self.claims.claim(
                firing, owner, note, self._unsure_firings.pop(firing, "")
            )
        except UnsureClaimError as unsure:
            self._unsure_firings[firing] = unsure.claim.id
            raise
        if claim:
            self.conversation.spawn(claim, self.schedule_cards.fire(claim, stored))
        elif not await self.claims.is_live(firing):
            # Whoever claimed this firing stopped before moving on; its claim reports that.
            await self.schedules.advance(stored)
