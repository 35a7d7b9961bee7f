"""Sends an HTTP request once, and reads a bounded answer."""

import json
import ssl
import zlib
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass

import httpx
from pydantic import JsonValue

from routing import limits
from routing.actions.model import Context
from routing.errors import ActionError, SetupError
from routing.sources.http.request import parse_url
from routing.sources.settings import HttpSpec, McpSpec
from routing.sources.templates import Scope, as_text

CONNECT_SECONDS = 10
_REDIRECTS = 5
_ERROR_CHARACTERS = 500
_HEADERS = {
    "User-Agent": "sayso",
    "Accept": "application/json, */*;q=0.5",
    "Accept-Encoding": "gzip",
}


class _UnreadableError(ActionError):
    """The server answered, but not with anything that can be shown."""


def trust(spec: HttpSpec | McpSpec, scope: Scope) -> ssl.SSLContext:
    try:
        if spec.ca_file:
            return ssl.create_default_context(cafile=scope.folder / spec.ca_file)
    except OSError:
        raise SetupError(f"ca-file {spec.ca_file} should be a PEM file of certificates.") from None
    context = httpx.create_ssl_context(trust_env=False)
    context.load_default_certs()
    return context


def proxy(spec: HttpSpec | McpSpec, scope: Scope) -> str | None:
    return str(parse_url(scope.fixed(spec.proxy, "proxy"))) if spec.proxy else None


