"""What the model is asked to get right in one episode."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from routing.classifiers.local.inputs import (
    STRAY,
    WORDING,
    Item,
    Reader,
    TextRole,
    Tokens,
    describe,
    items_of,
    message_words,
    padded,
)
from routing.classifiers.local.scores import fits, span_logits
from routing.interpretation.language.spans import candidate_spans
from training.encoder import PRECISION, Encoder
from training.episodes import MESSAGES, Episode
from training.head import KINDS, Head
from training.likeness import Batch, pool
from training.samples import Sample

RIVALS = 4
WITHOUT_GOLD = 0.25
"""The weight of the lesson that, had the right action not been offered, none would apply."""


class Model(nn.Module):
    def __init__(self, encoder: Encoder, reader: Reader) -> None:
        super().__init__()
        self.encoder, self.head, self._reader = encoder, Head(), reader
        self._declared = lru_cache(None)(lambda role, text: reader.item(Item(role, text)))

    def export(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.encoder.export(folder / "encoder.npz")
        self.head.export(folder / "head.onnx")

    def _encode(
        self, messages: Sequence[Tokens], items: Sequence[list[Item]], random: torch.Generator
    ) -> Batch:
        declared = [[self._declared(i.role, i.text) for i in each] for each in items]
        texts = {id(text): text for each in (messages, *declared) for text in each}
        states, rows = self.encoder(list(texts.values()), random)
        places = dict(zip(texts, rows, strict=True))

        def gathered(groups: Sequence[Sequence[Tokens]]) -> Tensor:
            indexes = padded([np.concatenate([places[id(t)] for t in each]) for each in groups])
            return functional.embedding(torch.from_numpy(indexes), states)

        layout, words = (
            torch.from_numpy(padded(part))
            for part in zip(*map(describe, items, declared), strict=True)
        )
        spoken = torch.from_numpy(padded([message_words(message) for message in messages]))
        return Batch(gathered([[m] for m in messages]), spoken, gathered(declared), words, layout)

    def forward(self, episode: Episode, random: torch.Generator) -> dict[str, Tensor]:
        messages = [self._reader.message(sample.text) for sample in episode.samples]
        items = [items_of(action) for action in episode.actions]
        names = [action.name for action in episode.actions]
        batch = self._encode(messages, items, random)
        losses: dict[str, Tensor] = defaultdict(lambda: torch.zeros(()))
        for rows in _of_like_length(messages):
            longest = max(len(messages[row]) for row in rows)
            part = batch._replace(
                message=batch.message[rows, :longest],
                message_words=batch.message_words[rows, :longest],
            )
            read = [(episode.samples[row], messages[row]) for row in rows]
            for name, loss in self._losses(read, names, items, part, random).items():
                losses[name] = losses[name] + loss / MESSAGES
        return losses

    def _losses(
        self,
        read: Sequence[tuple[Sample, Tokens]],
        names: Sequence[str],
        items: Sequence[list[Item]],
        batch: Batch,
        random: torch.Generator,
    ) -> dict[str, Tensor]:
        samples, messages = zip(*read, strict=True)
        gold = torch.tensor([names.index(s.about) if s.about else -1 for s in samples])
        pooled = pool(batch)
        likeness = pooled.sentence @ pooled.centre.T
        is_gold = gold[:, None] == torch.arange(len(names))
        count = min(RIVALS, len(names))
        rivals = (likeness.detach() + 9 * is_gold).topk(count).indices
        pairs = torch.arange(len(samples)).repeat_interleave(count), rivals.flatten()
        with torch.autocast("cpu", torch.bfloat16, enabled=PRECISION is torch.bfloat16):
            rank, *rest = self.head.judge(batch, pairs, random)
        kind, bounds, owner, slot = (output[::count] for output in rest)
        losses = _routing(samples, gold, likeness, rank.view(-1, count), kind)
        parts = zip(samples, messages, gold, bounds, owner, slot, strict=True)
        arguments = [
            loss
            for sample, message, action, *outputs in parts
            if sample.kind == "request"
            for loss in _arguments(sample, message, items[action], *outputs)
        ]
        losses["arguments"] = sum(arguments, 0 * slot.sum())
        return losses


def _of_like_length(messages: Sequence[Tokens]) -> Iterable[list[int]]:
    """The messages' rows in groups, so that the head spends little on padding."""
    groups = defaultdict(list)
    for row, message in enumerate(messages):
        groups[max(len(message) - 1, 15).bit_length()].append(row)
    return groups.values()


