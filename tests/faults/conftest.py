import pytest

from tests.fakes.processes import Relay, Valkey
from tests.faults.site import Site


@pytest.fixture
async def site(tmp_path):
    async with Site(tmp_path) as site:
        yield site
        for bot in site.bots:
            assert "Traceback" not in bot.output
            assert not bot.events("request.crashed")


@pytest.fixture
async def relay(site):
    """Stands between the replicas and Redis."""
    redis = await site.use(Valkey(site.folder / "redis"))
    async with Relay(redis.port) as relay:
        site.environment["REDIS_URL"] = relay.url
        yield relay
