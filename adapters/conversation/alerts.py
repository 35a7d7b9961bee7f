"""Alerts in the conversation: taking them in, their buttons, and noting who did what."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from adapters.cards import alerts, notices
from adapters.conversation.alert_cards import AlertCards
from adapters.conversation.presenter import Presenter
from adapters.conversation.reply import Turn
from adapters.platform import Click
from routing.actions.model import Action, Effect
from routing.alerts import Alert, AlertCard, CallNote, Destination
from routing.calls import Call, Request
from routing.errors import Cause, RefusedError, StoreError, UnreadableRecordError
from routing.interpretation.reading import Doubt, Reading, Typed
from routing.interpretation.values import retype_all
from routing.outcomes import Executed, Failed, Held, Interrupted, Outcome, Scheduled
from routing.people import TERMINAL
from routing.pipeline import DispatchPipeline
from routing.policy.gate import Gate
from routing.store.alerts import KEPT_SECONDS, AlertStore
from routing.store.connection import Store
from routing.store.threads import Threads

_ENDINGS = {Executed: "finished", Failed: "failed", Interrupted: "interrupted"}
_OFFERED = 25


@dataclass(frozen=True, kw_only=True)
class Alerts:
    gate: Gate
    store: Store
    alert_store: AlertStore
    cards: AlertCards
    threads: Threads
    pipeline: DispatchPipeline
    presenter: Presenter

    def start_noting(self) -> None:
        """A bot without alert sources never calls this, and is spared a look-up for each call."""
        self.presenter.watchers.append(self._watch)

    async def accept(
        self, destination: Destination, received: Sequence[Alert], thread: str = ""
    ) -> int:
        """Store alerts for their cards to show, and return how many have one. Nothing runs.

        `thread` is for the terminal, whose cards have no threads of their own.
        """
        ids = await self.alert_store.add(destination, received)
        if thread and ids and (card := await self.alert_store.get(ids[-1])):
            await self.cards.pin(thread, card)
        await self.cards.changed(destination.queue)
        return len(ids)

    async def press(self, turn: Turn, click: Click, id: str, number: int) -> None:
        """The presser's own request, answered beside the card, which stays as it is."""
        card = await self.alert_store.get(id)
        if card is None:
            raise RefusedError(Cause.INVALID, alerts.GONE)
        if number == alerts.LIST:
            await click.interaction.notify(alerts.storm_list(card))
            return
        names = [name for name in card.destination.buttons if alerts.button_number(name) == number]
        if not names:
            raise RefusedError(Cause.INVALID, notices.UNKNOWN_BUTTON)
        action = await self.gate.permit(turn.origin, names[0])
        # A press leaves no message, so its cards have to say whose they are.
        origin = replace(turn.origin, unseen=turn.origin.mode != TERMINAL)
        request = replace(turn.request, origin=origin)
        outcome = await self.pipeline.dispatch(request, button_reading(card, action))
        await self.presenter.show(Turn(request, turn.reply), outcome)

    async def _watch(self, request: Request, outcome: Outcome) -> None:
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
                        await self._note(request, call, "scheduled")
                case Executed() | Failed() | Interrupted():
                    await self._note(request, outcome.call, _ENDINGS[type(outcome)])

    async def _note(self, request: Request, call: Call, outcome: str) -> None:
        id = await self._card_of(request, call)
        if id and (card := await self.alert_store.get(id)):
            action = self.gate.catalog.get(call.action)
            values = retype_all(action, call.arguments) if action else {}
            for name, value in call.arguments.items():
                if name in values and isinstance(value, dict):  # A person.
                    values[name] = f"@{value['name']}"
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


def button_reading(card: AlertCard, action: Action) -> Reading:
    values = card.values
    typed: dict[str, Typed] = {}
    either: dict[str, tuple[str, ...]] = {}
    for parameter in action.parameters:
        name = parameter.name
        if name not in card.destination.parameters or parameter.secret:
            continue
        if name in values:
            typed[name] = values[name]
            continue
        if not parameter.required:
            typed[name] = ""  # Asked about: its default may be another place than the alert's.
        each = dict.fromkeys(alert.values.get(name) for alert in card.firing or card.alerts)
        offered = tuple(value for value in each if isinstance(value, str))
        if 0 < len(offered) <= _OFFERED:
            either[name] = offered
    return Reading(action.name, typed, picked=True, doubts=(Doubt.FROM_ALERT,), either=either)


def _call_name(call: Call) -> str:
    return f"alert-call:{call.id}"
