"""The stretches of a message that could be a value. Generous: a classifier picks among them."""

import re
from dataclasses import dataclass

from routing.text import QUOTED

_WORD = re.compile(r"[^\s=]+://\S+|[^\s=]+")
_LEADING = "([{<\"'`*,"
_TRAILING = ".,;:!?)]}>\"'`*"
_NUMBER = re.compile(r"(?<![\w.-])-?\d[\d,]*(?:\.\d+)?(?<!,)|(?<=[A-Za-z][-#])\d+")
_PHRASE_WORDS = 5


@dataclass(frozen=True, order=True)
class Span:
    start: int
    end: int
    text: str


def _words(message: str) -> list[tuple[int, int]]:
    """Each word's offsets, without the punctuation around it."""
    found = []
    for match in _WORD.finditer(message):
        word = match[0].lstrip(_LEADING)
        start = match.end() - len(word)
        if word := word.rstrip(_TRAILING):
            found.append((start, start + len(word)))
    return found


def candidate_spans(message: str) -> list[Span]:
    """Words, short phrases, numbers, quoted text and each clause's tail, in message order."""
    words = _words(message)
    clause_ends = [end for _, end in words if message[end : end + 1] in ",.;:!?"]
    offsets = {match.span(match.lastindex or 0) for match in QUOTED.finditer(message)}
    offsets.update(match.span() for match in _NUMBER.finditer(message))
    for index, (start, end) in enumerate(words):
        ends = {last for _, last in words[index : index + _PHRASE_WORDS]} | {words[-1][1]}
        ends.add(next((stop for stop in clause_ends if stop >= end), end))
        offsets.update((start, stop) for stop in ends)
        if message[start] in "#@":
            offsets.add((start + 1, end))
        if message.endswith("'s", start, end):
            offsets.add((start, end - 2))
    return sorted(Span(start, end, message[start:end]) for start, end in offsets if start < end)
