"""How messages and actions become the network's inputs. Training uses the same code."""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from routing.actions.model import EXAMPLE_MARK, Action
from routing.actions.parameters import Kind, Parameter
from routing.interpretation.language.words import words_of
from routing.numbers import NUMBER_WORD
from routing.text import QUOTED

Array = NDArray[Any]
Spell = Callable[[str], str]

MESSAGE_TOKENS = 512
ITEM_TOKENS = 64
CONTINUES = 6
"""Added to a token's type if it isn't the first of its word."""
IS_QUOTED = 2 * CONTINUES
SHAPES = 2 * IS_QUOTED
VOICES = 4
_CHUNK = re.compile(r"\S+")
_TOKENIZED = re.compile(r"[^\W_]+|\S")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_VOWELS = re.compile(r"(?<=.)[aeiou]")
_DIGITS = {word: str(n) for n, word in enumerate(NUMBER_WORD.split("|")[:20])}
KEYS = 3
WORDING = 0
"""An action's first item, its name, owns the tokens that give no value."""
STRAY = 1
"""Its second, the description, owns those that give a value for which it has no place."""


class Shape(IntEnum):
    """How a word is written. From `NUMBER` on, it looks like a value."""

    LOWER = 0
    TITLE = 1
    MIXED = 2
    NUMBER = 3
    WITH_DIGITS = 4
    JOINED = 5


class TextRole(IntEnum):
    """What a declared text is to its action. Zero is padding."""

    NAME = 1
    DESCRIPTION = 2
    EXAMPLE = 3
    TEXT = 4
    NUMBER = 5
    CHOICE = 6
    SET = 7
    FLAG = 8
    MEMBER = 9


_ROLES = {
    Kind.INTEGER: TextRole.NUMBER,
    Kind.NUMBER: TextRole.NUMBER,
    Kind.CHOICE: TextRole.CHOICE,
    Kind.SET: TextRole.SET,
    Kind.FLAG: TextRole.FLAG,
}
_VOICE = {TextRole.NAME: 1, TextRole.DESCRIPTION: 1, TextRole.EXAMPLE: 0, TextRole.MEMBER: 3}


@dataclass(frozen=True)
class Item:
    """One text that an action declares."""

    role: TextRole
    text: str
    parameter: Parameter | None = None
    member: str | None = None


@dataclass(frozen=True)
class Tokens:
    ids: Array
    types: Array
    """What the uncased vocabulary loses: case, digits, spacing, quotes, and who is speaking."""
    keys: Array
    """For each token, hashes of its word, its first letters and its first consonants ("stg")."""
    offsets: Array

    def __len__(self) -> int:
        return len(self.ids)

    def covering(self, bounds: Sequence[tuple[int, int]]) -> tuple[Array, Array]:
        """The first and the last token of each stretch of characters."""
        starts, ends = np.array(bounds, dtype=np.int64).reshape(-1, 2).T
        first = np.searchsorted(self.offsets[1:-1, 1], starts, side="right") + 1
        last = np.searchsorted(self.offsets[1:-1, 0], ends, side="left")
        return first, last


def items_of(action: Action) -> list[Item]:
    """The name, the description, the examples, then each parameter followed by its members."""
    name = words_of(action.name)
    examples = (EXAMPLE_MARK.sub(lambda mark: words_of(mark[1]), e) for e in action.examples)
    return [
        Item(TextRole.NAME, name),
        Item(TextRole.DESCRIPTION, f"{name}: {action.description}"),
        *(Item(TextRole.EXAMPLE, example) for example in examples),
        *(item for parameter in action.parameters for item in _parameter_items(parameter)),
    ]


def _parameter_items(parameter: Parameter) -> Iterator[Item]:
    text = f"{words_of(parameter.name)}: {parameter.description}"
    if parameter.kind not in (*_ROLES, Kind.TEXT):
        text += f" A {parameter.kind}."
    yield Item(_ROLES.get(parameter.kind, TextRole.TEXT), text, parameter)
    for member, label in parameter.choices.items():
        named = label if _WORD.search(label) else f"{member} {label}"
        yield Item(TextRole.MEMBER, words_of(named), parameter, member)


def _shape(chunk: str) -> Shape:
    core = chunk.strip("\"'`()[].,;:!?")
    if re.fullmatch(r"[#$]?[\d.,]+%?", core):
        return Shape.NUMBER
    if re.search(r"\d", core):
        return Shape.WITH_DIGITS
    if re.search(r"[-_./:@#=]", core):
        return Shape.JOINED
    if core == core.lower():
        return Shape.LOWER
    return Shape.TITLE if core.istitle() else Shape.MIXED


