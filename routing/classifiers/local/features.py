"""What the networks make of a message, and the features in that of being right or wrong."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from routing.actions.model import Action, Effect
from routing.classifiers.local.arguments import Decoded, decode, softmax
from routing.classifiers.local.inputs import CONTINUES, IS_QUOTED, STRAY, Shape
from routing.classifiers.local.network import EncodedMessage, Judgement

Features = Mapping[str, float]

_ENQUIRY = re.compile(
    r"(?:why|who|whose|when|where|which|what|how|did|does|is|are|was|were|has|should)\b", re.I
)


@dataclass(frozen=True)
class Candidate:
    action: Action
    judgement: Judgement
    likeness: float
    """The cosine of the message and the action's texts together."""
    closest: float
    """The same for the nearest of those texts."""
    ranking_features: Features
    score: float
    """What those features add up to."""


@dataclass(frozen=True)
class Assessment:
    message: EncodedMessage
    candidates: Sequence[Candidate]
    """Best first. The arguments are the first one's."""
    decoded: Decoded
    argument_features: Features

    @property
    def action(self) -> Action:
        return self.candidates[0].action

    @property
    def request(self) -> float:
        """The probability that the message asks for one thing."""
        return float(softmax(self.candidates[0].judgement.kind)[0])


def assessed(message: EncodedMessage, candidates: Iterable[Candidate]) -> Assessment:
    """Put the candidates in order, and read the best one's arguments."""
    best, *others = sorted(candidates, key=lambda each: -each.score)
    decoded = decode(message, best.action, best.judgement)
    features = argument_features(message, decoded, best.judgement)
    return Assessment(message, [best, *others], decoded, features)


def _odds(probability: float) -> float:
    probability = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(probability / (1 - probability))


def argument_features(message: EncodedMessage, decoded: Decoded, judgement: Judgement) -> Features:
    types = message.tokens.types
    valued = (types % CONTINUES >= Shape.NUMBER) | (types >= IS_QUOTED)
    words = np.cumsum(types % IS_QUOTED < CONTINUES)
    unexplained = set(words[valued]) - set(words[decoded.explained > 0.4])
    options = decoded.options
    widest = max((o.span.text.count(" ") for o in options.values() if o.span), default=0)
    return {
        "bias": 1.0,
        "joint": _odds(math.prod(option.probability for option in options.values())),
        "unexplained": min(len(unexplained), 2),
        "unused": float((decoded.claimed - decoded.explained).max()),
        "unclaimed": float((decoded.explained - decoded.claimed).max()),
        "stray": float(np.exp(judgement.owner[STRAY]).max()),
        "flags": sum(isinstance(option.value, bool) for option in options.values()),
        "missing": any(p.required and o.value is None for p, o in options.items()),
        "stated": sum(option.value is not None for option in options.values()) ** 0.5,
        "parameters": len(options) ** 0.5,
        "widest": math.log1p(widest),
        "length": math.log(len(types) / 16),
        "rank": math.tanh(judgement.rank / 6),
    }


def action_features(assessment: Assessment) -> Features:
    best, *others = assessment.candidates
    ranks = np.array([candidate.judgement.rank for candidate in assessment.candidates])
    chosen = softmax(np.hstack((ranks, 0)))
    enquiry = bool(_ENQUIRY.match(assessment.message.text))
    # Effects say something only in a catalog that has been given them.
    changes = best.action.effect is not Effect.READ
    can_read = any(candidate.action.effect is Effect.READ for candidate in assessment.candidates)
    return {
        **assessment.argument_features,
        "joint": min(assessment.argument_features["joint"], 4),
        "whole": _odds(chosen[0] * assessment.request),
        "among": _odds(softmax(ranks)[0]),
        "ranked": _odds(
            softmax(np.array([candidate.score for candidate in assessment.candidates]))[0]
        ),
        "any": _odds(1 - chosen[-1]),
        "request": _odds(assessment.request),
        "log_request": math.log(assessment.request + 1e-3),
        "likeness": 5 * best.likeness,
        "closest": 5 * best.closest,
        "lead": 5 * min(best.likeness - max((other.likeness for other in others), default=0), 0.3),
        "examples": min(len(best.action.examples), 5) ** 0.5,
        "enquiry_of_read": enquiry and not changes,
        "enquiry_of_change": enquiry and changes and can_read,
    }
