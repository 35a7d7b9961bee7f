"""Shortlist, judge, decode and calibrate. Everything here blocks, for one caller at a time."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from routing.actions.model import Action
from routing.classifiers.local.arguments import DecodedValue, softmax
from routing.classifiers.local.calibration import Calibration
from routing.classifiers.local.doubts import may_not_be_meant
from routing.classifiers.local.features import (
    Assessment,
    Candidate,
    action_features,
    assessed,
)
from routing.classifiers.local.inputs import MESSAGE_TOKENS, Array
from routing.classifiers.local.library import Library
from routing.classifiers.local.network import EncodedMessage, Network
from routing.classifiers.local.ranking import ranking_features
from routing.classifiers.local.spelling import Speller
from routing.interpretation.questions import OTHER, WHY_QUESTION

SHORTLIST = 8
FEWEST = 3
MARGIN = 0.45
"""An action this much less near than the nearest is hardly ever meant, so it isn't judged."""
DOUBTFUL = 0.45
"""The most that a reading gets when there is a reason to ask."""


@dataclass(frozen=True)
class ArgumentAnswers:
    values: Mapping[str, DecodedValue]
    """By each parameter's name."""
    probability: float
    """That all of them are right. They are chosen together, so they share it."""


@dataclass(frozen=True)
class Routed:
    actions: Mapping[str, float]
    kinds: Mapping[str, float]
    best: Action
    arguments: ArgumentAnswers


@dataclass(frozen=True)
class _Index:
    centres: Array
    speller: Speller


class Engine:
    def __init__(self, installed: Path, weights: Path) -> None:
        self._network = Network(installed, weights)
        self._library = Library(self._network, installed)
        self._calibration = Calibration(**json.loads((weights / "calibration.json").read_bytes()))
        self._index = lru_cache(8)(self._make_index)
        self._speller = lru_cache(8)(partial(Speller, self._network.reader))

    def _make_index(self, actions: tuple[Action, ...]) -> _Index:
        speller = Speller(self._network.reader, actions)
        return _Index(self._library.centres(actions), speller)

    def warm(self, actions: tuple[Action, ...]) -> None:
        if actions:
            self._index(actions)
        self._library.tidy()

    def assess(self, text: str, actions: tuple[Action, ...]) -> Assessment:
        index = self._index(actions)
        message = self._network.message(text, index.speller)
        # With `@`, BLAS would start threads of its own for a large catalog.
        likeness = np.einsum("ad,d->a", index.centres, message.directions)
        nearest = np.argsort(-likeness)[:SHORTLIST]
        close = np.count_nonzero(likeness >= likeness.max() - MARGIN)
        return self._assess(message, [actions[n] for n in nearest[: max(close, FEWEST)]])

    def _candidates(
        self, message: EncodedMessage, shortlist: Sequence[Action]
    ) -> Iterator[Candidate]:
        seen, declared = zip(*(self._library.declared(a, message) for a in shortlist), strict=True)
        judged = self._network.judge(message, declared)
        ranks = [judgement.rank for judgement in judged]
        direction = message.direction
        likenesses = [float(own.centre @ direction) for own in declared]
        examples = [len(action.examples) for action in shortlist]
        ranking = ranking_features(message, declared, ranks, likenesses, examples)
        each = zip(seen, declared, judged, likenesses, ranking, strict=True)
        for action, own, judgement, likeness, features in each:
            closest = float((own.directions @ direction).max())
            score = self._calibration.score(features)
            yield Candidate(action, judgement, likeness, closest, features, score)

    def _assess(self, message: EncodedMessage, shortlist: Sequence[Action]) -> Assessment:
        return assessed(message, self._candidates(message, shortlist))

    def route(self, text: str, actions: tuple[Action, ...]) -> Routed:
        assessment = self.assess(text, actions)
        first, another, nothing = self._calibration.action(
            action_features(assessment), assessment.action.effect
        )
        unmeant = assessment.request < 0.5 or may_not_be_meant(
            assessment.message, assessment.action, assessment.decoded
        )
        if unmeant or _is_cut_short(assessment):
            first = min(first, DOUBTFUL, assessment.request)
        shares = {assessment.action.name: first, OTHER: nothing}
        if others := assessment.candidates[1:]:
            rest = another * softmax(np.array([candidate.score for candidate in others]))
            for candidate, share in zip(others, rest.tolist(), strict=True):
                shares[candidate.action.name] = min(share, 0.99 * first)
        kinds = softmax(assessment.candidates[0].judgement.kind).tolist()
        why = dict(zip(WHY_QUESTION.options or (), kinds, strict=True))
        best = next(action for action in actions if action.name == assessment.action.name)
        return Routed(shares, why, best, self._arguments(assessment))

    def read(self, text: str, action: Action) -> ArgumentAnswers:
        """The arguments, were the message a request for this action."""
        speller = self._speller((action,))
        return self._arguments(self._assess(self._network.message(text, speller), [action]))

    def _arguments(self, assessment: Assessment) -> ArgumentAnswers:
        probability = self._calibration.arguments(
            assessment.argument_features, assessment.action.effect
        )
        values = {p.name: option.value for p, option in assessment.decoded.options.items()}
        return ArgumentAnswers(
            values, min(probability, DOUBTFUL) if _is_cut_short(assessment) else probability
        )


def _is_cut_short(assessment: Assessment) -> bool:
    """Whether the end of the message went unread."""
    return len(assessment.message.tokens) == MESSAGE_TOKENS
