"""Where a message could be split: between the items of a list, or between requests."""

import re
from collections.abc import Container, Sequence
from itertools import pairwise, zip_longest

from routing.actions.model import Action
from routing.actions.parameters import Kind, Parameter
from routing.interpretation.language.members import member_names
from routing.interpretation.language.vocabulary import (
    GRAMMAR,
    NO_NAMES,
    PLACES,
    is_id,
    is_prose,
    is_wording,
)
from routing.interpretation.language.words import Word, split_words, stem
from routing.interpretation.reading import Reading, Typed
from routing.interpretation.requests import prose
from routing.interpretation.values import could_be
from routing.text import QUOTED, unquote

_BETWEEN_ITEMS = re.compile(r"\s*(?:,|,?\s*(?:and|&|\+)(?: also)?)\s*", re.IGNORECASE)
_BETWEEN_REQUESTS = re.compile(
    rf"{QUOTED.pattern}|"
    r"(?P<joint>(?:[,.;]?\s+(?:and|then|\+|&+|after that,?)(?=\s)|[.,]\s+also|"
    r"[.?](?= )|;|\n)"
    r"(?:\s+(?:then|also)(?=\s))?\s*)|, (?=(?P<verb>\w+) )",
    re.IGNORECASE | re.DOTALL,
)


def end_of_requests(text: str) -> int:
    """What follows a colon may be free text, in which an "and" splits nothing."""
    introduced = prose.introduced(text)
    is_request = introduced is not None and len(introduced.head.split()) > 1
    return len(introduced.head) if introduced and is_request else len(text)


def has_joint(text: str) -> bool:
    """A quick test: without a joint, a message has one part."""
    return any(match["joint"] for match in _BETWEEN_REQUESTS.finditer(text))


def parts_of(text: str, verbs: Container[str] = ()) -> list[str]:
    """A bare comma parts two requests only before one of these verbs' stems."""
    joints = _BETWEEN_REQUESTS.finditer(text, 0, end_of_requests(text))
    listed = [(items[0].end, items[-1].start) for items in lists_in(text) if _are_alike(items)]
    parts, start = [], 0
    for joint in joints:
        is_joint = joint["joint"] or (joint["verb"] and stem(joint["verb"].lower()) in verbs)
        if is_joint and not any(first <= joint.start() < last for first, last in listed):
            parts.append(text[start : joint.start()])
            start = joint.end()
    return [part.strip() for part in [*parts, text[start:]] if part.strip()]


def lists_in(text: str) -> list[list[Word]]:
    """Each run such as "a, b and c" or "@a @b"."""
    words = [word for word in split_words(text) if word.lower not in ("and", "&", "+", "also")]
    runs: list[list[Word]] = []
    for (before, word), after in zip_longest(pairwise(words), words[2:]):
        between = text[before.end : word.start]
        is_mentions = not between.strip() and before.text[0] == word.text[0] in "@#"
        is_next = is_mentions or (_BETWEEN_ITEMS.fullmatch(between) and _may_be_item(word, after))
        if is_next and runs and runs[-1][-1] == before:
            runs[-1].append(word)
        elif is_next and before.lower not in GRAMMAR:
            runs.append([before, word])
    # With commas alone, "for api, urgently" is no list.
    return [r for r in runs if _are_alike(r) or text[r[-2].end : r[-1].start].strip() != ","]


def is_a_list(value: str) -> bool:
    return any(run[0].start == 0 and run[-1].end == len(value) for run in lists_in(value))


def uses_every_item(text: str, whole: Reading) -> bool:
    """Whether each item of each list is a value of its own, as in "between 3 and 9"."""
    values = [
        v for each in whole.typed.values() for v in ((each,) if isinstance(each, str) else each)
    ]
    parts = [value for value in values if not is_a_list(value)]
    items = (unquote(item.text).lstrip("@#").lower() for run in lists_in(text) for item in run)
    return all(any(item in value.lower().lstrip("@#").split() for value in parts) for item in items)


def values_of(
    text: str, items: Sequence[Word], action: Action, first: Reading
) -> tuple[str, list[Typed]] | None:
    """The parameter that took a list's first item, and its value in each call."""
    texts = [unquote(item.text) for item in items]
    for parameter in action.parameters:
        value = first.typed.get(parameter.name)
        if value is None or parameter.name in first.borrowed:
            continue
        if is_prose(parameter) and not items[0].quoted and texts[0] in value:
            whole = str(value).replace(texts[0], text[items[0].start : items[-1].end], 1)
            return (parameter.name, [whole]) if whole in text else None
        names = member_names(parameter)
        values = [names.named(each) or each for each in texts]
        taken = (value,) if isinstance(value, str) else value
        if not any(each.lstrip("@#") == values[0].lstrip("@#") for each in taken):
            continue
        if not all(_fits(parameter, action, each) for each in values[1:]):
            return None
        if parameter.kind is Kind.SET and not set(values) <= set(parameter.choices.values()):
            return None
        if takes_one(parameter):
            return parameter.name, list(dict.fromkeys(values))
        return parameter.name, [tuple(dict.fromkeys([*taken, *values[1:]]))]
    return None


def takes_one(parameter: Parameter) -> bool:
    return parameter.kind not in (Kind.SET, Kind.LIST, Kind.FLAG)


def _may_be_item(word: Word, after: Word | None) -> bool:
    """A common word with an object after it is the verb of another request."""
    has_object = after is not None and after.clause == word.clause and after.lower not in PLACES
    is_verb = _is_common(word.text) and has_object
    return not (is_verb or word.lower in NO_NAMES or "=" in word.text)


def _is_common(text: str) -> bool:
    return text.islower() and is_wording(text)


def _are_alike(items: Sequence[Word]) -> bool:
    return len(items) > 2 or all(is_id(item.text) for item in items)


def _fits(parameter: Parameter, action: Action, item: str) -> bool:
    """An unknown name fits a choice, to be refused by name; another parameter's member doesn't."""
    if item in parameter.choices.values():
        return True
    if any(member_names(other).named(item) for other in action.parameters):
        return False
    if _is_common(item):  # "and wait" is no name, unless a live list has it.
        return parameter.live is not None
    return bool(parameter.members) or could_be(parameter, item)
