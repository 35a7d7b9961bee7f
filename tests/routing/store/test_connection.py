import asyncio

COUNT = "return redis.call('INCR', keys.count)"


async def test_a_script_runs_once_whether_or_not_the_server_knows_it(store):
    def count(script):
        return store.lua(script, {"count": "count"})

    assert await count(COUNT) == 1
    assert sorted(await asyncio.gather(count(COUNT + " -- new"), count(COUNT))) == [2, 3]
    await store.redis.script_flush()
    assert await asyncio.gather(count(COUNT), count(COUNT)) == [4, 5]
