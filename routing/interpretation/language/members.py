"""How words name a member: its own words, an alias, a slip of them, or a shortening."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from routing.actions.parameters import Parameter
from routing.interpretation.language.vocabulary import (
    NO_NAMES,
    is_shortening,
    is_slip,
    is_wording,
)
from routing.interpretation.language.words import Word, stem, words_of
from routing.text import unquote

_MOST_WORDS = 6
_MOST_CUT = 8
_LONG = 6
"""A word that holds a member this long, as "resolved" holds `solved`, may well mean it."""
_DERIVED = re.compile(r"(?:tion|ment|ing|ance|ence|ity|ical)$")


@dataclass(frozen=True)
class NamedMember:
    member: str
    """Its stored form."""
    start: int
    end: int


def squash(text: str) -> str:
    """Without what people vary freely: case, separators, a sigil, the v of a version."""
    return re.sub(r"^(?:[#@.]|v(?=\d))|(?<!\d)[\s_-]|[\s_-](?!\d)", "", text.casefold())


class MemberNames:
    def __init__(self, names: Iterable[tuple[str, str]]) -> None:
        """Takes each way to write a member, with that member's stored form."""
        self._members: dict[str, set[str]] = defaultdict(set)
        self._by_initial: dict[str, list[str]] = defaultdict(list)
        self._most_words = 2
        self.named = lru_cache(256)(self._named)
        for name, member in names:
            if form := squash(name):
                self._members[form].add(member)
                self._by_initial[form[0]].append(form)
                self._most_words = max(self._most_words, len(words_of(name).split()))

    def spelled(self, text: str) -> set[str]:
        """The members that have these very words."""
        return self._members.get(squash(text), set())

    def shortened(self, text: str) -> set[str]:
        """The members of which one word is another form, a shortening or the long form."""
        word = squash(text)
        return {m for form in self._alike(text) if _is_form(word, form) for m in self[form]}

    def mistyped(self, text: str) -> set[str]:
        word = squash(text)
        return {m for form in self._alike(text) if is_slip(word, form) for m in self[form]}

    def __getitem__(self, form: str) -> set[str]:
        return self._members[form]

    def _alike(self, text: str) -> Sequence[str]:
        """ "prod-eu" is no form of `prod`, and "v1.4.3" no slip of `v1.4.2`."""
        if not text.isalpha() or text.lower() in NO_NAMES:
            return ()
        return self._by_initial.get(text[0].casefold(), ())

    def _named(self, text: str) -> str | None:
        """The one member that the words name, if there is one."""
        found = self.spelled(text) or self.shortened(text)
        if not found and not is_wording(text.lower()):
            found = self.mistyped(text)
        return next(iter(found)) if len(found) == 1 else None

    def mentions(self, message: str, words: Sequence[Word]) -> Iterator[NamedMember]:
        """The members that these words name, longest names first and none overlapping."""
        index = 0
        while index < len(words):
            longest = min(self._most_words, _MOST_WORDS, len(words) - index)
            for count in range(longest, 0, -1):
                start, end = words[index].start, words[index + count - 1].end
                phrase = unquote(message[start:end])
                if member := self.named(phrase) or self.named(phrase.removesuffix("'s")):
                    yield NamedMember(member, start, end)
                    index += count - 1
                    break
                key, _, value = message[start:end].rpartition("=")
                if count == 1 and key.isidentifier() and (member := self.named(value)):
                    yield NamedMember(member, end - len(value), end)
            index += 1


def _is_form(word: str, form: str) -> bool:
    """Only a word such as "staging" or "production" has shortenings that can mean nothing else.

    "db" for `dashboard` or "web" for `webhooks` may be another thing's name.
    """
    if stem(word) == stem(form):
        return True
    short, long = sorted((word, form), key=len)
    if len(short) < 3 or len(long) - len(short) > _MOST_CUT:
        return False
    return bool(_DERIVED.search(long.removesuffix("s"), 3)) and is_shortening(short, long)


@lru_cache(1024)
def member_names(parameter: Parameter) -> MemberNames:
    labels = ((label, label) for label in parameter.choices.values())
    return MemberNames([*parameter.choices.items(), *labels, *parameter.aliases.items()])


def resembles(word: str, member: str) -> bool:
    """Whether a word is a name of the same family, as `api-gateway` is to `api`."""
    word, member = word.casefold(), member.casefold()
    numbered = re.sub(r"\d+", "0", word) == re.sub(r"\d+", "0", member)
    parts = re.split(r"[-_. ]", word)
    is_joined = member in word and (len(parts) > 1 or len(member) < _LONG or not word.isalpha())
    return numbered or (len(member) >= 3 and is_joined)
