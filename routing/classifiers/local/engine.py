"""Shortlist, judge, decode and calibrate. Everything here blocks, and runs on one thread."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from routing.actions.model import Action
from routing.actions.parameters import Parameter
from routing.classifiers.local.arguments import Decoded, Value, decode, softmax
from routing.classifiers.local.calibration import Calibration, Signs, action_signs, argument_signs
from routing.classifiers.local.doubts import in_doubt
from routing.classifiers.local.examples import Examples, Followed
from routing.classifiers.local.library import Library
from routing.classifiers.local.network import Judgement, Message, Network
from routing.classifiers.local.reading import Array
from routing.interpretation.questions import OTHER, WHY_QUESTION

SHORTLIST = 5
DOUBTFUL = 0.45
"""The most that a reading gets when there is a reason to ask."""


@dataclass(frozen=True)
class Arguments:
    values: Mapping[Parameter, Value]
    probability: float
    """That all of them are right. They are chosen together, so they share it."""


@dataclass(frozen=True)
class Routed:
    actions: Mapping[str, float]
    kinds: Mapping[str, float]
    best: Action
    arguments: Arguments


@dataclass(frozen=True)
class Look:
    """What the networks make of a message, before calibration."""

    message: Message
    candidates: Sequence[Action]
    judged: Sequence[Judgement]
    decoded: Decoded
    """For the first candidate, as are the signs."""
    action_signs: Signs
    argument_signs: Signs


class Engine:
    def __init__(self, installed: Path, weights: Path) -> None:
        self._network = Network(installed, weights)
        self._library = Library(self._network, installed)
        self._calibration = Calibration(weights / "calibration.json")
        self._index = lru_cache(8)(self._make_index)

    def _make_index(self, actions: tuple[Action, ...]) -> tuple[Array, Examples]:
        return self._library.centres(actions), Examples(actions)

    def warm(self, actions: tuple[Action, ...]) -> None:
        if actions:
            self._index(actions)
        self._library.tidy()

    def look(self, text: str, actions: tuple[Action, ...]) -> Look:
        message = self._network.message(text)
        likeness = self._index(actions)[0] @ message.direction
        return self._look(message, actions, likeness)

    def _look(self, message: Message, actions: Sequence[Action], likeness: Array) -> Look:
        nearest = np.argsort(-likeness)[:SHORTLIST]
        judged = self._network.judge(message, [self._library.declared(actions[n]) for n in nearest])
        order = np.argsort([-judgement.rank for judgement in judged])
        judged, nearest = [judged[n] for n in order], nearest[order]
        decoded = decode(message, actions[nearest[0]], judged[0])
        of_arguments = argument_signs(message, decoded, judged[0])
        of_action = action_signs(judged, likeness[nearest], of_arguments)
        return Look(
            message, [actions[n] for n in nearest], judged, decoded, of_action, of_arguments
        )

    def route(self, text: str, actions: tuple[Action, ...]) -> Routed:
        look = self.look(text, actions)
        if followed := self._index(actions)[1].followed(text):
            own = look
            if look.candidates[0] is not followed.action:
                own = self._look(look.message, [followed.action], np.ones(1))
            if _bears_out(own, followed):
                arguments = self._by_example(own, followed)
                return Routed({followed.action.name: 1}, {"request": 1}, followed.action, arguments)
        best, *others = look.candidates
        first, another, nothing = self._calibration.action(look.action_signs)
        if self._in_doubt(look):
            first = min(first, DOUBTFUL)
        shares = {best.name: first, OTHER: nothing}
        if others:
            rest = softmax(np.array([judgement.rank for judgement in look.judged[1:]])) * another
            shares |= {
                a.name: min(float(p), 0.99 * first) for a, p in zip(others, rest, strict=True)
            }
        kinds = zip(WHY_QUESTION.options or (), softmax(look.judged[0].kind).tolist(), strict=True)
        return Routed(shares, dict(kinds), best, self._arguments(look))

    def read(self, text: str, action: Action) -> Arguments:
        """The arguments, were the message a request for this action."""
        look = self._look(self._network.message(text), [action], np.ones(1))
        followed = Examples([action]).followed(text)
        if followed and _bears_out(look, followed):
            return self._by_example(look, followed)
        return self._arguments(look)

    def _in_doubt(self, look: Look) -> bool:
        return in_doubt(self._network.reader, look.message, look.candidates[0], look.decoded)

    def _arguments(self, look: Look) -> Arguments:
        probability = self._calibration.arguments(look.argument_signs)
        values = {parameter: option.value for parameter, option in look.decoded.options.items()}
        return Arguments(
            values, min(probability, DOUBTFUL) if self._in_doubt(look) else probability
        )

    def _by_example(self, look: Look, followed: Followed) -> Arguments:
        """An example's own words may state more than its marks do, as "in production" would."""
        if not followed.values:
            return self._arguments(look)
        rest = {p: option for p, option in look.decoded.options.items() if p not in followed.values}
        taken = set(followed.values.values())
        rest = {p: option for p, option in rest.items() if option.value not in taken}
        sure = math.prod(option.probability for option in rest.values())
        values = {**{p: option.value for p, option in rest.items()}, **followed.values}
        return Arguments(values, 1.0 if sure > 0.9 else float(sure))


def _bears_out(look: Look, followed: Followed) -> bool:
    """Whether the networks agree enough: "restart failed" follows "restart {service}" too."""
    if not followed.loose:
        return True
    phrases = {p: words for p, words in followed.loose.items() if " " in words}
    agreed = all(look.decoded.options[p].value == words for p, words in phrases.items())
    return agreed and look.action_signs["request"] > 0
