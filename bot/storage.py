"""Connecting to Redis: one server, Sentinel, or the embedded one."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, closing
from typing import Any
from urllib.parse import urlsplit

from redis.asyncio import Redis, Sentinel
from redis.asyncio.connection import parse_url
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from bot import ownership
from bot.config import Config, variable
from bot.redis_checks import ServerWatch
from routing.errors import SetupError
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
async def open_store(config: Config, *, take_over: bool = False) -> AsyncIterator[Store]:
    """The bot's store, once the server is known to be fit and the namespace to be this bot's."""
    url = config.redis_url
    async with _open_redis(config, url) if url else _open_embedded(config) as store:
        if take_over:
            await ownership.take_over(config, store)
        elif not config.is_demo:
            await ownership.claim(config, store)
        if not url:
            config.keep_state()
        yield store


@asynccontextmanager
async def _open_redis(config: Config, url: str) -> AsyncIterator[Store]:
    if not secret_keys():
        raise SetupError(
            "REDIS_URL needs SAYSO_SECRET_KEY too. Make one with: openssl rand -hex 32"
        )
    settings = config.settings.redis
    watch = ServerWatch(require_append_only=settings.require_append_only)
    options = _options() | {"redis_connect_func": watch.on_connect}
    store = Store(
        _client(url, settings.min_replicas, options),
        Sealer(secret_keys()),
        namespace=settings.namespace,
        min_replicas=settings.min_replicas,
    )
    async with aclosing(store), watch.watching(store):
        yield store


@asynccontextmanager
async def _open_embedded(config: Config) -> AsyncIterator[Store]:
    settings = config.settings.redis
    if settings.min_replicas:
        raise SetupError("redis.min-replicas needs REDIS_URL: the embedded server has no replicas.")
    from bot.embedded.server import EmbeddedServer

    with closing(EmbeddedServer(config.state)) as server:
        sealer = Sealer([*([] if config.is_demo else secret_keys()), server.key])
        redis = Redis(unix_socket_path=server.socket_path, **_options())
        await server.ensure()
        store = Store(redis, sealer, namespace=settings.namespace, revive=server.ensure)
        async with aclosing(store):
            yield store


def _client(url: str, min_replicas: int, options: dict[str, Any]) -> Redis:
    scheme, sentinel, _ = url.partition("+sentinel://")
    if sentinel and not min_replicas:
        raise SetupError(
            "Under Sentinel, set redis.min-replicas (1 for a primary with two replicas); "
            "otherwise a failover could forget a claim and run a call twice."
        )
    try:
        if sentinel:
            return _through_sentinel(scheme, url, options)
        return Redis.from_url(url, **options)
    except ValueError:
        raise SetupError(
            "REDIS_URL should look like redis://host:6379/0, rediss://…, unix:///path or "
            "redis+sentinel://host:26379,host:26379/service, with its password percent-encoded."
        ) from None


def _through_sentinel(scheme: str, url: str, options: dict[str, Any]) -> Redis:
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
    master: Redis = sentinel.master_for(service, **options | given)
    return master
