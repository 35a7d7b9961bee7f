"""Each thing that a person can do to a draft, as a pure step to the reading that results.

A step records what was done. Whether the call then needs a click is for `policy/clicks.py`.
"""

import re
from collections.abc import Mapping
from dataclasses import replace

from routing import sentences
from routing.actions.model import Action
from routing.calls import Call
from routing.confirmation.drafts import Draft
from routing.interpretation.reading import Doubt, Edit, Reading, Typed
from routing.interpretation.values import retype
from routing.people import ChatUser
from routing.times.clocks import CLOCK
from routing.times.phrases import TimePhrase
from routing.times.when import When


def _edited(reading: Reading, *edits: Edit) -> Reading:
    return replace(reading, picked=True, edits=(*reading.edits, *edits))


def accept_action(reading: Reading) -> Reading:
    return _edited(reading)


def change_action(reading: Reading, name: str, reread: Reading | None) -> Reading:
    """`reread` is the message read as that action; `None` if the classifier gave no answer."""
    if reread is None:
        reread = replace(reading, typed={}, guessed={}).doubted(Doubt.NOT_REREAD)
    return _edited(replace(reread, action=name), Edit.CHANGED_ACTION)


def give_value(reading: Reading, name: str, value: str, *, free_text: bool = False) -> Reading:
    unused = tuple(words for words in reading.unused if words.casefold() != value.casefold())
    given = replace(_with_values(reading, {name: value}), unused=unused)
    return _edited(given, Edit.TYPED_TEXT if free_text else Edit.GAVE_VALUE)


def give_values(reading: Reading, values: Mapping[str, Typed], answer: Reading) -> Reading:
    """`answer` is the reading of the sentence that gave them, and its doubts come along."""
    given = _with_values(reading, values)
    guessed = {name: words for name, words in answer.guessed.items() if name in values}
    doubted = replace(
        given,
        unused=(*given.unused, *answer.unused),
        guessed={**given.guessed, **guessed},
        doubts=(*given.doubts, *answer.doubts),
    )
    return _edited(doubted, Edit.TYPED_TEXT)


def run_now(reading: Reading, *, typed: bool = False) -> Reading:
    at_once = replace(reading, later=None, when=None)
    return _edited(at_once, Edit.TYPED_NOW) if typed else _edited(at_once)


def run_later(reading: Reading) -> Reading:
    return _edited(reading.later or reading)


def give_time(reading: Reading, phrase: TimePhrase | None) -> Reading:
    """If the answer is no whole time, the reading asks again."""
    later = reading.later or reading
    if when := whole_time(phrase):
        return _edited(replace(later, when=when))
    words = phrase.words if phrase else reading.time_words
    return replace(reading, later=later, time_words=words, time_problem=time_problem(phrase))


def whole_time(phrase: TimePhrase | None) -> When | None:
    return phrase.when if phrase and not phrase.rest else None


def time_problem(phrase: TimePhrase | None) -> str:
    return phrase.problem if phrase and phrase.problem else sentences.NOT_A_TIME


def with_hour(reading: Reading, answer: str) -> str | None:
    """An hour alone completes or corrects what was said, and keeps its day or its repeat."""
    hour = re.fullmatch(rf"(?:at )?({CLOCK})", answer.lower())
    if hour is None:
        return None
    day = re.sub(rf"\bat {CLOCK}|\b\d\d?:\d\d\b|\blater\b", "", reading.time_words.lower())
    return f"{day.strip()} at {hour[1]}".strip()


def fill_in(reading: Reading, values: Mapping[str, Typed | None], when: When | None) -> Reading:
    """A page of a form. `None` takes a value away."""
    later = reading.later and fill_in(reading.later, values, reading.later.when)
    filled = replace(_with_values(reading, values), unused=(), when=when, later=later)
    return _edited(filled, Edit.FILLED_IN)


def press_run(reading: Reading) -> Reading:
    return _edited(reading, Edit.PRESSED_RUN)


def reopen(call: Call, action: Action) -> Draft:
    """A held call as a draft, so that it can be edited."""
    typed, people = {}, {}
    for parameter in action.parameters:
        value = call.arguments[parameter.name]
        if value is not None:
            typed[parameter.name] = retype(parameter, value)
        if isinstance(value, dict):
            person = ChatUser.stored(value)
            people[str(person)] = person
    reading = Reading(action.name, typed, call.confidence, model=call.model, when=call.when)
    return Draft(
        call.id,
        call.origin,
        "values",
        reading,
        asked_at=call.asked_at,
        mentions=people,
        arguments=call.public_arguments,
    )


def _with_values(reading: Reading, values: Mapping[str, Typed | None]) -> Reading:
    merged = {**reading.typed, **values}
    typed = {name: value for name, value in merged.items() if value is not None}
    guessed = {name: words for name, words in reading.guessed.items() if name not in values}
    borrowed = tuple(name for name in reading.borrowed if name not in values)
    either = {name: each for name, each in reading.either.items() if name not in values}
    return replace(reading, typed=typed, guessed=guessed, borrowed=borrowed, either=either)
