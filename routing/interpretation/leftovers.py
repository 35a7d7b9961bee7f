"""The words of a request that no value accounts for, and that may matter."""

import re
from collections import Counter
from collections.abc import Iterator

from routing.actions.model import Effect
from routing.actions.parameters import Kind, Parameter
from routing.interpretation import vocabulary
from routing.interpretation.grounding import Grounded
from routing.interpretation.units import unit_of
from routing.interpretation.values import NUMBERS, is_numbered_thing
from routing.interpretation.vocabulary import (
    ARTICLES,
    AUXILIARIES,
    CONDITIONS,
    DEGREES,
    EXCLUSIONS,
    GRAMMAR,
    JOINERS,
    LIMITS,
    NEGATIONS,
    PLACES,
    RELATIVES,
    is_prose,
    is_wording,
)
from routing.interpretation.words import Word, stem, stems
from routing.numbers import is_number_word
from routing.times.phrases import time_stretches

_ASKS_WHETHER = frozenset(stems("check see know me ask wonder confirm verify tell"))
_GREETINGS = ("morning", "afternoon", "evening")
_STORY_WORDS = 3


class Leftovers:
    """Judges each word of one message. Indexes are those of `grounded.words`."""

    def __init__(self, grounded: Grounded) -> None:
        self._grounded = grounded
        self._words = words = grounded.words
        self._declared = vocabulary.declared(grounded.action)
        self._owners = [grounded.owner(word) for word in words]
        self._stretches = [
            *(each for each in time_stretches(grounded.message) if self._has_no_value(*each)),
            *((mention.start, mention.end) for mention in grounded.rivals),
        ]
        self._unstated = [p for p in grounded.action.parameters if p.name not in grounded.typed]
        self._asking = {
            word.clause
            for word, owner in zip(words, self._owners, strict=True)
            if owner or (word.lower not in GRAMMAR and stem(word.bare) in self._declared.asking)
        }
        self._foreign = self._find_foreign()
        self._stories = self._find_stories()

    def stretches(self) -> tuple[str, ...]:
        """The words that matter and all that a limiting word governs. Neighbours are joined."""
        found = {n for n in range(len(self._words)) if self._matters(n)}
        for index in range(len(self._words)):
            if self._limits(index):
                found.update(self._governed(index))
        stretches: list[str] = []
        start = 0
        for index in sorted(found):
            word, owner = self._words[index], self._owners[index]
            if index - 1 in found and self._is_in_clause(index - 1, index):
                stretches[-1] = self._grounded.message[start : word.end]
                continue
            start = word.start
            is_number = owner is not None and owner.kind in NUMBERS
            uncut = self._uncut(word)
            stretches.append(uncut if is_number and unit_of(uncut) else word.text)
        return tuple(dict.fromkeys(stretches))

    def excluded(self) -> Iterator[Parameter]:
        """The parameters whose values the message rules out, as in "all but Germany"."""
        for index, word in enumerate(self._words):
            is_bound = word.lower == "than" and self._lower(index - 1) not in ("other", "rather")
            rules_out = word.lower in EXCLUSIONS | {"not"} and not is_bound
            if word.lower == "but" and self._lower(index - 1) in ("all", "everything", "everyone"):
                rules_out = self._owners[index] is None
            elif rules_out:
                rules_out = self._limits(index)
            after = self._next_content(index)
            if rules_out and after is not None and (owner := self._owners[after]):
                yield owner

    def strangers(self) -> list[Word]:
        """Unknown words that stand alone where a name could."""
        return [
            word
            for index, word in enumerate(self._words)
            if self._owners[index] is None and word.clause in self._asking
            if not (word.quoted or word.lower in LIMITS or self._in_stretch(word))
            if self._matters(index)
        ]

    def _matters(self, index: int) -> bool:
        word = self._words[index]
        if owner := self._owners[index]:
            return self._is_cut(word, owner)
        if word.lower in _GREETINGS and index <= 1 and not self._is_in_clause(index + 1, index):
            return False
        if word.quoted or self._in_stretch(word):
            return True
        if word.lower in LIMITS:
            return False  # `_limits` judges these.
        if word.lower in RELATIVES and self._is_beside_number(index):
            return not self._is_the_authors_way_to_count(word)
        if word.lower in GRAMMAR:
            return False
        if self._is_second_value(index) or self._is_in_a_names_place(index):
            return True
        if self._names_unstated_flag(index) or self._qualifies_a_value(index):
            return True
        if not word.bare.replace("-", "").isalpha() or is_number_word(word.lower):
            return not self._declared.described.issuperset(stems(word.bare) or [""])
        if unit_of(word.lower) and word.clause in self._asking:
            return self._is_beside_number(index) or not self._declared.has(word.lower)
        if word.clause in self._stories or self._is_known(word):
            return False
        return word.clause in self._foreign or self._could_be_a_name(index)

    def _could_be_a_name(self, index: int) -> bool:
        """Whether an unknown word is more likely a name or a qualifier than a turn of phrase."""
        word = self._words[index]
        takes_names = (p for p in self._unstated if p.members or p.kind is Kind.TEXT)
        if self._grounded.unnamed or any(not is_prose(p) for p in takes_names):
            return True
        has_next = self._is_in_clause(index + 1, index)
        qualifies = has_next and stem(self._lower(index + 1)) in self._declared.everything
        qualifies = qualifies and self._lower(index + 1) not in GRAMMAR
        if not self._is_in_clause(index - 1, index):
            return qualifies or not has_next  # Otherwise it is the verb.
        is_beside_value = self._is_value(index - 1) or (has_next and self._is_value(index + 1))
        return qualifies or is_beside_value or self._is_placed(index) or word.text != word.lower

    def _is_placed(self, index: int) -> bool:
        before = self._before(index)
        return self._lower(before) in PLACES and self._is_in_clause(before, index)

    def _has_no_value(self, start: int, end: int) -> bool:
        """Whether a time has words that no value takes, besides the likes of "for"."""
        inside = (w for w in self._grounded.free_words() if start <= w.start < end)
        return any(word.lower not in GRAMMAR for word in inside)

    def _is_known(self, word: Word) -> bool:
        return is_wording(word.bare) or self._declared.has(word.bare)

    def _is_cut(self, word: Word, owner: Parameter) -> bool:
        """Whether a value takes only part of the word, and the rest says something."""
        left = self._uncut(word)
        if owner.kind in NUMBERS and left.rstrip("-#").isalpha() and word.text.startswith(left):
            return not self._declared.has(left.rstrip("-#").lower())  # As in "PR#4".
        return any(each.isalnum() or unit_of(each) or each in "<>~±" for each in left)

    def _uncut(self, word: Word) -> str:
        """What the values leave of a word."""
        rest = list(word.text.removesuffix("'s"))
        for places in self._grounded.places.values():
            for start, end in places:
                for at in range(max(start, word.start), min(end, word.start + len(rest))):
                    rest[at - word.start] = " "
        return "".join(rest).strip(" #@\"'`")

    def _in_stretch(self, word: Word) -> bool:
        return any(start < word.end and word.start < end for start, end in self._stretches)

    def _is_beside_number(self, index: int) -> bool:
        near = (n for n in (index - 1, index + 1) if self._is_in_clause(n, index))
        return any((owner := self._owners[n]) and owner.kind in NUMBERS for n in near)

    def _is_second_value(self, index: int) -> bool:
        """Whether a joiner ties the word to a value, as in "api and worker"."""
        word = self._words[index]
        before = self._before(index)
        ends_clause = not self._is_in_clause(index + 1, index)
        if self._lower(before) in JOINERS and (self._is_value(before - 1) or ends_clause):
            # In "restart api and force it", what follows the joiner is about the same call.
            return stem(word.bare) not in self._declared.described
        if stem(word.bare) in self._declared.described:
            return False
        if self._lower(index + 1) in JOINERS and self._is_value(index + 2):
            return True
        is_alone = not (
            self._is_in_clause(index - 1, index) or self._is_in_clause(index + 1, index)
        )
        return is_alone and self._is_value(index - 1) and self._is_value(index + 1)

    def _is_in_a_names_place(self, index: int) -> bool:
        """Whether the word stands where a parameter that has no value would be given one."""
        word = self._words[index]
        if stem(word.bare) in self._declared.everything or word.clause not in self._asking:
            return False
        is_placed = self._is_placed(index) and self._lower(index - 1) != "to"
        for parameter in self._unstated:
            if is_placed and (parameter.members or parameter.live):
                return True
            named = stem(self._lower(index + 1)) in stems(parameter.name)
            if named and index > 0 and (parameter.members or parameter.kind is Kind.TEXT):
                return True
        return False

    def _is_the_authors_way_to_count(self, word: Word) -> bool:
        """As "by" is in `raise it by {amount}`, and "add" in the name `add-seats`."""
        action = self._grounded.action
        phrasings = " ".join(action.examples).lower()
        is_before_a_number = re.search(rf"(?<!\w){re.escape(word.lower)} [{{\d]", phrasings)
        is_after_one = re.search(rf"\d {re.escape(word.lower)}\b", phrasings)
        return bool(is_before_a_number or is_after_one) or word.lower in action.name.split("-")

    def _qualifies_a_value(self, index: int) -> bool:
        """Beside a value that a change is made to, even a common word counts: "close order 5"."""
        word = self._words[index]
        if self._grounded.action.effect is Effect.READ:
            return False
        if self._declared.has(word.bare):
            owner = self._owners[index - 1] if self._is_in_clause(index - 1, index) else None
            # "close 5 tickets" isn't about ticket 5.
            return owner is not None and is_numbered_thing(owner) and word.bare.endswith("s")
        before = (each for each in self._words[:index] if each.clause == word.clause)
        if all(each.lower in GRAMMAR for each in before):
            return False  # It is the verb.
        near = (n for n in (index - 1, index + 1) if self._is_in_clause(n, index))
        return any((owner := self._owners[n]) and not is_prose(owner) for n in near)

    def _names_unstated_flag(self, index: int) -> bool:
        own = stems(self._words[index].bare)
        if own == [] or own[0] in stems(self._grounded.action.name):
            return False
        flags = [p for p in self._unstated if p.kind is Kind.FLAG and not p.default]
        return any(own[0] == stems(flag.name)[0] for flag in flags)

    def _limits(self, index: int) -> bool:
        """Whether the word negates, excludes or makes a condition of something in the request."""
        word = self._words[index]
        if word.lower not in LIMITS or self._owners[index]:
            return False
        if stem(word.lower) in stems(self._grounded.action.name):
            return False
        if word.lower in CONDITIONS:
            asks_when = word.lower == "when" and self._lower(index + 1) in AUXILIARIES
            asks_whether = word.lower == "if" and stem(self._lower(index - 1)) in _ASKS_WHETHER
            is_polite = word.lower == "if" and self._lower(index + 1) in ("you", "possible")
            return not (asks_when or asks_whether or is_polite or self._is_the_authors(index))
        if word.lower in DEGREES and word.clause in self._stories:
            return word.clause > min(self._asking) or not self._is_in_clause(index - 1, index)
        if word.lower in NEGATIONS and word.clause < min(self._asking, default=0):
            # "It isn't responding" tells a story, and "no," opens a correction.
            return not self._is_in_clause(index - 1, index) and self._is_in_clause(index + 1, index)
        return not (self._is_the_authors(index) or self._turns_off_a_flag(index))

    def _is_the_authors(self, index: int) -> bool:
        """Whether an example has this word and the next."""
        pair = f"{self._lower(index)} {self._lower(index + 1)}".strip()
        return any(
            f" {pair} " in f" {e.lower().rstrip('?.')} " for e in self._grounded.action.examples
        )

    def _turns_off_a_flag(self, index: int) -> bool:
        after = self._next_content(index)
        for parameter in self._grounded.action.parameters:
            if parameter.kind is Kind.FLAG and after is not None:
                is_off = self._grounded.typed.get(parameter.name, parameter.default) in (
                    "no",
                    False,
                )
                if is_off and stem(self._lower(after)) in vocabulary.parameter_stems(parameter):
                    return True
        return False

    def _governed(self, index: int) -> Iterator[int]:
        """A limiting word and the rest of its clause, up to the next value."""
        yield index
        after = index + 1
        while self._is_in_clause(after, index) and self._owners[after] is None:
            yield after
            after += 1

    def _find_foreign(self) -> set[int]:
        """Clauses that are mostly unknown words, among which a "not" would be missed."""
        free = self._grounded.free_words()
        sizes = Counter(word.clause for word in free)
        unknown = [w for w in free if w.bare.isalpha() and w.lower not in LIMITS]
        unknown = [word for word in unknown if not self._is_known(word)]
        counts = Counter(word.clause for word in unknown)
        other_script = {word.clause for word in unknown if not word.text.isascii()}
        return other_script | {clause for clause in counts if counts[clause] > sizes[clause] / 2}

    def _find_stories(self) -> set[int]:
        """Clauses of English beside the request, in which an unknown word is no name of its."""
        sizes = Counter(word.clause for word in self._words)
        others = sizes.keys() - self._asking - self._foreign if self._asking else set()
        told = {clause for clause in others if sizes[clause] >= _STORY_WORDS}
        # A clause that opens with a preposition goes on with the request: "restart api, in europe".
        for index, word in enumerate(self._words):
            if word.lower in PLACES | JOINERS and not self._is_in_clause(index - 1, index):
                told.discard(word.clause)
        return told

    def _next_content(self, index: int) -> int | None:
        after = index + 1
        while self._lower(after) in GRAMMAR and not self._is_value(after):
            after += 1
        return after if self._is_in_clause(after, index) else None

    def _before(self, index: int) -> int:
        """The word before this one, passing over the likes of "the" and "also"."""
        index -= 1
        while self._lower(index) in ARTICLES | {"also"}:
            index -= 1
        return index

    def _lower(self, index: int) -> str:
        return self._words[index].lower if 0 <= index < len(self._words) else ""

    def _is_value(self, index: int) -> bool:
        return 0 <= index < len(self._words) and self._owners[index] is not None

    def _is_in_clause(self, index: int, of: int) -> bool:
        return 0 <= index < len(self._words) and self._words[index].clause == self._words[of].clause
