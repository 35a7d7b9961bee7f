"""A message as words and clauses, each with its place in the text."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from routing.text import QUOTED

_TOKEN = re.compile(
    rf"(?P<quoted>{QUOTED.pattern})|(?P<link>\w++://\S+)|[^\s,;]+(?:(?<=\d),(?=\d)[^\s,;]+)*",
    re.DOTALL,
)
_LABEL = re.compile(r"(?:--)?([A-Za-z][\w-]*)[=:](?=[^\s/=])")
_ARROW = re.compile(r"->|=>|→")
_COMPARISON = re.compile(r"[<>]=?")
_OPENING = "([{\"'`*"
_CLOSING = ".:!?…)]}>\"'`*"
_CLAUSE_BREAK = re.compile(r"[,;.:!?\n()…—]|\s-\s")
_NAME_BREAK = re.compile(r"[-_.]+|(?<=[a-z])(?=[A-Z])")
_ENDING = re.compile(
    r"(?:(?<=\w{3})(?:ing|ed|es|e|(?<![aeiou])y|ies|ied)|(?<=\w\w[^s])s|(?<=pr|id|vm)s)$"
)
_PAST = re.compile(r"\b(?:did|was|were|had|ago|happened)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Word:
    """Without the punctuation around it. Quoted text is one word, quotes and all."""

    start: int
    end: int
    text: str
    clause: int
    quoted: bool = False

    @cached_property
    def lower(self) -> str:
        return self.text.lower()

    @cached_property
    def bare(self) -> str:
        """In lower case, and without a possessive ending."""
        return self.lower.removesuffix("'s")


def split_words(message: str, labels: Container[str] = ()) -> list[Word]:
    """`site=lab` and `site:lab` are two words if the stem of `site` is among the labels."""
    words: list[Word] = []
    clause = 0
    for start, end, quoted in _stretches(message, labels):
        if words and _CLAUSE_BREAK.search(message, words[-1].end, start):
            clause += 1
        words.append(Word(start, end, message[start:end], clause, quoted))
    return words


def _stretches(message: str, labels: Container[str]) -> Iterator[tuple[int, int, bool]]:
    position = 0
    while token := _TOKEN.search(message, position):
        start, position = token.span()
        if token["quoted"]:
            yield start, position, True
            continue
        if _COMPARISON.fullmatch(token[0]):
            yield start, position, False
            continue
        text = token[0].lstrip(_OPENING)
        start = position - len(text)
        label = _LABEL.match(text)
        arrow = _ARROW.search(text)
        if label and not token["link"] and all(s in labels for s in stems(label[1])):
            text, position = label[1], start + label.end()
            start += label.start(1)
        elif arrow and not token["link"]:
            text, position = text[: arrow.start()], start + arrow.end()
        if not text.endswith(("/.", "/..")):  # Those dots are part of a path.
            text = text.rstrip(_CLOSING)
        if text in ("&", "+") or any(character.isalnum() for character in text):
            yield start, start + len(text), False


def words_of(name: str) -> str:
    """A name such as `keepFiles` or `keep_files`, in words."""
    return _NAME_BREAK.sub(" ", name).strip().lower()


@lru_cache(4096)
def stem(word: str) -> str:
    """What the forms of a word share: "scaled", "scales" and "scaling" all give "scal"."""
    cut = _ENDING.sub("", word)
    return cut[:-1] if len(cut) > 3 and cut[-1] == cut[-2] else cut


def stems(text: str) -> list[str]:
    return [stem(word) for word in re.findall(r"[^\W_]+(?:'\w+)?", words_of(text))]


def speaks_of_past(message: str) -> bool:
    return bool(_PAST.search(message))
