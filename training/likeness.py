"""How alike a message and an action's texts are. Nothing here is learned."""

from typing import NamedTuple

import torch
from torch import Tensor

from routing.classifiers.local.inputs import KEYS, TextRole

LIKENESSES = 3 + KEYS
SUMMARIES = 2 * LIKENESSES + 2
GROUPS = 5
"""Name, description, examples, parameters and members."""
SHARPNESS = 20.0

Pairs = tuple[Tensor, Tensor]
"""For each pair, the row of its message and that of its action."""


def unit(vectors: Tensor) -> Tensor:
    return vectors * torch.rsqrt(vectors.square().sum(-1, keepdim=True) + 1e-6)


def pick(tensor: Tensor, rows: Tensor) -> Tensor:
    return tensor.index_select(0, rows)


class Batch(NamedTuple):
    """The head's inputs, as `routing.classifiers.local.inputs` lays them out."""

    message: Tensor
    message_words: Tensor
    declared: Tensor
    declared_words: Tensor
    layout: Tensor


class Pooled(NamedTuple):
    present: Tensor
    """Which of a message's tokens aren't padding."""
    owned: Tensor
    """Which item each of an action's tokens belongs to."""
    sentence: Tensor
    items: Tensor
    centre: Tensor


class Likeness(NamedTuple):
    """For each pair."""

    table: Tensor
    """Of each token and each item, in several ways."""
    of_tokens: Tensor
    of_items: Tensor
    of_whole: Tensor
    prior: Tensor
    """The cosine that the shortlist is drawn by."""


def pool(batch: Batch) -> Pooled:
    roles = batch.layout[..., 0]
    present = (batch.message_words[..., -1:] > 0).float()
    owned = (batch.declared_words[..., -1:] == torch.arange(1, roles.shape[1] + 1)).float()
    items = unit(owned.transpose(1, 2) @ batch.declared)
    centre = unit((items * ((roles > 0) & (roles <= TextRole.EXAMPLE))[..., None]).sum(1))
    return Pooled(present, owned, unit((batch.message * present).sum(1)), items, centre)


def _across(left: Tensor, right: Tensor, pairs: Pairs) -> Tensor:
    """One product for the whole batch costs less than copying the states for each pair."""
    table = left.flatten(0, 1) @ right.flatten(0, 1).T
    table = table.view(left.shape[0], left.shape[1], right.shape[0], right.shape[1])
    return pick(table.transpose(1, 2).flatten(0, 1), pairs[0] * right.shape[0] + pairs[1]).float()


def _lexical(words: Tensor, others: Tensor, owned: Tensor) -> list[Tensor]:
    """Whether a token's word is in an item's text, and whether each of its keys is in its name."""
    same = [(words[..., n, None] == others[:, None, :, n]).float() for n in range(KEYS)]
    named = owned * others[..., KEYS, None]
    counts = [same[0] @ owned, *(each @ named for each in same)]
    return [count.clamp(max=1) * (words[..., :1] > 0).float() for count in counts]


def compare(batch: Batch, pooled: Pooled, pairs: Pairs) -> Likeness:
    m, a = pairs
    directions, owned, present = unit(batch.message), pick(pooled.owned, a), pick(pooled.present, m)
    near = (_across(directions, unit(batch.declared), pairs) * SHARPNESS).exp() * present
    with torch.autocast("cpu", enabled=False):
        # Soft maxima: over an item's tokens for each of the message's, and the other way round.
        nearest = (near @ owned + 1).log() / SHARPNESS
        covered = ((near.sum(1) + 1).log()[:, None] @ owned)[:, 0] / SHARPNESS
        lexical = _lexical(pick(batch.message_words, m), pick(batch.declared_words, a), owned)
    meaning = [2 * nearest, 2 * _across(directions, pooled.items, pairs)]
    table = torch.stack([*meaning, *lexical], -1) * present[..., None]
    summaries = [
        table.amax(1),
        2 * table.sum(1) / present.sum(1, keepdim=True),
        2 * (covered / owned.sum(1).clamp(min=1))[..., None],
        3 * _across(pooled.sentence[:, None], pooled.items, pairs).transpose(1, 2),
    ]
    of_items = torch.cat(summaries, -1)
    roles = pick(batch.layout[..., 0], a)
    group = roles.clamp(max=TextRole.TEXT) + (roles == TextRole.MEMBER).long()
    groups = [(group == n).float()[..., None] for n in range(1, GROUPS + 1)]
    prior = (pick(pooled.sentence, m) * pick(pooled.centre, a)).sum(-1, keepdim=True)
    of_tokens = torch.cat([(table * each[:, None]).amax(2) for each in groups], -1)
    of_whole = torch.cat([(of_items * each).amax(1) for each in groups] + [3 * prior], -1)
    return Likeness(table, of_tokens, of_items, of_whole, prior[:, 0])
