"""Answers to the bot's questions by button or by a typed value."""

from collections.abc import Sequence
from dataclasses import dataclass

from adapters.cards import notices
from adapters.cards.forms import WHEN
from adapters.conversation.context import ThreadContext
from adapters.conversation.outbox import Outbox, Outgoing
from adapters.conversation.presenter import Presenter
from adapters.conversation.reply import Turn
from routing import limits, small_talk
from routing.actions.parameters import Kind, Parameter
from routing.calls import Request
from routing.confirmation import edits
from routing.confirmation.draft_store import DraftStore
from routing.confirmation.drafts import Draft
from routing.errors import ClassifierError
from routing.interpretation.exact import is_command
from routing.interpretation.language.vocabulary import ARTICLES, COURTESY, is_prose, word_set
from routing.interpretation.language.words import split_words
from routing.interpretation.reading import Reading
from routing.interpretation.values import could_be, is_valid
from routing.pipeline import DispatchPipeline
from routing.policy.gate import Gate
from routing.text import normalise, unquote

BUTTONS = ("pick", "value", "now", "later", "dismiss")
_NAME_WORDS = 4
_TEXTS = (Kind.TEXT, Kind.LIST)
_QUESTION_WORDS = word_set("what what's whats how how's hows who who's why where where's is are")
_AROUND_A_VALUE = (
    ARTICLES | COURTESY | {"to", "for", "in", "on", "one", "it", "it's", "is", "use", "try", "just"}
)


@dataclass(frozen=True, kw_only=True)
class Answers:
    gate: Gate
    pipeline: DispatchPipeline
    drafts: DraftStore
    context: ThreadContext
    presenter: Presenter
    outbox: Outbox

    async def click(self, turn: Turn, verb: str, id: str, index: int) -> None:
        draft = await self.drafts.get(id, turn.origin)
        await self.close(turn, draft, turn.origin.address)
        turn = Turn(draft.resumed_by(turn.request), turn.reply)
        if verb == "pick" and draft.options[index] == draft.reading.action:
            if draft.runs:
                await self.presenter.show(turn, await self.pipeline.accept(turn.request, draft))
            else:
                await self._go_on(turn, draft, edits.accept_action(draft.reading))
            return
        reading = None
        match verb:
            case "pick":
                request, _ = await self.context.recall(turn.request)
                turn = Turn(request, turn.reply)
                reading = await self._as_action(request, draft, draft.options[index])
            case "value":
                name = next(iter(draft.problems))
                reading = edits.give_value(draft.reading, name, draft.options[index])
                reading = edits.press_run(reading) if draft.runs else reading
            case "now":
                reading = edits.run_now(draft.reading)
            case "later" if draft.reading.later:
                reading = edits.run_later(draft.reading)
        await self._go_on(turn, draft, reading)

    async def answer(self, turn: Turn) -> bool:
        """Take a message as the answer to an open question, if that is what it is."""
        text, thread = normalise(turn.request.text), turn.request.thread
        if not thread or is_command(self.gate.catalog, text):
            return False
        awaiting = await self.drafts.awaiting(turn.origin, thread)
        if awaiting is None:
            return False
        draft, card = awaiting
        is_option = text.lower() in map(str.lower, draft.options)
        cancels = small_talk.is_dissent(text) and not is_option
        if (small_talk.is_assent(text) or small_talk.reply_to(text)) and not (is_option or cancels):
            return False
        reading = None if cancels else await self._answered(turn.request, draft, text)
        if not (cancels or reading):
            return False
        await self.close(turn, draft, card)
        await self._go_on(Turn(draft.resumed_by(turn.request), turn.reply), draft, reading)
        return True

    async def close(self, turn: Turn, draft: Draft, card: str) -> None:
        """Use a question up. The reply takes its card's place, unless that has scrolled away."""
        await self.drafts.take(draft)
        if _is_buried(draft, turn.request):
            await self.outbox.send(Outgoing(card, edit=True, card=notices.CONTINUED))
        elif card:
            turn.reply.take_over(card)

    async def _go_on(self, turn: Turn, draft: Draft, reading: Reading | None) -> None:
        """With no reading, the person has cancelled."""
        if reading is None:
            await turn.reply.show(notices.cancelled(draft))
        else:
            await self.presenter.show(turn, await self.pipeline.dispatch(turn.request, reading))

    async def _as_action(self, request: Request, draft: Draft, name: str) -> Reading:
        try:
            reread = await self.pipeline.read(request, self.gate.catalog.get(name))
        except ClassifierError:
            reread = None
        return edits.change_action(draft.reading, name, reread)

    async def _answered(self, request: Request, draft: Draft, text: str) -> Reading | None:
        if draft.asking == "action" or len(text) > limits.MESSAGE_CHARACTERS:
            return None
        if draft.asking == "time" or [*draft.problems] == [WHEN]:
            return await self._timed(request, draft.reading, text)
        action = self.gate.catalog.get(draft.reading.action or "")
        parameter = action.by_name.get(next(iter(draft.problems), "")) if action else None
        if parameter is None:
            return None
        value = unquote(text)
        if value != text or _is_surely(parameter, text, draft):
            return _with_value(draft, parameter, value, request)
        bare = _without_wording(text)
        if bare and parameter.kind not in _TEXTS and is_valid(parameter, bare):
            # "in 20 minutes" is no duration, so a write shows what was made of the words.
            return edits.give_value(draft.reading, parameter.name, bare, free_text=True)
        return await self._in_a_sentence(request, draft, parameter, text)

    async def _in_a_sentence(
        self, request: Request, draft: Draft, parameter: Parameter, text: str
    ) -> Reading | None:
        """Several words may be the value, or hold it, or be a remark or a new request."""
        other = await self._request_in(request)
        if other is None:
            if option := _option_in(text, draft.options):
                return _with_value(draft, parameter, option, request)
            if _is_plausibly(parameter, text):
                return _with_value(draft, parameter, text, request)
            return None
        if other.action != draft.reading.action or other.corrects:
            return None
        completed = _completed(draft, other, is_buried=_is_buried(draft, request))
        option = _option_in(" ".join(other.unused), draft.options)
        if completed and option and parameter.name not in other.typed:
            return edits.give_value(completed, parameter.name, option)
        return completed

    async def _timed(self, request: Request, asked: Reading, text: str) -> Reading | None:
        if text.lower() == "now":
            return edits.run_now(asked, typed=True)
        completed = edits.with_hour(asked, text)
        phrase = await self.pipeline.find_time(request, completed or text)
        is_only_time = completed or edits.whole_time(phrase) or " " not in text
        if not is_only_time and (phrase is None or await self._request_in(request)):
            return None
        return edits.give_time(asked, phrase)

    async def _request_in(self, request: Request) -> Reading | None:
        """What a message asks for when it is read as a request, if it surely is one."""
        try:
            reading = await self.pipeline.read(request)
        except ClassifierError:
            return None
        is_sure = reading.action_confidence >= self.gate.policy.defaults.min_confidence
        return reading if reading.why == "howto" or (reading.action and is_sure) else None


