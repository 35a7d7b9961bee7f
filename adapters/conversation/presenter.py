"""Showing an outcome, and keeping what its buttons will need."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import assert_never

from pydantic import TypeAdapter

from adapters.cards import calls, notices, questions, several
from adapters.cards.model import Card
from adapters.conversation.alert_notes import AlertNotes
from adapters.conversation.context import ThreadContext
from adapters.conversation.held_cards import HeldCards
from adapters.conversation.reply import Reply, Turn
from adapters.platform import DeliveryError, Platform
from routing.actions.arguments import offered_entries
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
    Several,
)
from routing.people import Origin
from routing.policy.gate import Gate
from routing.store.connection import Store
from routing.store.records import decode

RESULT_SECONDS = 24 * 3600
_CARD = TypeAdapter(Card)


@dataclass(frozen=True, kw_only=True)
class Presenter:
    gate: Gate
    store: Store
    drafts: DraftStore
    held_cards: HeldCards
    context: ThreadContext
    platforms: Mapping[str, Platform]
    alert_notes: AlertNotes | None
    """`None` in a bot without alert sources, which is spared a look-up for each call."""

    def turn(self, request: Request, reply: Reply) -> Turn:
        def started(call: Call) -> None:
            reply.started(call, private=self._is_private(call, request))

        watched = replace(
            request, on_start=started, on_progress=reply.progress, on_several=reply.running_several
        )
        return Turn(watched, reply)

    async def show(self, turn: Turn, outcome: Outcome) -> None:
        card = await self._show(turn, outcome)
        await self.context.note(turn.request, card, outcome)
        endings = outcome.endings if isinstance(outcome, Several) else (outcome,)
        for ending in endings:
            await self._ended(turn, ending)
        last = endings[-1]
        if isinstance(last, Interrupted) and (late := await last.late):
            if isinstance(outcome, Several):
                await self._show(turn, replace(outcome, endings=(*outcome.endings[:-1], late)))
            else:
                await self._show(turn, late)
            await self._ended(turn, late)

    async def _ended(self, turn: Turn, outcome: Outcome) -> None:
        if isinstance(outcome, Executed):
            private = self._is_private(outcome.call, turn.request)
            await self.context.note_result(outcome, private=private)
        if self.alert_notes:
            await self.alert_notes.note(turn.request, outcome)

    async def _show(self, turn: Turn, outcome: Outcome) -> str | None:
        """Returns the address of the card, if the platform took it."""
        match outcome:
            case Held(held):
                return await self._hold(turn, held)
            case NeedsInput():
                return await self._ask(turn, outcome)
            case Refused(_, reason, draft=Draft() as draft):
                catalog, policy = self.gate.catalog, self.gate.policy
                if card := questions.remark_card(draft, reason, catalog, policy):
                    return await turn.reply.show(card)
                return await self._ask(turn, NeedsInput(draft, reason))
            case Scheduled(schedule):
                return await turn.reply.show(calls.schedule_card(schedule))
            case Executed() | Failed():
                return await self._result(turn, outcome)
            case Several():
                return await self._results(turn, outcome)
            case Interrupted() | Refused():
                return await turn.reply.show(calls.ending_card(outcome))
            case Planned():
                raise AssertionError("only a shell makes dry runs")
            case _:
                assert_never(outcome)

    async def private_result(self, id: str, origin: Origin) -> Card:
        plain = await self.store.get(_result_name(id, origin))
        if plain is None:
            raise RefusedError(Cause.WRONG_PERSON, notices.RESULT_GONE)
        return decode(_CARD, plain)

    async def _ask(self, turn: Turn, question: NeedsInput) -> str | None:
        draft, catalog = question.draft, self.gate.catalog
        card = questions.question_card(draft, question.reason, catalog, question.calls)
        if action := catalog.get(draft.reading.action or ""):
            offered = await offered_entries(action, draft.arguments, draft.options)
            draft = replace(draft, offered=offered)
        await self.drafts.save(draft)
        if address := await turn.reply.show(questions.with_answers(card, draft)):
            # A request without a thread is answered in the one that starts at its card.
            with suppress(StoreError):  # Its buttons work all the same.
                await self.drafts.attach(replace(draft, thread=draft.thread or address), address)
        return address

    async def _hold(self, turn: Turn, held: HeldCall) -> str | None:
        id = held.call.id
        address = await turn.reply.show(calls.held_card(held), held=id)
        await self.held_cards.attach(id, address)
        with suppress(StoreError):
            await self.drafts.move_on(turn.origin, turn.request.thread)
        return address

    def _is_private(self, call: Call, request: Request) -> bool:
        action = self.gate.catalog[call.action]
        # The channel may have been shared since the call was asked for.
        shared = call.origin.shared or request.origin.shared
        private = shared if action.private is None else action.private
        return private and not call.origin.is_private

    async def _result(self, turn: Turn, outcome: Executed | Failed) -> str | None:
        call = outcome.call
        if isinstance(outcome, Executed) and isinstance(outcome.result, list | dict):
            # The longest table takes a fifth of a second, and acknowledgements can't wait.
            card = await asyncio.to_thread(calls.ending_card, outcome)
        else:
            card = calls.ending_card(outcome)
        if card.output and self._is_private(call, turn.request):
            return await self._show_privately(turn, call, card, calls.hidden_card(card, call))
        return await turn.reply.show(card)

    async def _results(self, turn: Turn, ran: Several) -> str | None:
        private = {call.id for call in ran.call.each if self._is_private(call, turn.request)}
        whole = public = await asyncio.to_thread(several.ending_card, ran)
        if private:
            public = await asyncio.to_thread(several.ending_card, ran, private)
        if public != whole:
            return await self._show_privately(turn, ran.call, whole, public)
        return await turn.reply.show(whole)

    async def _show_privately(self, turn: Turn, call: Call, card: Card, public: Card) -> str | None:
        with suppress(StoreError):  # The action has run, and its card must still say so.
            name = _result_name(call.id, call.origin)
            await self.store.put(name, _CARD.dump_json(card), RESULT_SECONDS)
        if address := await turn.reply.show(public):
            with suppress(DeliveryError):  # The button is the way that always works.
                await self.platforms[call.origin.mode].whisper(address, call.origin.account, card)
        return address


def _result_name(id: str, origin: Origin) -> str:
    return f"result:{id}:{origin.principal}"
