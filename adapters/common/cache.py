"""Recent answers from a platform."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Coroutine
from functools import partial
from time import monotonic
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Cache(Generic[T]):
    """Keeps answers for a while, shares a look-up among its callers, and forgets failures."""

    def __init__(self, seconds: float = 60, size: int = 2_000) -> None:
        self._seconds = seconds
        self._size = size
        self._entries: OrderedDict[str, tuple[float, asyncio.Task[T]]] = OrderedDict()

    async def get(self, key: str, fetch: Callable[[str], Coroutine[Any, Any, T]]) -> T:
        now = monotonic()
        self._drop_expired(now)
        if key not in self._entries:
            if len(self._entries) >= self._size:
                self._entries.popitem(last=False)
            task = asyncio.create_task(fetch(key))
            task.add_done_callback(partial(self._forget_failure, key))
            self._entries[key] = now + self._seconds, task
        _, task = self._entries[key]
        return task.result() if task.done() else await asyncio.shield(task)

    def _drop_expired(self, now: float) -> None:
        while self._entries:
            expires, _ = next(iter(self._entries.values()))
            if expires > now:
                return
            self._entries.popitem(last=False)

    def _forget_failure(self, key: str, task: asyncio.Task[T]) -> None:
        if task.cancelled() or task.exception():
            self._entries.pop(key, None)
