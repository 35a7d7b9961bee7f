"""Telling a time that says when to run a call from one that is an argument."""

import re
from dataclasses import replace
from typing import Literal

from routing.actions.model import Action
from routing.actions.parameters import Kind
from routing.interpretation.reading import Reading
from routing.interpretation.values import TEMPORAL
from routing.times.phrases import TimePhrase
from routing.times.pieces import may_name_time

_CONDITION = re.compile(r"\b(?:when(?:ever)?|if|unless|as soon as|until)\b", re.IGNORECASE)


def taker(
    action: Action, reading: Reading, text: str, phrase: TimePhrase
) -> Literal["date", "text", "part"] | None:
    """What an argument made of the time's words: a date, a text that is the time, or neither."""
    words = text[phrase.start : phrase.end]
    for parameter in action.parameters:
        value = reading.typed.get(parameter.name)
        if not isinstance(value, str) or parameter.members or parameter.kind is Kind.FLAG:
            continue
        if value in words or words in value:
            if parameter.kind in TEMPORAL and not (phrase.when and phrase.when.recurring):
                return "date"
            return "text" if parameter.kind is Kind.TEXT and words.endswith(value) else "part"
    return None


def without_values(text: str, reading: Reading) -> str:
    """The message with each argument's words replaced, once, by a word that means nothing."""
    values = [value for value in reading.typed.values() if isinstance(value, str) and value]
    for value in sorted(values, key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "x", text, count=1)
    return text


def may_wait(text: str, reading: Reading) -> bool:
    """Whether words that no argument took hint at a time or a condition that we can't read."""
    rest = without_values(text, reading)
    return may_name_time(rest) or bool(_CONDITION.search(rest))


def in_doubt(at_once: Reading, later: Reading, phrase: TimePhrase) -> Reading:
    later = replace(later, when=phrase.when)
    return replace(at_once, later=later, time_words=phrase.words, time_problem=phrase.problem)
