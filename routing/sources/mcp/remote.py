"""A server at a URL, over streamable HTTP."""

import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from typing import Any

import httpx2
from mcp.client.streamable_http import streamable_http_client

from routing.sources.http.endpoint import CONNECT_SECONDS
from routing.sources.mcp.answers import ANSWER_BYTES, too_long
from routing.sources.output import Output


class _BoundedTransport(httpx2.AsyncHTTPTransport):
    """The SDK bounds each event of a stream, but would read any other answer whole."""

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        response = await super().handle_async_request(request)
        if response.headers.get("Content-Type", "").lower().startswith("text/event-stream"):
            return response
        body = bytearray()
        async with aclosing(response), aclosing(response.aiter_bytes()) as pieces:
            async for piece in pieces:
                body += piece
                if len(body) > ANSWER_BYTES:
                    body = bytearray(too_long(None))
                    break
        for name in ("Content-Encoding", "Content-Length"):
            response.headers.pop(name, None)
        return httpx2.Response(response.status_code, headers=response.headers, content=bytes(body))


@asynccontextmanager
async def connect(
    url: str,
    errors: Output,
    *,
    headers: Mapping[str, str],
    verify: ssl.SSLContext,
    proxy: str | None,
) -> AsyncIterator[Any]:
    async def note(response: httpx2.Response) -> None:
        # The SDK words every error status alike.
        if response.is_error and not errors.kept:
            errors.add(f"It answered with HTTP {response.status_code}.".encode())

    http = httpx2.AsyncClient(
        transport=_BoundedTransport(verify=verify, proxy=proxy, trust_env=False),
        headers=headers,
        timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
        trust_env=False,
        event_hooks={"response": [note]},
    )
    streams = streamable_http_client(
        url, http_client=http, max_sse_event_size=ANSWER_BYTES, keep_open_on_network_error=True
    )
    async with http, streams as opened:
        yield opened
