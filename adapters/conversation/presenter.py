"""Showing an outcome, and keeping what its buttons will need."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import assert_never

from pydantic import TypeAdapter

from adapters.cards import notices, questions, views
from adapters.cards.model import Card
from adapters.conversation.context import Context
from adapters.conversation.held_cards import HeldCards
from adapters.conversation.reply import Reply, Turn
from adapters.platform import DeliveryError, Platform
from routing.calls import Call, Request
from routing.confirmation.draft_store import DraftStore
from routing.confirmation.drafts import Draft
from routing.confirmation.held import HeldCall
from routing.errors import Cause, RefusedError, StoreError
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
from routing.policy.gate import Gate
from routing.store.connection import Store
from routing.store.records import decode

RESULT_SECONDS = 24 * 3600
_CARD = TypeAdapter(Card)


class Presenter:
    def __init__(
        self,
        gate: Gate,
        store: Store,
        drafts: DraftStore,
        held_cards: HeldCards,
        context: Context,
        platforms: Mapping[str, Platform],
    ) -> None:
        self._gate = gate
        self._store = store
        self._drafts = drafts
        self._held_cards = held_cards
        self._context = context
        self._platforms = platforms

    def turn(self, request: Request, reply: Reply) -> Turn:
        def started(call: Call) -> None:
            reply.started(call, private=self._is_private(call, request))

        return Turn(replace(request, on_start=started, on_progress=reply.progress), reply)

    async def show(self, turn: Turn, outcome: Outcome) -> None:
        match outcome:
            case Held(held):
                await self._hold(turn, held)
            case NeedsInput(draft, reason):
                await self._ask(turn, draft, questions.draft_card(draft, reason))
            case Refused(_, reason, draft=Draft() as draft):
                await self._ask(turn, draft, questions.nearest_card(draft, reason))
            case Scheduled(schedule):
                await turn.reply.show(views.schedule_card(schedule))
            case Executed() | Failed():
                await self._note(turn, await self._result(turn, outcome), outcome.call)
            case Interrupted(call, _, late):
                await self._note(turn, await turn.reply.show(views.ending_card(outcome)), call)
                if ended := await late:
                    await self._result(turn, ended)
            case Refused(call=call):
                await self._note(turn, await turn.reply.show(views.ending_card(outcome)), call)
            case Planned():
                raise ValueError("A dry run has no card.")
            case _:
                assert_never(outcome)

    async def private_result(self, id: str, origin: Origin) -> Card:
        plain = await self._store.get(_result_name(id, origin))
        if plain is None:
            raise RefusedError(Cause.WRONG_PERSON, notices.RESULT_GONE)
        return decode(_CARD, plain)

    async def _note(self, turn: Turn, card: str | None, call: Call | None) -> None:
        if call and not call.confirmed:  # Or it was noted when it was held.
            await self._context.note_calls(turn.request, card, [call])

    async def _ask(self, turn: Turn, draft: Draft, card: Card) -> None:
        await self._drafts.save(draft)
        if address := await turn.reply.show(card):
            # A request without a thread is answered in the one that starts at its card.
            with suppress(StoreError):  # Its buttons work all the same.
                await self._drafts.attach(replace(draft, thread=draft.thread or address), address)
        await self._context.note_draft(turn.request, address, draft)

    async def _hold(self, turn: Turn, held: HeldCall) -> None:
        id = held.call.id
        address = await turn.reply.show(views.held_card(held), held=id)
        await self._held_cards.attach(id, address)
        await self._context.note_calls(turn.request, address, [held.call], held=True)
        with suppress(StoreError):
            await self._drafts.move_on(turn.origin, turn.request.thread)

    def _is_private(self, call: Call, request: Request) -> bool:
        action = self._gate.catalog[call.action]
        # The channel may have been shared since the call was asked for.
        shared = call.origin.shared or request.origin.shared
        private = shared if action.private is None else action.private
        return private and call.origin.channel not in {"dm", "cli"}

    async def _result(self, turn: Turn, outcome: Executed | Failed) -> str | None:
        card, call = views.ending_card(outcome), outcome.call
        private = self._is_private(call, turn.request)
        if card.output and private:
            address = await self._show_privately(turn, card, call)
        else:
            address = await turn.reply.show(card)
        if isinstance(outcome, Executed):
            await self._context.note_result(outcome, private=private)
        return address

    async def _show_privately(self, turn: Turn, card: Card, call: Call) -> str | None:
        with suppress(StoreError):  # The action has run, and its card must still say so.
            name = _result_name(call.id, call.origin)
            await self._store.put(name, _CARD.dump_json(card), RESULT_SECONDS)
        if address := await turn.reply.show(views.hidden_card(card, call)):
            with suppress(DeliveryError):  # The button is the way that always works.
                await self._platforms[call.origin.mode].whisper(address, call.origin.account, card)
        return address


def _result_name(id: str, origin: Origin) -> str:
    return f"result:{id}:{origin.principal}"
