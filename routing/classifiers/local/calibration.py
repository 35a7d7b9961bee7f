"""How often a reading like this one was right on catalogs that the networks never saw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from routing.actions.model import Effect
from routing.classifiers.local.arguments import softmax
from routing.classifiers.local.features import Features

Weights = Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Calibration:
    """Three logistic regressions, which `training/calibrate.py` fits."""

    of_ranking: Mapping[str, float]
    of_action: Weights
    of_arguments: Weights
    read_margin: float = 0
    """Taken off a read's logit, because no card comes between a read and its running."""

    def score(self, features: Features) -> float:
        """A candidate's logit among the others on the shortlist."""
        return sum(features[sign] * weight for sign, weight in self.of_ranking.items())

    def action(self, features: Features, effect: Effect) -> list[float]:
        """The probabilities that the best candidate is meant, that another is, that none is."""
        return self._shares(self.of_action, features, effect)

    def arguments(self, features: Features, effect: Effect) -> float:
        """The probability that every argument is right, if the action is."""
        return self._shares(self.of_arguments, features, effect)[0]

    def _shares(self, weights: Weights, features: Features, effect: Effect) -> list[float]:
        logits = np.array([features[sign] for sign in weights]) @ np.array([*weights.values()])
        first, *others = softmax(logits).tolist()
        logits[0] -= self.read_margin if effect is Effect.READ else 0
        # The others stay as they were: caution is a reason to ask, not to refuse.
        return [min(first, float(softmax(logits)[0])), *others]
