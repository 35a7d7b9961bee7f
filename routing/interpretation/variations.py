"""A follow-up that repeats an earlier call with other values: "same in prod", "again"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from routing.actions.model import Action
from routing.actions.parameters import Kind, Parameter
from routing.earlier import EarlierCall
from routing.interpretation import units
from routing.interpretation.grounding import Grounded, ground
from routing.interpretation.reading import Typed
from routing.interpretation.values import FLAG_WORDS, NUMBERS, TEMPORAL, is_valid
from routing.interpretation.vocabulary import (
    AUXILIARIES,
    GRAMMAR,
    JOINERS,
    LIMITS,
    PLACES,
    RELATIVES,
    declared,
    is_id,
    is_prose,
    is_wording,
    word_set,
)
from routing.interpretation.words import Word, stem, stems
from routing.numbers import is_number_word
from routing.text import unquote
from routing.times.phrases import time_stretches

REPEATS = word_set("again retry redo rerun re-run repeat")
_STRONG_ECHOES = REPEATS | word_set("same likewise ditto too also about")
ECHOES = _STRONG_ECHOES | word_set("well and now then next plus")
"""Words that point back at the call before."""
CORRECTIONS = word_set("no nope nah actually sorry oops wait meant mean instead rather make change")
_LIGHT = word_set("do go try set use thing run time another only way")
_QUESTIONS = word_set("who what which where why how who's what's where's how's")
_STATES = (AUXILIARIES - word_set("do can could will would")) | word_set(
    "it's that's he's she's they're we're i'm i've there's"
)


@dataclass(frozen=True)
class Variation:
    changed: dict[str, Typed]
    unused: tuple[str, ...]
    is_correction: bool
    is_clear: bool
    """False if an ordinary word became a value on no more than an "and" or a "now"."""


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
    asking = {w.clause for w in words if grounded.owner(w) or w.lower in REPEATS | {"same"}}
    said = [word for word in grounded.free_words() if word.clause in asking]
    if not asking or any(_rules_out(word, words) for word in said):
        return None
    asks_again = any(word.lower in REPEATS | {"do"} for word in said)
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
    is_clear = any(word.lower in _STRONG_ECHOES for word in words) or all(
        _is_evident(parameter, grounded.typed[parameter.name]) for parameter in grounded.places
    )
    return Variation(grounded.typed, tuple(unused), is_correction, is_clear)


def _rules_out(word: Word, words: Sequence[Word]) -> bool:
    """Whether the word makes its clause a negation, a condition, a statement or a question."""
    opens_correction = word.lower in CORRECTIONS and (word == words[0] or word.lower != "no")
    is_question = word.lower in _QUESTIONS and not any(each.lower == "about" for each in words)
    return (word.lower in LIMITS and not opens_correction) or word.lower in _STATES or is_question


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
    scores = {
        parameter: sum(_fit(grounded, index, parameter, before))
        for parameter in grounded.action.parameters
        if parameter.name not in grounded.typed and _may_take(parameter, word, is_plain)
    }
    if scores:
        parameter = max(scores, key=scores.__getitem__)
        grounded.take(parameter, word.start, _end_of_value(grounded, index, parameter))
        if word.quoted:
            grounded.typed[parameter.name] = unquote(word.text)


def _may_take(parameter: Parameter, word: Word, is_plain: bool) -> bool:
    if parameter.kind in NUMBERS:
        return bool(re.match(r"[#+$-]?\d[\d.,]*[a-z%]*$", word.lower)) or is_number_word(word.lower)
    if parameter.kind is Kind.CHOICE:
        return parameter.required and not word.text.isdigit()  # To be refused by name.
    if is_prose(parameter):
        return word.quoted
    return parameter.kind is Kind.TEXT or (not is_plain and is_valid(parameter, word.text))


def _fit(
    grounded: Grounded, index: int, parameter: Parameter, before: EarlierCall
) -> Iterator[int]:
    """Points for each sign that the word is this parameter's."""
    words, action = grounded.words, grounded.action
    previous = words[index - 1].lower if index else ""
    following = words[index + 1].lower if index + 1 < len(words) else ""
    if {stem(previous), stem(following)} & set(stems(parameter.name)):
        yield 8
    if parameter.kind in NUMBERS:
        yield 8 if units.names_unit(parameter, following) else 3
    if previous in PLACES - {"for"}:
        leads = (f"{previous} {{{parameter.name}}}", f"{previous}-{parameter.name}")
        phrasings = " ".join([action.name, *action.examples])
        is_first = parameter is action.parameters[0]
        yield 4 if any(lead in phrasings for lead in leads) else -1 if is_first else 0
    if parameter.name in before.values:
        old, new = _shape(str(before.values[parameter.name])), _shape(words[index].text)
        yield 1 + 2 * (old == new) + 2 * (old[0] == new[0] and old[0] in "@#0")
    if parameter.kind is Kind.CHOICE:
        yield -2


def _shape(value: str) -> str:
    """`web-3` and `db-12` are both `a-0`."""
    letters = re.sub(r"[A-Z]+", "A", re.sub(r"[a-z]+", "a", value))
    return re.sub(r"\d+", "0", letters) or " "


def _end_of_value(grounded: Grounded, index: int, parameter: Parameter) -> int:
    """A number keeps the unit after it, to be checked when it is parsed."""
    word, following = grounded.words[index], grounded.words[index + 1 : index + 2]
    if parameter.kind in NUMBERS and following and units.unit_of(following[0].text):
        return following[0].end
    return word.end
