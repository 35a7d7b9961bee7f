"""Connecting to Redis: one server, Sentinel, or the embedded one."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, closing
from typing import Any
from urllib.parse import urlsplit

from redis import exceptions
from redis.asyncio import Redis, Sentinel
from redis.asyncio.connection import parse_url
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from bot.config import Config, variable
from routing.errors import SetupError, StoreError
from routing.store.connection import TIMEOUT_SECONDS, Store
from routing.store.sealing import MIN_KEY_CHARACTERS, Sealer


def _options() -> dict[str, Any]:
    # The store retries once by itself; redis-py's own retries would use up a platform's deadline.
    return {
        "retry": Retry(NoBackoff(), 0),
        "socket_connect_timeout": TIMEOUT_SECONDS / 2,
        "socket_timeout": None,  # The store times a batch; this would add a timer for each reply.
        "protocol": 2,
    }


def secret_keys() -> list[str]:
    """Newest first. Commas separate keys, unless the whole is one key that happens to hold some."""
    whole = variable("SAYSO_SECRET_KEY") or ""
    parts = [part.strip() for part in whole.split("\n" if "\n" in whole else ",") if part.strip()]
    return [whole] if whole and all(len(part) < MIN_KEY_CHARACTERS for part in parts) else parts


@asynccontextmanager
async def open_store(config: Config) -> AsyncIterator[Store]:
    settings = config.settings.redis
    if url := config.redis_url:
        if not secret_keys():
            raise SetupError(
                "REDIS_URL needs SAYSO_SECRET_KEY too. Make one with: openssl rand -hex 32"
            )
        redis, sealer = _client(url, settings.min_replicas), Sealer(secret_keys())
        store = Store(
            redis, sealer, namespace=settings.namespace, min_replicas=settings.min_replicas
        )
        async with aclosing(store):
            yield store
        return
    if settings.min_replicas:
        raise SetupError("redis.min-replicas needs REDIS_URL: the embedded server has no replicas.")
    from bot.embedded import EmbeddedServer

    with closing(EmbeddedServer(config.state)) as server:
        sealer = Sealer([*([] if config.is_demo else secret_keys()), server.key])
        redis = Redis(unix_socket_path=server.socket_path, **_options())
        await server.ensure()
        async with aclosing(
            Store(redis, sealer, namespace=settings.namespace, revive=server.ensure)
        ) as store:
            yield store


def _client(url: str, min_replicas: int) -> Redis:
    scheme, sentinel, _ = url.partition("+sentinel://")
    if sentinel and not min_replicas:
        raise SetupError(
            "Under Sentinel, set redis.min-replicas (1 for a primary with two replicas); "
            "otherwise a failover could forget a claim and run a call twice."
        )
    try:
        return _through_sentinel(scheme, url) if sentinel else Redis.from_url(url, **_options())
    except ValueError:
        raise SetupError(
            "REDIS_URL should look like redis://host:6379/0, rediss://…, unix:///path or "
            "redis+sentinel://host:26379,host:26379/service, with its password percent-encoded."
        ) from None


def _through_sentinel(scheme: str, url: str) -> Redis:
    parts = urlsplit(url)
    login, at, hosts = parts.netloc.rpartition("@")
    service, _, database = parts.path.strip("/").partition("/")
    if not service:
        raise ValueError
    # The rest of the URL means what it does for one server, so redis-py reads it.
    given: dict[str, Any] = {**parse_url(f"{scheme}://{login}{at}/{database}?{parts.query}")}
    given["ssl"] = given.pop("connection_class", None) is not None
    password = given.pop("sentinel_password", None)
    tls = {name: value for name, value in given.items() if name.startswith("ssl")}
    addresses = [urlsplit(f"//{host}") for host in hosts.split(",")]
    sentinel = Sentinel(
        [(address.hostname or "", address.port or 26379) for address in addresses],
        sentinel_kwargs={
            **_options(),
            **tls,
            "password": password,
            "socket_timeout": 0.5,
            "socket_connect_timeout": 0.5,
        },
    )
    master: Redis = sentinel.master_for(service, **_options() | given)
    return master


async def check_server(store: Store) -> list[str]:
    """Refuse a server that could lose a claim, and return warnings about lesser risks."""
    try:
        # INFO, because managed services block CONFIG.
        async with asyncio.timeout(2 * TIMEOUT_SECONDS):
            info = await store.redis.info()
    except exceptions.AuthenticationError:
        raise SetupError("Redis refused the user name or password in REDIS_URL.") from None
    except (exceptions.RedisError, OSError) as error:
        raise StoreError(f"Redis can't be reached; check REDIS_URL. {error}") from None
    if (policy := info.get("maxmemory_policy")) != "noeviction":
        raise SetupError(
            f"Redis's maxmemory-policy is {policy}, which could drop a claim and run a call twice. "
            "Set it to noeviction."
        )
    if info.get("cluster_enabled"):
        raise SetupError("Redis Cluster isn't supported. Use one server, or Sentinel.")
    if [int(part) for part in str(info["redis_version"]).split(".")[:2]] < [6, 2]:
        raise SetupError("Redis 6.2 or later, or Valkey, is needed.")
    warnings = []
    if not info.get("aof_enabled"):
        warnings.append(
            "A restart of Redis would forget claims, calls and schedules. Set appendonly yes."
        )
    if (replicas := info.get("connected_slaves", 0)) < store.min_replicas:
        warnings.append(
            f"Redis has {replicas} replicas and redis.min-replicas is {store.min_replicas}, "
            "so nothing will run until more have joined."
        )
    return warnings
