"""Events over Socket Mode.

slack_sdk's client is not used: it retries a bad token for ever, never backs off, and closes a
socket before opening the next, which loses the clicks in between.
"""

import asyncio
import json
from collections.abc import Coroutine
from contextlib import suppress
from time import monotonic
from typing import Any

import aiohttp
import structlog
from slack_bolt.async_app import AsyncApp, AsyncBoltRequest

from adapters.common.backoff import back_off
from adapters.platform import DeliveryError
from adapters.slack.api import Api, Json
from adapters.slack.checks import socket_url

log = structlog.get_logger()

ACK_SECONDS = 3
HEARTBEAT_SECONDS = 10
OVERLAP_SECONDS = 15
"""How long a socket is still read once Slack has asked for a new one. Ten can be open in all."""
STEADY_SECONDS = 30
"""A socket that lasts this long ends a run of failures."""


class Sockets:
    def __init__(self, api: Api, app_token: str) -> None:
        self._api = api
        self._app_token = app_token
        self._open: set[aiohttp.ClientWebSocketResponse] = set()
        self._greeted: set[aiohttp.ClientWebSocketResponse] = set()
        self._readers: set[asyncio.Task[None]] = set()
        self._answers: set[asyncio.Task[None]] = set()

    @property
    def ready(self) -> bool:
        return bool(self._greeted)

    async def serve(self, app: AsyncApp) -> None:
        failures = 0
        try:
            while True:
                began = monotonic()
                try:
                    await self._use_one_socket(app)
                except DeliveryError as error:
                    log.warning("slack.unreachable", reason=str(error))
                else:
                    failures = 0 if monotonic() - began > STEADY_SECONDS else failures
                await back_off(failures)
                failures += 1
        finally:
            await self._stop()

    async def _use_one_socket(self, app: AsyncApp) -> None:
        """Return when another is needed. The old one is read for a while yet."""
        url = await socket_url(self._api, self._app_token)
        try:
            socket = await self._api.pool().ws_connect(
                url, heartbeat=HEARTBEAT_SECONDS, timeout=aiohttp.ClientWSTimeout(ws_close=1)
            )
        except (aiohttp.ClientError, TimeoutError) as error:
            raise DeliveryError(f"Slack's socket didn't open ({type(error).__name__}).") from None
        self._open.add(socket)
        ending = asyncio.Event()
        _start(self._readers, self._read(app, socket, ending))
        await ending.wait()

    async def _read(
        self, app: AsyncApp, socket: aiohttp.ClientWebSocketResponse, ending: asyncio.Event
    ) -> None:
        try:
            async with asyncio.timeout(None) as lifetime:
                async for message in socket:
                    frame = message.json() if message.type is aiohttp.WSMsgType.TEXT else {}
                    if "envelope_id" in frame:
                        _start(self._answers, _answer(app, socket, frame))
                    elif frame.get("type") == "hello":
                        self._greeted.add(socket)
                        log.info("slack.connected", sockets=frame.get("num_connections"))
                    elif frame.get("type") == "disconnect":
                        log.info("slack.reconnecting", reason=frame.get("reason"))
                        lifetime.reschedule(asyncio.get_running_loop().time() + OVERLAP_SECONDS)
                        ending.set()
        except (ValueError, TimeoutError) as error:
            log.info("slack.socket_dropped", error=type(error).__name__)
        finally:
            self._greeted.discard(socket)
            ending.set()
        self._open.discard(socket)
        await socket.close()

    async def _stop(self) -> None:
        """Read no more, but acknowledge what was read."""
        for reader in self._readers:
            reader.cancel()
        if busy := self._readers | self._answers:
            await asyncio.wait(busy, timeout=ACK_SECONDS)
        while self._open:
            await self._open.pop().close()


def _start(tasks: set[asyncio.Task[None]], work: Coroutine[Any, Any, None]) -> None:
    task = asyncio.create_task(work)
    tasks.add(task)
    task.add_done_callback(tasks.discard)


async def _answer(app: AsyncApp, socket: aiohttp.ClientWebSocketResponse, envelope: Json) -> None:
    request = AsyncBoltRequest(body=envelope.get("payload", {}), mode="socket_mode")
    response = await app.async_dispatch(request)
    if response.status != 200:
        log.error("slack.event_failed", status=response.status)
        return
    ack = {"envelope_id": envelope["envelope_id"]}
    if response.body:
        ack["payload"] = json.loads(response.body)
    # If the socket has gone, Slack sends the event again and the claim stops a second run.
    with suppress(ConnectionError):
        await socket.send_json(ack)
