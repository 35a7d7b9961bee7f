"""The two networks: the encoder, which reads one text, and the head, which compares them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime

from routing.actions.model import Action
from routing.classifiers.local.base import TOKENIZER
from routing.classifiers.local.install import ENCODER
from routing.classifiers.local.reading import (
    Array,
    Reader,
    Role,
    Spell,
    Tokens,
    describe,
    items_of,
    message_words,
    padded,
)


class Declared(NamedTuple):
    """What an action declares, encoded."""

    directions: Array
    """Of its name, its description and each example."""
    states: Array
    words: Array
    layout: Array

    @property
    def centre(self) -> Array:
        return _direction(self.directions)


@dataclass(frozen=True)
class Message:
    text: str
    tokens: Tokens
    states: Array

    @property
    def direction(self) -> Array:
        return _direction(self.states)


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


def _direction(states: Array) -> Array:
    total = states.sum(0)
    return np.asarray(total / np.linalg.norm(total))


def _session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # One thread leaves the other cores to the event loop, and an arena never shrinks.
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    options.enable_mem_pattern = False
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


class Network:
    def __init__(self, installed: Path, weights: Path) -> None:
        self.reader = Reader(installed / TOKENIZER)
        self._encoder = _session(installed / ENCODER)
        self._head = _session(weights / "head.onnx")

    def _encode(self, tokens: Tokens) -> Array:
        # One text a pass: quantisation is scaled by the whole batch, so neighbours would matter.
        ids = tokens.ids[None]
        inputs = {"input_ids": ids, "token_type_ids": tokens.types[None]}
        states: Array = self._encoder.run(None, {**inputs, "attention_mask": np.ones_like(ids)})[0]
        return states.reshape(len(tokens), -1)

    def message(self, text: str, spell: Spell) -> Message:
        tokens = self.reader.message(text, spell)
        return Message(text, tokens, self._encode(tokens))

    def declare(self, action: Action) -> Declared:
        items = items_of(action)
        tokens = [self.reader.item(item) for item in items]
        states = [self._encode(each) for each in tokens]
        own = [_direction(s) for s, i in zip(states, items, strict=True) if i.role <= Role.EXAMPLE]
        layout, words = describe(items, tokens)
        return Declared(np.stack(own), np.vstack(states, dtype="f2"), words, layout)

    def judge(self, message: Message, actions: Sequence[Declared]) -> list[Judgement]:
        inputs = {
            "message": message.states[None],
            "message_words": message_words(message.tokens)[None],
            "declared": padded([action.states for action in actions]),
            "declared_words": padded([action.words for action in actions]),
            "layout": padded([action.layout for action in actions]),
        }
        return [Judgement(*each) for each in zip(*self._head.run(None, inputs), strict=True)]
