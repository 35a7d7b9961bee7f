"""What a long-running bot does by the clock. Timers only wake a sweep; Redis holds the state."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime

import structlog
from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.app import Bot
from routing.errors import ClassifierError, StoreError

log = structlog.get_logger()


@asynccontextmanager
async def running(bot: Bot) -> AsyncIterator[None]:
    """Get ready and sweep; on the way out, let actions finish and report those that didn't."""
    await bot.actions.workers.start()
    try:
        await bot.classifier.warm(bot.pipeline.gate.allowed)
    except ClassifierError as error:
        log.error("classifier.unavailable", reason=str(error))

    async def trim() -> None:
        with suppress(StoreError):
            await bot.audit.trim()

    scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
    scheduler.add_job(bot.sweeps.sweep, "interval", seconds=1)
    scheduler.add_job(trim, "interval", minutes=10, next_run_time=datetime.now(UTC))
    scheduler.start()
    try:
        yield
    finally:
        scheduler.pause()
        await bot.conversation.drain(bot.config.settings.serve.grace_seconds)
        scheduler.shutdown(wait=False)
        with suppress(StoreError):
            await bot.sweeps.recover()
        await bot.conversation.drain(2)
