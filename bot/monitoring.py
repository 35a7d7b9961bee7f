"""`/healthz`, `/readyz` and `/metrics`, on a port of their own."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

import structlog
from aiohttp import web
from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from adapters.conversation.events import Conversation
from adapters.platform import Connection
from bot.app import Bot
from bot.redis_checks import try_writing
from routing.errors import SetupError, StoreError
from routing.metrics import Metrics
from routing.store.connection import TIMEOUT_SECONDS, Store

log = structlog.get_logger()


@dataclass(eq=False)
class _Counters(Collector):
    metrics: Metrics
    conversation: Conversation
    store: Store
    connections: Sequence[Connection]

    def collect(self) -> Iterator[Metric]:
        families: dict[str, Metric] = {}
        for (name, labels), count in self.metrics.counts.items():
            family = families.setdefault(name, Metric(f"sayso_{name}", name, "counter"))
            family.add_sample(f"sayso_{name}_total", dict(labels), count)
        yield from families.values()
        yield GaugeMetricFamily("sayso_in_flight", "Events at work.", self.conversation.in_flight)
        yield GaugeMetricFamily("sayso_redis_up", "Redis answers.", self.store.reachable)
        connected = GaugeMetricFamily("sayso_connected", "Taking events.", labels=["platform"])
        for connection in self.connections:
            connected.add_metric([connection.name], connection.ready)
        yield connected


def _application(bot: Bot, connections: Sequence[Connection]) -> web.Application:
    registry = CollectorRegistry()
    registry.register(_Counters(bot.metrics, bot.conversation, bot.store, connections))
    ProcessCollector(registry=registry)

    async def alive(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def ready(_: web.Request) -> web.Response:
        platforms = {connection.name: connection.ready for connection in connections}
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                await try_writing(bot.store, durable=True)
            redis = True
        except (StoreError, TimeoutError):
            redis = False
        status = 200 if redis and any(platforms.values()) else 503
        return web.json_response({"redis": redis, **platforms}, status=status)

    async def metrics(_: web.Request) -> web.Response:
        return web.Response(body=generate_latest(registry), content_type="text/plain")

    application = web.Application()
    application.add_routes(
        [web.get("/healthz", alive), web.get("/readyz", ready), web.get("/metrics", metrics)]
    )
    return application


@asynccontextmanager
async def monitoring(bot: Bot, connections: Sequence[Connection]) -> AsyncIterator[None]:
    settings = bot.config.settings.monitoring
    runner = web.AppRunner(_application(bot, connections), access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, settings.host, settings.port).start()
        log.info("monitoring.listening", host=settings.host, port=runner.addresses[0][1])
    except OSError as error:
        reason = f"Can't listen on {settings.host}:{settings.port} ({error.strerror})."
        if settings.model_fields_set:
            raise SetupError(f"{reason} Change [monitoring].") from None
        # A second replica on one machine finds the default port taken.
        log.warning("monitoring.off", reason=f"{reason} Set monitoring.port.")
    try:
        yield
    finally:
        await runner.cleanup()
