"""From the head's scores to an action's arguments, chosen together so that no two overlap."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from routing.actions.model import Action
from routing.actions.parameters import Kind, Parameter
from routing.classifiers.local.inputs import WORDING, Array, TextRole, items_of
from routing.classifiers.local.network import EncodedMessage, Judgement
from routing.classifiers.local.scores import fits, span_logits
from routing.interpretation.language.spans import Span, candidate_spans
from routing.interpretation.values import NUMBERS, could_be

DecodedValue = str | bool | tuple[str, ...] | None
"""A span's text, a member's name, a flag or a set's members; `None` if not stated."""

SPANS_WEIGHED = 12
BEAM = 24
_ME = re.compile(r"(?<!show )(?<!tell )(?<!help )(?<!let )(?<!for )\b(?:me|myself)\b", re.I)


@dataclass(frozen=True)
class Option:
    value: DecodedValue
    probability: float
    span: Span | None = None


@dataclass(frozen=True)
class Decoded:
    options: Mapping[Parameter, Option]
    explained: Array
    """For each token, the probability that a chosen value accounts for it."""
    claimed: Array
    """For each token, the probability that it is any parameter's."""


def softmax(logits: Array) -> Array:
    weights = np.exp(logits.astype(np.float64) - logits.max())
    return np.asarray(weights / weights.sum())


def decode(message: EncodedMessage, action: Action, judgement: Judgement) -> Decoded:
    items = items_of(action)
    read_to = message.tokens.offsets[:, 1].max()
    spans = [span for span in candidate_spans(message.text) if span.start < read_to]
    first, last = message.tokens.covering([(span.start, span.end) for span in spans])
    owned = np.exp(judgement.owner)
    choices = {}
    for index, item in enumerate(items):
        if (parameter := item.parameter) is None or item.role is TextRole.MEMBER:
            continue
        if item.role in (TextRole.TEXT, TextRole.NUMBER):
            logits = span_logits(judgement.bounds[:, index], owned[index], first, last)
            # Tokens that the parameter claims are a second opinion against its being unstated.
            unstated = judgement.slot[index, 0] + math.log(1.001 - owned[index].max())
            choices[parameter] = _open(parameter, spans, logits, unstated)
            if parameter.kind is Kind.USER and parameter.required:
                choices[parameter] = _or_oneself(message.text, *choices[parameter])
        else:
            choices[parameter] = [_closed(parameter, judgement.slot[index:])]
    options = dict(zip(choices, _assign(list(choices.values())), strict=True))
    explained = np.zeros(len(message.tokens))
    for index, item in enumerate(items):
        if item.parameter is None or (option := options[item.parameter]).value is None:
            continue
        if option.span:
            at = spans.index(option.span)
            explained[first[at] : last[at] + 1] = 1
        elif item.member in (None, *np.atleast_1d(option.value)):
            explained += owned[index]
    return Decoded(options, explained.clip(0, 1), 1 - owned[WORDING])


def _closed(parameter: Parameter, slots: Array) -> Option:
    members = list(parameter.members)
    logits = slots[1 : len(members) + 1, 1].astype(np.float64)
    if parameter.kind is Kind.SET:
        chosen = tuple(member for member, logit in zip(members, logits, strict=True) if logit > 0)
        return Option(chosen or None, float(np.prod(1 / (1 + np.exp(-np.abs(logits))))))
    values: list[DecodedValue] = [None, *members] if members else [None, True, False]
    shares = softmax(np.hstack((slots[0, 0], logits)) if members else slots[0])
    best = int(shares.argmax())
    if not members and best != 1 and not parameter.default and not parameter.required:
        return Option(values[best], 1 - shares[1])  # "No" and silence come to the same.
    return Option(values[best], shares[best])


def _open(
    parameter: Parameter, spans: Sequence[Span], logits: Array, unstated: float
) -> list[Option]:
    kept = [n for n, span in enumerate(spans) if fits(parameter.kind, span.text)]
    *shares, nothing = softmax(np.hstack((logits[kept], unstated)))
    best = sorted(zip(shares, (spans[n] for n in kept), strict=True), reverse=True)[:SPANS_WEIGHED]
    options = [Option(None, nothing)]
    for share, span in best:
        if parameter.kind in (Kind.TEXT, *NUMBERS) or could_be(parameter, span.text):
            # The same words elsewhere, or with a sigil, are no rival; they lose only a tie.
            alike = (p for p, other in best if other.text.lstrip("@#") == span.text.lstrip("@#"))
            options.append(Option(span.text, 0.999 * sum(alike) + 0.001 * share, span))
    return options


def _or_oneself(text: str, unstated: Option, *named: Option) -> list[Option]:
    """A person who is needed and not named may be "me", which training never shows as a value."""
    if (found := _ME.search(text)) is None:
        return [unstated, *named]
    me = Option(found[0], 0.95 * unstated.probability, Span(*found.span(), found[0]))
    return [Option(None, 0.05 * unstated.probability), me, *named]


def _assign(choices: Sequence[Sequence[Option]]) -> tuple[Option, ...]:
    """The likeliest option for each parameter such that no two spans overlap."""
    beam: list[tuple[float, tuple[Option, ...]]] = [(0.0, ())]
    for options in choices:
        grown = [
            (score + math.log(option.probability + 1e-30), (*chosen, option))
            for score, chosen in beam
            for option in options
            if option.probability > 1e-4 or option.span is None
            if not any(_overlap(option.span, other.span) for other in chosen)
        ]
        beam = sorted(grown, key=lambda entry: -entry[0])[:BEAM]
    return beam[0][1]


def _overlap(one: Span | None, other: Span | None) -> bool:
    return bool(one and other and one.start < other.end and other.start < one.end)
