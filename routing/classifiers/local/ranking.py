"""The features by which a shortlist is put in order.

The head judges each action alone. These features compare the actions, so that what twins share
counts for little. They also give the base model a say: training bends the encoder toward our
catalogs, and it forgets some of what it knew of other domains.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from routing.classifiers.local.inputs import Array
from routing.classifiers.local.network import EncodedAction, EncodedMessage, unit

RIDGE = 0.1
MOST_TEXTS = 64
"""Of one action, since the regression's cost grows with the cube of their number."""
SHARPNESS = 10.0
LEAST_VOTE = 0.05
"""So that no single word rules an action out."""


def ranking_features(
    message: EncodedMessage,
    actions: Sequence[EncodedAction],
    ranks: Sequence[float],
    likenesses: Sequence[float],
    examples: Sequence[int],
) -> list[Mapping[str, float]]:
    """For each action. How much a sign counts depends on how many examples there are to go by."""
    columns: dict[str, Sequence[float] | Array] = {
        "rank": ranks,
        "likeness": [10 * likeness for likeness in likenesses],
        "share": 10 * shares(message.directions, [action.both for action in actions]),
        "votes": votes(message.plain_tokens, [action.plain_tokens for action in actions]),
    }
    plenty = min(sum(examples) / len(examples), 5) / 5
    rows = np.column_stack(list(columns.values())).tolist()
    features = [dict(zip(columns, row, strict=True)) for row in rows]
    return [
        each | {f"{name}_by_examples": plenty * each[name] for name in each} for each in features
    ]


def shares(message: Array, texts: Sequence[Array]) -> Array:
    """Each action's weight when a kernel ridge regression builds the message from their texts."""
    texts = [each[:MOST_TEXTS] for each in texts]
    rows = unit(np.vstack([*texts, message]))
    kernel = np.exp(_products(rows, rows) - 1)
    weights = np.linalg.solve(kernel[:-1, :-1] + RIDGE * np.eye(len(rows) - 1), kernel[-1, :-1])
    return np.bincount(np.repeat(np.arange(len(texts)), [len(each) for each in texts]), weights)


def votes(message: Array, tokens: Sequence[Array]) -> Array:
    """Each token of the message splits a vote among the actions, by their nearest tokens to it."""
    directions = unit(message)
    nearest = np.stack([_products(directions, each).max(1) for each in tokens])
    weights = np.exp(SHARPNESS * nearest)
    split = np.log(weights / weights.sum(0) + LEAST_VOTE)
    return np.asarray(split.sum(1) / np.sqrt(len(message)))


def _products(left: Array, right: Array) -> Array:
    """Of each row and each row. With `@`, BLAS would start threads of its own."""
    return np.asarray(np.einsum("ld,rd->lr", left, right))
