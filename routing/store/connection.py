"""The one path to Redis. Commands issued together share a round trip."""

import asyncio
import hashlib
import os
import re
from collections.abc import Awaitable, Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import structlog
from redis import exceptions
from redis.asyncio import Redis

from routing.errors import StoreError
from routing.store.sealing import Sealer

log = structlog.get_logger()
Argument = str | bytes | int | float
TIMEOUT_SECONDS = 2.0
"""Inside the platforms' three seconds."""
UNREACHABLE = "Redis can't be reached."
_WAIT_MS = 1000
_REFUSALS = {
    "OOM": "Redis is full. Raise its maxmemory, or lower audit.retention-days.",
    "MISCONF": "Redis can't write to its disk, which may be full.",
    "READONLY": "Redis is a read-only replica. Point REDIS_URL at the primary.",
    "NOREPLICAS": "Redis has fewer replicas than its own min-replicas-to-write.",
    "NOPERM": "The Redis user may not run scripts, or lacks another command or key that is needed.",
    "CROSSSLOT": 'Redis is sharded. Keep the keys together with redis.namespace = "{sayso}".',
}

_CLOCK = """
local function now()
  local time = redis.call('TIME')
  return time[1] + time[2] / 1e6
end
"""
_ONCE = """
local holder = redis.call('GET', keys.turn)
if holder and holder ~= args.token then return 0 end
return redis.call('SET', keys.turn, args.token, 'PX', args.milliseconds)
"""


class _Script(NamedTuple):
    text: bytes
    digest: bytes


class _Queued(NamedTuple):
    script: _Script | None
    words: tuple[Argument, ...]
    """A whole command; or, with a script, what follows it."""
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
        self.remembered_since: Callable[[], Awaitable[float]] | None = None
        """Asks from when on the server has forgotten nothing, if it is one that could."""
        self._namespace = namespace
        self._revive = revive
        self._queue: list[_Queued] = []
        self._sender: asyncio.Task[None] | None = None

    def key(self, name: str) -> str:
        return f"{self._namespace}:{name}"

    async def call(self, *command: Argument, durable: bool = False) -> Any:
        """Run a command. A durable one fails unless `min_replicas` replicas have its writes."""
        return await self._enqueue(None, command, durable)

    def lua(
        self,
        source: str,
        keys: Mapping[str, str],
        args: Mapping[str, Argument] | None = None,
        *,
        durable: bool = False,
    ) -> asyncio.Future[Any]:
        """Run a script. It has `keys.NAME`, `args.NAME` as text, and Redis's clock, `now()`.

        It goes with the next round trip, whenever its reply is awaited. If the server has yet to
        learn it, it runs after the rest of its batch, so await it before what must follow it.
        """
        args = args or {}
        script = _with_names(source, tuple(keys), tuple(args))
        names = map(self.key, keys.values())
        return self._enqueue(script, (len(keys), *names, *args.values()), durable)

    async def remembers(self, moment: float) -> bool:
        """False if the server may have forgotten steps taken since then, as after a restart."""
        return self.remembered_since is None or moment >= await self.remembered_since()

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
        turn: dict[str, Argument] = {"token": os.urandom(8), "milliseconds": int(seconds * 1000)}
        return bool(await self.lua(_ONCE, {"turn": name}, turn, durable=True))

    async def aclose(self) -> None:
        if self._sender:
            await asyncio.wait([self._sender])
        await self.redis.aclose()

    def _enqueue(
        self, script: _Script | None, words: tuple[Argument, ...], durable: bool
    ) -> asyncio.Future[Any]:
        reply = asyncio.get_running_loop().create_future()
        self._queue.append(_Queued(script, words, durable, reply))
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._send_queued())
        return reply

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
            replies = await self._exchange(batch, whole_scripts=False)
        except exceptions.ConnectionError:
            if self._revive:
                await self._revive()
            return await self._exchange(batch, whole_scripts=True)
        # The server didn't know these scripts by their digests, so they haven't run.
        unknown = [n for n, r in enumerate(replies) if isinstance(r, exceptions.NoScriptError)]
        if unknown:
            again = await self._exchange([batch[n] for n in unknown], whole_scripts=True)
            for n, reply in zip(unknown, again, strict=True):
                replies[n] = reply
        return replies

    async def _exchange(self, batch: list[_Queued], *, whole_scripts: bool) -> list[Any]:
        pipeline = self.redis.pipeline(transaction=False)
        pipeline.response_callbacks = {}  # Replies as the server sends them, from scripts or not.
        for script, words, _, _ in batch:
            if script is None:
                pipeline.execute_command(*words)
            elif whole_scripts:
                pipeline.execute_command("EVAL", script.text, *words)
            else:
                pipeline.execute_command("EVALSHA", script.digest, *words)
        waits = self.min_replicas and any(queued.durable for queued in batch)
        if waits:  # WAIT covers the writes of its own connection.
            pipeline.wait(self.min_replicas, _WAIT_MS)
        async with asyncio.timeout(TIMEOUT_SECONDS):
            replies = await pipeline.execute(raise_on_error=False)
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


@cache
def _with_names(source: str, keys: tuple[str, ...], args: tuple[str, ...]) -> _Script:
    """A script, below the lines that name what Redis only numbers."""

    def table(names: tuple[str, ...], numbered: str) -> str:
        return ", ".join(f"['{name}'] = {numbered}[{n}]" for n, name in enumerate(names, 1))

    names = f"local keys, args = {{{table(keys, 'KEYS')}}}, {{{table(args, 'ARGV')}}}"
    text = (names + _CLOCK + source).encode()
    return _Script(text, hashlib.sha1(text, usedforsecurity=False).hexdigest().encode())


def _refusal(error: Exception) -> StoreError:
    """Never in Redis's own words, which can quote the command."""
    if isinstance(error, StoreError):
        return error
    code = getattr(error, "status_code", None) or ""
    if code in ("", "ERR"):  # Inside a script, and on older servers, the code is in the text.
        text = re.sub("ACL failure|user executing the script", "NOPERM", str(error))
        code = next((known for known in _REFUSALS if known in text), code)
    log.warning("redis.refused", error=type(error).__name__, code=code)
    return StoreError(_REFUSALS.get(code, "Redis refused a command."))
