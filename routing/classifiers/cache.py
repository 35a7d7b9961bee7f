"""Remembers a classifier's answers. Decisions and results are never cached."""

import contextlib
import hashlib
import json
import time
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Protocol

from routing.errors import StoreError, UnreadableRecordError
from routing.interpretation.questions import NO, WHY, YES, Answers, Classifier, Question
from routing.metrics import Metrics

if TYPE_CHECKING:
    from routing.store.connection import Store


class AnswerCache(Protocol):
    async def get(self, key: str) -> Answers | None: ...

    async def put(self, key: str, answers: Answers) -> None: ...


class MemoryCache:
    """Keeps the `size` most recently used entries, each for `ttl` seconds."""

    def __init__(self, ttl: float, size: int = 1000) -> None:
        self._ttl = ttl
        self._size = size
        self._entries: OrderedDict[str, tuple[float, Answers]] = OrderedDict()

    async def get(self, key: str) -> Answers | None:
        entry = self._entries.pop(key, None)
        if entry is None or entry[0] <= time.monotonic():
            return None
        self._entries[key] = entry
        return entry[1]

    async def put(self, key: str, answers: Answers) -> None:
        self._entries[key] = (time.monotonic() + self._ttl, answers)
        if len(self._entries) > self._size:
            self._entries.popitem(last=False)


class RedisCache:
    """Shared by replicas. Answers quote the message, so they are sealed, under a keyed name."""

    def __init__(self, store: "Store", ttl: float) -> None:
        self._store = store
        self._ttl = ttl

    async def get(self, key: str) -> Answers | None:
        stored = await self._store.get(self._name(key))
        return None if stored is None else dict(json.loads(stored))

    async def put(self, key: str, answers: Answers) -> None:
        await self._store.put(
            self._name(key), json.dumps(answers, default=dict).encode(), self._ttl
        )

    def _name(self, key: str) -> str:
        return f"answers:{self._store.sealer.blind(key)}"


class CachedClassifier:
    def __init__(self, inner: Classifier, cache: AnswerCache, metrics: Metrics) -> None:
        self._inner = inner
        self._cache = cache
        self._metrics = metrics

    @property
    def model(self) -> str:
        return self._inner.model

    @property
    def auto_confidence(self) -> float:
        return self._inner.auto_confidence

    def takes_at_once(self, message: str, questions: Iterator[Question]) -> bool:
        return self._inner.takes_at_once(message, questions)

    async def classify(self, message: str, questions: Sequence[Question]) -> Answers:
        whole = json.dumps([self.model, message]).encode() + b"".join(q.digest for q in questions)
        key = hashlib.sha256(whole).hexdigest()
        with contextlib.suppress(StoreError, UnreadableRecordError):
            if (known := await self._cache.get(key)) is not None:
                self._metrics.count("cache_hits")
                return known
        self._metrics.count("cache_misses")
        answers = await self._inner.classify(message, questions)
        # A faulty answer is refused later; kept, it would refuse each new try as well.
        if all(_is_answered(question, answers) for question in questions if question.key != WHY):
            with contextlib.suppress(StoreError):
                await self._cache.put(key, answers)
        return answers


def _is_answered(question: Question, answers: Answers) -> bool:
    answer = answers.get(question.key, {})
    return bool(answer) and all(option in (question.options or (YES, NO)) for option in answer)
