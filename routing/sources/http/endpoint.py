"""Sends an HTTP request once, and reads a bounded answer."""

import json
import re
import ssl
import zlib
from contextlib import aclosing, suppress

import httpx
from pydantic import JsonValue

from routing import limits
from routing.actions.model import Context
from routing.errors import ActionError, SetupError
from routing.sources import paths, sentences
from routing.sources.http.request import RequestTemplate, parse_url
from routing.sources.scope import Scope
from routing.sources.specs.targets import HttpSpec, McpSpec

CONNECT_SECONDS = 10
_REDIRECTS = 5
_ERROR_CHARACTERS = 500
_NEXT_DOCUMENT = re.compile(r"[^\s\x1e]")
_HEADERS = {
    "User-Agent": "sayso",
    "Accept": "application/json, */*;q=0.5",
    "Accept-Encoding": "gzip",
}


class _UnreadableError(ActionError):
    """The server answered, but not with anything that can be shown."""


class _NotJsonError(ActionError):
    def __init__(self, response: httpx.Response, body: bytes) -> None:
        super().__init__(sentences.NOT_JSON.format(status=_status(response)))
        self.text = _text(response, body)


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


class ConnectionPool:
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


class Endpoint(RequestTemplate):
    def __init__(self, spec: HttpSpec, scope: Scope, pool: ConnectionPool) -> None:
        super().__init__(spec, scope)
        self.label: str = spec.method
        self.host = self.url.netloc.decode()
        self._spec = spec
        self._secrets = scope.secrets
        self._transport = pool.get(spec, scope)

    async def run(self, built: httpx.Request, context: Context) -> JsonValue:
        built.headers.setdefault("Idempotency-Key", context.call_id)
        try:
            result = await self._fetch(built, limits.HTTP_BODY_BYTES)
        except _NotJsonError as error:
            result = f"{error}\n{error.text}"
        except _UnreadableError as error:
            if _only_reads(built):
                raise
            return str(error)  # The change was made, so the call must not look failed.
        return self._secrets.mask_all(result)

    async def records(self, built: httpx.Request, *, labelled: bool) -> list[JsonValue]:
        found = await self._fetch(built, limits.CHOICES_BYTES, needs_json=labelled)
        if isinstance(found, str) and not labelled:
            return [line.strip() for line in found.splitlines() if line.strip()]
        if not isinstance(found, list):
            raise ActionError("The answer is no list. Set pick to the field that has one.")
        return found

    async def _fetch(
        self, request: httpx.Request, limit: int, *, needs_json: bool = False
    ) -> JsonValue:
        try:
            async with aclosing(await self._send(request)) as response:
                if not response.is_success:
                    raise ActionError(await self._failure(request, response))
                body = await _read(response, limit)
        except httpx.TransportError as error:
            raise ActionError(_lost(request, error)) from None
        if not body.strip():
            return None
        says_json = "json" in response.headers.get("Content-Type", "")
        if needs_json or says_json or self._spec.pick or self._spec.where or self._spec.fields:
            return self._shape(response, body)
        return _text(response, body)

    async def _send(self, request: httpx.Request) -> httpx.Response:
        for name, value in _HEADERS.items():
            request.headers.setdefault(name, value)
        request.extensions["timeout"] = {"connect": CONNECT_SECONDS}
        for _ in range(_REDIRECTS):
            response = await self._transport.handle_async_request(request)
            if (url := _redirect(request, response)) is None:
                return response
            await response.aclose()
            request.url = url
        raise ActionError(sentences.REDIRECTED_OFTEN.format(count=_REDIRECTS))

    async def _failure(self, request: httpx.Request, response: httpx.Response) -> str:
        if response.is_redirect:
            return _with_doubt(request, sentences.REDIRECTED.format(status=_status(response)))
        try:
            text = _text(response, await _read(response, limits.HTTP_BODY_BYTES))
        except _UnreadableError:
            text = ""
        return f"{_status(response)}.\n{self._secrets.mask(text)[:_ERROR_CHARACTERS]}".strip()

    def _shape(self, response: httpx.Response, body: bytes) -> JsonValue:
        pick, fields = self._spec.pick, self._spec.columns
        try:
            found = paths.pick(_documents(response, body), pick)
        except (ValueError, RecursionError):
            raise _NotJsonError(response, body) from None
        if found is None and pick:
            raise _UnreadableError(
                sentences.NOTHING_PICKED.format(status=_status(response), pick=pick)
            )
        if self._spec.where:
            if not isinstance(found, list) or not all(isinstance(e, dict | list) for e in found):
                raise _UnreadableError(sentences.NO_RECORDS.format(status=_status(response)))
            found = [entry for entry in found if paths.meets(entry, self._spec.where)]
        return paths.columns(found, fields) if fields else found


def _only_reads(request: httpx.Request) -> bool:
    return request.method in ("GET", "HEAD")


def _status(response: httpx.Response) -> str:
    phrase = httpx.codes.get_reason_phrase(response.status_code)
    return f"HTTP {response.status_code} {phrase}".strip()


def _lost(request: httpx.Request, error: httpx.TransportError) -> str:
    # Never httpx's own words, which can quote a header.
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return sentences.UNTRUSTED
        return sentences.UNREACHED
    return _with_doubt(request, sentences.CUT_OFF)


def _with_doubt(request: httpx.Request, said: str) -> str:
    return said if _only_reads(request) else f"{said} {sentences.MAY_HAVE_RUN}"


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
    compressed = response.headers.get("Content-Encoding", "identity") != "identity"
    if compressed and 0 < len(body) <= limit:
        try:
            body = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, limit + 1)
        except zlib.error:
            raise _UnreadableError(sentences.NOT_GZIP.format(status=_status(response))) from None
    if len(body) > limit:
        raise _UnreadableError(
            sentences.ANSWER_TOO_LONG.format(status=_status(response), limit=limit)
        )
    return body


def _text(response: httpx.Response, body: bytes) -> str:
    return body.decode(response.encoding or "utf-8", errors="replace").strip()


def _documents(response: httpx.Response, body: bytes) -> JsonValue:
    """One JSON document, or a list of several: JSON Lines, or documents that follow each other."""
    if not re.search(r"ndjson|jsonl|json-seq", response.headers.get("Content-Type", "")):
        with suppress(ValueError):
            document: JsonValue = json.loads(body)
            return document
    text, decoder = body.decode("utf-8-sig"), json.JSONDecoder()
    documents: list[JsonValue] = []
    start = _NEXT_DOCUMENT.search(text)
    while start:
        document, end = decoder.raw_decode(text, start.start())
        if not isinstance(document, dict | list):
            raise ValueError  # Such as a line that starts with a date.
        documents.append(document)
        start = _NEXT_DOCUMENT.search(text, end)
    return documents
