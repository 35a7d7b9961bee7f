"""Messages that follow one of the author's examples word for word."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from routing.actions.model import EXAMPLE_MARK, Action, Effect
from routing.actions.parameters import Kind, Parameter
from routing.interpretation.language.members import member_names
from routing.interpretation.language.vocabulary import (
    COURTESY,
    NO_NAMES,
    is_id,
    is_prose,
    is_wording,
)
from routing.interpretation.language.words import stem, stems
from routing.interpretation.reading import Typed
from routing.interpretation.values import is_valid
from routing.text import QUOTED, normalise, unquote

_WORD = re.compile(r"\w+")
_SENTENCE_END = re.compile(r"(?<=[\w\"'`)%])(?:\.|[!?]+)$")
_PLEASE = "|".join(sorted(COURTESY))
_PLEASE_FIRST = re.compile(rf"^(?:{_PLEASE}),? ", re.IGNORECASE)
_PLEASE_LAST = re.compile(rf",? (?:{_PLEASE})(?=[.!?]*$)", re.IGNORECASE)
_INNER_MARK_CHARACTERS = 120
"""The longest value before a message's last. The bound keeps matching linear."""


@dataclass(frozen=True)
class Followed:
    action: Action
    typed: Mapping[str, Typed]
    loose: tuple[Parameter, ...]
    """Those whose values have no evidence: they could as well be the rest of a sentence."""
    introduced: bool
    """Whether a colon stands before the last value."""


def has_evidence(parameter: Parameter, words: str) -> bool:
    """Whether words that fit a parameter can't be anything but its value."""
    if parameter.members:
        names = member_names(parameter)
        return bool(names.spelled(words) or names.shortened(words))
    if parameter.kind not in (Kind.TEXT, Kind.LIST) or QUOTED.fullmatch(words):
        return True
    if re.search(r"\s", words):
        return False
    if parameter.live or parameter.has_pattern:
        return True  # Checked when the value is bound.
    return is_id(words)


def _value(parameter: Parameter, words: str) -> Typed | None:
    """What the words in a mark's place give the parameter, if they fit it."""
    if parameter.members:
        names = member_names(parameter)
        if member := names.named(words) or names.named(words.removeprefix("the ")):
            return (member,) if parameter.kind is Kind.SET else member
        unknown = re.fullmatch(r"(?:the )?([\w.-]+)", words, re.IGNORECASE)
        if unknown is None or parameter.kind is Kind.SET or unknown[1] in NO_NAMES:
            return None
        is_name = parameter.required or not is_wording(unknown[1].lower())
        return unknown[1] if is_name else None  # To be refused by name.
    if parameter.kind in (Kind.TEXT, Kind.LIST):
        return None if words.lower() in NO_NAMES else unquote(words) or None
    return words if is_valid(parameter, words) else None


