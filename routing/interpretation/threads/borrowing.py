"""Filling what a request leaves out from what its thread already shows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from routing.actions.model import Action
from routing.actions.parameters import Kind, Parameter
from routing.earlier import EarlierCall
from routing.errors import InvalidValueError
from routing.interpretation.language.members import member_names
from routing.interpretation.language.vocabulary import (
    GRAMMAR,
    PEOPLE,
    PLACES,
    PRONOUNS,
    is_id,
    is_prose,
    is_shortening,
    may_hold_id,
    names_a_person,
    parameter_stems,
    word_set,
)
from routing.interpretation.language.words import split_words, stem, stems
from routing.interpretation.reading import Reading, Typed
from routing.interpretation.values import NUMBERS, is_numbered_thing, is_valid

_SENTENCE_CHARACTERS = 200
_IDS = frozenset(stems("id number index key"))
_PERSONAL = word_set("him her he she his")
_PLURAL = word_set("them both those these")


def named_in(sentence: str) -> dict[str, str]:
    """The fields that a one-line result names, as "Opened ticket 43." names `ticket`."""
    if len(sentence) > _SENTENCE_CHARACTERS or "\n" in sentence.strip():
        return {}
    if not may_hold_id(sentence):
        return {}
    pairs = pairwise(split_words(sentence))
    return {
        noun.lower: word.text
        for noun, word in pairs
        if noun.text.isalpha() and noun.lower not in GRAMMAR and is_id(word.text)
    }


def names_an_id(field: str) -> bool:
    """Whether a field only says which record this is. A `key` may be a credential."""
    return stems(field)[-1:] in (["id"], ["index"]) or stems(field) == ["number"]


def newest_first(earlier: Sequence[EarlierCall]) -> Iterator[list[EarlierCall]]:
    """The calls of each earlier message."""
    messages = [list(calls) for _, calls in groupby(earlier, key=lambda call: call.request)]
    return reversed(messages)


def borrow(
    message: str, action: Action, reading: Reading, earlier: Sequence[EarlierCall]
) -> Reading:
    """A request that has all that it requires borrows nothing, unless it says "it" or "there"."""
    typed = {
        name: value
        for name, value in reading.typed.items()
        if not (isinstance(value, str) and _is_pronoun(action, name, value, message))
    }
    if not earlier and len(typed) == len(reading.typed):
        return reading
    words = {word.bare for word in split_words(message)}
    guessed = dict(reading.guessed)
    for name in [name for name, source in guessed.items() if source.lower() in PRONOUNS | {""}]:
        if _find(action, action.by_name[name], typed, words, earlier):
            del typed[name], guessed[name]  # What the thread shows is better than a guess.
    missing = action.missing(typed)
    found = {}
    for parameter in missing:
        shown = _find(action, parameter, typed, words, earlier)
        if values := [each for each in shown if not _is_left_over(parameter, each, reading)]:
            found[parameter] = values
    latest = next(newest_first(earlier), [])
    subject = next(iter(typed.values()), None)
    is_known = any(subject in call.values.values() for call in latest)
    points_back = is_known and not words.isdisjoint(("it", "its", "there"))
    for parameter in action.parameters if found or points_back else ():
        # "restart it" is about the same place as well as the same thing.
        if parameter.kind is Kind.CHOICE and not parameter.required and parameter.name not in typed:
            found[parameter] = _find(action, parameter, typed, words, earlier, only_latest=True)
    sure = {p.name: values[0] for p, values in found.items() if len(values) == 1}
    either = {p.name: tuple(map(str, values)) for p, values in found.items() if len(values) > 1}
    reading = replace(reading, typed=typed | sure, guessed=guessed, borrowed=tuple(sure))
    if len(either) == 1 and words & _PLURAL:
        ((name, each),) = either.items()
        reading = replace(reading, borrowed=(*sure, name))
        first, *then = (replace(reading, typed={**reading.typed, name: v}) for v in each)
        return replace(first, then=tuple(then))
    return replace(reading, either=either)


def _is_left_over(parameter: Parameter, value: Typed, reading: Reading) -> bool:
    """Whether the message names the value and doesn't ask for it, as "all except api" does."""
    text = " ".join(reading.unused)
    words = split_words(text)
    members = {mention.member for mention in member_names(parameter).mentions(text, words)}
    return value in members | {word.text for word in words}