def _keys(word: str) -> list[int]:
    word = _DIGITS.get(word, word)
    forms = word.removesuffix("s") or word, word[:3], _VOWELS.sub("", word)[:3]
    return [zlib.crc32(form.encode()) >> 1 or 1 for form in forms]


class Reader:
    def __init__(self, tokenizer: Path) -> None:
        settings = Tokenizer.from_file(tokenizer)
        settings.padding = settings.truncation = None
        self._tokenizer = settings.compile()
        self._opening, self._closing = self._tokenizer.encode("").ids

    def pieces(self, word: str) -> list[int]:
        return list(self._tokenizer.encode(word, add_special_tokens=False).ids)

    def message(self, text: str, spell: Spell = str) -> Tokens:
        """`spell` may put a word right for the encoder; the offsets stay those of the text."""
        return self._tokens(text, 0, MESSAGE_TOKENS, spell)

    def item(self, item: Item) -> Tokens:
        return self._tokens(item.text, _VOICE.get(item.role, 2), ITEM_TOKENS, str)

    def _located(self, text: str, spell: Spell) -> Iterator[tuple[int, int, int]]:
        """Each token with its offsets, which the tokenizer doesn't report."""
        for word in _TOKENIZED.finditer(text):
            start = word.start()
            pieces = self.pieces(spell(word[0].lower()))
            for piece in pieces[:-1]:
                spelling = self._tokenizer.id_to_token(piece) or ""
                end = min(start + len(spelling.removeprefix("##")), word.end() - 1)
                yield piece, start, end
                start = end
            if pieces:
                yield pieces[-1], start, word.end()

    def _tokens(self, text: str, voice: int, limit: int, spell: Spell) -> Tokens:
        text = text.encode(errors="replace").decode()
        inner = islice(self._located(text, spell), limit - 2)
        located = np.array([(self._opening, 0, 0), *inner, (self._closing, 0, 0)], dtype=np.int64)
        ids, offsets = located[:, 0], located[:, 1:]
        types = np.zeros(len(text) + 1, dtype=np.int64)
        keys = np.zeros((len(text) + 1, KEYS), dtype=np.int32)
        for chunk in _CHUNK.finditer(text):
            types[chunk.start() : chunk.end()] = _shape(chunk[0])
            types[chunk.start() + 1 : chunk.end()] += CONTINUES
        for quoted in QUOTED.finditer(text):
            types[slice(*quoted.span(quoted.lastindex or 0))] += IS_QUOTED
        for word in _WORD.finditer(text):
            keys[word.start() : word.end()] = _keys(spell(word[0].lower()))
        at = np.where(offsets[:, 1] > 0, offsets[:, 0], len(text))
        return Tokens(ids, types[at] + voice * SHAPES, keys[at], offsets)


def padded(arrays: Sequence[Array]) -> Array:
    """Stack arrays of different lengths, with zeros after the shorter ones."""
    shape = (len(arrays), max(map(len, arrays)), *arrays[0].shape[1:])
    stacked = np.zeros(shape, dtype=arrays[0].dtype)
    for row, array in zip(stacked, arrays, strict=True):
        row[: len(array)] = array
    return stacked


def describe(items: Sequence[Item], tokens: Sequence[Tokens]) -> tuple[Array, Array]:
    """An action's layout, as the head takes it.

    For each item: its role, whether it is required, and the item that it belongs to.
    For each token: its word's keys, whether it is of a name, and its item counted from one.
    """
    parents = {i.parameter: n for n, i in enumerate(items) if i.parameter and i.member is None}
    layout = [
        (i.role, i.parameter.required, parents[i.parameter]) if i.parameter else (i.role, 0, n)
        for n, i in enumerate(items)
    ]
    owners = np.repeat(np.arange(1, len(items) + 1), [len(each) for each in tokens])
    naming = [t.offsets[:, 0] < f"{i.text}:".index(":") for i, t in zip(items, tokens, strict=True)]
    keys = np.concatenate([each.keys for each in tokens])
    words = np.column_stack([keys, np.concatenate(naming), owners])
    return np.array(layout, dtype=np.int64), words.astype(np.int64)


def message_words(tokens: Tokens) -> Array:
    """For each token of a message: its word's keys, and its shape counted from one."""
    return np.column_stack([tokens.keys, tokens.types + 1]).astype(np.int64)
