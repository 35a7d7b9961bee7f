"""A bot, put together from its settings."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from adapters.conversation.events import Conversation
from adapters.conversation.sweeps import Sweeps
from adapters.platform import Platform
from bot.actions import Loaded, open_actions
from bot.classifiers import Provider, make_classifier, with_cache
from bot.config import Config
from bot.plugins import load_instance
from bot.policy import policy_from
from bot.storage import check_server, open_store
from bot.totals import Totals
from routing import limits
from routing.actions.workers import Workers
from routing.confirmation.service import ConfirmationService, RedisConfirmationService
from routing.errors import StoreError
from routing.metrics import Metrics
from routing.people import PrincipalResolver
from routing.pipeline import DispatchPipeline
from routing.policy.gate import Gate
from routing.recorder import Recorder
from routing.store.audit import Audit
from routing.store.connection import Store
from routing.store.runs import Runs
from routing.store.schedules import Schedules


@dataclass(frozen=True)
class Bot:
    config: Config
    actions: Loaded
    classifier: Provider
    store: Store
    audit: Audit
    runs: Runs
    totals: Totals
    pipeline: DispatchPipeline
    platforms: dict[str, Platform]
    """Empty until a command adds those that it connects to."""
    conversation: Conversation
    sweeps: Sweeps
    warnings: list[str]

    async def tidy(self) -> None:
        """Bring the books up to date, in case no bot is running to do so."""
        await self.sweeps.tidy()
        await self.conversation.drain(5)
        await self.audit.trim()


@asynccontextmanager
async def open_bot(config: Config, *, with_actions: bool = True) -> AsyncIterator[Bot]:
    """Commands that run nothing go without actions, so that they work when actions are broken."""
    settings, metrics = config.settings, Metrics()
    policy = policy_from(settings)
    async with AsyncExitStack() as stack:
        actions = Loaded({}, Workers(), {})
        if with_actions:
            actions = await stack.enter_async_context(open_actions(config))
        classifier = make_classifier(config, metrics)
        stack.push_async_callback(classifier.close)
        store = await stack.enter_async_context(open_store(config))
        warnings = await check_server(store)
        audit = Audit(store, **settings.audit.model_dump())
        runs, totals, platforms = Runs(store), Totals(store, metrics), dict[str, Platform]()
        service = _plugin(config, settings.confirmation.service, ConfirmationService)
        resolver = _plugin(config, settings.principal.resolver, PrincipalResolver)
        pipeline = DispatchPipeline(
            Gate(actions.catalog, policy, platforms, resolver),
            with_cache(config, classifier, store, metrics),
            strategy=settings.routing.strategy,
            confirmations=RedisConfirmationService(store) if service is None else service,
            schedules=Schedules(store),
            runs=runs,
            recorder=Recorder(audit, metrics, log_arguments=settings.logging.log_arguments),
        )
        rate = settings.access.requests_per_minute
        conversation = Conversation(pipeline, store, platforms, requests_per_minute=rate)
        sweeps = Sweeps(conversation, runs)
        await stack.enter_async_context(_beating(sweeps, totals))
        yield Bot(
            *(config, actions, classifier, store, audit, runs, totals, pipeline, platforms),
            *(conversation, sweeps, warnings),
        )


def _plugin(config: Config, reference: str | None, protocol: type) -> Any:
    return load_instance(reference, config.folder, protocol) if reference else None


@asynccontextmanager
async def _beating(sweeps: Sweeps, totals: Totals) -> AsyncIterator[None]:
    """Keeps leases alive and shares counters, for as long as any command runs."""

    async def beat() -> None:
        await sweeps.heartbeat()
        with suppress(StoreError):
            await totals.flush()

    async def keep_beating() -> None:
        while not stopping.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(stopping.wait(), limits.LEASE_SECONDS / 10)
            await beat()

    stopping = asyncio.Event()
    heart = asyncio.create_task(keep_beating())
    await asyncio.sleep(0)  # Into its loop, so that even the briefest command gets a last beat.
    try:
        yield
    finally:
        stopping.set()
        await heart
