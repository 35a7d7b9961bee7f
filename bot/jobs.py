"""What a long-running bot does by the clock. Timers only wake a sweep; Redis holds the state."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.app import Bot
from bot.stand_ins import keep_trying
from routing.errors import StoreError

_LEFT_FOR_LATER = (StoreError, asyncio.CancelledError)
"""APScheduler cancels the jobs under way when it shuts down, and would log each as a crash."""


@asynccontextmanager
async def running(bot: Bot, *, wait_for_classifier: bool = False) -> AsyncIterator[None]:
    """Get ready and sweep; on the way out, let actions finish and report those that didn't."""
    await bot.actions.workers.start()
    warming = bot.warming.start(bot.gate.allowed)
    if wait_for_classifier:
        await warming

    sweeping = asyncio.Lock()

    async def sweep() -> None:
        if not sweeping.locked():
            async with sweeping:
                await bot.sweeps.sweep()

    async def maintain_audit() -> None:
        with suppress(*_LEFT_FOR_LATER):
            await bot.audit.maintain()

    async def upgrade_schedules() -> None:
        with suppress(*_LEFT_FOR_LATER):
            await bot.scheduler.upgrade()

    scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
    # A second instance returns at once; APScheduler would warn of each one that it skipped.
    scheduler.add_job(sweep, "interval", seconds=1, max_instances=2)
    scheduler.add_job(maintain_audit, "interval", seconds=10, next_run_time=datetime.now(UTC))
    # Again and again, because an old replica drops the new field each time that it fires one.
    scheduler.add_job(upgrade_schedules, "interval", hours=1, next_run_time=datetime.now(UTC))
    scheduler.start()
    retrying = asyncio.create_task(
        keep_trying(bot.actions.sourced, bot.config.settings, bot.gate, bot.pipeline)
    )
    try:
        yield
    finally:
        retrying.cancel()
        scheduler.pause()
        async with sweeping:  # One under way may yet claim a firing, which then gets its grace.
            await bot.conversation.drain(bot.config.settings.serve.grace_seconds)
            scheduler.shutdown(wait=False)
            with suppress(StoreError):
                await bot.sweeps.recover()
            await bot.conversation.drain(2)
        warming.cancel()
