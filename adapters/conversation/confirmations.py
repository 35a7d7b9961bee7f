"""Clicks that settle a held call or cancel a schedule."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from adapters.cards import views
from adapters.cards.model import Card
from adapters.conversation.outbox import Note, card_at
from adapters.conversation.presenter import Presenter, Turn
from routing.calls import Call
from routing.confirmation.desk import CallEndedError
from routing.confirmation.held import HeldCall, State
from routing.errors import ConfirmationError, RefusedError, StoreError
from routing.outcomes import Executed, Failed, Interrupted, Outcome, Refused, Scheduled
from routing.people import Origin
from routing.store.claims import WORK_SECONDS
from routing.store.schedules import Schedule

STEPS = ("confirm", "approve", "deny", "reject")
_LOCK_SECONDS = 10
_CUT_SHORT = "I was interrupted while handling a click. The card shows where the call stands."


class Confirmations:
    def __init__(self, presenter: Presenter) -> None:
        self._presenter = presenter
        self._pipeline = presenter.pipeline
        self._outbox = presenter.outbox

    async def step(self, turn: Turn, verb: str, id: str) -> None:
        desk = self._pipeline.desk
        take = {"confirm": desk.confirm, "approve": desk.approve, "deny": desk.deny}
        async with self.in_order(held := await desk.service.get(id)):
            await turn.reply.settling(verb, held.call, _with_clicked(held, turn.origin).cards[0])
            try:
                held = await take.get(verb, desk.reject)(id, turn.origin)
            except CallEndedError as refusal:
                await self.refresh(refusal.held, turn.origin, str(refusal))
                return
            held = _with_clicked(held, turn.origin)
            if held.state is not State.CONFIRMED:
                await self.refresh(held, turn.origin)
        if held.state is State.CONFIRMED:
            await self._carry_out(turn, held)
        elif held.state is State.DENIED:
            await self._tell_requester(held, "it was denied.")
        elif verb == "confirm":
            await self._call_approvers(held)

    async def recover(self, claim: str, verb: str, call: Call, card: str) -> None:
        """Make a call's card true again after a step that was cut short."""
        if held := await self.still_open(call.id):
            async with self.in_order(held):
                if held := await self.still_open(call.id):
                    await self._presenter.update_cards(held, held.cards)
        if held and verb == "confirm" and held.state is State.AWAITING and held.cards:
            await self._call_approvers(held)
        elif held:
            await self._outbox.send(Note(card, card=views.notice(_CUT_SHORT, "Interrupted")))
        elif ending := await self._ending(claim, verb, call):
            await self._outbox.send(Note(card, edit=True, card=ending))

    async def still_open(self, id: str) -> HeldCall | None:
        try:
            return await self._pipeline.desk.service.get(id)
        except ConfirmationError:
            return None

    async def _ending(self, claim: str, verb: str, call: Call) -> Card | None:
        """The card of a settled call, unless another click has carried it out."""
        if call.when and (schedule := await self._pipeline.scheduler.schedules.get(call.id)):
            return views.schedule_card(schedule)
        if carrier := await self._presenter.store.get(f"carried:{call.id}"):
            return views.interrupted_card(call) if carrier.decode() == claim else None
        if verb in ("confirm", "approve"):
            await self._pipeline.recorder.record("refused", call, cause="lease")
        return views.ending_card(Refused("lease", views.NOT_STARTED, call))

    async def refresh(self, held: HeldCall, clicker: Origin, why: str = "") -> None:
        held = _with_clicked(held, clicker)
        await self._presenter.update_cards(held, held.cards, why)

    async def unschedule(self, id: str, by: Origin, outcome: str = "cancelled") -> Schedule:
        schedule = await self._pipeline.scheduler.cancel(id, by, outcome)
        card = views.unscheduled_card(schedule, by.account)
        await self._outbox.send(Note(schedule.card, edit=True, card=card))
        return schedule

    @asynccontextmanager
    async def in_order(self, held: HeldCall) -> AsyncIterator[None]:
        """Several people act on a call with approvals; their edits must land in their order."""
        store, name = self._presenter.store, f"editing:{held.call.id}"
        while held.quorum and not await store.once(name, _LOCK_SECONDS):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        try:
            yield
        finally:
            if held.quorum:
                with suppress(StoreError):
                    await store.delete(name)

    async def _carry_out(self, turn: Turn, held: HeldCall) -> None:
        turn.reply.take_over(held.cards[0])
        if held.call.when is None:  # For a schedule, `recover` can find out the outcome.
            await turn.reply.otherwise(views.interrupted_card(held.call))
        outcome = await self._take_up(turn, held.call) or await self._pipeline.carry_out(
            held, turn.request
        )
        shown = asyncio.create_task(self._presenter.show(turn, outcome))
        await asyncio.gather(shown, self._report(held, outcome))

    async def _take_up(self, turn: Turn, call: Call) -> Refused | None:
        """Without this mark, a sweep may say that the call never started."""
        name, claim = f"carried:{call.id}", turn.request.id.encode()
        try:
            await self._presenter.store.put(name, claim, WORK_SECONDS, durable=True)
        except StoreError as error:
            await self._pipeline.recorder.record("refused", call, cause="store")
            return Refused("store", f"{error} Nothing ran.", call)
        return None

    async def _report(self, held: HeldCall, outcome: Outcome) -> None:
        """Tell the approvers' channel and the requester how it ended, without the output."""
        if not held.quorum:
            return
        if isinstance(outcome, Executed | Failed | Interrupted | Refused):
            card = replace(views.ending_card(outcome), output="")
        elif isinstance(outcome, Scheduled):
            card = replace(views.schedule_card(outcome.schedule), buttons=())
        else:
            return
        for address in held.cards[1:]:
            await self._outbox.send(Note(address, edit=True, card=card))
        await self._tell_requester(held, f"it was approved. {card.title}.")

    async def _tell_requester(self, held: HeldCall, words: str) -> None:
        card = views.ping_card("Settled", held.call, (held.call.origin.account,), words)
        await self._outbox.send(Note(held.cards[0], card=card))

    async def _call_approvers(self, held: HeldCall) -> None:
        call, gate = held.call, self._pipeline.gate
        try:
            channel = await gate.approval_channel(call)
        except RefusedError:  # It was settled when the call was held; a look-up has since failed.
            channel = gate.policy.approval_channel(call.action, call.origin)
        # A whole workspace can approve, but is never pinged.
        people = tuple(
            a for a in gate.policy.approvers(call.action, call.origin) if a != "slack:members"
        )
        ping = views.ping_card("Approval needed", call, people[:20], "please approve or deny.")
        if channel is None:
            await self._outbox.send(Note(held.cards[0], card=ping))
            return
        card = views.held_card(held, for_approvers=True)
        card = replace(card, lines=card.lines + ping.lines, ping=ping.ping)
        place = self._outbox.platforms[call.origin.mode].locate(channel)
        address = await self._outbox.send(Note(place, card=card, held=call.id))
        await self._presenter.attach(call.id, address)


def _with_clicked(held: HeldCall, clicker: Origin) -> HeldCall:
    """A click brings the freshest address of its card, which may not have been attached yet."""
    # A private thread shares its channel with an approval channel that is its parent.
    theirs = card_at(clicker.address) in map(card_at, held.cards[1:])
    if clicker.channel == held.call.origin.channel and not theirs:
        return replace(held, cards=(clicker.address, *held.cards[1:]))
    return replace(held, cards=(*(held.cards[:1] or [held.call.origin.address]), clicker.address))