def _is_pronoun(action: Action, name: str, value: str, message: str) -> bool:
    if not PRONOUNS.issuperset(value.lower().split() or [""]):
        return False
    is_quoted = any(word.quoted and value in word.text for word in split_words(message))
    parameter = action.by_name[name]
    takes_it = parameter.members or is_prose(parameter) or _one_counts(parameter, message)
    return not (is_quoted or takes_it)


def _one_counts(parameter: Parameter, message: str) -> bool:
    """Whether "one" is an amount, as in "to one" and "one replica", and unlike "that one"."""
    if parameter.kind not in NUMBERS or is_numbered_thing(parameter):
        return False
    words = ["", *(word.lower for word in split_words(message)), ""]
    return any(
        (before in PLACES and after != "of") or stem(after) in parameter_stems(parameter)
        for before, word, after in zip(words, words[1:], words[2:], strict=False)
        if word == "one"
    )


def _find(
    action: Action,
    parameter: Parameter,
    stated: dict[str, Typed],
    words: set[str],
    earlier: Sequence[EarlierCall],
    *,
    only_latest: bool = False,
) -> list[Typed]:
    """The values that suit the parameter best in the latest message that has any."""
    if is_prose(parameter) or parameter.secret or parameter.kind is Kind.FLAG:
        return []
    for calls in newest_first(earlier):
        scored = [
            (score, value)
            for call in calls
            if parameter.members or words & PRONOUNS or not _is_about_another(call, stated)
            for field, value in [*call.values.items(), *call.results.items()]
            if value not in stated.values() or stated.get(parameter.name) == value
            if (score := _suits(action, parameter, call, field, value, words))
        ]
        if scored or only_latest:
            best = max((score for score, _ in scored), default=0)
            return list(dict.fromkeys(value for score, value in scored if score == best))
    return []


def _is_about_another(call: EarlierCall, stated: dict[str, Typed]) -> bool:
    """The version that api got is no version for worker."""
    subject = next(iter(call.values), "")
    return subject in stated and stated[subject] != call.values[subject]


def _suits(
    action: Action,
    parameter: Parameter,
    call: EarlierCall,
    field: str,
    value: Typed,
    words: set[str],
) -> int:
    """How well an earlier value or a result's field suits a parameter; zero if it doesn't."""
    own, theirs = set(stems(parameter.name)), set(stems(field))
    things = set(stems(f"{action.name} {parameter.name}"))
    is_same_kind_of_thing = not call.action or not things.isdisjoint(stems(call.action))
    if own == theirs:
        return 4 if is_same_kind_of_thing or not own <= _IDS or words & PRONOUNS else 0
    if not is_valid(parameter, value):
        return 0
    if parameter.members:
        return 3
    if any(is_shortening(a, b) or is_shortening(b, a) for a in own - _IDS for b in theirs - _IDS):
        return 3 if bool(own & _IDS) == bool(theirs & _IDS) or parameter.kind is Kind.INTEGER else 1
    names_the_thing = bool(own & _IDS or own & set(stems(call.action)))
    if theirs <= _IDS and names_the_thing and is_same_kind_of_thing:
        return 3 if own & theirs else 2
    if own & PEOPLE and theirs & (PEOPLE | {"nam"}) and words & _PERSONAL:
        return 2
    # What this action takes under the field's own name is no value for another parameter.
    return int(field not in action.by_name and _fits_by_form(parameter, call, field, words))


def _fits_by_form(parameter: Parameter, call: EarlierCall, field: str, words: set[str]) -> bool:
    """Whether "it" may lend a value under another name, as a release's tag is a version.

    It has to match the parameter's pattern. A live list checks it later.
    """
    value = call.values.get(field)
    if not isinstance(value, str) or value.isdigit() or words.isdisjoint(PRONOUNS):
        return False
    is_subject = field == next(iter(call.values))
    if parameter.live:
        return is_subject and not names_a_person(parameter)
    return parameter.has_pattern and not is_subject and _matches(parameter, value)


def _matches(parameter: Parameter, value: str) -> bool:
    try:
        parameter.load(value)
    except InvalidValueError:
        return False
    return True
