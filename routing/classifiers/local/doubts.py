"""Reasons to ask that the networks can't be relied on to see."""

import re
from collections.abc import Iterator

from routing.actions.model import Action
from routing.classifiers.local.arguments import Decoded
from routing.classifiers.local.network import Message
from routing.classifiers.local.reading import MESSAGE_TOKENS, Reader, items_of, words_of
from routing.classifiers.local.scores import NUMBERS

_LETTERS = re.compile(r"(?<![\w'./@:#-])[^\W\d_]+(?![\w/@-]|[.:']\w)")
# Frequent words of other languages in our script, which no English message needs.
_FOREIGN = re.compile(
    "bitte|nicht|kein|keine|keinen|nie|und|der|das|dem|ein|eine|einen|auf|von|für|zu|"
    "ist|neu|mir|niet|geen|het|een|voor|naar|alsjeblieft|graag|inte|ikke|och|att|för|på|por|"
    "el|una|uno|que|qué|para|nunca|não|nao|uma|pas|ne|les|une|des|le|"
    "sur|avec|dans|jamais|merci|il|di|della|favore|che|nie|się|proszę|lütfen|tolong|"
    "jangan"
)
_UNITS = [
    {
        "ms": "ms|millis(?:econd)?s?",
        "s": "secs?|seconds?",
        "min": "mins?|minutes?",
        "h": "h|hrs?|hours?",
        "d": "d|days?",
        "w": "wks?|weeks?",
        "month": "months?",
        "year": "years?",
    },
    {
        "kb": "ki?b|kilobytes?",
        "mb": "mi?b|megs?|megabytes?",
        "gb": "gi?b|gigs?|gigabytes?",
        "tb": "ti?b|terabytes?",
    },
]


def in_doubt(reader: Reader, message: Message, action: Action, decoded: Decoded) -> bool:
    return (
        len(message.tokens) == MESSAGE_TOKENS  # Its end went unread.
        or _is_foreign(reader, message, action, decoded)
        or any(_units_differ(message.text, decoded))
    )


def _is_foreign(reader: Reader, message: Message, action: Action, decoded: Decoded) -> bool:
    """Whether the words around the values aren't English, in which a "not" would be missed."""
    spans = [option.span for option in decoded.options.values() if option.span]
    words = [
        word[0].lower()
        for word in _LETTERS.finditer(message.text)
        if not any(span.start <= word.start() < span.end for span in spans)
    ]
    declared = set(_LETTERS.findall(" ".join(item.text for item in items_of(action)).lower()))
    others = [word for word in words if word not in declared]
    if any(_FOREIGN.fullmatch(word) or not word.isascii() for word in others):
        return True
    unknown = sum(len(reader.pieces(word)) > 1 for word in others)
    return unknown >= 2 and unknown > len(words) / 2


def _units_differ(text: str, decoded: Decoded) -> Iterator[bool]:
    """For each number, whether it is given in hours, say, to a parameter that counts minutes."""
    for parameter, option in decoded.options.items():
        if option.span and parameter.kind in NUMBERS:
            after = text[option.span.end :].lstrip(" -").lower()
            declared = f"{words_of(parameter.name)} {parameter.description}".lower()
            for family in _UNITS:
                given = {unit for unit, forms in family.items() if re.match(rf"({forms})\b", after)}
                wanted = {
                    u for u, forms in family.items() if re.search(rf"\b({forms})\b", declared)
                }
                yield bool(given and wanted and not given & wanted)
