"""Encoded actions, kept on disk so that a large catalog costs little memory or start-up time."""

import hashlib
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from routing.actions.model import Action
from routing.classifiers.local.crowds import Crowd, is_crowded
from routing.classifiers.local.inputs import Array, items_of
from routing.classifiers.local.network import EncodedAction, EncodedMessage, Network

IN_MEMORY = 64
UNUSED_SECONDS = 30 * 24 * 3600


class Library:
    def __init__(self, network: Network, folder: Path) -> None:
        self._network = network
        self._folder = folder
        self._centres: WeakKeyDictionary[Action, Array] = WeakKeyDictionary()
        self._loaded = lru_cache(IN_MEMORY)(self._declared)
        self._crowd = lru_cache(IN_MEMORY)(lambda action: Crowd(action, self._loaded(action)))

    def declared(self, action: Action, message: EncodedMessage) -> tuple[Action, EncodedAction]:
        """The action as the head is to see it for this message, and its encoded texts."""
        if is_crowded(action):
            return self._crowd(action).thinned(message)
        return action, self._loaded(action)

    def centres(self, actions: Sequence[Action]) -> Array:
        for action in actions:
            if action not in self._centres:
                self._centres[action] = self._stored(action).centres
        return np.stack([self._centres[action] for action in actions])

    def tidy(self) -> None:
        """Delete what no catalog has used for a month."""
        for path in self._folder.glob("*.action*"):
            with suppress(OSError):
                if path.stat().st_mtime < time.time() - UNUSED_SECONDS:
                    path.unlink()

    def _declared(self, action: Action) -> EncodedAction:
        stored = self._stored(action)
        return stored._replace(
            states=stored.states.astype(np.float32),
            plain_tokens=stored.plain_tokens.astype(np.float32),
        )

    def _stored(self, action: Action) -> EncodedAction:
        texts = [(i.role, i.text, i.parameter and i.parameter.required) for i in items_of(action)]
        path = self._folder / f"{hashlib.sha256(ascii(texts).encode()).hexdigest()[:32]}.action"
        with suppress(OSError):
            os.utime(path)
        with suppress(OSError, ValueError, EOFError), path.open("rb") as file:
            return EncodedAction(*(np.load(file) for _ in EncodedAction._fields))
        declared = self._network.declare(action)
        partial = path.with_suffix(f".action-{os.urandom(8).hex()}")
        with suppress(OSError):  # On a read-only disk, an action is encoded whenever it is needed.
            with partial.open("wb") as file:
                for array in declared:
                    np.save(file, array)
            partial.replace(path)
        return declared
