"""Reasons to ask that the networks can't be relied on to see."""

import re
from collections.abc import Iterator

from routing.actions.model import Action
from routing.classifiers.local.arguments import Decoded
from routing.classifiers.local.inputs import MESSAGE_TOKENS, Reader, items_of, words_of
from routing.classifiers.local.network import EncodedMessage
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
_HOW = re.compile(
    r"^(?:\w+,? )?(?:how (?:do|can|could|would) (?:i|we|you)|how to|(?:how )?should (?:i|we))\b",
    re.IGNORECASE,
)
_NEGATED = re.compile(
    r"\b(?:don'?t|do not|never|no need to|not to)(?=((?: \w+){1,2}))", re.IGNORECASE
)
_WITHDRAWN = re.compile(
    r"\b(?:(?:actually|wait),? (?:no|don'?t)|no,? wait|never ?mind|nvm|just kidding|jk"
    r"|(?:scratch|forget|ignore) (?:that|it)|(?<=[-.…—] )not?)\W*$",
    re.IGNORECASE,
)
_REPORTED = re.compile(r"(?:(?:i|we)(?:'ve| have)? )?(?:just |already )?((\w+?)ed)\b")
_QUALIFIED = re.compile(r"\b(?:unless|except|apart from|other than|all but)\b", re.IGNORECASE)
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


def in_doubt(reader: Reader, message: EncodedMessage, action: Action, decoded: Decoded) -> bool:
    """Whether the call's arguments, and so the call, are not to be trusted."""
    return (
        len(message.tokens) == MESSAGE_TOKENS  # Its end went unread.
        or _is_foreign(reader, _around_values(message, decoded), action)
        or any(_units_differ(message.text, decoded))
    )


def may_not_be_meant(message: EncodedMessage, action: Action, decoded: Decoded) -> bool:
    """Whether the wording forbids, withdraws, reports or only weighs the action.

    The networks miss some of these when the rest of the message is very like an example. Wording
    that the action's own examples use is the author's way of asking for it.
    """
    text = _around_values(message, decoded)
    phrases = [words_of(action.name), action.description, *action.examples]
    verbs = {phrase.partition(" ")[0].lower() for phrase in phrases}
    negated = any(verbs & set(found[1].lower().split()) for found in _NEGATED.finditer(text))
    past = _REPORTED.match(text.lower())
    reported = past and past[1] not in verbs and verbs & {past[2], f"{past[2]}e", past[2][:-1]}
    return bool(negated or reported) or any(
        wording.search(text) and not any(map(wording.search, action.examples))
        for wording in (_HOW, _WITHDRAWN, _QUALIFIED)
    )


def _around_values(message: EncodedMessage, decoded: Decoded) -> str:
    """The message with its values blanked out."""
    text = message.text
    for span in filter(None, (option.span for option in decoded.options.values())):
        text = text[: span.start] + "0" * len(span.text) + text[span.end :]
    return text


def _is_foreign(reader: Reader, text: str, action: Action) -> bool:
    """Whether the words aren't English, so that a "not" among them would be missed."""
    words = _LETTERS.findall(text.lower())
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