class _Template:
    """An example, as its literal parts and the parameter between each two."""

    def __init__(self, action: Action, example: str, marked: Sequence[Parameter]) -> None:
        self.action = action
        self._marked = marked
        self._may_be_asked = "?" in example or action.effect is Effect.READ
        parts = EXAMPLE_MARK.split(_SENTENCE_END.sub("", _plainly(example)))[::2]
        self._literals = [re.compile(_literal(part), re.IGNORECASE) for part in parts]
        self._ends_in_prose = bool(marked) and is_prose(marked[-1]) and not parts[-1]
        self._introduced = bool(marked) and parts[-2].rstrip().endswith(":")

    def follow(self, message: str) -> Followed | None:
        message = _PLEASE_FIRST.sub("", message)
        if not self._ends_in_prose:
            message = _PLEASE_LAST.sub("", message)
        body = _SENTENCE_END.sub("", message)
        opening = self._literals[0].match(body)
        said = self._fill(body, 0, opening.end(), set()) if opening else None
        if said is None:
            return None
        if self._introduced and self._ends_in_prose:
            said[-1] += message[len(body) :]
        elif "?" in message[len(body) :] and not self._may_be_asked:
            return None  # "restart api?" may only be a suggestion.
        pairs = list(zip(self._marked, said, strict=True))
        typed = {p.name: _value(p, words) or "" for p, words in pairs}
        loose = tuple(p for p, words in pairs if not has_evidence(p, words))
        return Followed(self.action, typed, loose, self._introduced)

    def _fill(
        self, body: str, index: int, start: int, failed: set[tuple[int, int]]
    ) -> list[str] | None:
        """The words of each mark from this one on. No place is tried twice for one mark."""
        if index == len(self._marked):
            return [] if start == len(body) else None
        if (index, start) in failed:
            return None
        for end, after in self._ends(body, index, start):
            rest = self._fill(body, index + 1, after, failed)
            if rest is not None and _value(self._marked[index], body[start:end]) is not None:
                return [body[start:end], *rest]
        failed.add((index, start))
        return None

    def _ends(self, body: str, index: int, start: int) -> Iterator[tuple[int, int]]:
        """Where a mark's words could end, and where the literal after them then does."""
        literal = self._literals[index + 1]
        is_last = index + 1 == len(self._marked)
        if is_last and not literal.pattern:
            yield len(body), len(body)
            return
        quoted = QUOTED.match(body, start)
        limit = len(body) if is_last else start + _INNER_MARK_CHARACTERS
        position = quoted.end() if quoted else start + 1
        while position <= limit and (found := literal.search(body, position)):
            if found.start() <= limit:
                yield found.span()
            position = found.start() + 1


def _plainly(example: str) -> str:
    return _PLEASE_LAST.sub("", _PLEASE_FIRST.sub("", normalise(example)))


def _literal(part: str) -> str:
    return r"\s++".join(map(re.escape, re.split(r"\s+", part)))


class Examples:
    """A catalog's examples, each filed under its longest word so that few need trying."""

    def __init__(self, actions: Iterable[Action]) -> None:
        self._by_word: dict[str, list[tuple[Action, str]]] = defaultdict(list)
        self._named: dict[str, set[str]] = defaultdict(set)
        for action in actions:
            for word in stems(action.name):
                self._named[word].add(action.name)
            for example in action.examples:
                if words := _WORD.findall(EXAMPLE_MARK.sub(" ", _plainly(example)).lower()):
                    self._by_word[max(words, key=len)].append((action, example))

    def followed(self, message: str, only: Action | None = None) -> Followed | None:
        """The example that the message follows best, unless it could be read in two ways."""
        found = []
        for word in set(_WORD.findall(message.lower())):
            for action, example in self._by_word.get(word, ()):
                template = _template(action, example) if only in (None, action) else None
                followed = template.follow(message) if template else None
                if followed and not self._names_something_else(followed):
                    found.append(followed)
        least = min(map(_unexplained, found), default=0)
        best = [each for each in found if _unexplained(each) == least]
        return best[0] if best and all(each == best[0] for each in best) else None

    def _names_something_else(self, followed: Followed) -> bool:
        """As "show tickets" does beside `list-tickets`, though it follows "show {name}"."""
        action = followed.action
        for parameter in followed.loose:
            words = str(followed.typed[parameter.name]).lower()
            if self._named.get(stem(words), set()) - {action.name}:
                return True
            others = (other for other in action.parameters if other is not parameter)
            if any(member_names(other).named(words) for other in others):
                return True
        return False


def _unexplained(followed: Followed) -> int:
    return sum(len(followed.typed[parameter.name]) for parameter in followed.loose)


def _template(action: Action, example: str) -> _Template | None:
    marks = EXAMPLE_MARK.findall(example)
    if not action.by_name.keys() >= set(marks) or len(set(marks)) < len(marks):
        return None  # A suite's examples may hold braces of their own.
    return _Template(action, example, [action.by_name[name] for name in marks])
