"""Reading one request on its own: as an exact command, by an example, or by the classifier."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from routing.actions.catalog import Catalog
from routing.actions.model import Action
from routing.actions.parameters import Kind, Parameter
from routing.interpretation.accounting.account import account
from routing.interpretation.accounting.grounding import ground
from routing.interpretation.exact import named_action, read_exact
from routing.interpretation.language.vocabulary import AUXILIARIES, declared, is_prose, is_wording
from routing.interpretation.language.words import stems
from routing.interpretation.reading import Reading, Typed
from routing.interpretation.requests import prose
from routing.interpretation.requests.classifying import SURE, Questioner
from routing.interpretation.requests.examples import Examples, Followed


class RequestReader:
    def __init__(self, catalog: Catalog, offered: Sequence[Action], questioner: Questioner) -> None:
        self._catalog = catalog
        self._offered = {action.name: action for action in offered}
        self._questioner = questioner

    @cached_property
    def _examples(self) -> Examples:
        return Examples(self._offered.values())

    @cached_property
    def _takes_prose(self) -> bool:
        return any(is_prose(p) for action in self._offered.values() for p in action.parameters)

    async def read(self, text: str, chosen: Action | None = None) -> Reading:
        if chosen is None:
            if exact := read_exact(self._catalog, text):
                return exact
            named = named_action(self._catalog, text)
            if named and "-" in named.name and named.name not in self._offered:
                # To be refused by name; the classifier could only pick a neighbour.
                return Reading(named.name)
        followed = self._examples.followed(text, chosen)
        if followed and not followed.loose:
            return await self._by_example(text, followed, 1.0)
        reading = await self._classified(text, chosen)
        if followed and _bears_out(followed, reading):
            agrees = (reading.action, reading.typed) == (followed.action.name, followed.typed)
            return await self._by_example(text, followed, reading.confidence if agrees else 0.5)
        if reading.action is None:
            return reading
        action = self._catalog[reading.action]
        named = None if chosen else named_action(self._offered, text)
        if named and not all(map(declared(action).has, named.name.split("-"))):
            # The message opens with another action's very name, so that one is offered too.
            offers = tuple(dict.fromkeys([action.name, named.name, *reading.candidates]))
            unsure = min(reading.confidence, 0.5)
            reading = replace(
                reading, candidates=offers, confidence=unsure, action_confidence=unsure
            )
        return account(text, action, reading)

    async def _classified(self, text: str, chosen: Action | None) -> Reading:
        """What follows a colon may be free text, which misleads a classifier that reads it."""
        whole = await self._questioner.ask(text, chosen)
        parts = prose.introduced(text) if self._takes_prose else None
        if parts is None:
            return whole
        action = self._catalog.get(whole.action or "")
        if action and whole.confidence >= SURE and parts.text in prose.prose_values(action, whole):
            return whole
        head = await self._questioner.ask(parts.masked, chosen)
        is_likelier = head.action == whole.action or _sureness(head) > max(_sureness(whole), 0.5)
        if head.action and is_likelier:
            return parts.unmask(head, self._catalog[head.action]) or whole
        return whole

    async def _by_example(self, text: str, followed: Followed, confidence: float) -> Reading:
        """An example's own words may state more than its marks do, as "in production" would."""
        action = followed.action
        grounded = ground(text, action, dict(followed.typed), takes_any_named=True)
        typed = {**grounded.typed, **followed.typed}
        own_words = " ".join(word.text for word in grounded.free_words())
        unmarked = [p for p in action.parameters if p.name not in typed and not p.members]
        if unmarked and not set(stems(own_words)) <= set(stems(action.name)):
            asked = await self._questioner.ask(text, action)
            for parameter in unmarked:
                value = asked.typed.get(parameter.name)
                if value is not None and _is_stated(parameter, value, own_words):
                    typed[parameter.name] = value
                    if parameter.kind is not Kind.FLAG or not _is_named(parameter, own_words):
                        confidence = min(confidence, asked.confidence)
        return Reading(
            action.name,
            typed,
            confidence,
            candidates=(action.name,),
            model=self._questioner.model,
            by_example=True,
        )


def _sureness(reading: Reading) -> float:
    return reading.action_confidence if reading.action else 0.0


def _is_named(parameter: Parameter, words: str) -> bool:
    return not set(stems(parameter.name)).isdisjoint(stems(words))


def _is_stated(parameter: Parameter, value: Typed, own_words: str) -> bool:
    if parameter.kind is Kind.FLAG:
        return (value == "yes") != bool(parameter.default)
    return str(value) in own_words


def _bears_out(followed: Followed, reading: Reading) -> bool:
    """Whether ordinary words are the values: "restart took ages" follows "restart {x}" too."""
    same_action = reading.action == followed.action.name
    for parameter in followed.loose:
        words = str(followed.typed[parameter.name])
        agreed = same_action and reading.typed.get(parameter.name) == words
        if is_prose(parameter):
            fits = followed.introduced or _is_plausible_prose(followed, words, reading)
        elif not parameter.members and (" " in words or is_wording(words.lower())):
            fits = agreed and reading.action_confidence >= SURE
        else:
            fits = reading.why == "request" and (same_action or _sureness(reading) < SURE)
        if not fits:
            return False
    return True


def _is_plausible_prose(followed: Followed, words: str, reading: Reading) -> bool:
    if words.lower().split()[0] in AUXILIARIES:
        return False
    if reading.action != followed.action.name:
        return _sureness(reading) < SURE and not (reading.why == "mention" and words.isalpha())
    if any(words.endswith(f'"{value}"') for value in reading.typed.values()):
        return False
    # The classifier may have found further values among these words.
    return reading.typed.keys() <= followed.typed.keys()
