"""A follow-up that repeats an earlier call with other values: "same in prod", "again"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from routing.actions.model import Action, Effect
from routing.actions.parameters import Kind, Parameter
from routing.earlier import EarlierCall
from routing.interpretation.accounting.grounding import Grounded, ground
from routing.interpretation.accounting.leftovers import Leftovers
from routing.interpretation.language import units
from routing.interpretation.language.vocabulary import (
    AUXILIARIES,
    GRAMMAR,
    JOINERS,
    LIMITS,
    LOOKS,
    PLACES,
    RELATIVES,
    declared,
    is_id,
    is_prose,
    is_wording,
    leads,
    names_a_person,
    word_set,
)
from routing.interpretation.language.words import Word, split_words, stem, stems
from routing.interpretation.reading import Typed
from routing.interpretation.values import FLAG_WORDS, NUMBERS, TEMPORAL, is_valid
from routing.numbers import is_number_word
from routing.text import unquote
from routing.times.phrases import time_stretches

REPEATS = word_set("again retry redo rerun re-run repeat")
_STRONG_ECHOES = REPEATS | word_set("same likewise ditto too also about")
ECHOES = _STRONG_ECHOES | word_set("well and now then next plus")
"""Words that point back at the call before."""
_OBJECTIONS = word_set("no nope nah actually sorry oops wait meant")
CORRECTIONS = _OBJECTIONS | word_set("mean instead rather make change")
_ONCE_MORE = re.compile(r"one more time|once more", re.IGNORECASE)
_LIGHT = word_set("do go try set use thing run time another only way last past promote bump")
_QUESTIONS = word_set("who what which where why how who's what's where's how's")
_STATES = (AUXILIARIES - {"do"}) | word_set("it's that's he's she's they're we're i'm i've there's")


@dataclass(frozen=True)
class Variation:
    changed: dict[str, Typed]
    unused: tuple[str, ...]
    is_correction: bool
    """Whether it is in place of the earlier call, as a bare "staging" is, and not as well."""
    is_clear: bool
    """False if an ordinary word took the place of an id, or had only an "and" to announce it."""


def opens_correction(message: str) -> bool:
    return any(word.lower in _OBJECTIONS for word in split_words(message)[:2])


def points_back(message: str) -> bool:
    """Whether it opens as only a follow-up does."""
    words = [word.lower for word in split_words(message) if word.lower not in GRAMMAR - {"again"}]
    return bool(words) and words[0] in ("same", "likewise", "ditto", "again")


def vary(message: str, action: Action, before: EarlierCall) -> Variation | None:
    """The values that the message changes, if it says nothing else than to do so."""
    grounded = ground(message, action, {}, takes_any_named=True)
    words = grounded.words
    if not words or grounded.rivals:
        return None
    is_correction = any(word.lower in CORRECTIONS for word in words)
    echoes = any(word.lower in ECHOES for word in words)
    _take_times(grounded)
    _take_flags(grounded)
    for index, word in enumerate(words):
        if grounded.owner(word) is None:
            _take_value(grounded, index, before, is_expected=echoes or is_correction)
    again = [w for w in words if w.lower in REPEATS or _ONCE_MORE.match(message, w.start)]
    same = [word for word in words if word.lower == "same"]
    asking = {word.clause for word in words if grounded.owner(word) or word in again + same}
    said = [w for w in grounded.free_words() if w.clause in asking and w not in again]
    if not asking or any(_rules_out(word, words) for word in said):
        return None
    asks_again = bool(again) or any(word.lower == "do" for word in said)
    if _has_list(grounded) or not (grounded.typed or asks_again):
        return None
    other = [word for word in said if not _is_small_talk(word, action)]
    # "promote to prod" has one word of its own, which the card names; a sentence has more.
    has_evidence = any(_is_evident(p, grounded.typed[p.name]) for p in grounded.places)
    if other and not (len(other) == 1 and has_evidence and (echoes or _opens(other[0], words))):
        return None
    after = [word for word in words if word.clause > max(asking)]
    stray = [word for word in after if word.lower in LIMITS or is_id(word.text)]
    changes = [word for word in said if word.lower in RELATIVES - {"another"} and grounded.typed]
    unused = dict.fromkeys(word.text for word in [*other, *changes, *stray])
    unused |= dict.fromkeys(Leftovers(grounded).labelled_values())
    plain = [p for p in grounded.places if not _is_evident(p, grounded.typed[p.name])]
    is_pointed = any(word.lower in _STRONG_ECHOES for word in words)
    is_clear = all(is_pointed and not is_id(str(before.values.get(p.name))) for p in plain)
    # Where a value was still missing, bare values answer the question instead.
    was_whole = not action.missing(before.values)
    is_instead = is_correction or (was_whole and not (echoes or again))
    return Variation(grounded.typed, tuple(unused), is_instead, is_clear)


def _rules_out(word: Word, words: Sequence[Word]) -> bool:
    """Whether the word makes its clause a negation, a condition, a statement or a question."""
    is_objection = word.lower in CORRECTIONS and (word == words[0] or word.lower != "no")
    is_question = word.lower in _QUESTIONS and not any(each.lower == "about" for each in words)
    following = words[words.index(word) + 1 :][:1]
    is_polite = any(each.lower in ("you", "u", "we", "i") for each in following)
    is_statement = word.lower in _STATES and not is_polite
    return (word.lower in LIMITS and not is_objection) or is_statement or is_question


def _has_list(grounded: Grounded) -> bool:
    """In "same for ann and bo", both names are one parameter's."""
    words = grounded.words
    triples = zip(words, words[1:], words[2:], strict=False)
    return any(
        b.lower in JOINERS and grounded.owner(a) and grounded.owner(c) for a, b, c in triples
    )


