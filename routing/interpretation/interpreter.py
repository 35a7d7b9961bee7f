"""From a message to a reading: as an exact command if it is one, else by the classifier."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Literal

from routing.actions.catalog import Catalog
from routing.actions.model import Action, Effect
from routing.interpretation import questions, timing
from routing.interpretation.answers import ArgumentReader, ranked
from routing.interpretation.exact import named_action, read_exact
from routing.interpretation.questions import OTHER, WHY, WHY_QUESTION, Answers, Classifier, Question
from routing.interpretation.reading import Reading
from routing.interpretation.spans import candidate_spans
from routing.times.phrases import TimePhrase, find_time

Strategy = Literal["auto", "single", "two-stage"]
_SURE = 0.8


class Interpreter:
    def __init__(
        self,
        catalog: Catalog,
        offered: Sequence[Action],
        classifier: Classifier,
        strategy: Strategy = "auto",
    ) -> None:
        self._catalog = catalog
        self._offered = {action.name: action for action in offered}
        self._classifier = classifier
        self._strategy = strategy

    @cached_property
    def _opening(self) -> list[Question]:
        return [questions.tool_question(list(self._offered.values())), WHY_QUESTION]

    async def interpret(self, text: str, now: datetime, chosen: Action | None = None) -> Reading:
        """Read a message sent at `now`; as the action `chosen`, if its sender has chosen."""
        if phrase := find_time(text, now):
            return await self._with_time(text, phrase, now, chosen)
        return self._for_now(text, await self._read(text, chosen))

    def _for_now(self, text: str, reading: Reading) -> Reading:
        if reading.model and reading.action and self._catalog[reading.action].effect != Effect.READ:
            return replace(reading, needs_click=timing.may_wait(text, reading))
        return reading

    async def _with_time(
        self, text: str, phrase: TimePhrase, now: datetime, chosen: Action | None
    ) -> Reading:
        """The time says when to run the call, belongs to an argument, or has to be asked about."""
        whole, cut = read_exact(self._catalog, text), read_exact(self._catalog, phrase.rest)
        named = whole and text.endswith("=", 0, phrase.start)
        if cut is None and not named:
            whole = await self._read(text, chosen)
        rival = None
        if whole and whole.action and whole.action_confidence < _SURE:
            # A time's words can draw a message to whichever action takes a time.
            rival = await self._read(phrase.rest, chosen)
            if rival.action not in (None, whole.action) and rival.action_confidence >= _SURE:
                whole, cut = None, rival
        action = self._catalog[whole.action] if whole and whole.action else None
        taker = timing.taker(action, whole, text, phrase) if whole and action else None
        if whole and (named or taker == "date" or (taker == "text" and cut is None)):
            if other := find_time(timing.without_values(text, whole), now):
                return timing.in_doubt(whole, whole, other)
            unsure = taker == "text" and not named
            return replace(whole, needs_click=True) if unsure else self._for_now(text, whole)
        later = cut or rival or await self._read(phrase.rest, chosen)
        if later.action is None and action is None:
            return later
        if later.action and phrase.when and (cut or not taker):
            return replace(later, when=phrase.when)
        at_once = whole if whole and action and cut is None else later
        return timing.in_doubt(at_once, later if later.action else at_once, phrase)

    async def _read(self, text: str, chosen: Action | None) -> Reading:
        if chosen:
            return await self._arguments(
                text, Reading(chosen.name, candidates=(chosen.name,)), None
            )
        if exact := read_exact(self._catalog, text):
            return exact
        named = named_action(self._catalog, text)
        if named and "-" in named.name and named.name not in self._offered:
            # To be refused by name; the classifier could only pick a neighbour.
            return Reading(named.name)
        if not self._offered:
            return Reading(None)
        everything = self._everything(text)
        answers = await self._classifier.classify(text, everything or self._opening)
        reading = self._action(answers)
        if reading.action is None:
            return reading
        return await self._arguments(text, reading, answers if everything else None)

    def _everything(self, text: str) -> list[Question] | None:
        """Every action's questions, if the strategy is to ask them at once."""

        def each() -> Iterator[Question]:
            yield from self._opening
            spans = _span_options(text)
            for action in self._offered.values():
                yield from questions.argument_questions(action, spans)

        fits = self._strategy == "auto" and self._classifier.takes_at_once(text, each())
        return list(each()) if fits or self._strategy == "single" else None

    def _action(self, answers: Answers) -> Reading:
        options = ranked(answers, self._opening[0])
        name, confidence = options[0]
        kinds = answers.get(WHY) or {"request": 1.0}
        why = max(kinds, key=kinds.__getitem__)
        if name == OTHER and why in {"negated", "two"} and kinds[why] >= _SURE:
            options = []  # A button would do what was forbidden, or half of what was asked.
        return Reading(
            None if name == OTHER else name,
            confidence=confidence,
            action_confidence=confidence,
            candidates=tuple(option for option, p in options if option != OTHER and p > 0)[:3],
            why=why,
            model=self._classifier.model,
        )

    async def _arguments(self, text: str, reading: Reading, answers: Answers | None) -> Reading:
        action = self._catalog[reading.action or ""]
        asked = list(questions.argument_questions(action, _span_options(text)))
        if answers is None:
            answers = await self._classifier.classify(text, asked) if asked else {}
        reader = ArgumentReader(action, asked, answers)
        typed = reader.read(text)
        confidence = min(reading.confidence, reader.confidence)
        return replace(reading, typed=typed, confidence=confidence, model=self._classifier.model)


def _span_options(text: str) -> Mapping[str, str | None]:
    return questions.span_options([span.text for span in candidate_spans(text)])
