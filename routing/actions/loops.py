"""Event loops on threads of their own, so that a coroutine that blocks can't delay the bot."""

import asyncio
import contextvars
import threading
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")
_BLOCKED_SECONDS = 1


class _Post:
    """Callbacks for another thread's loop. Waking it is dear, so those of one turn go together."""

    def __init__(self, to: asyncio.AbstractEventLoop) -> None:
        self._to = to
        self._waiting: list[Callable[[], object]] = []

    def send(self, callback: Callable[[], object]) -> None:
        if not self._waiting:
            asyncio.get_running_loop().call_soon(self._flush)
        self._waiting.append(callback)

    def _flush(self) -> None:
        callbacks, self._waiting = self._waiting, []
        if not self._to.is_closed():
            self._to.call_soon_threadsafe(lambda: [callback() for callback in callbacks])


class LoopThread:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._there, self._back = _Post(self._loop), _Post(asyncio.get_running_loop())
        self._tasks: dict[asyncio.Future[Any], asyncio.Task[Any]] = {}
        """Touched only by the loop's thread."""
        self.under_way = 0
        threading.Thread(target=self._loop.run_forever, name="actions", daemon=True).start()

    async def run(self, work: Coroutine[Any, Any, T], *, to_the_end: bool = False) -> T:
        """With `to_the_end`, being cancelled once still waits until the work has stopped."""
        done: asyncio.Future[asyncio.Task[T]] = asyncio.get_running_loop().create_future()
        self.under_way += 1
        self._there.send(partial(self._start, work, done, contextvars.copy_context()))
        try:
            await asyncio.shield(done)
        except asyncio.CancelledError:
            self._there.send(lambda: done in self._tasks and self._tasks[done].cancel())
            if not to_the_end:
                raise
        return (await done).result()

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _start(
        self, work: Coroutine[Any, Any, T], done: asyncio.Future[Any], context: contextvars.Context
    ) -> None:
        def report(_: object) -> None:
            self._back.send(partial(self._finish, done, self._tasks.pop(done)))

        self._tasks[done] = self._loop.create_task(work, context=context)
        self._tasks[done].add_done_callback(report)

    def _finish(self, done: asyncio.Future[Any], task: asyncio.Task[Any]) -> None:
        self.under_way -= 1
        if not done.done():
            done.set_result(task)


class LoopThreads:
    """One loop, and spare ones for while it is blocked."""

    def __init__(self) -> None:
        self.first = LoopThread()
        self._all = [self.first]
        self._search: asyncio.Task[LoopThread] | None = None

    async def free(self) -> LoopThread:
        if not self.first.under_way:
            return self.first
        # Calls that start together share a search, since each probe wakes another thread.
        if self._search is None or self._search.done():
            self._search = asyncio.create_task(self._find_free())
        return await asyncio.shield(self._search)

    def stop(self) -> None:
        for thread in self._all:
            thread.stop()

    async def _find_free(self) -> LoopThread:
        probes = [asyncio.create_task(thread.run(asyncio.sleep(0))) for thread in self._all]
        # In steps, so that a pause of the whole process isn't taken for a blocked loop.
        for _ in range(4):
            await asyncio.wait(probes[:1], timeout=_BLOCKED_SECONDS / 4)
            if probes[0].done():
                break
        for thread, probe in zip(self._all, probes, strict=True):
            if probe.done():
                return thread
        self._all.append(LoopThread())
        return self._all[-1]
