"""How often a reading like this one was right on catalogs that the networks never saw."""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from routing.classifiers.local.arguments import Decoded, softmax
from routing.classifiers.local.network import Judgement, Message
from routing.classifiers.local.reading import Array

Signs = Mapping[str, float]


def _odds(probability: float) -> float:
    probability = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(probability / (1 - probability))


def argument_signs(message: Message, decoded: Decoded, judgement: Judgement) -> Signs:
    types = message.tokens.types
    starts = types // 6 % 2 == 0
    valued = (types % 6 >= 3) | (types >= 12)
    words = np.cumsum(starts)
    unexplained = set(words[valued]) - set(words[decoded.explained > 0.4])
    options = decoded.options
    widest = max((o.span.text.count(" ") for o in options.values() if o.span), default=0)
    return {
        "bias": 1.0,
        "joint": _odds(math.prod(option.probability for option in options.values())),
        "unexplained": min(len(unexplained), 2),
        "unused": float((decoded.claimed - decoded.explained).max()),
        "missing": any(p.required and o.value is None for p, o in options.items()),
        "stated": sum(option.value is not None for option in options.values()) ** 0.5,
        "parameters": len(options) ** 0.5,
        "widest": math.log1p(widest),
        "length": math.log(len(types) / 16),
        "rank": math.tanh(judgement.rank / 6),
    }


def action_signs(judged: Sequence[Judgement], likeness: Array, arguments: Signs) -> Signs:
    """From the candidates, best first, and how near each is to the message."""
    ranks = np.array([judgement.rank for judgement in judged])
    request = softmax(judged[0].kind)[0]
    chosen = softmax(np.append(ranks, 0))
    return {
        **arguments,
        "joint": min(arguments["joint"], 4),
        "whole": _odds(chosen[0] * request),
        "among": _odds(softmax(ranks)[0]),
        "any": _odds(1 - chosen[-1]),
        "request": _odds(request),
        "log_request": math.log(request + 1e-3),
        "likeness": 5 * float(likeness[0]),
        "lead": 5 * min(float(likeness[0] - max(likeness[1:], default=0)), 0.3),
    }


class Calibration:
    """Two logistic regressions, which `training/calibrate.py` fits."""

    def __init__(self, path: Path) -> None:
        self._weights = json.loads(path.read_bytes())

    def _shares(self, name: str, signs: Signs) -> list[float]:
        logits = sum(np.multiply(row, signs[sign]) for sign, row in self._weights[name].items())
        return [float(share) for share in softmax(np.asarray(logits))]

    def action(self, signs: Signs) -> list[float]:
        """The probabilities that the best candidate is meant, that another is, that none is."""
        return self._shares("action", signs)

    def arguments(self, signs: Signs) -> float:
        """The probability that every argument is right, if the action is."""
        return self._shares("arguments", signs)[0]
