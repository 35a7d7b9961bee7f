"""The bot in Slack and Discord, from start-up to SIGTERM."""

import asyncio
import gc
import signal
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from itertools import chain, count

import structlog

from adapters.common.backoff import back_off
from adapters.platform import Connection, DeliveryError
from bot import ownership
from bot.alerts import alert_sources, receiving
from bot.app import Bot, open_bot
from bot.config import Config
from bot.jobs import running
from bot.monitoring import monitoring
from bot.platforms import connect, no_token
from bot.redis_checks import check_writes
from routing.errors import SetupError, StoreError

log = structlog.get_logger()
NO_ACCESS = 'Nobody may use the bot: [access] allow is empty. Add ids, such as "slack:members".'


async def serve(config: Config) -> None:
    if not config.settings.access.allow:
        raise SetupError(NO_ACCESS)
    async with open_bot(config) as bot, AsyncExitStack() as stack:
        if not (platforms := connect(config, bot.store)):
            raise SetupError(no_token())
        for platform in platforms:
            bot.platforms[platform.name] = platform
            stack.push_async_callback(platform.close)
        sources = alert_sources(config, bot.gate, bot.platforms)
        warnings = await check_writes(bot.store)
        for warning in chain(warnings, *await asyncio.gather(*map(_check, platforms))):
            log.warning("setup.warning", reason=warning)
        unidentified = await ownership.claim(config, bot.store, platforms)
        await stack.enter_async_context(monitoring(bot, platforms))
        await stack.enter_async_context(running(bot))
        await stack.enter_async_context(receiving(bot, sources))
        _collect_less_often()
        await _listen(bot, platforms, unidentified)


def _collect_less_often() -> None:
    """By default the collector takes a quarter of a busy bot's time, mostly on what is in use."""
    gc.freeze()
    gc.set_threshold(50_000)


async def _check(platform: Connection) -> list[str]:
    try:
        return await asyncio.wait_for(platform.check(), 15)
    except (DeliveryError, TimeoutError):
        return [f"{platform.name} can't be reached; I'll keep trying."]


async def _identify(bot: Bot, platform: Connection) -> None:
    """Wait for a platform that was away at start-up to say whose new token this is."""
    for failures in count(1):
        with suppress(StoreError):
            if platform.name not in await ownership.claim(bot.config, bot.store, [platform]):
                return
        await back_off(failures)


async def _listen(bot: Bot, platforms: Sequence[Connection], unidentified: set[str]) -> None:
    """Until a signal, or until every platform has turned the bot away."""
    faults: list[str] = []
    stop = asyncio.Event()

    async def listen(platform: Connection) -> None:
        try:
            if platform.name in unidentified:
                await _identify(bot, platform)
            await platform.listen(bot.conversation.receive)
        except Exception as error:
            known = isinstance(error, SetupError)
            faults.append(str(error) if known else f"{platform.name} failed; see the log.")
            log.error(
                "platform.stopped", platform=platform.name, reason=faults[-1], exc_info=not known
            )
            if len(faults) == len(platforms):
                stop.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    listeners = [asyncio.create_task(listen(platform)) for platform in platforms]
    log.info("serving", platforms=[*bot.platforms], actions=len(bot.gate.allowed))
    await stop.wait()
    log.info("stopping", in_flight=bot.conversation.in_flight)
    for listener in listeners:
        listener.cancel()
    await asyncio.wait(listeners)
    if len(faults) == len(platforms):
        raise SetupError("\n".join(faults))
