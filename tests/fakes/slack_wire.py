"""How a fake Slack gets payloads to the bot, and retries them."""

import asyncio
import hashlib
import hmac
import json
import time
from dataclasses import dataclass, field
from itertools import count
from urllib.parse import urlencode

import aiohttp
from aiohttp import web

from tests.fakes.slack_api import WebApi
from tests.fakes.slack_workspace import BOT

WAIT_SECONDS = 15


@dataclass(eq=False)
class Sent:
    """A payload on its way to the bot. Awaiting it gives it back, acked or given up on."""

    kind: str
    payload: dict = field(repr=False)
    channel: str = ""
    thread: str = ""
    """Where the reply belongs."""
    ts: str = ""
    since: int = 0
    """How many of the bot's messages were there already."""
    ack: dict | None = None
    """What came with the ack; `None` if none came."""
    attempts: int = 0
    delivery: asyncio.Task | None = field(default=None, repr=False)

    def __await__(self):
        yield from self.delivery.__await__()
        return self


class Wire(WebApi):
    """Delivers over Socket Mode, or to `request_url` once that is set."""

    signing_secret = "fake-signing-secret"

    def __init__(
        self, *, ack_seconds=3, retry_seconds=(0, 1, 5), bot=BOT, bot_token=WebApi.bot_token
    ):
        """Slack's own retries come at once, after a minute and after five."""
        super().__init__(bot, bot_token)
        self.ack_seconds = ack_seconds
        self.retry_seconds = retry_seconds
        self.request_url = None
        self.sockets = []
        self.ack_latencies = []
        self._turn = count()
        self._acks = {}
        self._deliveries = set()

    async def __aenter__(self):
        app = web.Application(client_max_size=50_000_000)
        app.add_routes([*self.routes(), web.get("/socket", self._socket)])
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.api_url = f"{self.url}/api/"
        self._session = aiohttp.ClientSession()
        return self

    async def __aexit__(self, *_):
        for delivery in self._deliveries:
            delivery.cancel()
        await self._session.close()
        await self._runner.cleanup()

    @property
    def environment(self):
        """For `sayso serve`, over Socket Mode."""
        return {
            "SLACK_BOT_TOKEN": self.bot_token,
            "SLACK_APP_TOKEN": self.app_token,
            "SLACK_API_URL": self.api_url,
        }

    async def connected(self, sockets=1, *, timeout=WAIT_SECONDS):
        await self.watch("sockets", lambda: len(self.sockets) >= sockets, timeout)

    async def warn(self, reason="warning"):
        """Tell every socket that it is about to be closed."""
        for socket in list(self.sockets):
            await socket.send_json({"type": "disconnect", "reason": reason})

    async def hang_up(self):
        sockets, self.sockets = self.sockets, []
        for socket in sockets:
            await socket.close()

    def sign(self, body, at=None):
        """The headers that Slack signs a body with."""
        at = str(int(at or time.time()))
        digest = hmac.new(self.signing_secret.encode(), f"v0:{at}:{body}".encode(), hashlib.sha256)
        return {"X-Slack-Request-Timestamp": at, "X-Slack-Signature": f"v0={digest.hexdigest()}"}

    def _send(self, sent):
        sent.since = len(self.threads.get((sent.channel, sent.thread), ()))
        sent.delivery = asyncio.create_task(self._deliver(sent))
        self._deliveries.add(sent.delivery)
        sent.delivery.add_done_callback(self._deliveries.discard)
        return sent

    async def _deliver(self, sent):
        """Only events are retried."""
        for delay in (0, *self.retry_seconds) if sent.kind == "events_api" else (0,):
            if delay:
                await asyncio.sleep(delay)
            began = time.perf_counter()
            try:
                async with asyncio.timeout(self.ack_seconds):
                    sent.ack = await (self._post if self.request_url else self._push)(sent)
            except (TimeoutError, ConnectionError, aiohttp.ClientError):
                continue
            finally:
                sent.attempts += 1
            self.ack_latencies.append(time.perf_counter() - began)
            return

    async def _push(self, sent):
        if not (self.sockets and self.socket_mode):
            raise ConnectionError
        id = self.new_id("envelope-")
        envelope = {"type": sent.kind, "envelope_id": id, "payload": sent.payload}
        envelope["accepts_response_payload"] = sent.kind != "events_api"
        if sent.kind == "events_api":
            envelope["retry_attempt"] = sent.attempts
            envelope["retry_reason"] = "timeout" if sent.attempts else ""
        self._acks[id] = asyncio.get_running_loop().create_future()
        try:
            await self.sockets[next(self._turn) % len(self.sockets)].send_json(envelope)
            return await self._acks[id]
        finally:
            del self._acks[id]

    async def _post(self, sent):
        body, kind = json.dumps(sent.payload), "application/json"
        if sent.kind != "events_api":
            form = {"payload": body} if sent.kind == "interactive" else sent.payload
            body, kind = urlencode(form), "application/x-www-form-urlencoded"
        headers = self.sign(body) | {"Content-Type": kind}
        if sent.attempts:
            headers["X-Slack-Retry-Num"] = str(sent.attempts)
        async with self._session.post(self.request_url, data=body, headers=headers) as response:
            response.raise_for_status()
            return json.loads(await response.read() or "{}")

    async def _socket(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        if len(self.sockets) >= 10:
            await socket.send_json({"type": "disconnect", "reason": "too_many_websockets"})
            return socket
        await socket.send_json({"type": "hello", "num_connections": len(self.sockets) + 1})
        self.sockets.append(socket)
        self.changed("sockets")
        try:
            async for message in socket:
                ack = message.json() if message.type is aiohttp.WSMsgType.TEXT else {}
                waiting = self._acks.get(ack.get("envelope_id"))
                if waiting and not waiting.done():
                    waiting.set_result(ack.get("payload") or {})
        finally:
            if socket in self.sockets:
                self.sockets.remove(socket)
        return socket
