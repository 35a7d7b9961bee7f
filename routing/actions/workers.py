"""Where users' Python code runs, and the resources that it shares."""

import asyncio
import contextvars
import inspect
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from routing import limits
from routing.actions.loops import LoopThreads
from routing.errors import ActionError, SetupError

T = TypeVar("T")
_CLOSE_SECONDS = 3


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
        self._loops = LoopThreads() if own_loop else None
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
        if self._loops:
            self._loops.stop()

    async def call(
        self,
        function: Callable[..., Any],
        arguments: Mapping[str, Any],
        resources: Mapping[str, Resource],
        *,
        to_the_end: bool = False,
    ) -> Any:
        shared = {name: await self._there(self._resource(r)) for name, r in resources.items()}
        bound = partial(function, **arguments, **shared)
        if inspect.iscoroutinefunction(function):
            if self._loops is None:
                return await _guarded(bound)
            thread = self._loops.first if resources else await self._loops.free()
            return await thread.run(_guarded(bound), to_the_end=to_the_end)
        run = partial(contextvars.copy_context().run, _without_exit, bound)
        result = await asyncio.get_running_loop().run_in_executor(self._threads, run)
        # A decorator's plain wrapper hands back the coroutine of the function that it wraps.
        return (
            await self._there(_guarded(lambda: result)) if inspect.isawaitable(result) else result
        )

    async def _there(self, work: Coroutine[Any, Any, T]) -> T:
        return await (self._loops.first.run(work) if self._loops else work)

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
