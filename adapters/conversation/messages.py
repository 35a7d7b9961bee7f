"""Messages: each asks for a list, answers the bot's question, or is a new request."""

from adapters.cards import notices
from adapters.conversation.answers import Answers, is_assent, is_dissent
from adapters.conversation.listings import Listings
from adapters.conversation.presenter import Presenter
from adapters.conversation.reply import Turn
from adapters.platform import Message
from routing.pipeline import DispatchPipeline
from routing.text import normalise, unquote


class Messages:
    def __init__(
        self, pipeline: DispatchPipeline, presenter: Presenter, listings: Listings, answers: Answers
    ) -> None:
        self._pipeline = pipeline
        self._presenter = presenter
        self._listings = listings
        self._answers = answers

    async def handle(self, turn: Turn, message: Message) -> None:
        words = unquote(normalise(message.text[:200])).lower().rstrip("?.! ")
        if message.hint:
            await turn.reply.show(notices.unreadable(message.hint))
        elif card := await self._listings.asked_for(turn.origin, words):
            await turn.reply.show(card)
        elif await self._answers.answer(turn):
            return
        elif is_assent(words) or is_dissent(words):
            await turn.reply.show(notices.NO_TYPED_YES)
        else:
            await self._presenter.show(turn, await self._pipeline.dispatch(turn.request))
