"""`POST /alerts/NAME`: prove, read, store, and only then answer."""

import asyncio
import logging
import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import structlog
from aiohttp import web

from adapters.webhooks import bodies, proofs
from adapters.webhooks.settings import AlertSettings
from routing.alerts import Alert, Destination
from routing.errors import SetupError, StoreError
from routing.masking import Masker
from routing.metrics import Metrics

log = structlog.get_logger()
ALERTS_PER_MINUTE = 6_000
"""For each source on each replica. A request without any counts as one."""
DEADLINE_SECONDS = 9
"""For a body to arrive, and again for it to be stored, with a second more for each 100 alerts."""
HELD_BYTES = 64_000_000
"""All the bodies in memory. A signed one has to be read before it is known to be genuine."""
_SMALL_BYTES = 50_000
_UNPROVEN = "The token or the signature is missing or wrong."
_HEADERS = {
    401: {"WWW-Authenticate": 'Basic realm="alerts"'},
    429: {"Retry-After": "60"},
    503: {"Retry-After": "5"},
}
_SILENT = logging.Logger("webhooks", logging.CRITICAL)
Accept = Callable[[Destination, Sequence[Alert]], Awaitable[int]]


@dataclass(frozen=True)
class Source:
    name: str
    settings: AlertSettings
    secret: str = field(repr=False)


class _Allowance:
    """Refills steadily. It may be overdrawn, since a body's alerts are counted once it is read."""

    def __init__(self) -> None:
        self._left: float = ALERTS_PER_MINUTE
        self._counted_at = time.monotonic()

    def spend(self, count: int) -> None:
        self._left -= count

    @property
    def is_spent(self) -> bool:
        before, self._counted_at = self._counted_at, time.monotonic()
        earned = (self._counted_at - before) * ALERTS_PER_MINUTE / 60
        self._left = min(self._left + earned, ALERTS_PER_MINUTE)
        return self._left < 1


class Webhooks:
    def __init__(
        self, sources: Mapping[str, Source], accept: Accept, masker: Masker, metrics: Metrics
    ) -> None:
        self._sources = sources
        self._accept = accept
        self._masker = masker
        self._metrics = metrics
        self._allowances = {name: _Allowance() for name in sources}
        self._parsing = asyncio.Lock()
        self._held_bytes = 0
        self._logged: dict[tuple[str, int], int] = {}

    @asynccontextmanager
    async def listening(self, host: str, port: int) -> AsyncIterator[int]:
        """Yields the port. On the way out, requests under way are answered."""
        application = web.Application()
        application.router.add_post("/alerts/{name}", self._handle)
        # aiohttp's own log quotes a request that it can't parse, token and all.
        runner = web.AppRunner(
            application, access_log=None, logger=_SILENT, shutdown_timeout=3, auto_decompress=False
        )
        await runner.setup()
        try:
            # asyncio accepts a whole backlog in one turn of the loop, which in a storm would hold
            # people up. So it is told of one, and the kernel keeps the rest waiting.
            listener = _bind(host, port)
            await web.SockSite(runner, listener, backlog=1).start()
            listener.listen(socket.SOMAXCONN)
            yield runner.addresses[0][1]
        finally:
            await runner.cleanup()

    async def _handle(self, request: web.Request) -> web.Response:
        source = self._sources.get(request.match_info["name"])
        if source is None:
            return web.Response(status=404, text="There is no such alert source.\n")
        try:
            async with asyncio.timeout(DEADLINE_SECONDS) as deadline:
                status, text = 200, await self._receive(source, request, deadline)
        except bodies.BodyError as error:
            status, text = error.status, str(error)
        except StoreError as error:
            status, text = 503, f"{error} Send it again."
        except (TimeoutError, ConnectionError):
            status, text = 503, "It wasn't stored in time. Send it again."
        except Exception:
            log.exception("webhook.crashed", source=source.name)
            status, text = 500, "The bot failed; see its log."
        self._metrics.count("webhooks", source=source.name, status=str(status))
        self._log_refusal(source, status, text)
        response = web.Response(status=status, text=f"{text}\n", headers=_HEADERS.get(status))
        response.force_close()  # Or the next storm would come on open connections, all at once.
        return response

    def _log_refusal(self, source: Source, status: int, reason: str) -> None:
        """Each kind once a minute, so that a stranger can't fill the log."""
        minute = int(time.monotonic() / 60)
        if status != 200 and self._logged.get((source.name, status)) != minute:
            self._logged[source.name, status] = minute
            log.warning("webhook.refused", source=source.name, status=status, reason=reason)

    async def _receive(
        self, source: Source, request: web.Request, deadline: asyncio.Timeout
    ) -> str:
        has_token = proofs.has_token(request.headers, source.secret)
        if not (has_token or proofs.is_signed(request.headers)):
            raise bodies.BodyError(_UNPROVEN, 401)
        async with self._body_of(request) as body:
            if not (has_token or proofs.has_signature(request.headers, body, source.secret)):
                raise bodies.BodyError(_UNPROVEN, 401)
            allowance = self._allowances[source.name]
            if allowance.is_spent:
                reason = f"A source may send {ALERTS_PER_MINUTE:,} alerts a minute."
                raise bodies.BodyError(reason, 429)
            allowance.spend(1)
            alerts = await self._read(source, body)
            allowance.spend(max(len(alerts) - 1, 0))
            now = asyncio.get_running_loop().time()
            deadline.reschedule(now + DEADLINE_SECONDS + len(alerts) / 100)
            stored = await self._accept(source.settings.destination(source.name), alerts)
        if not alerts:
            return "Ignored: nothing in it fires or resolves."
        return f"Stored {stored} of {len(alerts)}."

    async def _read(self, source: Source, body: bytes) -> list[Alert]:
        if len(body) <= _SMALL_BYTES:
            return bodies.read_alerts(body, source.settings, self._masker)
        async with self._parsing:  # One thread, since each takes time from people's requests.
            return await asyncio.to_thread(bodies.read_alerts, body, source.settings, self._masker)

    @asynccontextmanager
    async def _body_of(self, request: web.Request) -> AsyncIterator[bytes]:
        if (request.content_length or 0) > bodies.BODY_BYTES:
            raise bodies.too_large()
        chunks, size = [], 0
        try:
            async for chunk in request.content.iter_any():
                chunks.append(chunk)
                size += len(chunk)
                self._held_bytes += len(chunk)
                if size > bodies.BODY_BYTES:
                    raise bodies.too_large()
                if self._held_bytes > HELD_BYTES:
                    raise bodies.BodyError("Too much is arriving at once. Send it again.", 503)
            body = b"".join(chunks)
            chunks.clear()
            yield body
        finally:
            self._held_bytes -= size


def _bind(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise SetupError(
            f"Can't listen for alerts on {host}:{port} ({error.strerror}). Change [webhooks]."
        ) from None