def _is_small_talk(word: Word, action: Action) -> bool:
    if word.lower in GRAMMAR | ECHOES | CORRECTIONS | _LIGHT | RELATIVES:
        return True
    if action.effect is Effect.READ and word.lower in LOOKS:
        return True
    return word.bare.isalpha() and stem(word.bare) in declared(action).everything


def _opens(word: Word, words: Sequence[Word]) -> bool:
    return word == next(each for each in words if each.clause == word.clause)


def _is_evident(parameter: Parameter, value: Typed) -> bool:
    return parameter.kind is not Kind.TEXT or is_id(str(value))


def _take_times(grounded: Grounded) -> None:
    timed = [p for p in grounded.action.parameters if p.kind in (*TEMPORAL, Kind.DURATION)]
    for start, end in time_stretches(grounded.message) if timed else ():
        fitting = [p for p in timed if is_valid(p, grounded.message[start:end])]
        if len(fitting) == 1 and fitting[0].name not in grounded.typed:
            grounded.take(fitting[0], start, end)


def _take_flags(grounded: Grounded) -> None:
    for parameter in grounded.action.parameters:
        if parameter.kind is not Kind.FLAG or parameter.name in grounded.typed:
            continue
        named = [word for word in grounded.free_words() if stem(word.bare) in stems(parameter.name)]
        if named and not any(word.lower in FLAG_WORDS for word in named):
            grounded.place(parameter, named[0].start, named[-1].end)
            grounded.typed[parameter.name] = "yes"


def _take_value(grounded: Grounded, index: int, before: EarlierCall, *, is_expected: bool) -> None:
    """Give a number or a name to the one parameter that it suits best."""
    word = grounded.words[index]
    is_number = is_number_word(word.lower) and word.lower != "one"
    is_plain = not (is_number or word.quoted or is_id(word.text))
    if is_plain and (not is_expected or is_wording(word.bare) or word.lower in LIMITS):
        return
    if is_plain and ("'" in word.bare or _is_small_talk(word, grounded.action)):
        return
    evidence = {
        parameter: _evidence(grounded, index, parameter, before)
        for parameter in grounded.action.parameters
        if parameter.name not in grounded.typed and _may_take(parameter, word, is_plain, before)
    }
    if not evidence:
        return
    parameter = max(evidence, key=evidence.__getitem__)
    best = evidence[parameter]
    # With nothing to announce it, "502" or "@maria" is a value only if it is like the one before.
    is_last = word == grounded.words[-1]
    is_announced = is_expected or best.is_labelled or best.is_led
    if is_announced or (is_last and best.is_alike and best.was_given and not is_number):
        grounded.take(parameter, word.start, _end_of_value(grounded, index, parameter))
        if word.quoted:
            grounded.typed[parameter.name] = unquote(word.text)


def _may_take(parameter: Parameter, word: Word, is_plain: bool, before: EarlierCall) -> bool:
    if word.text.startswith("@") and not str(before.values.get(parameter.name)).startswith("@"):
        return names_a_person(parameter)
    if parameter.kind in NUMBERS:
        return bool(re.match(r"[#+$-]?\d[\d.,]*[a-z%]*$", word.lower)) or is_number_word(word.lower)
    if parameter.kind is Kind.CHOICE:
        return parameter.required and not word.text.isdigit()  # To be refused by name.
    if is_prose(parameter):
        return word.quoted
    return parameter.kind is Kind.TEXT or (not is_plain and is_valid(parameter, word.text))


class _Evidence(NamedTuple):
    """That a word is a parameter's value, weightiest first, so that tuples compare by them."""

    is_labelled: bool
    """The parameter's name or unit stands beside it."""
    is_led: bool
    """It follows the preposition that the parameter's value follows in the author's words."""
    is_of_its_type: bool
    is_alike: bool
    """It starts as the earlier value does: with the same sigil, a digit or a letter."""
    was_given: bool
    is_no_subject: bool
    """A number more likely changes an amount than which order is meant; so does "to"."""
    has_its_shape: bool


def _evidence(
    grounded: Grounded, index: int, parameter: Parameter, before: EarlierCall
) -> _Evidence:
    words, action = grounded.words, grounded.action
    word = words[index]
    previous = words[index - 1].lower if index else ""
    following = words[index + 1].lower if index + 1 < len(words) else ""
    is_number = parameter.kind in NUMBERS
    earlier = str(before.values.get(parameter.name, ""))
    old, new = _shape(earlier), _shape(word.text)
    is_named = not {stem(previous), stem(following)}.isdisjoint(stems(parameter.name))
    is_later = parameter is not action.parameters[0]
    return _Evidence(
        is_labelled=is_named or (is_number and units.names_unit(parameter, following)),
        is_led=previous in leads(action, parameter) - {"for"},
        is_of_its_type=parameter.kind is not Kind.CHOICE and (is_number or new != "0"),
        is_alike=old[0].lower() == new[0].lower(),
        was_given=earlier not in ("", str(parameter.default)),
        is_no_subject=is_later and (is_number or previous in PLACES - {"for"}),
        has_its_shape=old == new,
    )


def _shape(value: str) -> str:
    """`web-3` and `db-12` are both `a-0`, and a version is the same with or without its v."""
    value = re.sub(r"^v(?=\d)", "", value)
    letters = re.sub(r"[A-Z]+", "A", re.sub(r"[a-z]+", "a", value))
    return re.sub(r"\d+", "0", letters) or " "


def _end_of_value(grounded: Grounded, index: int, parameter: Parameter) -> int:
    """A number keeps the unit after it, to be checked when it is parsed."""
    word, following = grounded.words[index], grounded.words[index + 1 : index + 2]
    if parameter.kind in NUMBERS and following and units.unit_of(following[0].text):
        return following[0].end
    return word.end
