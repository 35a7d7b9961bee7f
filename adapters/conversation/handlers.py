"""Which part of the conversation takes a message, a click or a submission."""

import re
from dataclasses import dataclass

from adapters.cards import notices
from adapters.cards.model import opens_form
from adapters.conversation.alerts import Alerts
from adapters.conversation.answers import BUTTONS, Answers
from adapters.conversation.confirmations import Confirmations
from adapters.conversation.forms import Forms
from adapters.conversation.help import Help
from adapters.conversation.messages import Messages
from adapters.conversation.presenter import Presenter
from adapters.conversation.reply import Turn
from adapters.conversation.schedule_cards import ScheduleCards
from adapters.conversation.team_view import TEAM_BUTTONS, TeamView
from adapters.platform import Click, Event, Message, Submission
from routing.errors import Cause, RefusedError
from routing.held_calls import Decision

_CONTROL = re.compile(r"([a-z]+):(\w+)(?::(\w+))?")


@dataclass(frozen=True, kw_only=True)
class Handlers:
    """Called for admitted people only. A `SaysoError` from here is shown to them."""

    messages: Messages
    alerts: Alerts
    answers: Answers
    confirmations: Confirmations
    forms: Forms
    help: Help
    team_view: TeamView
    schedule_cards: ScheduleCards
    presenter: Presenter

    async def handle(self, turn: Turn, event: Event) -> None:
        if isinstance(event, Message):
            await self.messages.handle(turn, event)
            return
        control = _CONTROL.fullmatch(event.control)
        if control is None:
            raise RefusedError(Cause.INVALID, notices.UNKNOWN_BUTTON)
        verb, id, index = control.groups()
        if isinstance(event, Submission):
            await self.forms.submit(turn, event, verb, id)
        else:
            await self._click(turn, event, verb, id, int(index or 0))

    async def _click(self, turn: Turn, click: Click, verb: str, id: str, index: int) -> None:
        if verb in tuple(Decision):
            await self.confirmations.decide(turn, Decision(verb), id)
        elif verb in BUTTONS:
            await self.answers.click(turn, verb, id, index)
        elif opens_form(click.control):
            await self.forms.open(turn, click, verb, id)
        elif verb in TEAM_BUTTONS:
            await self.team_view.click(turn, click, verb, id, index)
        elif verb == "help":
            # A list depends on who reads it, so its other pages go to the clicker alone.
            await click.interaction.notify(await self.help.page(turn.origin, int(id)))
        elif verb == "alert":
            await self.alerts.press(turn, click, id, index)
        elif verb == "show":
            await click.interaction.notify(await self.presenter.private_result(id, turn.origin))
        elif verb == "unschedule":
            schedule = await self.schedule_cards.cancel(id, turn.origin)
            await click.interaction.notify(notices.schedule_cancelled(schedule.call))
        else:
            raise RefusedError(Cause.INVALID, notices.UNKNOWN_BUTTON)
