"""Messages: each asks for a list, answers the bot's question, or is a new request."""

from dataclasses import dataclass

from adapters.cards import notices
from adapters.conversation.answers import Answers, is_assent, is_dissent
from adapters.conversation.context import Context
from adapters.conversation.listings import Listings
from adapters.conversation.presenter import Presenter
from adapters.conversation.reply import Turn
from adapters.platform import Message
from routing import limits
from routing.interpretation.exact import read_exact
from routing.pipeline import DispatchPipeline
from routing.policy.gate import Gate
from routing.text import normalise, unquote


@dataclass(frozen=True, kw_only=True)
class Messages:
    gate: Gate
    pipeline: DispatchPipeline
    presenter: Presenter
    listings: Listings
    answers: Answers
    context: Context

    async def handle(self, turn: Turn, message: Message) -> None:
        words = unquote(normalise(message.text[:200])).lower().rstrip("?.! ")
        if message.hint:
            await turn.reply.show(notices.unreadable(message.hint))
        elif card := await self.listings.asked_for(turn.origin, words):
            await turn.reply.show(card)
        elif await self.answers.answer(turn):
            return
        elif is_assent(words) or is_dissent(words):
            await turn.reply.show(notices.NO_TYPED_YES)
        else:
            request = turn.request
            if not self._is_whole_command(request.text):
                request, _ = await self.context.recall(request)
            await self.presenter.show(turn, await self.pipeline.dispatch(request))

    def _is_whole_command(self, text: str) -> bool:
        """Such a message borrows nothing, so it is spared the look-up of its thread."""
        if len(text) > limits.MESSAGE_CHARACTERS:
            return False
        reading = read_exact(self.gate.catalog, normalise(text))
        if reading is None or reading.action is None:
            return False
        parameters = self.gate.catalog[reading.action].parameters
        return all(p.name in reading.typed for p in parameters if p.required)
