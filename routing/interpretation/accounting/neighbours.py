"""What stands around each word of a request whose values have been found."""

from collections import Counter

from routing.interpretation.accounting.grounding import Grounded
from routing.interpretation.language import vocabulary
from routing.interpretation.language.vocabulary import (
    ARTICLES,
    GRAMMAR,
    JOINERS,
    LIMITS,
    PLACES,
    is_wording,
)
from routing.interpretation.language.words import Word, stem
from routing.interpretation.values import NUMBERS

_STORY_WORDS = 3


class Neighbours:
    """Indexes are those of `words`. One past either end is no word, and in no clause."""

    def __init__(self, grounded: Grounded) -> None:
        self.grounded = grounded
        self.words = grounded.words
        self.declared = vocabulary.declared(grounded.action)
        self.owners = [grounded.owner(word) for word in self.words]
        self.asking = {
            word.clause
            for word, owner in zip(self.words, self.owners, strict=True)
            if owner or (word.lower not in GRAMMAR and stem(word.bare) in self.declared.asking)
        }
        """The clauses that make the request."""
        self.foreign = self._find_foreign()
        self.stories = self._find_stories()

    def lower(self, index: int) -> str:
        return self.words[index].lower if 0 <= index < len(self.words) else ""

    def is_value(self, index: int) -> bool:
        return 0 <= index < len(self.words) and self.owners[index] is not None

    def is_in_clause(self, index: int, of: int) -> bool:
        return 0 <= index < len(self.words) and self.words[index].clause == self.words[of].clause

    def before(self, index: int) -> int:
        """The word before this one, passing over the likes of "the" and "also"."""
        index -= 1
        while self.lower(index) in ARTICLES | {"also"}:
            index -= 1
        return index

    def next_content(self, index: int) -> int | None:
        after = index + 1
        while self.lower(after) in GRAMMAR and not self.is_value(after):
            after += 1
        return after if self.is_in_clause(after, index) else None

    def is_known(self, word: Word) -> bool:
        return is_wording(word.bare) or self.declared.has(word.bare)

    def is_placed(self, index: int) -> bool:
        before = self.before(index)
        return self.lower(before) in PLACES and self.is_in_clause(before, index)

    def is_beside_number(self, index: int) -> bool:
        near = (n for n in (index - 1, index + 1) if self.is_in_clause(n, index))
        return any((owner := self.owners[n]) and owner.kind in NUMBERS for n in near)

    def _find_foreign(self) -> set[int]:
        """Clauses that are mostly unknown words, among which a "not" would be missed."""
        free = self.grounded.free_words()
        sizes = Counter(word.clause for word in free)
        unknown = [w for w in free if w.bare.isalpha() and w.lower not in LIMITS]
        unknown = [word for word in unknown if not self.is_known(word)]
        counts = Counter(word.clause for word in unknown)
        other_script = {word.clause for word in unknown if not word.text.isascii()}
        return other_script | {clause for clause in counts if counts[clause] > sizes[clause] / 2}

    def _find_stories(self) -> set[int]:
        """Clauses of English beside the request, in which an unknown word is no name of its."""
        sizes = Counter(word.clause for word in self.words)
        others = sizes.keys() - self.asking - self.foreign if self.asking else set()
        told = {clause for clause in others if sizes[clause] >= _STORY_WORDS}
        # A clause that opens with a preposition goes on with the request: "restart api, in europe".
        for index, word in enumerate(self.words):
            if word.lower in PLACES | JOINERS and not self.is_in_clause(index - 1, index):
                told.discard(word.clause)
        return told
