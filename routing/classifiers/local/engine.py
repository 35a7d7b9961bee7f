"""Shortlist, judge, decode and calibrate. Everything here blocks, and runs on one thread."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from routing.actions.model import Action
from routing.actions.parameters import Parameter
from routing.classifiers.local.arguments import Value, decode, softmax
from routing.classifiers.local.calibration import Calibration
from routing.classifiers.local.doubts import in_doubt, may_not_be_meant
from routing.classifiers.local.examples import Examples, Followed
from routing.classifiers.local.features import (
    Assessment,
    Candidate,
    action_features,
    argument_features,
)
from routing.classifiers.local.inputs import Array
from routing.classifiers.local.library import Library
from routing.classifiers.local.network import EncodedMessage, Network
from routing.classifiers.local.ranking import ranking_features
from routing.classifiers.local.spelling import Speller
from routing.interpretation.questions import OTHER, WHY_QUESTION

SHORTLIST = 8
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
class _Index:
    centres: Array
    examples: Examples
    speller: Speller


class Engine:
    def __init__(self, installed: Path, weights: Path) -> None:
        self._network = Network(installed, weights)
        self._library = Library(self._network, installed)
        self._calibration = Calibration(**json.loads((weights / "calibration.json").read_bytes()))
        self._index = lru_cache(8)(self._make_index)

    def _make_index(self, actions: tuple[Action, ...]) -> _Index:
        speller = Speller(self._network.reader, actions)
        return _Index(self._library.centres(actions), Examples(actions), speller)

    def warm(self, actions: tuple[Action, ...]) -> None:
        if actions:
            self._index(actions)
        self._library.tidy()

    def look(self, text: str, actions: tuple[Action, ...]) -> Assessment:
        index = self._index(actions)
        message = self._network.message(text, index.speller)
        # With `@`, BLAS would start threads of its own for a large catalog.
        likeness = np.einsum("ad,d->a", index.centres, message.directions)
        nearest = np.argsort(-likeness)[:SHORTLIST]
        return self._look(message, [actions[n] for n in nearest])

    def _candidates(
        self, message: EncodedMessage, shortlist: Sequence[Action]
    ) -> Iterator[Candidate]:
        declared = [self._library.declared(action) for action in shortlist]
        judged = self._network.judge(message, declared)
        ranks = [judgement.rank for judgement in judged]
        direction = message.direction
        likenesses = [float(own.centre @ direction) for own in declared]
        examples = [len(action.examples) for action in shortlist]
        ranking = ranking_features(message, declared, ranks, likenesses, examples)
        each = zip(shortlist, declared, judged, likenesses, ranking, strict=True)
        for action, own, judgement, likeness, features in each:
            closest = float((own.directions @ direction).max())
            score = self._calibration.score(features)
            yield Candidate(action, judgement, likeness, closest, features, score)

    def _look(self, message: EncodedMessage, shortlist: Sequence[Action]) -> Assessment:
        candidates = sorted(self._candidates(message, shortlist), key=lambda each: -each.score)
        best = candidates[0]
        decoded = decode(message, best.action, best.judgement)
        return Assessment(
            message, candidates, decoded, argument_features(message, decoded, best.judgement)
        )

    def route(self, text: str, actions: tuple[Action, ...]) -> Routed:
        look = self.look(text, actions)
        if followed := self._index(actions).examples.followed(text):
            own = look
            if look.action is not followed.action:
                own = self._look(look.message, [followed.action])
            if _bears_out(own, followed):
                arguments = self._by_example(own, followed)
                return Routed({followed.action.name: 1}, {"request": 1}, followed.action, arguments)
        first, another, nothing = self._calibration.action(
            action_features(look), look.action.effect
        )
        unmeant = look.request < 0.5 or may_not_be_meant(look.message, look.action, look.decoded)
        if unmeant or self._in_doubt(look):
            first = min(first, DOUBTFUL, look.request)
        shares = {look.action.name: first, OTHER: nothing}
        if others := look.candidates[1:]:
            rest = another * softmax(np.array([candidate.score for candidate in others]))
            for candidate, share in zip(others, rest.tolist(), strict=True):
                shares[candidate.action.name] = min(share, 0.99 * first)
        kinds = softmax(look.candidates[0].judgement.kind).tolist()
        why = dict(zip(WHY_QUESTION.options or (), kinds, strict=True))
        return Routed(shares, why, look.action, self._arguments(look))

    def read(self, text: str, action: Action) -> Arguments:
        """The arguments, were the message a request for this action."""
        index = self._make_index((action,))
        look = self._look(self._network.message(text, index.speller), [action])
        followed = index.examples.followed(text)
        if followed and _bears_out(look, followed):
            return self._by_example(look, followed)
        return self._arguments(look)

    def _in_doubt(self, look: Assessment) -> bool:
        return in_doubt(self._network.reader, look.message, look.action, look.decoded)

    def _arguments(self, look: Assessment) -> Arguments:
        probability = self._calibration.arguments(look.argument_features, look.action.effect)
        values = {parameter: option.value for parameter, option in look.decoded.options.items()}
        return Arguments(
            values, min(probability, DOUBTFUL) if self._in_doubt(look) else probability
        )

    def _by_example(self, look: Assessment, followed: Followed) -> Arguments:
        """An example's own words may state more than its marks do, as "in production" would."""
        if not followed.values:
            return self._arguments(look)
        rest = {p: option for p, option in look.decoded.options.items() if p not in followed.values}
        taken = set(followed.values.values())
        rest = {p: option for p, option in rest.items() if option.value not in taken}
        sure = math.prod(option.probability for option in rest.values())
        values = {**{p: option.value for p, option in rest.items()}, **followed.values}
        return Arguments(values, 1.0 if sure > 0.9 else float(sure))


def _bears_out(look: Assessment, followed: Followed) -> bool:
    """Whether the networks agree enough: "restart took ages" follows "restart {service}" too."""
    if not followed.loose:
        return True
    phrases = {p: words for p, words in followed.loose.items() if " " in words}
    agreed = all(look.decoded.options[p].value == words for p, words in phrases.items())
    return (
        agreed
        and look.request > 0.5
        and not may_not_be_meant(look.message, look.action, look.decoded)
    )
