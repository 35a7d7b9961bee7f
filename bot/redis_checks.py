"""Whether a Redis of one's own is safe to use: at start-up, and whenever it may have changed."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import structlog
from redis import exceptions
from redis.asyncio.connection import AbstractConnection

from routing.errors import SetupError, StoreError
from routing.store.connection import TIMEOUT_SECONDS, UNREACHABLE, Store

log = structlog.get_logger()
_RECHECK_SECONDS = 60

# Several keys, and one of each type in use, since a proxy or an ACL may refuse only some.
_TRY_WRITING = """
redis.call('SET', keys.text, now(), 'EX', 60)
redis.call('HSET', keys.hash, 'a', 1)
redis.call('RPUSH', keys.list, 'a')
redis.call('SADD', keys.set, 'a')
redis.call('ZADD', keys.sorted, 1, 'a')
redis.call('XADD', keys.stream, '*', 'a', 1)
redis.call('DEL', keys.text, keys.hash, keys.list, keys.set, keys.sorted, keys.stream)
"""
# A server with a record of another has restarted or taken over, at some time before now. One with
# no record has forgotten nothing since it started.
_NOTICE_RESTART = """
local known = redis.call('HGET', keys.server, 'run')
if known ~= args.run then
  local since = known and now() or math.min(now(), now() - args.uptime + 1)
  redis.call('HSET', keys.server, 'run', args.run, 'since', string.format('%.3f', since))
end
return known ~= false and known ~= args.run
"""


async def try_writing(store: Store, *, durable: bool = False) -> None:
    """Raises `StoreError`, naming the cause, unless Redis would take a claim."""
    keys = {kind: f"probe:{kind}" for kind in ("text", "hash", "list", "set", "sorted", "stream")}
    await store.lua(_TRY_WRITING, keys, durable=durable)
    # Redis 6.2 lets a script write where it would refuse a command.
    await store.call("SET", store.key("probe:plain"), "", "EX", 60)
    await store.remembers(time.time())  # Which raises once the server has become unfit.


async def check_writes(store: Store) -> list[str]:
    """Refuse a Redis that takes no claims. Replicas may yet join, so too few is a warning."""
    await try_writing(store)
    if not store.min_replicas:
        return []
    replicas = (await _info(store)).get("connected_slaves", 0)
    if replicas >= store.min_replicas:
        return []
    return [
        f"Redis has {replicas} replicas and redis.min-replicas is {store.min_replicas}, "
        "so nothing will run until more have joined."
    ]


class ServerWatch:
    """Inspects the server again after each new connection, since a restart breaks the old ones.

    One with no append-only file is inspected before every run, as a proxy may hide its restart.
    """

    def __init__(self, *, require_append_only: bool) -> None:
        self._require_append_only = require_append_only
        self._inspecting = asyncio.Lock()
        self._trusted_until = 0.0
        self._connections = 0
        self._remembered_since = 0.0
        self._fault = ""

    async def on_connect(self, connection: AbstractConnection) -> None:
        self._trusted_until = 0
        self._connections += 1
        await connection.on_connect()

    @asynccontextmanager
    async def watching(self, store: Store) -> AsyncIterator[None]:
        """Refuse an unfit server now, and from then on have the store refuse runs on one."""

        async def look() -> None:
            with suppress(StoreError):
                await self._ask(store)

        async def keep_looking() -> None:
            while True:  # A restart counts from when it is noticed, so notice it soon.
                await asyncio.sleep(1)
                await look()

        self._check_fit(await _info(store))
        store.remembered_since = lambda: self._ask(store)
        await look()
        looking = asyncio.create_task(keep_looking())
        try:
            yield
        finally:
            looking.cancel()

    async def _ask(self, store: Store) -> float:
        if time.monotonic() < self._trusted_until:
            return self._remembered_since
        try:
            async with asyncio.timeout(2 * TIMEOUT_SECONDS), self._inspecting:
                if time.monotonic() >= self._trusted_until:
                    await self._inspect(store)
        except TimeoutError:
            raise StoreError(UNREACHABLE) from None
        except SetupError as error:
            if str(error) != self._fault:
                log.error("redis.unfit", reason=str(error))
            self._fault = str(error)
            raise StoreError(self._fault) from None
        self._fault = ""
        return self._remembered_since

    async def _inspect(self, store: Store) -> None:
        connections = self._connections
        try:
            info = await _info(store)
        except StoreError:
            raise StoreError(UNREACHABLE) from None  # Without the address: this goes to chat.
        if not info.get("aof_enabled") and "run_id" in info:
            server = {"run": str(info["run_id"]), "uptime": info.get("uptime_in_seconds", 0)}
            if await store.lua(_NOTICE_RESTART, {"server": "server"}, server):
                log.error("redis.restarted")
        self._check_fit(info)
        self._remembered_since = float(await store.call("HGET", store.key("server"), "since") or 0)
        if info.get("aof_enabled") and connections == self._connections:
            self._trusted_until = time.monotonic() + _RECHECK_SECONDS

    def _check_fit(self, info: dict[str, Any]) -> None:
        if (policy := info.get("maxmemory_policy")) != "noeviction":
            raise SetupError(
                f"Redis's maxmemory-policy is {policy}, which could drop a claim and run a call "
                "twice. Set it to noeviction."
            )
        if info.get("cluster_enabled"):
            raise SetupError("Redis Cluster isn't supported. Use one server, or Sentinel.")
        if [int(part) for part in str(info["redis_version"]).split(".")[:2]] < [6, 2]:
            raise SetupError("Redis 6.2 or later, or Valkey, is needed.")
        if info.get("aof_enabled"):
            return
        if self._require_append_only:
            raise SetupError(
                "Redis keeps no append-only file, so after a restart a call could run twice. Set "
                "appendonly yes in its configuration file. For a managed service that has none, "
                "set require-append-only = false under [redis]."
            )
        if "run_id" not in info:
            raise SetupError(
                "Redis has no append-only file, and its INFO has no run_id by which a restart "
                "could be noticed. Use a server with either."
            )


async def _info(store: Store) -> dict[str, Any]:
    try:
        # INFO, because managed services block CONFIG.
        async with asyncio.timeout(2 * TIMEOUT_SECONDS):
            return dict(await store.redis.info())
    except exceptions.AuthenticationError:
        raise SetupError("Redis refused the user name or password in REDIS_URL.") from None
    except exceptions.ResponseError as error:
        raise SetupError(
            f"Redis answers, but its settings can't be checked with INFO ({error}). "
            "If its user has an ACL, add +info."
        ) from None
    except (exceptions.RedisError, OSError) as error:
        raise StoreError(f"Redis can't be reached; check REDIS_URL. {error}") from None
