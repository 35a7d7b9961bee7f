"""Where users' Python code runs, and the resources that it shares."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from routing import limits
from routing.errors import ActionError, SetupError

T = TypeVar("T")
_CLOSE_SECONDS = 3
_BLOCKED_SECONDS = 1


@dataclass(frozen=True)
class Resource:
    """`Annotated[Client, Resource(open_client)]` gives an action a value that all actions share.

    `open` is a generator that yields once, or returns a context manager; plain or async.
    """

    open: Callable[[], Any]


class Workers:
    """Runs plain functions in threads of their own, and coroutines on one event loop.

    With `own_loop` that loop has its own thread, so a coroutine that blocks can't delay the bot.
    While it is blocked, coroutines that take no resource start on a spare loop.
    """

    def __init__(self, *, own_loop: bool = False) -> None:
        self._threads = ThreadPoolExecutor(limits.IN_FLIGHT, thread_name_prefix="action")
        self._loops = [_start_loop()] if own_loop else []
        self._search: asyncio.Task[asyncio.AbstractEventLoop] | None = None
        self._resources: dict[Resource, Any] = {}
        self._opening = asyncio.Lock()
        self._stack = AsyncExitStack()
        self.declared: list[Resource] = []

    async def start(self) -> None:
        """Open every declared resource now, not at its first use."""
        for resource in self.declared:
            try:
                await self._there(self._resource(resource))
            except Exception as error:
                name = getattr(resource.open, "__name__", "a resource")
                raise SetupError(
                    f"{name} failed to open: {type(error).__name__}: {error}"
                ) from None

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        with suppress(TimeoutError):  # An action may have blocked its loop for good.
            await asyncio.wait_for(self._there(self._stack.aclose()), _CLOSE_SECONDS)
        for loop in self._loops:
            loop.call_soon_threadsafe(loop.stop)

    async def call(
        self,
        function: Callable[..., Any],
        arguments: Mapping[str, Any],
        resources: Mapping[str, Resource],
    ) -> Any:
        shared = {name: await self._there(self._resource(r)) for name, r in resources.items()}
        bound = partial(function, **arguments, **shared)
        if inspect.iscoroutinefunction(function):
            loop = await self._free_loop() if self._loops and not resources else None
            return await (_on(loop, _guarded(bound)) if loop else self._there(_guarded(bound)))
        run = partial(contextvars.copy_context().run, _without_exit, bound)
        result = await asyncio.get_running_loop().run_in_executor(self._threads, run)
        # A decorator's plain wrapper hands back the coroutine of the function that it wraps.
        return (
            await self._there(_guarded(lambda: result)) if inspect.isawaitable(result) else result
        )

    async def _there(self, work: Coroutine[Any, Any, T]) -> T:
        return await (_on(self._loops[0], work) if self._loops else work)

    async def _free_loop(self) -> asyncio.AbstractEventLoop:
        # Calls that start together share a search, since each probe wakes another thread.
        if self._search is None or self._search.done():
            self._search = asyncio.create_task(self._find_free_loop())
        return await asyncio.shield(self._search)

    async def _find_free_loop(self) -> asyncio.AbstractEventLoop:
        probes = {loop: _on(loop, asyncio.sleep(0)) for loop in self._loops}
        # In steps, so that a pause of the whole process isn't taken for a blocked loop.
        for _ in range(4):
            await asyncio.wait([probes[self._loops[0]]], timeout=_BLOCKED_SECONDS / 4)
            if probes[self._loops[0]].done():
                break
        for loop in self._loops:
            if loop not in probes or probes[loop].done():
                return loop
        self._loops.append(_start_loop())
        return self._loops[-1]

    async def _resource(self, resource: Resource) -> Any:
        async with self._opening:
            if resource not in self._resources:
                self._resources[resource] = await self._open(resource.open)
        return self._resources[resource]

    async def _open(self, opener: Callable[[], Any]) -> Any:
        if inspect.isasyncgenfunction(opener):
            opener = asynccontextmanager(opener)
        elif inspect.isgeneratorfunction(opener):
            opener = contextmanager(opener)
        made = None if inspect.iscoroutinefunction(opener) else opener()
        if made is not None and hasattr(made, "__aenter__"):
            return await self._stack.enter_async_context(made)
        if made is not None and hasattr(made, "__enter__"):
            return self._stack.enter_context(made)
        raise ActionError("A resource's function should yield its value, not return it.")


def _start_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="actions", daemon=True).start()
    return loop


def _on(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]) -> asyncio.Future[T]:
    return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))


# `sys.exit()` in a task stops its whole event loop, and scripts turned into actions do call it.
def _without_exit(function: Callable[[], T]) -> T:
    try:
        return function()
    except SystemExit as error:
        raise RuntimeError("The action called sys.exit().") from error


async def _guarded(function: Callable[[], Any]) -> Any:
    try:
        return await function()
    except SystemExit as error:
        raise RuntimeError("The action called sys.exit().") from error
