"""Whether a time in a message says when to run the call, is a value, or has to be asked about."""

import re
from dataclasses import replace
from datetime import datetime
from enum import Enum, auto

from routing.actions.catalog import Catalog
from routing.actions.model import Action
from routing.actions.parameters import Kind
from routing.interpretation.accounting.grounding import ground
from routing.interpretation.accounting.neighbours import Neighbours
from routing.interpretation.exact import read_exact
from routing.interpretation.language.members import squash
from routing.interpretation.language.vocabulary import NO_NAMES
from routing.interpretation.reading import Doubt, Reading
from routing.interpretation.requests import prose
from routing.interpretation.requests.classifying import SURE
from routing.interpretation.requests.single import RequestReader
from routing.interpretation.values import TEMPORAL, could_be
from routing.times.phrases import TimePhrase, find_time

_STORY_SUBJECTS = 2
"""With fewer words of its own, a clause such as "do it tonight" is about the request."""


class _Use(Enum):
    """What the values of a reading make of the time's words."""

    NONE = auto()
    VALUE = auto()
    """They are a date argument, or lie within free text."""
    NAME = auto()
    """They are a name, or end one. That is seldom meant, so the person checks it on a card."""
    DOUBTFUL = auto()
    """A value takes some of them, or they end free text."""


class TimedReader:
    def __init__(self, catalog: Catalog, reader: RequestReader) -> None:
        self._catalog = catalog
        self._reader = reader

    async def read(self, text: str, now: datetime, chosen: Action | None = None) -> Reading:
        phrase = find_time(text, now)
        if phrase is None:
            return await self._reader.read(text, chosen)
        if command := self._timed_command(text, phrase, now):
            return command
        whole = await self._reader.read(text, chosen)
        use = self._use(whole, text, phrase)
        if use is _Use.NAME:
            whole, use = whole.doubted(Doubt.TIME_AS_TEXT), _Use.VALUE
        if use is _Use.VALUE and whole.action_confidence >= SURE:
            return _with_any_other_time(text, whole, now)
        if use is _Use.NONE and self._is_part_of_a_story(text, whole, phrase):
            return whole
        later = await self._reader.read(phrase.rest, chosen)
        is_other = later.action not in (None, whole.action)
        if is_other and whole.action_confidence < SURE <= later.action_confidence:
            # A time's words can draw a message to whichever action takes a time.
            return scheduled(later, phrase)
        if use is _Use.VALUE:
            return _with_any_other_time(text, whole, now)
        if later.action is None:
            return _in_doubt(whole, whole, phrase) if whole.action else later
        if dated := self._as_its_date(later, phrase):
            return dated
        if rejoined := _rejoined(later, text, phrase):
            return _with_any_other_time(text, rejoined, now)
        return _in_doubt(whole, later, phrase) if use is _Use.DOUBTFUL else scheduled(later, phrase)

    def _is_part_of_a_story(self, text: str, whole: Reading, phrase: TimePhrase) -> bool:
        """Whether an unclear time is told of something else. The card then names it as not used."""
        is_named = any(words in phrase.words or phrase.words in words for words in whole.unused)
        if phrase.when or whole.action is None or not is_named:
            return False
        told = Neighbours(ground(text, self._catalog[whole.action], dict(whole.typed)))
        inside = [w for w in told.words if any(a <= w.start < b for a, b in phrase.stretches)]
        clauses = {word.clause for word in inside}
        about = [w for w in told.words if w.clause in clauses and w not in inside]
        subjects = sum(word.lower not in NO_NAMES for word in about)
        return clauses <= told.stories and subjects >= _STORY_SUBJECTS

    def _timed_command(self, text: str, phrase: TimePhrase, now: datetime) -> Reading | None:
        """An exact command, with the time as one of its values or after them."""
        whole = read_exact(self._catalog, text)
        if whole and text.endswith("=", 0, phrase.start):
            return _with_any_other_time(text, whole, now)
        later = read_exact(self._catalog, phrase.rest)
        if later is None:
            return None
        use = self._use(whole, text, phrase) if whole else _Use.NONE
        if whole and use is _Use.VALUE:
            return _with_any_other_time(text, whole, now)
        if whole and use is _Use.NAME and len(later.typed) < self._required(later):
            return _in_doubt(whole, later, phrase)
        return scheduled(later, phrase)

    def _required(self, reading: Reading) -> int:
        return sum(p.required for p in self._catalog[reading.action or ""].parameters)

    def _as_its_date(self, later: Reading, phrase: TimePhrase) -> Reading | None:
        """A day that can't say when to run a call is the date that its action takes."""
        parameters = self._catalog[later.action or ""].parameters
        dates = [p for p in parameters if p.kind is Kind.DATE and p.name not in later.typed]
        if phrase.when or len(dates) != 1 or not could_be(dates[0], phrase.words):
            return None
        typed = {**later.typed, dates[0].name: phrase.words}
        return replace(later, typed=typed, confidence=min(later.confidence, SURE))

    def _use(self, reading: Reading, text: str, phrase: TimePhrase) -> _Use:
        if reading.action is None:
            return _Use.NONE
        words = text[phrase.start : phrase.end]
        introduced = prose.introduced(text)
        for parameter in self._catalog[reading.action].parameters:
            value = reading.typed.get(parameter.name)
            if not isinstance(value, str) or parameter.kind is Kind.FLAG:
                continue
            if parameter.members:
                if squash(words) in squash(value) and not phrase.when:
                    return _Use.NAME  # As "daily" is, of a cadence.
                continue
            if value not in words and words not in value:
                continue
            if parameter.kind in TEMPORAL and not (phrase.when and phrase.when.recurring):
                return _Use.VALUE
            is_inside = words in value and not value.rstrip(".!").endswith(words)
            is_all = words.endswith(value) and not value.isdigit()
            is_introduced = introduced is not None and value == introduced.text
            if parameter.kind is Kind.TEXT and (is_inside or is_introduced):
                return _Use.VALUE
            ends_name = words in value and not phrase.when and reading.confidence >= SURE
            if parameter.kind is Kind.TEXT and (is_all or ends_name):
                return _Use.NAME
            if words in value or not _stands_elsewhere(value, phrase.rest):
                return _Use.DOUBTFUL
        return _Use.NONE


