"""No word is lost: each is part of a value, or mere wording, or else named as unused.

This stands between every classifier and the policy.
"""

from dataclasses import replace

from routing.actions.model import Action
from routing.actions.parameters import Kind, Parameter
from routing.interpretation.accounting.grounding import Grounded, ground
from routing.interpretation.accounting.leftovers import Leftovers
from routing.interpretation.accounting.limiting import excluded
from routing.interpretation.accounting.neighbours import Neighbours
from routing.interpretation.language.members import resembles
from routing.interpretation.language.vocabulary import GRAMMAR, declared, is_prose, is_shortening
from routing.interpretation.language.words import Word
from routing.interpretation.reading import Reading

_UNSURE = 0.5


def account(message: str, action: Action, reading: Reading) -> Reading:
    """The reading with its values as the message has them, and with what it leaves out."""
    grounded = ground(message, action, dict(reading.typed))
    for parameter in list(excluded(Neighbours(grounded))):
        grounded.rule_out(parameter)
    guessed = _judge_unnamed_members(grounded)
    if _take_only_stranger(grounded):
        reading = replace(reading, confidence=min(reading.confidence, _UNSURE))
    unused = Leftovers(grounded).stretches()
    return replace(reading, typed=grounded.typed, unused=unused, guessed=guessed)


def _judge_unnamed_members(grounded: Grounded) -> dict[str, str]:
    """Return the guesses. An unknown name in a member's place becomes the value, to be refused."""
    guessed = {}
    missing = grounded.action.missing(grounded.typed)
    wanting = [*grounded.unnamed, *missing]
    for parameter in [p for p in wanting if p.members]:
        strangers = Leftovers(grounded).strangers()
        near = [word for word in strangers if _is_near_name(grounded, word, parameter)]
        only = strangers if len(strangers) == len(wanting) == 1 else []
        word = next(iter(near + only), None)
        if (
            word
            and parameter.kind is Kind.CHOICE
            and (near or _is_a_name(grounded, word, parameter))
        ):
            grounded.take(parameter, word.start, word.end)
        elif parameter in missing:
            continue
        elif word is None and grounded.typed.get(parameter.name) == parameter.default:
            grounded.drop(parameter)
        elif word := word or _only_undeclared(grounded):
            guessed[parameter.name] = word.text
            grounded.place(parameter, word.start, word.end)
        else:
            guessed[parameter.name] = ""
    return guessed


def _take_only_stranger(grounded: Grounded) -> bool:
    """If one name is missing and an unknown word ends the request, that is very likely the name."""
    missing = grounded.action.missing(grounded.typed)
    if len(missing) != 1 or missing[0].kind not in (Kind.TEXT, Kind.USER) or is_prose(missing[0]):
        return False
    strangers = Leftovers(grounded).strangers()
    if len(strangers) != 1 or strangers[0] == grounded.words[0] or not _is_plain(strangers[0]):
        return False
    if missing[0].kind is Kind.TEXT and strangers[0] != grounded.words[-1]:
        return False
    grounded.take(missing[0], strangers[0].start, strangers[0].end)
    return True


def _is_near_name(grounded: Grounded, word: Word, parameter: Parameter) -> bool:
    chosen = grounded.typed.get(parameter.name)
    members = [chosen] if isinstance(chosen, str) else parameter.choices.values()
    return _is_plain(word) and any(resembles(word.bare, member) for member in members)


def _is_a_name(grounded: Grounded, word: Word, parameter: Parameter) -> bool:
    """Whether a stranger in a member's place names something else than the member."""
    chosen = str(grounded.typed.get(parameter.name, "")).casefold()
    is_part = bool(chosen) and (
        word.bare in chosen or chosen in word.bare or is_shortening(word.bare, chosen)
    )
    is_verb = word == grounded.words[0]
    is_expected = parameter.required or grounded.message[: word.start].lower().endswith(" in ")
    return is_expected and _is_plain(word) and not (is_part or is_verb)


def _is_plain(word: Word) -> bool:
    """A path or a link is no name, and the member may well be inside it."""
    return not any(mark in word.text for mark in "/:")


def _only_undeclared(grounded: Grounded) -> Word | None:
    """The word that a guess must have come from, if only one could have given it."""
    known = declared(grounded.action)
    words = [w for w in grounded.free_words() if w.lower not in GRAMMAR and not known.has(w.bare)]
    words = [word for word in words if word != grounded.words[0]] or words
    return words[0] if len(words) == 1 else None
