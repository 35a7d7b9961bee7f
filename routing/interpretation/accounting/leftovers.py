"""The words of a request that no value accounts for, and that may matter."""

import re
from collections.abc import Iterator

from routing.actions.model import Effect
from routing.actions.parameters import Kind, Parameter
from routing.interpretation.accounting import limiting
from routing.interpretation.accounting.grounding import Grounded
from routing.interpretation.accounting.neighbours import Neighbours
from routing.interpretation.language.units import unit_of
from routing.interpretation.language.vocabulary import (
    GRAMMAR,
    JOINERS,
    LIMITS,
    LOOKS,
    RELATIVES,
    is_prose,
)
from routing.interpretation.language.words import Word, stem, stems
from routing.interpretation.values import NUMBERS, is_numbered_thing
from routing.numbers import is_number_word
from routing.times.phrases import time_stretches

_GREETINGS = ("morning", "afternoon", "evening")
_AROUND_A_LENGTH = {"last", "past", "next"}
_NEUTRAL = ("all", "current", "latest", "recent", "last", "full", "whole")


class Leftovers:
    """Judges each word of one message."""

    def __init__(self, grounded: Grounded) -> None:
        self._grounded = grounded
        self._text = text = Neighbours(grounded)
        self._words, self._owners, self._declared = text.words, text.owners, text.declared
        self._stretches = [
            *(each for each in time_stretches(grounded.message) if self._has_no_value(*each)),
            *((mention.start, mention.end) for mention in grounded.rivals),
            *grounded.ruled_out,
        ]
        self._unstated = [p for p in grounded.action.parameters if p.name not in grounded.typed]

    def stretches(self) -> tuple[str, ...]:
        """The words that matter and all that a limiting word governs. Neighbours are joined."""
        found = {n for n in range(len(self._words)) if self._matters(n)}
        found.update(limiting.limited(self._text), self._further_requests(), self._labelled())
        found.update(self._earlier_requests())
        return self._joined(found)

    def labelled_values(self) -> tuple[str, ...]:
        """Of those stretches, the ones that name a parameter and give it a value."""
        return self._joined(set(self._labelled()))

    def _joined(self, found: set[int]) -> tuple[str, ...]:
        stretches: list[str] = []
        start = 0
        for index in sorted(found):
            word, owner = self._words[index], self._owners[index]
            if index - 1 in found and self._text.is_in_clause(index - 1, index):
                stretches[-1] = self._grounded.message[start : word.end]
                continue
            start = word.start
            is_number = owner is not None and owner.kind in NUMBERS
            uncut = self._uncut(word)
            stretches.append(uncut if is_number and unit_of(uncut) else word.text)
        return tuple(dict.fromkeys(stretches))

    def _further_requests(self) -> Iterator[int]:
        """All that follows "and" or "then" after the last value, if it is about something else."""
        last = max((n for n, owner in enumerate(self._owners) if owner), default=0)
        after = range(last + 1, len(self._words))
        joiner = next((n for n in after if self._text.lower(n) in ("and", "then")), None)
        if joiner is None or self._words[joiner].clause in self._text.stories:
            return
        rest = [n for n in after if n > joiner and self._text.is_in_clause(n, joiner)]
        said = [n for n in rest if self._text.lower(n) not in GRAMMAR]
        if said and not any(self._declared.has(self._words[n].bare) for n in said[-1:]):
            yield from range(said[0], said[-1] + 1)

    def _earlier_requests(self) -> Iterator[int]:
        """Another verb with a value ahead of the action's own, as in "unban ana but mute her"."""
        for joiner in range(2, len(self._words) - 1):
            if self._text.lower(joiner) not in JOINERS or not self._text.is_value(joiner - 1):
                continue
            if (
                self._owners[joiner]
                or stem(self._text.lower(joiner + 1)) not in self._declared.verbs
            ):
                continue
            ahead = (n for n in range(joiner) if self._text.is_in_clause(n, joiner - 1))
            verb = next((n for n in ahead if self._text.lower(n) not in GRAMMAR), joiner - 1)
            if not (self._owners[verb] or self._declared.has(self._words[verb].bare)):
                yield verb

    def _labelled(self) -> Iterator[int]:
        """The name of an optional parameter that has no value, and what seems to give it one."""
        action = self._grounded.action
        wanting = (p for p in self._unstated if not p.required and p.kind is not Kind.FLAG)
        stated = " ".join([action.name, *self._grounded.typed])
        labels = {stems(p.name)[-1] for p in wanting if stems(p.name)} - set(stems(stated))
        for index, word in enumerate(self._words):
            if self._owners[index] or word.lower in GRAMMAR or stem(word.lower) not in labels:
                continue
            value = self._text.next_content(index)
            if value is None or self._owners[value] or self._declared.has(self._words[value].bare):
                continue
            yield from range(index, value + 1)

    def strangers(self) -> list[Word]:
        """Unknown words that stand alone where a name could."""
        return [
            word
            for index, word in enumerate(self._words)
            if self._owners[index] is None and word.clause in self._text.asking
            if not (word.quoted or word.lower in LIMITS or self._in_stretch(word))
            if self._matters(index)
        ]

    def _matters(self, index: int) -> bool:
        word = self._words[index]
        if owner := self._owners[index]:
            return self._is_cut(word, owner)
        if (
            word.lower in _GREETINGS
            and index <= 1
            and not self._text.is_in_clause(index + 1, index)
        ):
            return False
        if word.quoted or self._in_stretch(word):
            return True
        if word.lower in LIMITS:
            return False  # `limiting` judges these.
        if word.lower in RELATIVES and self._text.is_beside_number(index):
            return not self._is_the_authors_way_to_count(word)
        if word.lower in GRAMMAR:
            return word.lower == "off" and self._sets_a_switch_unasked()
        if self._is_second_value(index) or self._is_in_a_names_place(index):
            return True
        if self._names_unstated_flag(index) or self._qualifies_a_value(index):
            return True
        if not word.bare.replace("-", "").isalpha() or is_number_word(word.lower):
            return not self._declared.described.issuperset(stems(word.bare) or [""])
        if unit_of(word.lower) and word.clause in self._text.asking:
            is_label = self._grounded.message[word.end : word.end + 1] in ("=", ":")
            is_beside = self._text.is_beside_number(index) and not is_label
            return is_beside or not self._declared.has(word.lower)
        if word.clause in self._text.stories or self._text.is_known(word):
            return False
        return word.clause in self._text.foreign or self._could_be_a_name(index)

    def _sets_a_switch_unasked(self) -> bool:
        """Whether a flag with no default is on, by the classifier's word alone."""
        grounded = self._grounded
        flags = (p for p in grounded.action.parameters if p.kind is Kind.FLAG and p.required)
        return any(grounded.typed.get(p.name) == "yes" and p not in grounded.places for p in flags)

    def _could_be_a_name(self, index: int) -> bool:
        """Whether an unknown word is more likely a name or a qualifier than a turn of phrase."""
        word = self._words[index]
        takes_names = (p for p in self._unstated if p.members or p.kind is Kind.TEXT)
        if self._grounded.unnamed or any(not is_prose(p) for p in takes_names):
            return True
        has_next = self._text.is_in_clause(index + 1, index)
        qualifies = has_next and stem(self._text.lower(index + 1)) in self._declared.everything
        qualifies = qualifies and self._text.lower(index + 1) not in GRAMMAR
        if not self._text.is_in_clause(index - 1, index):
            return qualifies or not has_next  # Otherwise it is the verb.
        is_beside_value = self._text.is_value(index - 1) or (
            has_next and self._text.is_value(index + 1)
        )
        return (
            qualifies or is_beside_value or self._text.is_placed(index) or word.text != word.lower
        )

    def _has_no_value(self, start: int, end: int) -> bool:
        """Whether a time has words that no value takes, besides those of "for the last 6 hours"."""
        inside = [n for n, word in enumerate(self._words) if start <= word.start < end]
        unowned = (n for n in inside if self._owners[n] is None)
        free = {self._words[n].lower for n in unowned if not limiting.leads_its_time(self._text, n)}
        has_value = any(self._owners[n] for n in inside)
        return bool(free - GRAMMAR - (_AROUND_A_LENGTH if has_value else set()))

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

    def _is_second_value(self, index: int) -> bool:
        """Whether a joiner ties the word to a value, as in "api and worker"."""
        word = self._words[index]
        before = self._text.before(index)
        ends_clause = not self._text.is_in_clause(index + 1, index)
        if self._text.lower(before) in JOINERS and (self._text.is_value(before - 1) or ends_clause):
            # In "restart api and force it", what follows the joiner is about the same call.
            return stem(word.bare) not in self._declared.described
        if stem(word.bare) in self._declared.described:
            return False
        if self._text.lower(index + 1) in JOINERS and self._text.is_value(index + 2):
            return True
        is_alone = not (
            self._text.is_in_clause(index - 1, index) or self._text.is_in_clause(index + 1, index)
        )
        return is_alone and self._text.is_value(index - 1) and self._text.is_value(index + 1)

    def _is_in_a_names_place(self, index: int) -> bool:
        """Whether the word stands where a parameter that has no value would be given one."""
        word = self._words[index]
        if stem(word.bare) in self._declared.everything or word.clause not in self._text.asking:
            return False
        is_placed = self._text.is_placed(index) and self._text.lower(index - 1) != "to"
        for parameter in self._unstated:
            if is_placed and (parameter.members or parameter.live):
                return True
            named = stem(self._text.lower(index + 1)) in stems(parameter.name)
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
        before = (each for each in self._words[:index] if each.clause == word.clause)
        is_verb = all(each.lower in GRAMMAR for each in before) or word.lower in LOOKS
        if self._grounded.action.effect is Effect.READ:
            return not is_verb and self._narrows_what_is_read(index)
        if self._declared.has(word.bare):
            owner = self._owners[index - 1] if self._text.is_in_clause(index - 1, index) else None
            # "close 5 tickets" isn't about ticket 5.
            return owner is not None and is_numbered_thing(owner) and word.bare.endswith("s")
        if is_verb:
            return False
        near = (n for n in (index - 1, index + 1) if self._text.is_in_clause(n, index))
        return any((owner := self._owners[n]) and not is_prose(owner) for n in near)

    def _narrows_what_is_read(self, index: int) -> bool:
        """As "closed" does in "list closed tickets", if the author says nothing of that."""
        text, word = self._text, self._words[index]
        following = text.lower(index + 1)
        is_its_noun = following not in LOOKS and stem(following) in stems(text.grounded.action.name)
        is_neutral = word.lower in _NEUTRAL or text.declared.has(word.bare)
        return is_its_noun and text.is_in_clause(index + 1, index) and not is_neutral

    def _names_unstated_flag(self, index: int) -> bool:
        own = stems(self._words[index].bare)
        if own == [] or own[0] in stems(self._grounded.action.name):
            return False
        flags = [p for p in self._unstated if p.kind is Kind.FLAG and not p.default]
        return any(own[0] == stems(flag.name)[0] for flag in flags)
