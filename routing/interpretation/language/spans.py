"""The stretches of a message that could be a value. Generous: a classifier picks among them."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise

from routing.text import QUOTED

_WORD = re.compile(r"[^\s=]+://\S+|[^\s=]+")
_LEADING = "([{<\"'`*,"
_TRAILING = ".,;:!?)]}>\"'`*"
_DIVIDERS = ("-", "--", "–", "—", "|")
_CLAUSE_BREAK = re.compile(r"[)\]}\"'`]*(?:[,.;:!?\n]|$| (?:--?|[–—|]) | \()")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_NUMBER = re.compile(
    r"(?<![\w.,-])-?\d+(?:,\d+)*(?:\.\d+)?(?:[kK]\b)?|(?:(?<=\w[-#])|(?<=\b[a-z])|(?<=\d[x+]))\d+(?![.,]?\d)"
)
_AROUND = re.compile(r"->|=>|\.\.|[→;(]|,(?!\d)|:(?=[^\d/:])")
_GLOB = re.compile(r"(?<!\S)(?:\*+[./]\S*\w|/?\w[\w./-]*\*)(?![\w*])")
_SEGMENT = re.compile(r"\w(?:[\w.%+~'-]*\w)?(?:(?<=\d)[,:]\d[\w.]*(?<=\w))*")
_PORT = re.compile(r"((?:[^\W\d]|\d+\.\d+\.)[\w.-]*):(\d+)")
_DOTTED = re.compile(r"([^\W\d][^.]*)\.(?:.*\.)?([^.]+)")
"""A host, a file or a table: its first name, and its last."""
_PATH = re.compile(r"(?<![\w./-])/?[\w.-]+(?:/[\w.-]+)+")
_LINK = re.compile(r"://([^/?#\s]+)(/[^?#\s]*)?")
_PHRASE_WORDS = 6
_CLAUSE_WORDS = 40
_MOST_SEGMENTS = 24
"""Of one word, so that a long pasted blob can't crowd out the rest of the message."""

Offsets = tuple[int, int]


@dataclass(frozen=True, order=True)
class Span:
    start: int
    end: int
    text: str


@lru_cache(4)  # The questions and the local model each need them.
def candidate_spans(message: str) -> tuple[Span, ...]:
    """Words, their parts, phrases, numbers, quoted text and each clause's tail, in order."""
    words = _words(message)
    partners = _partners(message)
    offsets = {_closed(message, phrase, partners) for phrase in _phrases(message, words)}
    for start, end in words:
        offsets.update(_inner(message, start, end))
        offsets.update(_segments(message, start, end))
    for pattern in (_NUMBER, _GLOB):
        offsets.update(match.span() for match in pattern.finditer(message))
    kept = {
        *_whole(message, offsets),
        *(m.span(m.lastindex or 0) for m in QUOTED.finditer(message)),
    }
    return tuple(Span(start, end, message[start:end]) for start, end in sorted(kept) if start < end)


def _words(message: str) -> list[Offsets]:
    """Each word's offsets, without the punctuation around it."""
    found = []
    for match in _WORD.finditer(message):
        word = match[0].lstrip(_LEADING)
        start = match.end() - len(word)
        if not word.endswith(("/.", "/..")):  # Those dots are part of a path.
            word = word.rstrip(_TRAILING)
        if word and word not in _DIVIDERS:
            found.append((start, start + len(word)))
    return found


def _phrases(message: str, words: list[Offsets]) -> Iterator[Offsets]:
    """From each word: a few words on, to the next clauses' ends, and to the last clauses' ends."""
    clause_ends = [end for _, end in words if _CLAUSE_BREAK.match(message, end)]
    for index, (start, end) in enumerate(words):
        ends = {last for _, last in words[index : index + _PHRASE_WORDS]}
        # Tails from every word of a long message would grow with the square of its length.
        if index < _CLAUSE_WORDS or len(words) - index <= _CLAUSE_WORDS:
            following = bisect_left(clause_ends, end)
            ends.update(clause_ends[following : following + 2])
            ends.update(last for last in [*clause_ends[-2:], words[-1][1]] if last >= end)
        ends |= {stop - 2 for stop in ends if message.endswith("'s", start, stop)}
        yield from ((start, stop) for stop in ends)


def bracket_pairs(message: str) -> Iterator[tuple[int, int]]:
    """The places of each opening bracket and its closing one, in the order in which they close."""
    opened: list[int] = []
    for index, character in enumerate(message):
        if character in _CLOSERS:
            opened.append(index)
        elif opened and character == _CLOSERS[message[opened[-1]]]:
            yield opened.pop(), index


def _partners(message: str) -> dict[int, int]:
    """For each bracket and quotation mark that has one, the place of its other half."""
    pairs = [(match.start(), match.end() - 1) for match in QUOTED.finditer(message)]
    pairs += bracket_pairs(message)
    return dict(pairs) | {last: first for first, last in pairs}


def _closed(message: str, phrase: Offsets, partners: Mapping[int, int]) -> Offsets:
    """The phrase with the brackets and quotation marks at its edges whose other halves it holds."""
    start, end = phrase
    for index in range(end, min(end + 4, len(message))):
        if message[index] not in _TRAILING:
            break
        if start <= partners.get(index, -1) < index:
            end = index + 1
    while start <= partners.get(start - 1, -1) < end:
        start -= 1
    if message[start - 1 : start] == "{" and partners.get(start - 1) == end:
        return start - 1, end + 1  # Braces are part of a JSON value.
    return start, end


def _inner(message: str, start: int, end: int) -> Iterator[Offsets]:
    """A word without its sigil, or either side of a joint: `#42`, `$5`, `web->api`, `tag:beta`."""
    if message[start] in "#@$€£¥₹":
        yield start + 1, end
    if "://" not in message[start:end] and (joint := _AROUND.search(message, start, end)):
        yield start, joint.start()
        yield joint.end(), end


def _segments(message: str, start: int, end: int) -> Iterator[Offsets]:
    """The parts of a link or a compound id. A time or a number such as 1,250 is one part."""
    link = _LINK.search(message, start, end)
    if link:
        start = link.start(1)
        yield link.span(1)
        yield start, start + len(link[1].partition(".")[0])
        if link[2]:
            yield link.span(2)
            yield link.start(2) + 1, link.end(2)
    segments = [m.span() for m in islice(_SEGMENT.finditer(message, start, end), _MOST_SEGMENTS)]
    yield from segments
    for segment in segments:
        if port := _PORT.fullmatch(message, *segment):
            yield port.span(1)
            yield port.span(2)
        if dotted := _DOTTED.fullmatch(message, *segment):
            yield from (dotted.span(1), dotted.span(2), (segment[0], dotted.start(2) - 1))
        if message[segment[0] - 1 : segment[0]] == "+":
            yield segment[0] - 1, segment[1]
    if path := _PATH.search(message, start, end):
        yield path.span()
    for (first, middle), (after, last) in pairwise(segments):
        if message[middle:after] in ("/", "@", ":"):
            yield first, last  # Such as `owner/repo`, `image:tag` or an email address.


def _whole(message: str, offsets: set[Offsets]) -> Iterator[Offsets]:
    """Leave out what would cut into quoted text, unless it is a single word of that."""
    quote = [0] * (len(message) + 1)
    for number, match in enumerate(QUOTED.finditer(message), 1):
        quote[match.start() + 1 : match.end()] = [number] * (len(match[0]) - 1)
    for start, end in offsets:
        outside = not quote[start] and not quote[end]
        if outside or (quote[start] == quote[end] and " " not in message[start:end]):
            yield start, end
