"""Showing an outcome, and keeping what its buttons will need."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import assert_never

from pydantic import TypeAdapter

from adapters.cards import views
from adapters.cards.model import Card
from adapters.conversation.outbox import Note, Outbox, Reply
from adapters.platform import DeliveryError
from routing.calls import Call, Request
from routing.confirmation.drafts import Draft, Drafts
from routing.confirmation.held import HeldCall
from routing.errors import ConfirmationError, RefusedError, StoreError
from routing.outcomes import (
    Executed,
    Failed,
    Held,
    Interrupted,
    NeedsInput,
    Outcome,
    Planned,
    Refused,
    Scheduled,
)
from routing.people import Origin
from routing.pipeline import DispatchPipeline
from routing.store.connection import Store
from routing.store.records import decode

RESULT_SECONDS = 24 * 3600
_CARD = TypeAdapter(Card)


@dataclass(frozen=True)
class Turn:
    """One claimed event, as a request, and its reply."""

    request: Request
    reply: Reply
    thread: str = ""

    @property
    def origin(self) -> Origin:
        return self.request.origin


class Presenter:
    def __init__(self, pipeline: DispatchPipeline, store: Store, outbox: Outbox) -> None:
        self.pipeline = pipeline
        self.store = store
        self.outbox = outbox
        self.drafts = Drafts(store)

    def turn(self, request: Request, reply: Reply, thread: str = "") -> Turn:
        def started(call: Call) -> None:
            reply.started(call, private=self._is_private(call, request))

        return Turn(replace(request, on_start=started, on_progress=reply.progress), reply, thread)

    async def show(self, turn: Turn, outcome: Outcome) -> None:
        match outcome:
            case Held(held):
                await self._hold(turn, held)
            case NeedsInput(draft, reason):
                await self.ask(turn, draft, reason)
            case Refused(_, reason, draft=Draft() as draft):
                await self.ask(turn, draft, f"{reason} If you meant one of these, pick it.")
            case Scheduled(schedule):
                await turn.reply.show(views.schedule_card(schedule))
            case Executed() | Failed():
                await self._result(turn, outcome)
            case Interrupted(late=late):
                await turn.reply.show(views.ending_card(outcome))
                if ended := await late:
                    await self._result(turn, ended)
            case Refused():
                await turn.reply.show(views.ending_card(outcome))
            case Planned():
                raise ValueError("A dry run has no card.")
            case _:
                assert_never(outcome)

    async def ask(self, turn: Turn, draft: Draft, reason: str) -> None:
        draft = replace(draft, thread=turn.thread)
        await self.drafts.save(draft)
        if card := await turn.reply.show(views.draft_card(draft, reason)):
            # A request without a thread is answered in the one that starts at its card.
            with suppress(StoreError):  # Its buttons work all the same.
                await self.drafts.attach(replace(draft, thread=draft.thread or card), card)

    async def update_cards(self, held: HeldCall, addresses: Sequence[str], why: str = "") -> None:
        """Bring some of a held call's cards up to date."""
        for address in addresses:
            card = views.held_card(held, for_approvers=address in held.cards[1:], why=why)
            id = held.call.id if held.is_open else ""
            await self.outbox.send(Note(address, edit=True, card=card, held=id))

    async def attach(self, id: str, card: str | None) -> None:
        # A quick click can settle the call first, and knows its own card's address.
        with suppress(ConfirmationError, StoreError):
            if card:
                await self.pipeline.desk.service.attach(id, card)

    async def private_result(self, id: str, origin: Origin) -> Card:
        if (plain := await self.store.get(_result_name(id, origin))) is None:
            reason = "A result is kept for a day, and only for the person who asked."
            raise RefusedError("principal", reason)
        return decode(_CARD, plain)

    async def _hold(self, turn: Turn, held: HeldCall) -> None:
        id = held.call.id
        await self.attach(id, await turn.reply.show(views.held_card(held), held=id))
        with suppress(StoreError):
            await self.drafts.move_on(turn.origin, turn.thread)

    def _is_private(self, call: Call, request: Request) -> bool:
        action = self.pipeline.gate.catalog[call.action]
        # The channel may have been shared since the call was asked for.
        shared = call.origin.shared or request.origin.shared
        private = shared if action.private is None else action.private
        return private and call.origin.channel not in {"dm", "cli"}

    async def _result(self, turn: Turn, outcome: Executed | Failed) -> None:
        card, call = views.ending_card(outcome), outcome.call
        if not (card.output and self._is_private(call, turn.request)):
            await turn.reply.show(card)
            return
        with suppress(StoreError):  # The action has run, and its card must still say so.
            name = _result_name(call.id, call.origin)
            await self.store.put(name, _CARD.dump_json(card), RESULT_SECONDS)
        if address := await turn.reply.show(views.hidden_card(card, call)):
            with suppress(DeliveryError):  # The button is the way that always works.
                platform = self.outbox.platforms[call.origin.mode]
                await platform.whisper(address, call.origin.account, card)


def _result_name(id: str, origin: Origin) -> str:
    return f"result:{id}:{origin.principal}"
