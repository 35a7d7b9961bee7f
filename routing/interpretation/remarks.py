"""Messages that ask for no call: chatter, and questions about how something is done."""

import re
from dataclasses import replace

from routing.actions.catalog import Catalog
from routing.actions.model import Action
from routing.interpretation.classifying import SURE
from routing.interpretation.members import member_names
from routing.interpretation.reading import Reading
from routing.interpretation.vocabulary import GRAMMAR, LIMITS, declared, is_id
from routing.interpretation.words import Word, split_words

_HOW_TO = re.compile(r"(?:\w+,? )?how (?:(?:do|can|could|would|should) (?:i|we|you)|to) ", re.I)
_CHATTER_WORDS = 4


def asked_how(text: str) -> str | None:
    """For "how do I deploy?", the request that it is about."""
    opening = _HOW_TO.match(text)
    return text[opening.end() :].rstrip("? ") if opening else None


def is_authors_how(action: Action) -> bool:
    """Whether the action is one that people ask for with "how do I"."""
    return any(map(_HOW_TO.match, action.examples))


def with_plausible_offers(text: str, reading: Reading, catalog: Catalog) -> Reading:
    """Offer an action only if the classifier leans to it, or the message has a word of its."""
    if reading.action:
        needs_values = any(parameter.required for parameter in catalog[reading.action].parameters)
        is_sure = reading.action_confidence >= SURE and (reading.typed or not needs_values)
        if is_sure or reading.borrowed or reading.by_example:
            return reading
    words = [word for word in split_words(text) if word.lower not in GRAMMAR | LIMITS]
    spoken_of = [name for name in reading.candidates if _speaks_of(words, catalog[name])]
    is_short = len(split_words(text)) <= _CHATTER_WORDS
    has_value = any(word.quoted or is_id(word.text) for word in words)
    if not spoken_of and not has_value and (is_short or reading.why == "mention"):
        why = "chatter" if reading.why in ("request", "mention") else reading.why
        return Reading(None, confidence=reading.confidence, why=why, model=reading.model)
    leading = reading.candidates[:1] if reading.action or reading.why == "request" else ()
    return replace(reading, candidates=tuple(dict.fromkeys([*leading, *spoken_of])))


def _speaks_of(words: list[Word], action: Action) -> bool:
    for word in words:
        if len(word.bare) > 2 and declared(action).has(word.bare):
            return True
        if any(member_names(parameter).spelled(word.bare) for parameter in action.parameters):
            return True
    return False
