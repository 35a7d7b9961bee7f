"""Reading one request in the light of its thread."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from routing.actions.catalog import Catalog
from routing.actions.model import Action
from routing.actions.parameters import Kind
from routing.earlier import EarlierCall
from routing.interpretation.exact import is_command
from routing.interpretation.language.vocabulary import GRAMMAR, declared
from routing.interpretation.language.words import split_words, stem, stems
from routing.interpretation.reading import Reading
from routing.interpretation.requests.classifying import SURE
from routing.interpretation.requests.remarks import is_aside
from routing.interpretation.requests.timing import TimedReader, scheduled
from routing.interpretation.threads.borrowing import borrow, newest_first
from routing.interpretation.threads.variations import (
    CORRECTIONS,
    ECHOES,
    Variation,
    opens_correction,
    points_back,
    vary,
)
from routing.interpretation.values import TEMPORAL
from routing.times.phrases import find_time

_OBJECT = re.compile(r"\b(?:it|him|her|them|(?:this|that)(?: one)?(?= *$|[,.!?]))(?!['\w-])", re.I)
_POSSIBLE = 0.5
_NAMED_BONUS = 0.4
THREAD = "thread"
"""Stands for the model in a reading that took only the thread."""


class FollowUpReader:
    def __init__(self, catalog: Catalog, offered: Sequence[Action], reader: TimedReader) -> None:
        self._catalog = catalog
        self._offered = {action.name: action for action in offered}
        self._reader = reader

    async def read(
        self, text: str, now: datetime, chosen: Action | None, earlier: Sequence[EarlierCall]
    ) -> Reading:
        if not earlier or chosen or is_command(self._catalog, text):
            reading = await self._reader.read(text, now, chosen)
            is_sure = reading.action is not None and reading.confidence >= SURE
            if not (earlier or chosen or is_sure) and points_back(text):
                return Reading(None, why="alone", model=reading.model)
            # A bare `create-user` after one that ran asks for the next user, not for the same.
            is_anew = not reading.typed and bool(earlier) and earlier[-1].action == reading.action
            return self._completed(text, reading, () if is_anew and not chosen else earlier)
        varied = self._varied(text, now, earlier)
        if varied and not varied.unused and not self._names_an_action(text, varied):
            return varied
        reading = await self._reader.read(text, now)
        is_sure = reading.action is not None and reading.action_confidence >= SURE
        if varied and not self._is_new_request(text, reading, varied):
            return varied
        if not is_sure and reading.why not in ("negated", "howto") and not is_aside(text):
            reading = await self._with_referent(text, now, reading, earlier)
        completed = self._completed(text, reading, earlier)
        corrects = bool(completed.action) and earlier[-1].is_open and opens_correction(text)
        return replace(completed, corrects=corrects)

    def _completed(self, text: str, reading: Reading, earlier: Sequence[EarlierCall]) -> Reading:
        action = self._offered.get(reading.action or "")
        if action is None:
            return reading
        later = reading.later and self._completed(text, reading.later, earlier)
        completed = borrow(text, action, replace(reading, later=later), earlier)
        if completed.borrowed and not completed.guessed:
            # The classifier was unsure of values that weren't there to be found.
            completed = replace(completed, confidence=completed.action_confidence)
        return completed

    def _is_new_request(self, text: str, reading: Reading, varied: Reading) -> bool:
        """Whether a message that could vary the last call is rather a request of its own."""
        is_sure = reading.action is not None and reading.action_confidence >= SURE
        if reading.action != varied.action:
            return is_sure or self._names_an_action(text, varied, besides_its_own=True)
        required = [p.name for p in self._catalog[reading.action or ""].parameters if p.required]
        stated = reading.typed.keys() - reading.guessed.keys()
        is_whole = bool(stated) and stated.issuperset(required)
        return is_whole and (is_sure or self._names_an_action(text, varied))

    def _varied(self, text: str, now: datetime, earlier: Sequence[EarlierCall]) -> Reading | None:
        """The latest message's calls again, with the values and the time that this one gives."""
        latest = [call for call in next(newest_first(earlier)) if call.action in self._offered]
        readings = self._vary_each(text, latest)
        phrase = find_time(text, now)
        if phrase and not any(self._takes_time(reading, phrase.words) for reading in readings):
            # "no, at 6pm" and "also tomorrow at 9" change nothing but the time.
            rest = phrase.rest
            if any(word.lower in ECHOES | CORRECTIONS for word in split_words(rest)):
                rest = rest if self._vary_each(rest, latest) else f"{rest} again"
            readings = [scheduled(r, phrase) for r in self._vary_each(rest, latest)]
        if not readings:
            return None
        when = latest[0].when
        if when and when.next_after(now) and not phrase and "now" not in stems(text):
            # The same as a call for later is for later too.
            readings = [replace(reading, when=when) for reading in readings]
        return replace(readings[0], then=tuple(readings[1:]))

    def _takes_time(self, reading: Reading, words: str) -> bool:
        parameters = self._offered[reading.action or ""].parameters
        if any(words.lower() in p.choices.values() for p in parameters):
            return True
        timed = (p for p in parameters if p.kind in (*TEMPORAL, Kind.DURATION))
        if any(words.endswith(str(reading.typed.get(p.name))) for p in timed):
            return True
        # Many actions take a date as text, but "6pm" is nobody's name.
        return bool(re.search(r"\d{4}-\d\d", words)) and words in reading.typed.values()

    def _vary_each(self, text: str, calls: Sequence[EarlierCall]) -> list[Reading]:
        readings: list[Reading] = []
        for call in calls:
            variation = vary(text, self._offered[call.action], call)
            if variation is None:
                return []
            reading = _repeated(self._offered[call.action], call, variation)
            if all((reading.action, reading.typed) != (r.action, r.typed) for r in readings):
                readings.append(reading)
        return readings

    def _names_an_action(
        self, text: str, varied: Reading, *, besides_its_own: bool = False
    ) -> bool:
        """Whether a word that is no member is in an action's name, or opens an example."""
        words = {stem(word.bare) for word in split_words(text) if word.lower not in ECHOES}
        action = self._offered[varied.action or ""]
        members = [str(varied.typed.get(p.name, "")) for p in action.parameters if p.members]
        words -= set(stems(" ".join(members)))
        if besides_its_own:
            words -= declared(action).asking
        return not words.isdisjoint(self.verbs)

    @cached_property
    def verbs(self) -> set[str]:
        """The stems with which any offered action is asked for."""
        return set().union(*(declared(action).verbs for action in self._offered.values()))

    async def _with_referent(
        self, text: str, now: datetime, reading: Reading, earlier: Sequence[EarlierCall]
    ) -> Reading:
        """A classifier reads "restart api" better than "restart it": ask it so, for the action."""
        subject = _subject(earlier)
        clause = text[_last_clause(text) :]
        rewordings = [_OBJECT.sub(lambda _: subject, part, 1) for part in (text, clause)]
        if not _OBJECT.search(clause):
            rewordings[1] = f"{clause.rstrip('.!?')} {subject}"
        best = reading
        for reworded in dict.fromkeys(each for each in rewordings if each != text and subject):
            if self._support(text, best) >= 1:
                break
            other = await self._reader.read(reworded, now)
            if self._support(text, other) > max(self._support(text, best), _POSSIBLE):
                best = other
        if best is reading:
            return reading
        chosen = await self._reader.read(text, now, self._offered[best.action or ""])
        least = min(best.action_confidence, chosen.confidence)
        return replace(chosen, action_confidence=best.action_confidence, confidence=least)

    def _support(self, text: str, reading: Reading) -> float:
        """The classifier's confidence, and more if the message has a word of the action's name."""
        if reading.action not in self._offered:
            return 0.0
        own = {stem(word.bare) for word in split_words(text) if word.lower not in GRAMMAR}
        action = self._offered[reading.action]
        is_named = not own.isdisjoint(declared(action).verbs)
        is_described = not own.isdisjoint(declared(action).everything)
        if is_named:
            return reading.action_confidence + _NAMED_BONUS
        return reading.action_confidence if is_described else 0.0


def _repeated(action: Action, before: EarlierCall, variation: Variation) -> Reading:
    defaults = {p.name for p in action.parameters if before.values.get(p.name) == p.default}
    names = {p.name for p in action.parameters} - defaults - variation.changed.keys()
    kept = {name: value for name, value in before.values.items() if name in names}
    return Reading(
        action.name,
        {**kept, **variation.changed},
        confidence=SURE if variation.is_clear else _POSSIBLE,
        candidates=(action.name,),
        model=THREAD,
        by_example=variation.is_clear,
        unused=variation.unused,
        borrowed=tuple(kept),
        corrects=before.is_open and variation.is_correction,
    )


def _last_clause(text: str) -> int:
    """Where the last clause with a pronoun starts, or else the last clause."""
    words = split_words(text)
    pointing = [word for word in words if _OBJECT.match(text, word.start)] or words
    return next((word.start for word in words if word.clause == pointing[-1].clause), 0)


def _subject(earlier: Sequence[EarlierCall]) -> str:
    """What "it" most likely is: the latest call's first value that is one word."""
    values = [*earlier[-1].values.values(), *earlier[-1].results.values()]
    return next((v for v in values if isinstance(v, str) and v and " " not in v), "")
