"""Noting on an alert's card who did what about it."""

import time
from contextlib import suppress
from dataclasses import dataclass

from adapters.conversation.alert_cards import AlertCards
from routing.actions.model import Effect
from routing.alerts import CallNote
from routing.calls import Call, Request
from routing.errors import StoreError, UnreadableRecordError
from routing.interpretation.values import retype_all
from routing.outcomes import Executed, Failed, Held, Interrupted, Outcome, Scheduled
from routing.people import TERMINAL, ChatUser
from routing.policy.gate import Gate
from routing.store.alerts import KEPT_SECONDS, AlertStore
from routing.store.connection import Store
from routing.store.threads import Threads

_ENDINGS = {Executed: "finished", Failed: "failed", Interrupted: "interrupted"}


@dataclass(frozen=True, kw_only=True)
class AlertNotes:
    gate: Gate
    store: Store
    alert_store: AlertStore
    cards: AlertCards
    threads: Threads

    async def note(self, request: Request, outcome: Outcome) -> None:
        # The audit trail is the record; a note that Redis misses is only missing from the card.
        with suppress(StoreError, UnreadableRecordError):
            match outcome:
                case Held(held):
                    # Its last click may come from an approvers' channel, far from the alert.
                    if id := await self._card_of(request, held.call):
                        for call in held.call.each:
                            await self.store.put(_call_name(call), id.encode(), KEPT_SECONDS)
                case Scheduled(schedule):
                    for call in schedule.call.each:
                        await self._add(request, call, "scheduled")
                case Executed() | Failed() | Interrupted():
                    await self._add(request, outcome.call, _ENDINGS[type(outcome)])

    async def _add(self, request: Request, call: Call, outcome: str) -> None:
        id = await self._card_of(request, call)
        if id and (card := await self.alert_store.get(id)):
            action = self.gate.catalog.get(call.action)
            values = retype_all(action, call.arguments) if action else {}
            for name, value in call.arguments.items():
                if name in values and isinstance(value, dict):
                    values[name] = str(ChatUser.stored(value))
            is_read = call.effect is Effect.READ
            note = CallNote(call.origin.account, call.action, values, outcome, time.time(), is_read)
            await self.alert_store.note(card, call.id, note)
            await self.cards.changed(card.destination.queue)

    async def _card_of(self, request: Request, call: Call) -> str | None:
        """The id of the card whose button made the call, or in whose thread it was asked."""
        if call.confirmed and (id := await self.store.get(_call_name(call))):
            return id.decode()
        if subject := await self.threads.pinned(call.origin.address):
            return subject.request
        # Where the requester asked counts, and not where an approver happened to click.
        if call.confirmed:
            return None
        subject = await self.threads.pinned(request.exchange or request.thread)
        if subject is None:
            return None
        is_related = any(value in subject.values.values() for value in call.arguments.values())
        # All of a terminal's chat is one thread, most of which is about other things.
        return subject.request if is_related or call.origin.mode != TERMINAL else None


def _call_name(call: Call) -> str:
    return f"alert-call:{call.id}"
