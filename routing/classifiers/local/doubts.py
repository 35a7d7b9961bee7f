"""Reasons to ask that the networks can't be relied on to see."""

import re

from routing.actions.model import Action
from routing.classifiers.local.arguments import Decoded
from routing.classifiers.local.network import EncodedMessage
from routing.interpretation.language.words import words_of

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
        for wording in (_HOW, _WITHDRAWN)
    )


def _around_values(message: EncodedMessage, decoded: Decoded) -> str:
    """The message with its values blanked out."""
    text = message.text
    for span in filter(None, (option.span for option in decoded.options.values())):
        text = text[: span.start] + "0" * len(span.text) + text[span.end :]
    return text
