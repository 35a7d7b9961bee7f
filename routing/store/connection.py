"""The one path to Redis. Commands issued together share a round trip."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

import hiredis
import structlog
from redis import exceptions
from redis.asyncio import ConnectionPool, Redis

from routing.errors import StoreError
from routing.store.sealing import Sealer

log = structlog.get_logger()
Argument = str | bytes | int | float
TIMEOUT_SECONDS = 2.0
"""Inside the platforms' three seconds."""
UNREACHABLE = "Redis can't be reached."
_WAIT_MS = 1000
_pack: Callable[[Any], bytes] = hiredis.pack_command

NOW = "local t = redis.call('TIME') local now = t[1] + t[2] / 1e6\n"
"""Opens a script that needs the server's clock."""
_ONCE = """
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
return redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
"""


class _Queued(NamedTuple):
    packed: bytes
    durable: bool
    reply: asyncio.Future[Any]


class Store:
    """A batch whose connection breaks is sent once more, so scripts must bear being repeated."""

    def __init__(
        self,
        redis: Redis,
        sealer: Sealer,
        *,
        namespace: str = "sayso",
        min_replicas: int = 0,
        revive: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        self.redis = redis
        self.sealer = sealer
        self.min_replicas = min_replicas
        self.reachable = True
        self._namespace = namespace
        self._revive = revive
        self._queue: list[_Queued] = []
        self._sender: asyncio.Task[None] | None = None

    def key(self, name: str) -> str:
        return f"{self._namespace}:{name}"

    async def call(self, *command: Argument, durable: bool = False) -> Any:
        """Run a command. A durable one fails unless `min_replicas` replicas have its writes."""
        reply = asyncio.get_running_loop().create_future()
        self._queue.append(_Queued(_pack(command), durable, reply))
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._send_queued())
        return await reply

    async def script(
        self, source: str, names: Sequence[str], *arguments: Argument, durable: bool = False
    ) -> Any:
        keys = map(self.key, names)
        return await self.call("EVAL", source, len(names), *keys, *arguments, durable=durable)

    async def now(self) -> float:
        seconds, microseconds = await self.call("TIME")
        return int(seconds) + int(microseconds) / 1e6

    async def put(self, name: str, value: bytes, ttl: float, *, durable: bool = False) -> None:
        sealed = self.sealer.seal(name, value)
        await self.call("SET", self.key(name), sealed, "PX", int(ttl * 1000), durable=durable)

    async def get(self, name: str) -> bytes | None:
        sealed = await self.call("GET", self.key(name))
        return None if sealed is None else self.sealer.open(name, sealed)

    async def delete(self, name: str) -> None:
        await self.call("DEL", self.key(name))

    async def once(self, name: str, seconds: float) -> bool:
        """True for the first caller in that many seconds."""
        token = os.urandom(8)
        return bool(await self.script(_ONCE, [name], token, int(seconds * 1000), durable=True))

    async def aclose(self) -> None:
        if self._sender:
            await asyncio.wait([self._sender])
        await self.redis.aclose()

    async def _send_queued(self) -> None:
        while self._queue:
            batch, self._queue = self._queue, []
            try:
                replies, self.reachable = await self._send(batch), True
            except Exception as error:
                if self.reachable:
                    log.warning("redis.unreachable", error=type(error).__name__)
                replies, self.reachable = [StoreError(UNREACHABLE) for _ in batch], False
            for queued, reply in zip(batch, replies, strict=True):
                if queued.reply.done():
                    continue
                if isinstance(reply, Exception):
                    queued.reply.set_exception(_refusal(reply))
                else:
                    queued.reply.set_result(reply)

    async def _send(self, batch: list[_Queued]) -> list[Any]:
        try:
            return await self._exchange(batch)
        except exceptions.ConnectionError:
            if self._revive:
                await self._revive()
            return await self._exchange(batch)

    async def _exchange(self, batch: list[_Queued]) -> list[Any]:
        commands = [queued.packed for queued in batch]
        # WAIT covers the writes of its own connection.
        if waits := self.min_replicas and any(queued.durable for queued in batch):
            commands.append(_pack(("WAIT", self.min_replicas, _WAIT_MS)))
        async with asyncio.timeout(TIMEOUT_SECONDS):
            replies = await _round_trip(self.redis.connection_pool, commands)
        copies = replies.pop() if waits else self.min_replicas
        copied = isinstance(copies, int) and copies >= self.min_replicas
        if not copied or any(isinstance(reply, exceptions.ReadOnlyError) for reply in replies):
            # This server may have been replaced as primary; a new connection finds the next.
            await self.redis.connection_pool.disconnect(inuse_connections=False)
        if copied:
            return replies
        log.warning("redis.replicas_short", needed=self.min_replicas)
        short = "Redis has too few replicas to store this safely."
        return [StoreError(short) if q.durable else r for q, r in zip(batch, replies, strict=True)]


async def _round_trip(pool: ConnectionPool, commands: list[bytes]) -> list[Any]:
    """Replies as the server sends them. redis-py's own pipeline costs far more CPU."""
    connection, replies = await pool.get_connection(), []  # type: ignore[no-untyped-call]
    try:
        await connection.send_packed_command(b"".join(commands))
        for _ in commands:
            try:
                replies.append(await connection.read_response())
            except exceptions.ResponseError as error:
                replies.append(error)
    finally:
        await pool.release(connection)  # If it failed or was cancelled, it has closed itself.
    return replies


def _refusal(error: Exception) -> StoreError:
    if isinstance(error, StoreError):
        return error
    log.warning("redis.refused", error=type(error).__name__)
    return StoreError("Redis refused a command; it may be full, read-only or still loading.")
