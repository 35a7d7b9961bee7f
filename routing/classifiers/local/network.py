"""The networks: the tuned and the plain encoder read one text, and the head compares texts."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime

from routing.actions.model import Action
from routing.classifiers.local.base import TOKENIZER
from routing.classifiers.local.inputs import (
    Array,
    Reader,
    Spell,
    TextRole,
    Tokens,
    describe,
    items_of,
    message_words,
    padded,
)
from routing.classifiers.local.install import ENCODER, PLAIN


class EncodedAction(NamedTuple):
    """What an action declares, encoded."""

    directions: Array
    """Of its name, its description and each example."""
    plain: Array
    """The same from the base model."""
    plain_tokens: Array
    """The base model's direction for each token of those texts."""
    states: Array
    words: Array
    layout: Array

    @property
    def centre(self) -> Array:
        return _direction(self.directions)

    @property
    def both(self) -> Array:
        """For each text, both encoders' directions, end to end."""
        return np.hstack([self.directions, self.plain])

    @property
    def centres(self) -> Array:
        """Both encoders' centres, end to end."""
        return np.concatenate([self.centre, _direction(self.plain)])


@dataclass(frozen=True)
class EncodedMessage:
    text: str
    tokens: Tokens
    states: Array
    plain_tokens: Array
    """The base model's states."""

    @cached_property
    def direction(self) -> Array:
        return _direction(self.states)

    @cached_property
    def directions(self) -> Array:
        """Both encoders' directions, end to end."""
        return np.concatenate([self.direction, _direction(self.plain_tokens)])


class Judgement(NamedTuple):
    """The head's view of one message as a request for one action."""

    rank: float
    """A logit, beside zero for no action at all."""
    kind: Array
    """A logit for each option of `WHY_QUESTION`."""
    bounds: Array
    """For each item and token, the logits of a value starting and of its ending there."""
    owner: Array
    """For each item and token, the log probability that the token gives that item's value."""
    slot: Array
    """For each item, the logits of unstated, yes and no."""


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def _direction(states: Array) -> Array:
    return unit(states.sum(0))


def _session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # The runtime's own threads spin while they wait, and an arena never shrinks.
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    options.enable_mem_pattern = False
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def _states(encoder: onnxruntime.InferenceSession, ids: Array, types: Array) -> Array:
    # One text a pass: quantisation is scaled by the whole batch, so neighbours would matter.
    inputs = {"input_ids": ids, "token_type_ids": types, "attention_mask": np.ones_like(ids)}
    return np.asarray(encoder.run(None, {name: row[None] for name, row in inputs.items()})[0][0])


class Network:
    def __init__(self, installed: Path, weights: Path) -> None:
        self.reader = Reader(installed / TOKENIZER)
        self._encoder = _session(installed / ENCODER)
        self._plain = _session(installed / PLAIN)
        self._head = _session(weights / "head.onnx")
        self._beside = ThreadPoolExecutor(1, thread_name_prefix="plain-encoder")

    def _encode(self, tokens: Tokens) -> Array:
        return _states(self._encoder, tokens.ids, tokens.types)

    def _encode_plain(self, tokens: Tokens) -> Array:
        return _states(self._plain, tokens.ids, np.zeros_like(tokens.types))

    def message(self, text: str, spell: Spell) -> EncodedMessage:
        tokens = self.reader.message(text, spell)
        plain = self._beside.submit(self._encode_plain, tokens)
        return EncodedMessage(text, tokens, self._encode(tokens), plain.result())

    def declare(self, action: Action) -> EncodedAction:
        items = items_of(action)
        tokens = [self.reader.item(item) for item in items]
        states = [self._encode(each) for each in tokens]
        own = [n for n, item in enumerate(items) if item.role <= TextRole.EXAMPLE]
        directions = np.stack([_direction(states[n]) for n in own])
        plain = [self._encode_plain(tokens[n]) for n in own]
        layout, words = describe(items, tokens)
        return EncodedAction(
            directions,
            np.stack([_direction(each) for each in plain]),
            unit(np.vstack(plain)).astype("f2"),
            np.vstack(states, dtype="f2"),
            words,
            layout,
        )

    def judge(self, message: EncodedMessage, actions: Sequence[EncodedAction]) -> list[Judgement]:
        inputs = {
            "message": message.states[None],
            "message_words": message_words(message.tokens)[None],
            "declared": padded([action.states for action in actions]),
            "declared_words": padded([action.words for action in actions]),
            "layout": padded([action.layout for action in actions]),
        }
        return [Judgement(*each) for each in zip(*self._head.run(None, inputs), strict=True)]
