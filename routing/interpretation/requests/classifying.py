"""Putting one request to a classifier: first which action, then that action's values."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal

from routing.actions.model import Action
from routing.interpretation import questions
from routing.interpretation.language.spans import candidate_spans
from routing.interpretation.questions import OTHER, WHY, WHY_QUESTION, Answers, Classifier, Question
from routing.interpretation.reading import Reading
from routing.interpretation.requests.answers import ArgumentReader, ranked
from routing.interpretation.requests.remarks import plausible

Strategy = Literal["auto", "single", "two-stage"]
SURE = 0.8
_OFFERS = 3


class Questioner:
    def __init__(self, offered: Sequence[Action], classifier: Classifier, strategy: Strategy):
        self._offered = {action.name: action for action in offered}
        self._classifier = classifier
        self._strategy = strategy

    @property
    def model(self) -> str:
        return self._classifier.model

    @cached_property
    def _opening(self) -> list[Question]:
        return [questions.tool_question(list(self._offered.values())), WHY_QUESTION]

    async def ask(self, text: str, chosen: Action | None = None) -> Reading:
        """What the classifier makes of the text; as a request for `chosen`, if that is given."""
        if chosen:
            reading = Reading(chosen.name, candidates=(chosen.name,), model=self.model)
            return await self._arguments(text, chosen, reading, None)
        if not self._offered:
            return Reading(None)
        everything = self._everything(text)
        answers = await self._classifier.classify(text, everything or self._opening)
        reading = self._action(text, answers)
        if reading.action is None:
            return reading
        action = self._offered[reading.action]
        reading = await self._arguments(text, action, reading, answers if everything else None)
        lacks_all = not reading.typed and any(p.required for p in action.parameters)
        if lacks_all and not plausible(text, [(action.name, 1.0)], self._offered):
            return Reading(None, confidence=reading.confidence, why="chatter", model=self.model)
        return reading

    def _everything(self, text: str) -> list[Question] | None:
        """Every action's questions, if the strategy is to ask them at once."""

        def each() -> Iterator[Question]:
            yield from self._opening
            spans = _span_options(text)
            for action in self._offered.values():
                yield from questions.argument_questions(action, spans)

        fits = self._strategy == "auto" and self._classifier.takes_at_once(text, each())
        return list(each()) if fits or self._strategy == "single" else None

    def _action(self, text: str, answers: Answers) -> Reading:
        options = ranked(answers, self._opening[0])
        name, confidence = options[0]
        kinds = answers.get(WHY) or {"request": 1.0}
        why = max(kinds, key=kinds.__getitem__)
        if name == OTHER and why in {"negated", "two"} and kinds[why] >= SURE:
            options = []  # A button would do what was forbidden, or half of what was asked.
        best = [(option, p) for option, p in options if option != OTHER and p > 0][:_OFFERS]
        candidates = plausible(text, best, self._offered)
        if name != OTHER and confidence >= SURE:
            candidates = tuple(dict.fromkeys([name, *candidates]))
        if best and not candidates and why in ("request", "mention"):
            why = "chatter"
        return Reading(
            name if name in candidates else None,
            confidence=confidence,
            action_confidence=confidence,
            candidates=candidates,
            why=why,
            model=self.model,
        )

    async def _arguments(
        self, text: str, action: Action, reading: Reading, answers: Answers | None
    ) -> Reading:
        asked = list(questions.argument_questions(action, _span_options(text)))
        if answers is None:
            answers = await self._classifier.classify(text, asked) if asked else {}
        reader = ArgumentReader(action, asked, answers)
        typed = reader.read(text)
        return replace(reading, typed=typed, confidence=min(reading.confidence, reader.confidence))


def _span_options(text: str) -> Mapping[str, str | None]:
    return questions.span_options([span.text for span in candidate_spans(text)])
