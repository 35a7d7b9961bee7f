"""One connection to an MCP server."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from functools import partial
from typing import Any, Literal

from mcp import Client, MCPError
from mcp.types import CONNECTION_CLOSED

from routing.sources.command.arguments import CommandTemplate
from routing.sources.http import endpoint
from routing.sources.http.request import header_templates, parse_url
from routing.sources.mcp import remote, stdio
from routing.sources.output import Output
from routing.sources.scope import Scope
from routing.sources.specs.targets import McpSpec

Transport = Callable[[Output], AbstractAsyncContextManager[Any]]
"""Opens the SDK's streams, and writes to the output what may explain a failure."""


def transport(spec: McpSpec, scope: Scope) -> Transport:
    if spec.url is None:
        return partial(stdio.connect, CommandTemplate(spec, scope).build({}))
    headers = header_templates(spec.headers, scope)
    return partial(
        remote.connect,
        str(parse_url(scope.fixed(spec.url, "url").strip())),
        headers={name: template.texts[0].strip() for name, template in headers.items()},
        verify=endpoint.trust(spec, scope),
        proxy=endpoint.proxy(spec, scope),
    )


class ServerLink:
    """The SDK's client must be entered and left by one task, so each has a task of its own."""

    def __init__(self, transport: Transport, errors: Output, start_seconds: float) -> None:
        self.errors = errors
        self.retired = False
        self._client: Client | Exception = ConnectionError()
        self._users = 0
        self._ready = asyncio.Event()
        self._unwanted = asyncio.Event()
        self.task = asyncio.create_task(self._hold(transport, start_seconds))

    async def client(self) -> Client:
        await self._ready.wait()
        if isinstance(self._client, Exception):
            raise self._client
        return self._client

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self._users += 1
        try:
            yield
        finally:
            self._users -= 1
            if self.retired:
                self.retire()

    def retire(self, *, now: bool = False) -> None:
        """Close the connection, once the calls that are using it have ended."""
        self.retired = True
        if now or not self._users:
            self._unwanted.set()
        if now and not self._ready.is_set():
            self.task.cancel()

    async def _hold(self, transport: Transport, start_seconds: float) -> None:
        try:
            async with asyncio.timeout(start_seconds) as starting:
                # The old handshake goes first, because the newer protocol's probe kills servers
                # on the Python SDK up to 1.9.3. A server that has only the newer one refuses it.
                try:
                    await self._connect(transport, "legacy", starting)
                except Exception as error:
                    if self._ready.is_set() or not _is_refusal(error):
                        raise
                    await self._connect(transport, "auto", starting)
        except Exception as error:
            self._client = error
        finally:
            self.retired = True
            self._ready.set()

    async def _connect(
        self, transport: Transport, mode: Literal["legacy", "auto"], starting: asyncio.Timeout
    ) -> None:
        # A tool that ran must not look failed because its result breaks its own schema.
        client = Client(transport(self.errors), mode=mode, cache=None, validate_tool_results=False)
        async with client:
            starting.reschedule(None)
            self._client = client
            self._ready.set()
            await self._unwanted.wait()


def _is_refusal(error: BaseException) -> bool:
    if isinstance(error, BaseExceptionGroup):
        return any(map(_is_refusal, error.exceptions))
    return isinstance(error, MCPError) and error.code != CONNECTION_CLOSED
