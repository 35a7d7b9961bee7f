"""Answers to the bot's questions by button or by a typed value."""

import re
from dataclasses import replace

from adapters.cards.forms import NOT_A_TIME, WHEN
from adapters.cards.model import Card
from adapters.conversation.outbox import Note
from adapters.conversation.presenter import Presenter, Turn
from routing import limits
from routing.actions.model import Effect
from routing.actions.parameters import Kind
from routing.calls import Request
from routing.confirmation.drafts import Draft
from routing.errors import ClassifierError
from routing.interpretation.exact import is_command
from routing.interpretation.reading import Reading
from routing.interpretation.values import could_be
from routing.text import normalise, unquote
from routing.times.clocks import CLOCK

BUTTONS = ("pick", "value", "now", "later", "dismiss")
_CANCELLED = Card("Nothing ran", lines=(("Cancelled. Ask again in other words, or say help.",),))
_ANSWERED = Card("Answered", lines=(("See my reply below.",),))
_HOUR = rf"(?:at )?({CLOCK})"


def resumed(turn: Turn, draft: Draft) -> Turn:
    """The turn as a continuation of the draft's request."""
    mentions = {**draft.mentions, **turn.request.mentions}
    request = replace(turn.request, origin=draft.origin, text=draft.text, mentions=mentions)
    return replace(turn, request=request, thread=draft.thread or turn.thread)


def _with_value(draft: Draft, value: str) -> Reading:
    reading, name = draft.reading, next(iter(draft.problems))
    return replace(
        reading,
        typed={**reading.typed, name: value},
        guessed={other: words for other, words in reading.guessed.items() if other != name},
        unused=tuple(words for words in reading.unused if words.casefold() != value.casefold()),
        picked=True,
        filled_in=False,
    )


class Answers:
    def __init__(self, presenter: Presenter) -> None:
        self._presenter = presenter
        self._pipeline = presenter.pipeline
        self._drafts = presenter.drafts

    async def click(self, turn: Turn, verb: str, id: str, index: int) -> None:
        draft = await self._drafts.get(id, turn.origin)
        await self._drafts.take(draft)
        turn.reply.take_over(turn.origin.address)
        turn, reading = resumed(turn, draft), draft.reading
        match verb:
            case "pick":
                reading = await self._picked(turn.request, draft, draft.options[index])
            case "value":
                reading = _with_value(draft, draft.options[index])
            case "now":
                reading = replace(reading, later=None, when=None, picked=True)
            case "later" if reading.later:
                reading = replace(reading.later, picked=True)
            case _:
                await turn.reply.show(_CANCELLED)
                return
        await self._presenter.show(turn, await self._pipeline.dispatch(turn.request, reading))

    async def answer(self, turn: Turn) -> bool:
        """Take a message as the answer to an open question, if that is what it is."""
        text = normalise(turn.request.text)
        if not turn.thread or is_command(self._pipeline.gate.catalog, text):
            return False
        if (awaiting := await self._drafts.awaiting(turn.origin, turn.thread)) is None:
            return False
        draft, card = awaiting
        cancels = is_dissent(text) and text.lower() not in map(str.lower, draft.options)
        reading = None if cancels else await self._answered(turn.request, draft, text)
        if not (cancels or reading):
            return False
        await self._drafts.take(draft)
        await self._presenter.outbox.send(Note(card, edit=True, card=_ANSWERED))
        if reading:
            turn = resumed(turn, draft)
            await self._presenter.show(turn, await self._pipeline.dispatch(turn.request, reading))
        else:
            await turn.reply.show(_CANCELLED)
        return True

    async def _picked(self, request: Request, draft: Draft, name: str) -> Reading:
        if name == draft.reading.action:
            return replace(draft.reading, picked=True)
        try:
            reading = await self._pipeline.read(request, self._pipeline.gate.catalog.get(name))
        except ClassifierError:
            return replace(draft.reading, action=name, typed={}, picked=True, needs_click=True)
        unsure = reading.confidence < self._pipeline.gate.policy.rules(name).min_confidence
        return replace(reading, action=name, picked=True, needs_click=unsure or reading.needs_click)

    async def _answered(self, request: Request, draft: Draft, text: str) -> Reading | None:
        if draft.asking == "action" or len(text) > limits.MESSAGE_CHARACTERS:
            return None
        if draft.asking == "time" or [*draft.problems] == [WHEN]:
            return await self._timed(request, draft.reading, text)
        action = self._pipeline.gate.catalog.get(draft.reading.action or "")
        wanted = [p for p in action.parameters if p.name in draft.problems] if action else []
        if not (action and wanted):
            return None
        value = unquote(text)
        free = wanted[0].kind is Kind.TEXT
        doubtful = value == text and (free or not could_be(wanted[0], value))
        if doubtful and (is_assent(text) or await self._is_request(request)):
            return None
        # Any words make a text, so the person checks what they were taken for.
        check = draft.reading.needs_click or (free and action.effect is not Effect.READ)
        return replace(_with_value(draft, value), needs_click=check)

    async def _timed(self, request: Request, asked: Reading, text: str) -> Reading | None:
        if text.lower() == "now":
            return replace(asked, later=None, when=None, picked=True, needs_click=True)
        if hour := re.fullmatch(_HOUR, text.lower()):
            # An hour completes or corrects what was said, and keeps its day or its repeat.
            day = re.sub(rf"\bat {CLOCK}|\b\d\d?:\d\d\b|\blater\b", "", asked.time_words.lower())
            text = f"{day.strip()} at {hour[1]}".strip()
        elif is_assent(text) or await self._is_request(request):
            return None
        phrase, later = await self._pipeline.find_time(request, text), asked.later or asked
        if phrase and phrase.when and not phrase.rest:
            return replace(later, when=phrase.when, picked=True)
        words, problem = (phrase.words, phrase.problem) if phrase else (asked.time_words, "")
        return replace(asked, later=later, time_words=words, time_problem=problem or NOT_A_TIME)

    async def _is_request(self, request: Request) -> bool:
        """Whether the person has moved on to something else."""
        if " " not in request.text.strip():
            return False
        try:
            reading = await self._pipeline.read(request)
        except ClassifierError:
            return False
        minimum = self._pipeline.gate.policy.defaults.min_confidence
        return reading.action is not None and reading.action_confidence >= minimum


def is_assent(text: str) -> bool:
    words = {"yes", "y", "yep", "yeah", "yes please", "ok", "okay", "sure", "do it", "go ahead"}
    return text.lower().rstrip(".!") in words | {"confirm", "confirmed", "approve", "approved"}


def is_dissent(text: str) -> bool:
    words = r"no|nope|no thanks|stop|abort|nvm|never ?mind|(?:cancel|forget|scratch)(?: it| that)?"
    return bool(re.fullmatch(words, text.lower().rstrip(".!")))
