"""Staying connected to the gateway without spending the daily logins.

`Client.connect` logs in again every five seconds for as long as sessions fail, and closes HTTP
when it gives up, so the loop around discord.py's socket is ours.
"""

import asyncio
from typing import Any

import discord
import structlog
from discord.gateway import DiscordWebSocket, ReconnectWebSocket
from discord.http import Route
from yarl import URL

from adapters.common.backoff import back_off
from adapters.discord.api import UNREACHABLE, Api, DiscordError
from adapters.discord.checks import BAD_TOKEN
from adapters.platform import DeliveryError
from routing.errors import SetupError

log = structlog.get_logger()
RESERVED_LOGINS = 50
"""Never spent, so that replicas that ask at the same moment can't pass the limit together."""
_STEADY_SECONDS = 60
_RESUME_ATTEMPTS = 5
_DISCONNECTED = (DeliveryError, discord.DiscordException, ReconnectWebSocket, *UNREACHABLE)
_FATAL = {
    4004: BAD_TOKEN,
    4011: "The Discord bot is in too many servers for one connection. Remove it from some.",
    4013: "Discord refused the bot's intents. Upgrade Sayso.",
    4014: "Discord refused the bot's intents. Upgrade Sayso.",
}


def login_delay(remaining: int, total: int, reset_seconds: float) -> float:
    """Past half of the day's logins, spread the rest until the reset. Past all, Discord resets
    the token. Its count covers every replica and restart, so nothing is stored.
    """
    if remaining > total / 2:
        return 0
    return reset_seconds / max(remaining - RESERVED_LOGINS, 1)


def _raise_if_fatal(error: Exception) -> None:
    if isinstance(error, discord.ConnectionClosed) and error.code in _FATAL:
        raise SetupError(_FATAL[error.code]) from None
    if isinstance(error, DiscordError) and error.status == 401:
        raise SetupError(BAD_TOKEN) from None


class Gateway:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._resume: dict[str, Any] = {}
        self.ready = False

    async def run(self) -> None:
        clock = asyncio.get_running_loop().time
        failures = 0
        while True:
            started = clock()
            try:
                await self._connect(self._resume or await self._new_session())
            except _DISCONNECTED as error:
                _raise_if_fatal(error)
                log.warning("discord.disconnected", error=type(error).__name__)
            if clock() - started > _STEADY_SECONDS:
                failures = 0
            else:
                failures += 1
            if failures > _RESUME_ATTEMPTS:
                self._resume = {}
            await back_off(failures + 1)  # Even after a steady session, pause once.

    async def _new_session(self) -> dict[str, Any]:
        async with self._api.calling() as client:
            answer = await client.http.request(Route("GET", "/gateway/bot"))
        limit = answer["session_start_limit"]
        if delay := login_delay(limit["remaining"], limit["total"], limit["reset_after"] / 1000):
            log.warning("discord.login_delayed", remaining=limit["remaining"], seconds=round(delay))
            await asyncio.sleep(delay)
        return {"gateway": URL(answer["url"])}

    async def _connect(self, session: dict[str, Any]) -> None:
        client = self._api.client
        async with asyncio.timeout(60):
            client.ws = socket = await DiscordWebSocket.from_client(client, initial=True, **session)
        try:
            while True:
                await socket.poll_event()
                self.ready = socket.session_id is not None
        finally:
            self.ready = False
            # discord.py forgets the session's id when Discord says that it can't be resumed.
            self._resume = {}
            if socket.session_id:
                self._resume = {
                    "resume": True,
                    "gateway": socket.gateway,
                    "session": socket.session_id,
                    "sequence": socket.sequence,
                }
            await socket.close()
