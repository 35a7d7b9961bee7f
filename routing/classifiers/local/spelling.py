"""Slips of the finger in a catalog's own words, to which the encoder is very sensitive."""

import re
from collections.abc import Iterable

from rapidfuzz import process
from rapidfuzz.distance import OSA

from routing.actions.model import Action
from routing.classifiers.local.inputs import Reader, TextRole, items_of

_WORD = re.compile(r"[a-z]{4,}")
_LETTERS_TO_REPLACE_ONE = 6


class Speller:
    """Only the encoder sees a correction. Values are still copied from the message as typed."""

    def __init__(self, reader: Reader, actions: Iterable[Action]) -> None:
        self._reader = reader
        self._known: set[str] = set()
        self._by_initial: dict[str, dict[str, None]] = {}
        for item in (item for action in actions for item in items_of(action)):
            words = _WORD.findall(item.text.lower())
            self._known.update(words)
            for word in (
                words if item.role in (TextRole.NAME, TextRole.EXAMPLE, TextRole.MEMBER) else ()
            ):
                self._by_initial.setdefault(word[0], {})[word] = None

    def __call__(self, word: str) -> str:
        if word in self._known or not _WORD.fullmatch(word) or len(self._reader.pieces(word)) < 2:
            return word
        known = self._by_initial.get(word[0], {}).keys()
        near = process.extract(word, known, scorer=OSA.distance, score_cutoff=1)
        return next((meant for meant, _, _ in near if _is_slip(word, meant)), word)


def _is_slip(typed: str, meant: str) -> bool:
    """An ending may be grammar, which matters: "purged" is no request to purge."""
    if sorted(typed) == sorted(meant) or len(typed) < len(meant):
        return True
    return typed[-1] == meant[-1] and len(typed) >= _LETTERS_TO_REPLACE_ONE
