"""The signs by which a shortlist is put in order.

Training bends the encoder toward our catalogs, and it forgets some of what the base model knew of
other domains. So the base model has a say, and the more so the more examples there are to go by.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from routing.classifiers.local.reading import Array

RIDGE = 1.0
MOST_TEXTS = 64
"""Of one action, since the regression's cost grows with the cube of their number."""


def ranking_signs(
    ranks: Sequence[float], texts: Sequence[Array], message: Array, examples: Sequence[int]
) -> list[Mapping[str, float]]:
    """For each action, from the head's ranks and the base model's directions."""
    plenty = min(sum(examples) / len(examples), 5) / 5
    closest = [float((each @ message).max()) for each in texts]
    signs = [
        {"rank": float(rank), "closest": 10 * near, "share": 10 * share}
        for rank, near, share in zip(ranks, closest, _shares(texts, message), strict=True)
    ]
    return [each | {f"{name}_by_examples": plenty * each[name] for name in each} for each in signs]


def _shares(texts: Sequence[Array], message: Array) -> list[float]:
    """Each action's weight when a ridge regression builds the message from all of their texts.

    Unlike a cosine, it gives little for what the actions have in common.
    """
    texts = [each[:MOST_TEXTS] for each in texts]
    rows = np.vstack(texts)
    weights = np.linalg.solve(rows @ rows.T + RIDGE * np.eye(len(rows)), rows @ message)
    owners = np.repeat(np.arange(len(texts)), [len(each) for each in texts])
    return [float(share) for share in np.bincount(owners, weights)]
