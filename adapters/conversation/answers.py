"""Answers to the bot's questions by button or by a typed value."""

import re

from adapters.cards import notices
from adapters.cards.forms import WHEN
from adapters.conversation.outbox import Outbox, Outgoing
from adapters.conversation.presenter import Presenter
from adapters.conversation.reply import Turn
from routing import limits
from routing.actions.parameters import Kind
from routing.calls import Request
from routing.confirmation import edits
from routing.confirmation.draft_store import DraftStore
from routing.confirmation.drafts import Draft
from routing.errors import ClassifierError
from routing.interpretation.exact import is_command
from routing.interpretation.reading import Reading
from routing.interpretation.values import could_be
from routing.pipeline import DispatchPipeline
from routing.policy.gate import Gate
from routing.text import normalise, unquote

BUTTONS = ("pick", "value", "now", "later", "dismiss")


class Answers:
    def __init__(
        self,
        gate: Gate,
        pipeline: DispatchPipeline,
        drafts: DraftStore,
        presenter: Presenter,
        outbox: Outbox,
    ) -> None:
        self._gate = gate
        self._pipeline = pipeline
        self._drafts = drafts
        self._presenter = presenter
        self._outbox = outbox

    async def click(self, turn: Turn, verb: str, id: str, index: int) -> None:
        draft = await self._drafts.get(id, turn.origin)
        await self._drafts.take(draft)
        turn.reply.take_over(turn.origin.address)
        reading = None
        match verb:
            case "pick":
                reading = await self._picked(turn.request, draft, draft.options[index])
            case "value":
                name = next(iter(draft.problems))
                reading = edits.give_value(draft.reading, name, draft.options[index])
            case "now":
                reading = edits.run_now(draft.reading)
            case "later" if draft.reading.later:
                reading = edits.run_later(draft.reading)
        await self._go_on(turn, draft, reading)

    async def answer(self, turn: Turn) -> bool:
        """Take a message as the answer to an open question, if that is what it is."""
        text, thread = normalise(turn.request.text), turn.request.thread
        if not thread or is_command(self._gate.catalog, text):
            return False
        awaiting = await self._drafts.awaiting(turn.origin, thread)
        if awaiting is None:
            return False
        draft, card = awaiting
        cancels = is_dissent(text) and text.lower() not in map(str.lower, draft.options)
        reading = None if cancels else await self._answered(turn.request, draft, text)
        if not (cancels or reading):
            return False
        await self._drafts.take(draft)
        await self._outbox.send(Outgoing(card, edit=True, card=notices.ANSWERED))
        await self._go_on(turn, draft, reading)
        return True

    async def _go_on(self, turn: Turn, draft: Draft, reading: Reading | None) -> None:
        """With no reading, the person has cancelled."""
        if reading is None:
            await turn.reply.show(notices.CANCELLED)
            return
        turn = Turn(draft.resumed_by(turn.request), turn.reply)
        await self._presenter.show(turn, await self._pipeline.dispatch(turn.request, reading))

    async def _picked(self, click: Request, draft: Draft, name: str) -> Reading:
        if name == draft.reading.action:
            return edits.accept_action(draft.reading)
        try:
            reread = await self._pipeline.read(
                draft.resumed_by(click), self._gate.catalog.get(name)
            )
        except ClassifierError:
            reread = None
        return edits.change_action(draft.reading, name, reread)

    async def _answered(self, request: Request, draft: Draft, text: str) -> Reading | None:
        if draft.asking == "action" or len(text) > limits.MESSAGE_CHARACTERS:
            return None
        if draft.asking == "time" or [*draft.problems] == [WHEN]:
            return await self._timed(request, draft.reading, text)
        action = self._gate.catalog.get(draft.reading.action or "")
        wanted = [p for p in action.parameters if p.name in draft.problems] if action else []
        if not wanted:
            return None
        parameter, value = wanted[0], unquote(text)
        free_text = parameter.kind in (Kind.TEXT, Kind.LIST)
        doubtful = value == text and (free_text or not could_be(parameter, value))
        if doubtful and await self._has_moved_on(request, text):
            return None
        return edits.give_value(draft.reading, parameter.name, value, free_text=free_text)

    async def _timed(self, request: Request, asked: Reading, text: str) -> Reading | None:
        if text.lower() == "now":
            return edits.run_now(asked, typed=True)
        completed = edits.with_hour(asked, text)
        if completed is None and await self._has_moved_on(request, text):
            return None
        return edits.give_time(asked, await self._pipeline.find_time(request, completed or text))

    async def _has_moved_on(self, request: Request, text: str) -> bool:
        """Whether a message is a bare yes or a new request, and so no answer."""
        if is_assent(text):
            return True
        if " " not in text:
            return False
        try:
            reading = await self._pipeline.read(request)
        except ClassifierError:
            return False
        minimum = self._gate.policy.defaults.min_confidence
        return reading.action is not None and reading.action_confidence >= minimum


def is_assent(text: str) -> bool:
    words = {"yes", "y", "yep", "yeah", "yes please", "ok", "okay", "sure", "do it", "go ahead"}
    return text.lower().rstrip(".!") in words | {"confirm", "confirmed", "approve", "approved"}


def is_dissent(text: str) -> bool:
    words = r"no|nope|no thanks|stop|abort|nvm|never ?mind|(?:cancel|forget|scratch)(?: it| that)?"
    return bool(re.fullmatch(words, text.lower().rstrip(".!")))
