"""Messages: each asks for a list, answers the bot's question, corrects a card, or is a request."""

from contextlib import suppress
from dataclasses import dataclass, replace

from adapters.cards import notices
from adapters.cards.model import Card
from adapters.conversation.answers import Answers
from adapters.conversation.context import ThreadContext
from adapters.conversation.corrections import Corrections
from adapters.conversation.help import Help
from adapters.conversation.presenter import Presenter
from adapters.conversation.reply import Turn
from adapters.conversation.team_view import TeamView
from adapters.platform import Message
from routing import limits, small_talk
from routing.calls import Request
from routing.errors import ClassifierError, RefusedError
from routing.interpretation.exact import is_literal, read_exact
from routing.interpretation.reading import Reading
from routing.pipeline import DispatchPipeline
from routing.policy.gate import Gate
from routing.recorder import Recorder
from routing.store.threads import ShownCard
from routing.text import normalise, unquote


@dataclass(frozen=True, kw_only=True)
class Messages:
    gate: Gate
    pipeline: DispatchPipeline
    recorder: Recorder
    presenter: Presenter
    help: Help
    team_view: TeamView
    answers: Answers
    corrections: Corrections
    context: ThreadContext

    async def handle(self, turn: Turn, message: Message) -> None:
        words = unquote(normalise(message.text[:200])).lower().rstrip("?.! ")
        if message.hint:
            await turn.reply.show(notices.unreadable(message.hint))
        elif card := await self._list_asked_for(turn, words):
            await turn.reply.show(card)
        elif command := self._whole_command(message.text):
            await self._run_command(turn, command)
        else:
            await self._in_context(turn, words)

    async def _run_command(self, turn: Turn, command: Reading) -> None:
        reading = None
        if is_literal(turn.request.text, command):  # The pipeline would read it the same.
            reading = command
            self.recorder.message(turn.request, reading, self.gate.catalog)
        await self.presenter.show(turn, await self.pipeline.dispatch(turn.request, reading))

    async def _in_context(self, turn: Turn, words: str) -> None:
        request, open_card = await self.context.recall(turn.request)
        turn = Turn(request, turn.reply)
        if await self.answers.answer(turn):
            return
        decides = small_talk.is_assent(words) or small_talk.is_dissent(words)
        is_under_card = open_card and request.earlier[-1].is_open
        if decides and (is_under_card or not small_talk.reply_to(words)):
            await turn.reply.show(notices.NO_TYPED_YES)
            return
        reading = await self._read_beside(turn, open_card) if open_card else None
        await self.presenter.show(turn, await self.pipeline.dispatch(request, reading))

    async def _read_beside(self, turn: Turn, open_card: ShownCard) -> Reading | None:
        """Read a message ahead of the pipeline, since it may correct its sender's open card."""
        reading = None
        with suppress(ClassifierError, RefusedError):  # The pipeline then says what is wrong.
            reading = await self._correction_past_others(turn.request)
            reading = reading or await self.pipeline.read(turn.request)
        if reading is None:
            return None
        self.recorder.message(turn.request, reading, self.gate.catalog)
        if reading.corrects:
            return await self.corrections.withdraw(turn, open_card, reading)
        return reading

    async def _correction_past_others(self, request: Request) -> Reading | None:
        """Colleagues' cards may have come between someone's card and their "no, worker"."""
        earlier = list(request.earlier)
        while earlier and not earlier[-1].is_open:
            earlier.pop()
        if len(earlier) in (0, len(request.earlier)):
            return None
        reading = await self.pipeline.read(replace(request, earlier=tuple(earlier)))
        return reading if reading.corrects and reading.action == earlier[-1].action else None

    def _whole_command(self, text: str) -> Reading | None:
        """Such a message borrows nothing, so it is spared the look-up of its thread."""
        if len(text) > limits.MESSAGE_CHARACTERS:
            return None
        reading = read_exact(self.gate.catalog, normalise(text))
        if reading is None or reading.action is None:
            return None
        return None if self.gate.catalog[reading.action].missing(reading.typed) else reading

    async def _list_asked_for(self, turn: Turn, words: str) -> Card | None:
        card = await self.help.asked_for(turn.origin, words)
        return card or await self.team_view.asked_for(turn.request, words)
