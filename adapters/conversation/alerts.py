"""Alerts in the conversation: taking them in, and their buttons."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from adapters.cards import alerts, notices
from adapters.conversation.alert_cards import AlertCards
from adapters.conversation.presenter import Presenter
from adapters.conversation.reply import Turn
from adapters.platform import Click
from routing.actions.model import Action
from routing.alerts import Alert, AlertCard, Destination
from routing.errors import Cause, RefusedError
from routing.interpretation.reading import Doubt, Reading, Typed
from routing.people import TERMINAL
from routing.pipeline import DispatchPipeline
from routing.policy.gate import Gate
from routing.store.alerts import AlertStore

_OFFERED = 25


@dataclass(frozen=True, kw_only=True)
class Alerts:
    gate: Gate
    alert_store: AlertStore
    cards: AlertCards
    pipeline: DispatchPipeline
    presenter: Presenter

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