def _is_buried(draft: Draft, answer: Request) -> bool:
    return bool(answer.earlier) and answer.earlier[-1].request != draft.id


def _with_value(draft: Draft, parameter: Parameter, value: str, answer: Request) -> Reading:
    is_free_text = parameter.kind in _TEXTS and value not in draft.options
    # After another card, a bare value may as well be meant for that one.
    is_doubtful = is_free_text or _is_buried(draft, answer)
    return edits.give_value(draft.reading, parameter.name, value, free_text=is_doubtful)


def _option_in(text: str, options: Sequence[str]) -> str | None:
    said = _without_wording(text).lower()
    return next((option for option in options if option.lower() == said), None)


def _without_wording(text: str) -> str:
    """From "the api one, please", "api". What lies between the words that are left stays."""
    said = [word for word in split_words(text) if word.lower not in _AROUND_A_VALUE]
    return text[said[0].start : said[-1].end] if said else ""


def _is_surely(parameter: Parameter, text: str, draft: Draft) -> bool:
    """Whether a message is a value for the parameter, with no need to ask a classifier."""
    if text in draft.options:
        return True
    if parameter.kind in _TEXTS:
        return " " not in text
    return is_valid(parameter, text)


def _is_plausibly(parameter: Parameter, text: str) -> bool:
    """Whether a message that is no request is an attempt at the value, right or wrong."""
    words = text.split()
    if is_prose(parameter) or parameter.secret or len(words) == 1:
        return True
    if text.endswith("?") or words[0].lower() in _QUESTION_WORDS:
        return False
    if parameter.kind in (Kind.LIST, Kind.SET):
        return "," in text or len(words) <= _NAME_WORDS
    if parameter.kind is Kind.TEXT:
        return len(words) <= _NAME_WORDS
    return could_be(parameter, text)


def _completed(draft: Draft, again: Reading, *, is_buried: bool) -> Reading | None:
    """The draft with the values of "api in production". `None` if that is a new request."""
    given = {name: value for name, value in again.typed.items() if name not in again.borrowed}
    if again.then or again.when or again.later or not given:
        return None
    if is_buried and given.keys().isdisjoint(draft.problems):  # It follows up the newer card.
        return None
    if not again.borrowed and not draft.reading.typed.keys() - draft.problems <= given.keys():
        return None
    return edits.give_values(draft.reading, given, again)