def _routing(
    samples: Sequence[Sample], gold: Tensor, likeness: Tensor, rank: Tensor, kind: Tensor
) -> dict[str, Tensor]:
    """The action that a message is about is the first of its rivals. None has a logit of zero."""
    kinds = torch.tensor([KINDS.index(s.kind) if s.kind in KINDS else -1 for s in samples])
    request, unrelated = kinds == 0, kinds < 0
    about = request + 0.3 * ((kinds > 0) & (kinds != KINDS.index("two")))
    logits = functional.pad(rank, (0, 1))
    chosen = logits.log_softmax(1)
    without = logits[:, 1:].log_softmax(1)[:, -1]
    ranking = about * chosen[:, 0] + unrelated * chosen[:, -1] + WITHOUT_GOLD * request * without
    shortlist = functional.cross_entropy(20 * likeness, gold.clamp(min=0), reduction="none")
    return {
        "shortlist": 0.5 * (about * shortlist).sum(),
        "rank": -ranking.sum(),
        "kind": functional.cross_entropy(kind, kinds, ignore_index=-1, reduction="sum"),
    }


def _arguments(
    sample: Sample,
    message: Tokens,
    items: Sequence[Item],
    bounds: Tensor,
    owner: Tensor,
    slot: Tensor,
) -> Iterator[Tensor]:
    spans = {(span.start, span.end) for span in candidate_spans(sample.text)}
    copied = {name: (start, end) for name, member, start, end in sample.marks if member is None}
    for name, (start, end) in copied.items():
        unpunctuated = start, start + len(sample.text[start:end].rstrip(".!?"))
        if (start, end) not in spans and unpunctuated in spans:
            copied[name] = unpunctuated
    offsets = sorted(spans | set(copied.values()))
    first, last = message.covering(offsets)
    texts = [sample.text[start:end] for start, end in offsets]
    for index, item in enumerate(items):
        if item.parameter is None or item.role is TextRole.MEMBER:
            continue
        name, value = item.parameter.name, sample.values.get(item.parameter.name)
        members = list(item.parameter.members)
        among = slot[index + 1 : index + 1 + len(members), 1]
        if item.role is TextRole.FLAG:
            yield -slot[index].log_softmax(0)[[None, True, False].index(value)]
        elif item.role is TextRole.SET:
            wanted = torch.tensor([float(member in (value or ())) for member in members])
            yield functional.binary_cross_entropy_with_logits(among, wanted, reduction="sum")
        elif item.role is TextRole.CHOICE:
            right = [None, *members].index(None if value is None else str(value))
            yield -torch.cat([slot[index, :1], among]).log_softmax(0)[right]
        elif name in copied or value is None:
            answer = sample.text[slice(*copied[name])] if name in copied else None
            kept = [n for n, t in enumerate(texts) if t == answer or fits(item.parameter.kind, t)]
            logits = span_logits(bounds[:, index], owner[index].exp(), first[kept], last[kept])
            logits = torch.cat([slot[index, :1], logits]).log_softmax(0)
            right_ones = [n for n, at in enumerate(kept, 1) if texts[at] == answer]
            yield -logits[right_ones or [0]].logsumexp(0)
    yield _ownership(sample, message, items, owner)


def _ownership(sample: Sample, message: Tokens, items: Sequence[Item], owner: Tensor) -> Tensor:
    """Marked tokens are their item's. Others are wording, or show a value that has no mark."""
    allowed = np.zeros((len(items), len(message)), dtype=bool)
    allowed[WORDING] = True
    stated = [(STRAY, list(sample.strays))]
    for index, item in enumerate(items):
        if item.parameter is None or item.role in (TextRole.CHOICE, TextRole.SET):
            continue
        value = sample.values.get(item.parameter.name)
        listed = value if isinstance(value, list) else [value]
        if value is not None and (item.member is None or item.member in listed):
            name = item.parameter.name
            marks = [m[2:] for m in sample.marks if m[0] == name and item.member in (None, m[1])]
            allowed[index] = not marks
            stated.append((index, marks))
    for index, marks in stated:
        for first, last in zip(*message.covering(marks), strict=True):
            allowed[:, first : last + 1] = False
            allowed[index, first : last + 1] = True
    logits = owner[: len(items), : len(message)].masked_fill(torch.from_numpy(~allowed), -1e4)
    return -0.25 * logits.logsumexp(0).sum()
