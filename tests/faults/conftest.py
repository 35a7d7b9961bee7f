import asyncio
from contextlib import suppress

import pytest

from tests.fakes.processes import Relay, Valkey
from tests.faults.site import Site


async def _stop(bot):
    """A process that is killed records no coverage."""
    with suppress(TimeoutError):
        await asyncio.wait_for(bot.terminate(), 5)


@pytest.fixture
async def site(tmp_path):
    async with Site(tmp_path) as site:
        site.settings["serve.grace-seconds"] = 0
        yield site
        await asyncio.gather(*(_stop(bot) for bot in site.bots if bot.running))
        for bot in site.bots:
            assert "Traceback" not in bot.output
            assert not bot.events("request.crashed")


@pytest.fixture
async def relay(site):
    """Stands between the replicas and Redis."""
    redis = await site.use(Valkey(site.folder / "redis"))
    relay = await site.enter_async_context(Relay(redis.port))
    site.environment["REDIS_URL"] = relay.url
    return relay
