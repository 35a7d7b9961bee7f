"""The stretches of a message that could be a value. Generous: a classifier picks among them."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from routing.text import QUOTED

_WORD = re.compile(r"[^\s=]+://\S+|[^\s=]+")
_LEADING = "([{<\"'`*,"
_TRAILING = ".,;:!?)]}>\"'`*"
_NUMBER = re.compile(
    r"(?<![\w.,-])-?\d+(?:,\d+)*(?:\.\d+)?(?:[kK]\b)?|(?:(?<=\w[-#])|(?<=\b[a-z])|(?<=\d[x+]))\d+(?![.,]?\d)"
)
_AROUND = re.compile(r"->|=>|\.\.|[→;(]|,(?!\d)|:(?=[^\d/:])")
_GLOB = re.compile(r"(?<!\S)(?:\*+[./]\S*\w|\w[\w./-]*\*)(?![\w*])")
_PHRASE_WORDS = 6
_CLAUSE_WORDS = 40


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
        if not word.endswith(("/.", "/..")):  # Those dots are part of a path.
            word = word.rstrip(_TRAILING)
        if word:
            found.append((start, start + len(word)))
    return found


def _inner(message: str, start: int, end: int) -> set[tuple[int, int]]:
    """Values inside a word: `#42`, `$5`, `web->api`, `tag:beta`."""
    found = set()
    if message[start] in "#@$€£¥₹":
        found.add((start + 1, end))
    if "://" not in message[start:end] and (joint := _AROUND.search(message, start, end)):
        found |= {(start, joint.start()), (joint.end(), end)}
    return found


def candidate_spans(message: str) -> list[Span]:
    """Words, short phrases, numbers, quoted text and each clause's tail, in message order."""
    words = _words(message)
    clause_ends = [end for _, end in words if message[end : end + 1] in ",.;:!?"]
    offsets = {match.span() for match in _NUMBER.finditer(message)}
    for index, (start, end) in enumerate(words):
        ends = {last for _, last in words[index : index + _PHRASE_WORDS]}
        # Tails from every word of a long message would grow with the square of its length.
        if index < _CLAUSE_WORDS or len(words) - index <= _CLAUSE_WORDS:
            ends.add(words[-1][1])
            ends.update(clause_ends[bisect_left(clause_ends, end) :][:2])
        ends |= {stop - 2 for stop in ends if message.endswith("'s", start, stop)}
        offsets.update((start, stop) for stop in ends)
        offsets |= _inner(message, start, end)
    offsets.update(match.span() for match in _GLOB.finditer(message))
    kept = {
        *_whole(message, offsets),
        *(m.span(m.lastindex or 0) for m in QUOTED.finditer(message)),
    }
    return sorted(Span(start, end, message[start:end]) for start, end in kept if start < end)


def _whole(message: str, offsets: set[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Leave out what would cut into quoted text, unless it is a single word of that."""
    quote = [0] * (len(message) + 1)
    for number, match in enumerate(QUOTED.finditer(message), 1):
        quote[match.start() + 1 : match.end()] = [number] * (len(match[0]) - 1)
    for start, end in offsets:
        outside = not quote[start] and not quote[end]
        if outside or (quote[start] == quote[end] and " " not in message[start:end]):
            yield start, end
