"""Messages that ask for no call: chatter, and questions about how something is done."""

import re
from collections.abc import Mapping, Sequence

from routing.actions.model import Action
from routing.interpretation.language.members import member_names
from routing.interpretation.language.vocabulary import NO_NAMES, declared, is_id, is_wording
from routing.interpretation.language.words import Word, split_words

_HOW_TO = re.compile(r"(?:\w+,? )?how (?:(?:do|can|could|would|should) (?:i|we|you)|to) ", re.I)
_ABOUT_ONESELF = re.compile(r"(?:\w+,? )?(?:(?:i'm|i am|we're) \w+ing|i'll|let me think)\b", re.I)
_CHATTER_WORDS = 4
_PLAUSIBLE = 0.05
_LIKELY = 0.3


def asked_how(text: str) -> str | None:
    """For "how do I deploy?", the request that it is about."""
    opening = _HOW_TO.match(text)
    return text[opening.end() :].rstrip("? ") if opening else None


def is_aside(text: str) -> bool:
    """Whether the sender says what they themselves are doing."""
    return bool(_ABOUT_ONESELF.match(text))


def is_authors_how(action: Action) -> bool:
    """Whether the action is one that people ask for with "how do I"."""
    return any(map(_HOW_TO.match, action.examples))


def plausible(
    text: str, ranked: Sequence[tuple[str, float]], offered: Mapping[str, Action]
) -> tuple[str, ...]:
    """The actions worth offering: the classifier leans to them, or the message has their words."""
    words = [word for word in split_words(text) if word.lower not in NO_NAMES]
    is_short = len(text.split()) <= _CHATTER_WORDS
    is_small_talk = (is_short or is_aside(text)) and not _names_something(words)
    kept = []
    for index, (name, probability) in enumerate(ranked):
        needs_values = any(parameter.required for parameter in offered[name].parameters)
        if is_small_talk and is_aside(text):
            continue
        if is_small_talk:
            is_likely = probability >= _LIKELY and not needs_values
        elif is_short and any(word.text.isdigit() for word in words):
            is_likely = probability >= _LIKELY  # Any number fills some parameter.
        else:
            is_likely = probability >= _PLAUSIBLE or index == 0
        if is_likely or _speaks_of(words, offered[name]):
            kept.append(name)
    return tuple(kept)


def _names_something(words: Sequence[Word]) -> bool:
    if any(word.quoted or is_id(word.text) for word in words):
        return True
    return any(not is_wording(word.bare) for word in words[1:])


def _speaks_of(words: Sequence[Word], action: Action) -> bool:
    for word in words:
        if len(word.bare) > 2 and declared(action).has(word.bare):
            return True
        if any(member_names(parameter).spelled(word.bare) for parameter in action.parameters):
            return True
    return False