class Pool:
    """The connections that all HTTP actions share.

    They are bare transports: a client would log URLs, keep cookies between people's calls, and
    take proxies and passwords from the environment.
    """

    def __init__(self) -> None:
        self._transports: dict[tuple[str, str | None], httpx.AsyncHTTPTransport] = {}

    def get(self, spec: HttpSpec, scope: Scope) -> httpx.AsyncHTTPTransport:
        key = (spec.ca_file, proxy(spec, scope))
        if key not in self._transports:
            self._transports[key] = httpx.AsyncHTTPTransport(
                verify=trust(spec, scope),
                proxy=key[1],
                limits=httpx.Limits(max_connections=limits.IN_FLIGHT, max_keepalive_connections=20),
            )
        return self._transports[key]

    async def close(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()


@dataclass(frozen=True)
class Endpoint:
    spec: HttpSpec
    scope: Scope
    transport: httpx.AsyncHTTPTransport

    async def run(self, request: httpx.Request, context: Context) -> JsonValue:
        request.headers.setdefault("Idempotency-Key", context.call_id)
        try:
            result = await self._fetch(request, limits.HTTP_BODY_BYTES)
        except _UnreadableError as error:
            if _only_reads(request):
                raise
            return str(error)  # The change was made, so the call must not look failed.
        return self.scope.secrets.mask_all(result)

    async def list_values(self, request: httpx.Request) -> list[str]:
        found = await self._fetch(request, limits.CHOICES_BYTES)
        if isinstance(found, str):
            return list(filter(None, map(str.strip, found.splitlines())))
        if not isinstance(found, list) or any(isinstance(item, dict | list) for item in found):
            raise ActionError(
                "The answer is no list of names. Set pick to the field that has them."
            )
        return [as_text(item) for item in found if item is not None]

    async def _fetch(self, request: httpx.Request, limit: int) -> JsonValue:
        try:
            async with aclosing(await self._send(request)) as response:
                if not response.is_success:
                    raise ActionError(await self._failure(request, response))
                body = await _read(response, limit)
        except httpx.TransportError as error:
            raise ActionError(_lost(request, error)) from None
        return self._shape(response, body) if body.strip() else None

    async def _send(self, request: httpx.Request) -> httpx.Response:
        for name, value in _HEADERS.items():
            request.headers.setdefault(name, value)
        request.extensions["timeout"] = {"connect": CONNECT_SECONDS}
        for _ in range(_REDIRECTS):
            response = await self.transport.handle_async_request(request)
            if (url := _redirect(request, response)) is None:
                return response
            await response.aclose()
            request.url = url
        raise ActionError(f"The server redirected the request {_REDIRECTS} times.")

    async def _failure(self, request: httpx.Request, response: httpx.Response) -> str:
        if response.is_redirect:
            return f"{_status(response)}. The redirect isn't followed.{_doubt(request)}"
        try:
            text = _text(response, await _read(response, limits.HTTP_BODY_BYTES))
        except _UnreadableError:
            text = ""
        return f"{_status(response)}.\n{self.scope.secrets.mask(text)[:_ERROR_CHARACTERS]}".strip()

    def _shape(self, response: httpx.Response, body: bytes) -> JsonValue:
        chooses = self.spec.pick or self.spec.fields
        if not chooses and "json" not in response.headers.get("Content-Type", ""):
            return _text(response, body)
        try:
            found = _pick(json.loads(body), self.spec.pick.split(".") if self.spec.pick else [])
        except (ValueError, RecursionError):
            raise _UnreadableError(f"{_status(response)}, but the answer isn't JSON.") from None
        if found is None and self.spec.pick:
            raise _UnreadableError(f"{_status(response)}, but the answer has no {self.spec.pick}.")
        return _columns(found, self.spec.fields) if self.spec.fields else found


def _only_reads(request: httpx.Request) -> bool:
    return request.method in ("GET", "HEAD")


def _status(response: httpx.Response) -> str:
    phrase = httpx.codes.get_reason_phrase(response.status_code)
    return f"HTTP {response.status_code} {phrase}".strip()


def _lost(request: httpx.Request, error: httpx.TransportError) -> str:
    # Never httpx's own words, which can quote a header.
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return "The server's certificate isn't trusted (see ca-file). Nothing was sent."
        return "The server couldn't be reached. Nothing was sent."
    return f"The connection was lost before the answer was complete.{_doubt(request)}"


def _doubt(request: httpx.Request) -> str:
    return "" if _only_reads(request) else " The call may have taken effect, and wasn't sent again."


def _redirect(request: httpx.Request, response: httpx.Response) -> httpx.URL | None:
    """Where to send the same request next, if that is on the same origin."""
    keeps_method = _only_reads(request) or response.status_code in (307, 308)
    if not response.has_redirect_location or not keeps_method:
        return None
    try:
        url = request.url.join(response.headers["Location"])
    except (httpx.InvalidURL, ValueError):
        return None
    return url if (url.scheme, url.netloc) == (request.url.scheme, request.url.netloc) else None


async def _read(response: httpx.Response, limit: int) -> bytes:
    """httpx would expand each compressed chunk whole, however large it became."""
    received = bytearray()
    async for chunk in response.aiter_raw():
        received += chunk
        if len(received) > limit:
            break
    body = bytes(received)
    if (
        0 < len(body) <= limit
        and response.headers.get("Content-Encoding", "identity") != "identity"
    ):
        try:
            body = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, limit + 1)
        except zlib.error:
            raise _UnreadableError(f"{_status(response)}, but the answer isn't gzip.") from None
    if len(body) > limit:
        raise _UnreadableError(f"{_status(response)}, but the answer is over {limit:,} bytes.")
    return body


def _text(response: httpx.Response, body: bytes) -> str:
    return body.decode(response.encoding or "utf-8", errors="replace").strip()


def _pick(value: JsonValue, path: Sequence[str]) -> JsonValue:
    """Follow keys; in a list, follow them in every item."""
    if not path:
        return value
    if isinstance(value, dict):
        return _pick(value.get(path[0]), path[1:])
    if not isinstance(value, list):
        return None
    found = [_pick(item, path) for item in value]
    if found and all(item is None for item in found):
        return None
    return [each for item in found for each in (item if isinstance(item, list) else [item])]


def _columns(value: JsonValue, fields: Sequence[str]) -> JsonValue:
    if isinstance(value, list):
        return [_columns(item, fields) for item in value]
    return {field: _pick(value, field.split(".")) for field in fields}
