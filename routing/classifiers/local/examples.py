"""Messages that follow one of the author's examples word for word."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, zip_longest

from routing.actions.model import EXAMPLE_MARK, Action, Effect
from routing.actions.parameters import Kind, Parameter
from routing.classifiers.local.arguments import Value
from routing.classifiers.local.inputs import words_of
from routing.interpretation.values import could_be
from routing.text import QUOTED, normalise, unquote

_WORD = re.compile(r"\w+")
_VALUE = r"""("[^"]*"|\S+?(?: \S+?){0,11}?)"""
_MOST_WORDS = 40
_NO_VALUES = re.compile(
    "it|its|this|that|these|those|them|they|him|her|me|my|us|our|you|your|the|a|an|all|any|some|"
    "everything|everyone|everybody|nothing|nobody|none|not|no|never|something|someone|anything|"
    "what|which|who|now|later|again|please|too|today|tomorrow|tonight|here|there|one|"
    r"[a-z]{3,}ed|done|works|broke|stuck"  # As in "restart failed".
)


@dataclass(frozen=True)
class Followed:
    action: Action
    values: Mapping[Parameter, Value]
    loose: Mapping[Parameter, str]
    """The values that are ordinary words, which could as well be the rest of a sentence."""


def _bare(text: str) -> str:
    return " ".join(normalise(text).split()).rstrip(".!? ")


def _values(action: Action, example: str, message: str) -> Iterator[tuple[Parameter, str]] | None:
    parts = EXAMPLE_MARK.split(example)
    by_name = {parameter.name: parameter for parameter in action.parameters}
    if not by_name.keys() >= set(parts[1::2]):
        return None  # A suite's examples may hold braces of their own.
    marked = [by_name[name] for name in parts[1::2]]
    pairs = zip_longest(map(re.escape, parts[::2]), map(_pattern, marked), fillvalue="")
    found = re.fullmatch("".join(chain(*pairs)), message, re.IGNORECASE)
    return found and zip(marked, found.groups(), strict=True)


def _pattern(parameter: Parameter) -> str:
    labels = (form for label in parameter.choices.values() for form in (label, words_of(label)))
    return f"({'|'.join(map(re.escape, labels))})" if parameter.members else _VALUE


def _value(parameter: Parameter, typed: str) -> Value:
    """What the words in a mark's place give the parameter, if they fit it."""
    if parameter.members:
        names = {words_of(label): name for name, label in parameter.choices.items()}
        name = names.get(words_of(typed))
        return (name,) if name and parameter.kind is Kind.SET else name
    if parameter.kind is Kind.TEXT:
        return None if _NO_VALUES.fullmatch(typed.lower()) else unquote(typed) or None
    return typed if parameter.kind is not Kind.FLAG and could_be(parameter, typed) else None


def follow(action: Action, example: str, message: str) -> Followed | None:
    if action.effect is not Effect.READ and "?" in message[-3:] and "?" not in example:
        return None  # "restart api?" may only be a suggestion.
    message = _bare(message)
    if message.count(" ") > _MOST_WORDS:
        return None
    if (pairs := _values(action, _bare(example), message)) is None:
        return None
    typed = list(pairs)
    values = {parameter: _value(parameter, words) for parameter, words in typed}
    if None in values.values() or len(values) < len(typed):
        return None
    loose = {
        parameter: words
        for parameter, words in typed
        if parameter.kind is Kind.TEXT and not QUOTED.fullmatch(words)
        if " " in words or words.isalpha()
        if words.isascii() or " " in words
    }
    return Followed(action, values, loose)


class Examples:
    """A catalog's examples, each filed under its longest word so that few need trying."""

    def __init__(self, actions: Iterable[Action]) -> None:
        self._by_word: dict[str, list[tuple[Action, str]]] = defaultdict(list)
        self._named: dict[str, set[str]] = defaultdict(set)
        for action in actions:
            for word in words_of(action.name).split():
                self._named[word.removesuffix("s")].add(action.name)
            for example in action.examples:
                if words := _WORD.findall(EXAMPLE_MARK.sub(" ", example).lower()):
                    self._by_word[max(words, key=len)].append((action, example))

    def followed(self, message: str) -> Followed | None:
        """The example that the message follows, unless it could be read in two ways."""
        words = set(_WORD.findall(message.lower()))
        tried = (follow(*entry, message) for w in words for entry in self._by_word.get(w, ()))
        found = [each for each in tried if each and not self._names_another(each)]
        return found[0] if found and all(each == found[0] for each in found) else None

    def _names_another(self, followed: Followed) -> bool:
        """As "show tickets" does beside `list-tickets`, though it follows "show {name}"."""
        words = (word.lower().removesuffix("s") for word in followed.loose.values())
        return any(self._named.get(word, set()) - {followed.action.name} for word in words)
