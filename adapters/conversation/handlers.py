"""Which part of the conversation takes a message, a click or a submission."""

import re

from adapters.cards import lists, views
from adapters.cards.model import Card, opens_form
from adapters.conversation import answers, confirmations
from adapters.conversation.forms import Forms
from adapters.conversation.presenter import Presenter, Turn
from adapters.platform import Click, Event, Message, Submission
from routing.errors import RefusedError
from routing.interpretation.exact import canonical
from routing.people import Origin
from routing.text import normalise, unquote

_LISTS = ("help", "pending", "schedules")
_LIST_REQUEST = re.compile(r"(help|pending|schedules)(?: +(?:(\d{1,4})|([\w-]+)))?")
_CAPABILITIES = re.compile(r"|what (?:else )?can (?:you|i) (?:do|run)(?: here| for me)?|help me")
_CONTROL = re.compile(r"([a-z]+):(\w+)(?::(\w+))?")
_NO_TYPED_YES = "Typing neither confirms nor rejects anything. Use the button on the card."


class Handlers:
    """Called for admitted people only. A `SaysoError` from here is shown to them."""

    def __init__(self, presenter: Presenter) -> None:
        self._presenter = presenter
        self._pipeline = presenter.pipeline
        self.settling = confirmations.Confirmations(presenter)
        self._answers = answers.Answers(presenter)
        self._forms = Forms(presenter, self.settling)

    async def handle(self, turn: Turn, event: Event) -> None:
        if isinstance(event, Message) and event.hint:
            await turn.reply.show(Card("I couldn't read that", lines=((event.hint,),)))
        elif isinstance(event, Message):
            await self._message(turn)
        elif not (control := _CONTROL.fullmatch(event.control)):
            raise RefusedError("invalid", "I don't know that button.")
        elif isinstance(event, Submission):
            await self._forms.submit(turn, event, control[1], control[2])
        else:
            await self._click(turn, event, control[1], control[2], int(control[3] or 0))

    async def _message(self, turn: Turn) -> None:
        words = unquote(normalise(turn.request.text[:200])).lower().rstrip("?.! ")
        if card := await self._asked_list(turn.origin, words):
            await turn.reply.show(card)
        elif await self._answers.answer(turn):
            return
        elif answers.is_assent(words) or answers.is_dissent(words):
            await turn.reply.show(views.notice(_NO_TYPED_YES))
        else:
            await self._presenter.show(turn, await self._pipeline.dispatch(turn.request))

    async def _click(self, turn: Turn, click: Click, verb: str, id: str, index: int) -> None:
        if verb in confirmations.STEPS:
            await self.settling.step(turn, verb, id)
        elif verb in answers.BUTTONS:
            await self._answers.click(turn, verb, id, index)
        elif opens_form(click.control):
            await self._forms.open(turn, click, verb, id)
        elif verb in _LISTS:
            # A list depends on who reads it, so its other pages go to the clicker alone.
            await click.interaction.notify(await self._list(turn.origin, verb, int(id)))
        elif verb == "show":
            await click.interaction.notify(await self._presenter.private_result(id, turn.origin))
        elif verb == "unschedule":
            schedule = await self.settling.unschedule(id, turn.origin)
            await click.interaction.notify(Card(f"Cancelled: {schedule.call.action}", "success"))
        else:
            raise RefusedError("invalid", "I don't know that button.")

    async def _asked_list(self, origin: Origin, words: str) -> Card | None:
        if _CAPABILITIES.fullmatch(words):
            return await self._list(origin, "help", 1)
        if not (match := _LIST_REQUEST.fullmatch(words)):
            return None
        name, page, subject = match.groups()
        if subject is None:
            return await self._list(origin, name, int(page or 1))
        if name != "help":
            return None
        gate = self._pipeline.gate
        if found := await gate.permitted(origin, [canonical(subject)]):
            return lists.action_card(found[0], gate.policy.always_confirms(found[0]))
        alike = [a for a in await gate.permitted(origin) if canonical(subject) in a.name]
        return (
            lists.help_card(alike[: lists.PAGE], 1) if alike else await self._list(origin, name, 1)
        )

    async def _list(self, origin: Origin, name: str, page: int) -> Card:
        pipeline = self._pipeline
        if name == "pending":
            return lists.pending_card(
                await pipeline.desk.service.pending(origin.principal), origin, page
            )
        if name == "schedules":
            owned = await pipeline.scheduler.schedules.owned(origin.principal)
            return lists.schedules_card(owned, origin, page)
        return lists.help_card(await pipeline.gate.permitted(origin), page)
