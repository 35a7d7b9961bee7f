import asyncio
import os
import signal
from concurrent.futures import ThreadPoolExecutor

from bot.config import load
from bot.storage import open_store
from tests.fakes.office import until


def test_overlapping_users_share_one_server_and_one_key(project):
    config = load(project())

    async def use():
        async with open_store(config) as store:
            await store.put("shared", b"value", 60)
            assert await store.get("shared") == b"value"
            return await store.call("INCR", "count")

    with ThreadPoolExecutor(10) as pool:
        counts = pool.map(lambda _: asyncio.run(use()), range(40))
    assert sorted(counts) == [*range(1, 41)]


async def test_a_killed_server_comes_back_with_its_data_and_stops_when_unused(project):
    config = load(project())
    async with open_store(config) as store:
        await store.put("kept", b"value", 60)
        info = await store.redis.info()
        assert info["tcp_port"] == 0
        os.kill(info["process_id"], signal.SIGKILL)
        await asyncio.sleep(0.05)
        assert await store.get("kept") == b"value"
    await until(lambda: not (config.state / "redis.sock").exists())
