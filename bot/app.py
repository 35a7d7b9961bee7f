"""A bot, put together from its settings."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from adapters.conversation.sweeps import Sweeps
from adapters.platform import Platform
from adapters.wiring import Wiring
from bot.actions import LoadedActions, open_actions
from bot.classifiers import ManagedClassifier, make_classifier, with_cache
from bot.config import Config
from bot.plugins import load_instance
from bot.policy import policy_from
from bot.secrets import hide_embedded_key
from bot.storage import open_store
from bot.totals import Totals
from bot.warm_up import WarmingClassifier
from routing import limits
from routing.actions.workers import Workers
from routing.confirmation.service import ConfirmationService
from routing.errors import StoreError
from routing.metrics import Metrics
from routing.people import PrincipalResolver
from routing.policy.gate import Gate
from routing.policy.rules import Policy
from routing.store.audit import Audit
from routing.store.connection import Store


class Bot(Wiring):
    def __init__(
        self,
        config: Config,
        policy: Policy,
        actions: LoadedActions,
        classifier: ManagedClassifier,
        store: Store,
        metrics: Metrics,
    ) -> None:
        settings = config.settings
        self.config = config
        self.actions = actions
        self.masker = actions.masker
        self.classifier = classifier
        self.warming = WarmingClassifier(classifier)
        self.totals = Totals(store, metrics)
        self.platforms: dict[str, Platform] = {}
        """Empty until a command adds those that it connects to."""
        resolver = _plugin(config, settings.principal.resolver, PrincipalResolver)
        super().__init__(
            Gate(actions.catalog, policy, self.platforms, resolver),
            with_cache(config, self.warming, store, metrics),
            store,
            self.platforms,
            strategy=settings.routing.strategy,
            confirmations=_plugin(config, settings.confirmation.service, ConfirmationService),
            audit=Audit(store, **settings.audit.model_dump()),
            metrics=metrics,
            masker=actions.masker,
            log_arguments=settings.logging.log_arguments,
            requests_per_minute=settings.access.requests_per_minute,
            has_alerts=bool(settings.alerts),
        )

    async def tidy(self) -> None:
        """Bring the books up to date, in case no bot is running to do so."""
        await self.sweeps.tidy()
        await self.conversation.drain(5)


@asynccontextmanager
async def open_bot(config: Config, *, with_actions: bool = True) -> AsyncIterator[Bot]:
    """Commands that run nothing go without actions, so that they work when actions are broken."""
    policy = policy_from(config.settings)
    metrics = Metrics()
    async with AsyncExitStack() as stack:
        actions = LoadedActions({}, Workers())
        if with_actions:
            actions = await stack.enter_async_context(open_actions(config))
        classifier = make_classifier(config, metrics)
        stack.push_async_callback(classifier.close)
        store = await stack.enter_async_context(open_store(config))
        hide_embedded_key(config, actions.masker)
        bot = Bot(config, policy, actions, classifier, store, metrics)
        await stack.enter_async_context(_beating(bot.sweeps, bot.totals))
        yield bot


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