def _stands_elsewhere(value: str, rest: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(value)}(?!\w)", rest))


def _rejoined(later: Reading, text: str, phrase: TimePhrase) -> Reading | None:
    """If the time was cut from the middle of a value, the reading with that value whole."""
    for name, value in later.typed.items():
        if isinstance(value, str) and value in phrase.rest and value not in text:
            first = phrase.rest.index(value)
            last = len(text) - (len(phrase.rest) - first - len(value))
            typed = {**later.typed, name: text[first:last]}
            return replace(later, typed=typed, confidence=min(later.confidence, SURE))
    return None


def scheduled(later: Reading, phrase: TimePhrase) -> Reading:
    return replace(later, when=phrase.when) if phrase.when else _in_doubt(later, later, phrase)


def _with_any_other_time(text: str, reading: Reading, now: datetime) -> Reading:
    """One time is a value; a second may still say when to run the call."""
    values = [value for value in reading.typed.values() if isinstance(value, str) and value]
    for value in sorted(values, key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "x", text, count=1)
    other = find_time(text, now)
    return _in_doubt(reading, reading, other) if other else reading


def _in_doubt(at_once: Reading, later: Reading, phrase: TimePhrase) -> Reading:
    """The question is about the time's words, so neither answer leaves them unused."""

    def answered(reading: Reading) -> Reading:
        return replace(reading, unused=tuple(u for u in reading.unused if u not in phrase.words))

    return replace(
        answered(at_once),
        later=replace(answered(later), when=phrase.when),
        time_words=phrase.words,
        time_problem=phrase.problem,
    )
