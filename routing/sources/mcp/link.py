"""One connection to an MCP server."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from functools import partial
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from routing.sources.command.arguments import Command, Launch
from routing.sources.http import endpoint
from routing.sources.http.request import header_templates, parse_url
from routing.sources.output import Output
from routing.sources.settings import McpSpec
from routing.sources.templates import Scope

Transport = Callable[[Output], AbstractAsyncContextManager[Any]]
"""Opens the SDK's streams, and writes to the output what may explain a failure."""


def transport(spec: McpSpec, scope: Scope) -> Transport:
    if spec.url is None:
        return partial(_stdio, Command(spec, scope).build({}))
    headers = header_templates(spec.headers, scope)
    return partial(
        _streamable_http,
        str(parse_url(scope.fixed(spec.url, "url").strip())),
        headers={name: template.texts[0].strip() for name, template in headers.items()},
        verify=endpoint.trust(spec, scope),
        proxy=endpoint.proxy(spec, scope),
    )


class _Errors(asyncio.Protocol):
    def __init__(self, output: Output) -> None:
        self._output = output

    def data_received(self, data: bytes) -> None:
        self._output.add(data)


@asynccontextmanager
async def _stdio(launch: Launch, errors: Output) -> AsyncIterator[Any]:
    # The server's standard error can hold arguments and keys, so it stays out of the bot's log.
    reading, writing = os.pipe()
    with os.fdopen(writing, "w") as errlog:
        pipe, _ = await asyncio.get_running_loop().connect_read_pipe(
            lambda: _Errors(errors), os.fdopen(reading, "rb")
        )
        program, *arguments = launch.arguments
        server = StdioServerParameters(
            command=program, args=arguments, env=launch.environment, cwd=launch.folder
        )
        try:
            async with stdio_client(server, errlog) as streams:
                yield streams
        finally:
            pipe.close()


@asynccontextmanager
async def _streamable_http(url: str, errors: Output, **options: Any) -> AsyncIterator[Any]:
    async def note(response: httpx2.Response) -> None:
        # The SDK words every error status alike.
        if response.is_error and not errors.kept:
            errors.add(f"It answered with HTTP {response.status_code}.".encode())

    timeout = httpx2.Timeout(None, connect=endpoint.CONNECT_SECONDS)
    hooks = {"response": [note]}
    async with (
        httpx2.AsyncClient(timeout=timeout, trust_env=False, event_hooks=hooks, **options) as http,
        streamable_http_client(url, http_client=http, keep_open_on_network_error=True) as streams,
    ):
        yield streams


class Link:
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
            async with (
                asyncio.timeout(start_seconds) as starting,
                # A tool that ran must not look failed because its result breaks its own schema.
                Client(transport(self.errors), cache=None, validate_tool_results=False) as client,
            ):
                starting.reschedule(None)
                self._client = client
                self._ready.set()
                await self._unwanted.wait()
        except Exception as error:
            self._client = error
        finally:
            self.retired = True
            self._ready.set()
