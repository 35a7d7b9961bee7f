"""A message that asks for several calls: a list of values, or one request after another."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import product
from math import prod

from routing.actions.catalog import MAX_PARAMETERS, Catalog
from routing.earlier import EarlierCall
from routing.interpretation.accounting.account import account
from routing.interpretation.exact import named_action, read_exact
from routing.interpretation.language.vocabulary import declared, is_prose
from routing.interpretation.language.words import stems
from routing.interpretation.reading import Reading, Typed
from routing.interpretation.requests.classifying import SURE
from routing.interpretation.threads.followups import FollowUpReader
from routing.interpretation.threads.splitting import (
    end_of_requests,
    has_joint,
    is_a_list,
    lists_in,
    parts_of,
    takes_one,
    uses_every_item,
    values_of,
)
from routing.interpretation.values import NUMBERS
from routing.times.phrases import time_stretches

MOST_CALLS = 10
_PLAUSIBLE = 0.3
_FEW_PARTS = 3


class SeveralReader:
    def __init__(self, catalog: Catalog, reader: FollowUpReader) -> None:
        self._catalog = catalog
        self._reader = reader

    async def read(self, text: str, now: datetime, earlier: Sequence[EarlierCall]) -> Reading:
        if commands := self._exact_commands(text):
            return _joined(commands)
        whole = await self._reader.read(text, now, None, earlier)
        is_clear = whole.action and whole.confidence >= SURE and not whole.unused
        if (is_clear and not self._has_list_as_name(text, whole)) or whole.why == "negated":
            return whole
        listed = [] if uses_every_item(text, whole) else await self._listed(text, now, earlier)
        if listed and not any(reading.unused for reading in listed):
            return _joined(listed)
        readings = await self._in_turn(text, now, earlier, whole) or listed
        if readings:
            return _joined(readings)
        if whole.action is None and whole.why == "two":
            return await self._only_request(text, now, earlier) or whole
        return whole

    def _exact_commands(self, text: str) -> list[Reading]:
        """Several exact commands need no classifier, any more than one does."""
        if named_action(self._catalog, text) is None or not has_joint(text):
            return []
        if read_exact(self._catalog, text):
            return []
        parts = parts_of(text)
        commands = list(filter(None, (read_exact(self._catalog, part) for part in parts)))
        is_all = 1 < len(commands) == len(parts) <= MOST_CALLS
        return commands if is_all and not time_stretches(text) else []

    async def _only_request(
        self, text: str, now: datetime, earlier: Sequence[EarlierCall]
    ) -> Reading | None:
        """If one part alone is a request, the message as that, with the rest accounted for."""
        parts = parts_of(text)
        if not 1 < len(parts) <= _FEW_PARTS:
            return None
        readings = [await self._reader.read(part, now, None, earlier) for part in parts]
        asked = [r for r in readings if r.action and r.action_confidence >= SURE]
        if len(asked) != 1 or asked[0].borrowed or asked[0].then:
            return None
        reading = account(text, self._catalog[asked[0].action or ""], asked[0])
        return replace(reading, confidence=min(reading.confidence, _PLAUSIBLE))

    def _has_list_as_name(self, text: str, reading: Reading) -> bool:
        """Whether the classifier took "a and b" for one name, as it rightly does a country's."""
        for parameter in self._catalog[reading.action or ""].parameters if reading.model else ():
            value = str(reading.typed.get(parameter.name, ""))
            if takes_one(parameter) and not is_prose(parameter) and is_a_list(value):
                return not value[0].isupper() or f"{parameter.name}s" in text.lower()
        return False

    async def _listed(
        self, text: str, now: datetime, earlier: Sequence[EarlierCall]
    ) -> list[Reading]:
        """Read the message with only the first of each list; the others make calls like it."""
        lists = lists_in(text[: end_of_requests(text)])
        if not lists:
            return []
        reduced = text
        for items in reversed(lists):
            reduced = reduced[: items[0].end] + reduced[items[-1].end :]
        first = await self._reader.read(reduced, now, None, earlier)
        if first.action is None or first.then:
            return []
        action = self._catalog[first.action]
        choices: dict[str, list[Typed]] = {}
        for items in lists:
            taken = values_of(text, items, action, first)
            if taken is None or taken[0] in choices:
                return []
            choices[taken[0]] = taken[1]
        if prod(map(len, choices.values())) > MOST_CALLS:
            return [Reading(None, why="many", model=first.model)]
        # "a and b to 3 and 5" pairs them off; "a and b in staging and prod" means all four.
        counts = any(p.kind in NUMBERS and p.name in choices for p in action.parameters)
        if counts and len({len(values) for values in choices.values()}) > 1:
            return []
        rows = zip(*choices.values(), strict=True) if counts else product(*choices.values())
        each = (dict(zip(choices, values, strict=True)) for values in rows)
        return [_with_values(first, values) for values in each]

    async def _in_turn(
        self, text: str, now: datetime, earlier: Sequence[EarlierCall], whole: Reading
    ) -> list[Reading]:
        """Read each part as a follow-up of those before it. All of them must be requests."""
        text = re.sub(r"^(?:and |also )+", "", text, flags=re.IGNORECASE)
        parts = parts_of(text, self._reader.verbs)
        if len(parts) < 2:
            return []
        readings: list[Reading] = []
        context, adds_something = list(earlier), False
        for index, part in enumerate(parts[: MOST_CALLS + 1]):
            found = await self._listed(part, now, context)
            if not found:
                one = await self._reader.read(part, now, None, context)
                found = [replace(one, then=()), *one.then]
            if not all(self._is_a_further_call(part, each, readings) for each in found):
                return []
            adds_something = adds_something or any(self._adds(part, each, whole) for each in found)
            readings += found
            context += [EarlierCall(f"part {index}", r.action or "", r.typed) for r in found]
        if whole.action_confidence >= SURE > readings[0].action_confidence:
            # As in "open my account and change the pin", which only leads up to one request.
            adds_something = adds_something and whole.action in (None, readings[0].action)
        if whole.action and whole.why == "request" and not all(map(_is_sure, readings)):
            return []  # The classifier saw one request, and a doubtful part doesn't outweigh it.
        if not adds_something or self._missing(readings[0]) > self._missing(whole):
            return []
        if len(readings) > MOST_CALLS:
            return [Reading(None, why="many", model=readings[0].model)]
        return _at_one_time(self._in_one_place(readings))

    def _is_a_further_call(self, part: str, reading: Reading, before: Sequence[Reading]) -> bool:
        if reading.action is None or reading.action_confidence < _PLAUSIBLE:
            return False
        action = self._catalog[reading.action]
        stated = reading.typed.keys() - reading.borrowed
        if before and before[-1].action == reading.action:
            # In "close 7 and notify the requester", the second part only adds to the first.
            required = {p.name for p in action.parameters if p.required}
            return not stated.isdisjoint(before[-1].typed.keys() & required)
        is_sure = reading.action_confidence >= SURE and reading.typed and not self._missing(reading)
        return (
            bool(is_sure)
            or reading.by_example
            or not declared(action).verbs.isdisjoint(stems(part))
        )

    def _adds(self, part: str, reading: Reading, whole: Reading) -> bool:
        """Whether a part asks for something that the message, read as one call, leaves out."""
        if whole.action is None:
            return True
        own = declared(self._catalog[reading.action or ""]).verbs.intersection(stems(part))
        if own - declared(self._catalog[whole.action]).everything:
            return True
        taken = " ".join(map(str, whole.typed.values()))
        stated = (v for name, v in reading.typed.items() if name not in reading.borrowed)
        return any(isinstance(value, str) and value not in taken for value in stated)

    def _missing(self, reading: Reading) -> int:
        if reading.action is None:
            return MAX_PARAMETERS
        return len(self._catalog[reading.action].missing(reading.typed))

    def _in_one_place(self, readings: list[Reading]) -> list[Reading]:
        """A member that one part names, such as an environment, holds for those that name none."""
        shared = []
        for reading in readings:
            for parameter in self._catalog[reading.action or ""].parameters[1:]:
                named = {r.typed[parameter.name] for r in readings if parameter.name in r.typed}
                fits = len(named) == 1 and named <= set(parameter.choices.values())
                if fits and parameter.name not in reading.typed:
                    typed = {**reading.typed, parameter.name: named.pop()}
                    borrowed = (*reading.borrowed, parameter.name)
                    reading = replace(reading, typed=typed, borrowed=borrowed)
            shared.append(reading)
        return shared


def _is_sure(reading: Reading) -> bool:
    return reading.by_example or reading.confidence >= SURE


def _at_one_time(readings: list[Reading]) -> list[Reading]:
    """Calls on one card run together, so only the first part may say when."""
    first, *others = readings
    if first.later or any(r.later or r.when not in (None, first.when) for r in others):
        return [Reading(None, why="two", model=first.model)]
    return [replace(reading, when=first.when) for reading in readings]


def _with_values(reading: Reading, values: Mapping[str, Typed]) -> Reading:
    later = reading.later and _with_values(reading.later, values)
    return replace(reading, typed={**reading.typed, **values}, later=later)


def _joined(readings: Sequence[Reading]) -> Reading:
    """The first reading stands for all, so an unclear time is asked about once."""
    first, *others = readings
    later = first.later and _joined([each.later or each for each in readings])
    return replace(first, then=tuple(replace(each, later=None) for each in others), later=later)
