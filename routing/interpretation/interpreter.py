"""From a message to a reading: as an exact command if it is one, else by the classifier."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal

from routing.actions.catalog import Catalog
from routing.actions.model import Action
from routing.actions.parameters import Kind
from routing.interpretation import questions
from routing.interpretation.answers import ArgumentReader, ranked
from routing.interpretation.exact import named_action, read_exact
from routing.interpretation.questions import OTHER, WHY, WHY_QUESTION, Answers, Classifier, Question
from routing.interpretation.reading import Reading
from routing.interpretation.spans import candidate_spans
from routing.interpretation.values import TEMPORAL
from routing.interpretation.when import TimePhrase

Strategy = Literal["auto", "single", "two-stage"]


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

    async def interpret(
        self, text: str, phrase: TimePhrase | None, chosen: Action | None = None
    ) -> Reading:
        """Read a message in which `phrase` names a later time, as `chosen` if a person chose."""
        if phrase is None:
            return await self._read(text, chosen)
        words = text[phrase.start : phrase.end]
        whole, cut = read_exact(self._catalog, text), read_exact(self._catalog, phrase.rest)
        if whole and text.endswith("=", 0, phrase.start):
            return whole
        if cut is None:
            whole = await self._read(text, chosen)
        taker = whole and self._taker(whole, words)
        if whole and taker in TEMPORAL:
            return whole
        if whole and cut is None and taker is Kind.TEXT:
            return replace(whole, needs_click=True)
        later = replace(cut or await self._read(phrase.rest, chosen), when=phrase.when)
        if later.action is None and not (whole and whole.action):
            return later
        if later.action and phrase.when and (cut or not taker):
            return later
        now = whole if whole and whole.action and cut is None else replace(later, when=None)
        later = later if later.action else replace(now, when=phrase.when)
        return replace(now, later=later, time_words=words, time_problem=phrase.problem)

    def _taker(self, reading: Reading, words: str) -> Kind | Literal["part"] | None:
        """What an argument made of a time's words: its kind, or "part" if that leaves doubt."""
        for parameter in self._catalog[reading.action].parameters if reading.action else ():
            value = reading.typed.get(parameter.name)
            if isinstance(value, str) and not parameter.members and parameter.kind != Kind.FLAG:
                if parameter.kind in TEMPORAL and (value in words or words in value):
                    return parameter.kind
                if value in words or words in value:
                    is_the_time = parameter.kind is Kind.TEXT and words.endswith(value)
                    return Kind.TEXT if is_the_time else "part"
        return None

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
        return Reading(
            None if name == OTHER else name,
            confidence=confidence,
            action_confidence=confidence,
            candidates=tuple(option for option, p in options if option != OTHER and p > 0)[:3],
            why=max(kinds, key=kinds.__getitem__),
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
