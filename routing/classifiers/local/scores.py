"""Which spans a parameter may take, and how the head's outputs score them."""

import re
from typing import TypeVar

from routing.actions.parameters import Kind
from routing.classifiers.local.inputs import Array
from routing.interpretation.values import NUMBERS
from routing.numbers import NUMBER_WORD

A = TypeVar("A", bound=Array)

_NUMBER = re.compile(
    rf"-?(?:\d[\d,]*)?\.?\d+k?|(?:{NUMBER_WORD})(?:[ -](?:and )?(?:{NUMBER_WORD}))*", re.IGNORECASE
)


def fits(kind: Kind, text: str) -> bool:
    """A number parameter takes only what looks like a number."""
    return kind not in NUMBERS or bool(_NUMBER.fullmatch(text))


def span_logits(bounds: A, owned: A, first: Array, last: Array) -> A:
    """For one parameter, each span's logit. Training passes tensors in place of the arrays.

    `owned` is the probability, for each token, that it is part of the parameter's value.
    """
    totals = (2 * owned - 1).cumsum(0)
    logits: A = bounds[0][first] + bounds[1][last] + totals[last] - totals[first - 1]
    return logits
