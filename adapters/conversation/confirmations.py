"""Clicks that decide a held call: Confirm, Approve, Deny and Reject."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from adapters.cards import calls, notices, several
from adapters.cards.model import Card
from adapters.conversation.held_cards import HeldCards, with_clicked
from adapters.conversation.outbox import Outbox, Outgoing
from adapters.conversation.presenter import Presenter
from adapters.conversation.reply import Turn
from adapters.platform import Platform
from routing.calls import Call
from routing.confirmation.held import HeldCall, State
from routing.errors import Cause, ConfirmationError, RefusedError
from routing.held_calls import Decision, HeldCalls
from routing.outcomes import Executed, Failed, Interrupted, Outcome, Refused, Scheduled, Several
from routing.people import is_everyone
from routing.policy.gate import Gate
from routing.recorder import Recorder
from routing.store.runs import Runs
from routing.store.schedules import Schedules

_MOST_PINGED = 20


@dataclass(frozen=True, kw_only=True)
class Confirmations:
    gate: Gate
    held_calls: HeldCalls
    held_cards: HeldCards
    presenter: Presenter
    outbox: Outbox
    platforms: Mapping[str, Platform]
    runs: Runs
    schedules: Schedules
    recorder: Recorder

    async def decide(self, turn: Turn, decision: Decision, id: str) -> None:
        async with self.held_cards.in_order(id) as before:
            await turn.reply.deciding(
                decision, before.call, with_clicked(before, turn.origin).cards[0]
            )
            held = with_clicked(
                await self.held_calls.decide(decision, id, turn.origin), turn.origin
            )
            if held.state is not State.CONFIRMED:
                await self.held_cards.update(held)
        if held.state is State.CONFIRMED:
            await self._carry_out(turn, held)
        elif held.state is State.DENIED:
            await self.outbox.send(Outgoing(held.cards[0], card=calls.denied_ping(held.call)))
        elif held.state is State.AWAITING and decision is Decision.CONFIRM:
            await self._ask_approvers(held)

    async def recover(self, claim: str, decision: str, call: Call, card: str) -> None:
        """Make a call's card true again after a decision that was cut short."""
        held = None
        with suppress(ConfirmationError):  # It has been settled.
            async with self.held_cards.in_order(call.id):
                held = await self.held_cards.still_open(call.id)
                if held:
                    await self.held_cards.update(held)
        if held is None:
            ending = await self._ending(claim, decision, call)
            if ending:
                await self.outbox.send(Outgoing(card, edit=True, card=ending))
        elif decision == Decision.CONFIRM and held.state is State.AWAITING and held.cards:
            await self._ask_approvers(held)
        else:
            await self.outbox.send(Outgoing(card, card=notices.CLICK_CUT_SHORT))

    async def _ending(self, claim: str, decision: str, call: Call) -> Card | None:
        """The card of a settled call, unless another click has carried it out."""
        if call.when and (schedule := await self.schedules.get(call.id)):
            return calls.schedule_card(schedule)
        carrier = await self.runs.carrier(call.id)
        if carrier and carrier != claim:
            return None
        if carrier and not call.then:
            return calls.interrupted_card(call)
        if decision in (Decision.CONFIRM, Decision.APPROVE):
            await self.recorder.record("refused", call, cause=Cause.PROCESS_GONE)
        return calls.ending_card(Refused(Cause.PROCESS_GONE, notices.NOT_STARTED, call))

    async def _carry_out(self, turn: Turn, held: HeldCall) -> None:
        turn.reply.take_over(held.cards[0])
        # For a schedule `recover` can find out the outcome, and several calls leave their own note.
        if held.call.when is None and not held.call.then:
            await turn.reply.otherwise(calls.interrupted_card(held.call))
        outcome = await self.held_calls.carry_out(held, turn.request)
        await asyncio.gather(self.presenter.show(turn, outcome), self._report(held, outcome))

    async def _report(self, held: HeldCall, outcome: Outcome) -> None:
        """Tell the approvers' channel and the requester how it ended, without the output."""
        if not held.quorum:
            return
        if isinstance(outcome, Executed | Failed | Interrupted | Refused):
            card = replace(calls.ending_card(outcome), output="")
        elif isinstance(outcome, Several):
            card = replace(several.ending_card(outcome), output="")
        elif isinstance(outcome, Scheduled):
            card = replace(calls.schedule_card(outcome.schedule), buttons=())
        else:
            return
        for address in held.cards[1:]:
            await self.outbox.send(Outgoing(address, edit=True, card=card))
        await self.outbox.send(Outgoing(held.cards[0], card=calls.approved_ping(held.call, card)))

    async def _ask_approvers(self, held: HeldCall) -> None:
        """Once in each place where some of them can see it."""
        places: dict[str | None, list[str]] = {}
        for call in held.unapproved:
            rules = self.gate.policy.rules_for(call)
            try:
                channel = await self.gate.approval_channel(call)
            except RefusedError:  # It was known when the call was held; a look-up has since failed.
                channel = rules.approval_channel_for(call.origin)
            places.setdefault(channel, []).extend(rules.approvers_for(call.origin))
        for channel, approvers in places.items():
            # A whole workspace can approve, but is never pinged.
            people = [who for who in dict.fromkeys(approvers) if not is_everyone(who)]
            await self._ask_in(channel, held, tuple(people[:_MOST_PINGED]))

    async def _ask_in(self, channel: str | None, held: HeldCall, people: tuple[str, ...]) -> None:
        call = held.call
        ping = calls.approvers_ping(call, people)
        if channel is None:
            await self.outbox.send(Outgoing(held.cards[0], card=ping))
            return
        card = calls.held_card(held, for_approvers=True)
        outgoing = Outgoing(
            self.platforms[call.origin.mode].locate(channel),
            card=replace(card, lines=card.lines + ping.lines, ping=ping.ping),
            held=call.id,
            if_refused=Outgoing(held.cards[0], card=calls.approvers_unreached_ping(call, channel)),
        )
        await self.held_cards.attach(call.id, await self.outbox.send(outgoing))
