import time

import pytest

from routing.calls import Call, Request, new_id
from routing.errors import StoreError
from routing.people import Origin
from routing.store import owed
from routing.store.audit import ENTRY, STREAM, Entry

ME = Origin("cli:me", "cli")
NOTE = b'{"address": ""}'


async def trail(bot):
    return [(e.request, e.outcome) async for _, e in bot.audit.search()][::-1]


async def crash_and_recover(bot, chat):
    await bot.claims.abandon()
    await chat().sweep()


async def test_each_call_under_one_claim_has_its_own_entries(chat, office):
    bot = chat(*office.actions)
    claim = await bot.claims.claim(new_id(), ME.account, NOTE)
    echo = bot.gate.catalog["echo"]
    for id in "ab":
        call = Call(id, ME, "echo", echo.effect, echo.fingerprint, {"text": id})
        await bot.runner.run(call, Request(ME, id=claim.id))
    assert await trail(bot) == [(id, word) for id in "ab" for word in ("started", "finished")]


async def test_a_run_keeps_its_true_time_after_the_clock_has_been_ahead(chat, store):
    bot = chat()
    next_year = f"{int(time.time() + 365 * 86_400) * 1000}-0"
    earlier = ENTRY.dump_json(Entry("held", "ahead", ME.account))
    await store.call("XADD", store.key(STREAM), next_year, "entry", earlier)
    claim = await bot.claims.claim(new_id(), ME.account, NOTE)
    await bot.runs.start(claim.id, Entry("started", "a", ME.account), 0)
    await bot.runs.end(claim.id, Entry("finished", "a", ME.account), unlock=True)
    times = [at async for at, entry in bot.audit.search() if entry.request == "a"]
    assert times == [pytest.approx(time.time(), abs=60)] * 2


async def test_a_crash_interrupts_only_the_call_that_had_not_ended(chat):
    bot = chat()
    claim = await bot.claims.claim(new_id(), ME.account, NOTE)
    for _ in range(2):  # As when a connection breaks, and its batch is sent again.
        await bot.runs.start(claim.id, Entry("started", "a", ME.account), 0)
        await bot.runs.end(claim.id, Entry("finished", "a", ME.account), unlock=True)
        await bot.runs.start(claim.id, Entry("started", "b", ME.account), 0)
    await crash_and_recover(bot, chat)
    assert (await trail(bot))[1:] == [("a", "finished"), ("b", "started"), ("b", "interrupted")]


@pytest.mark.parametrize(
    ("ended", "added"), [({}, [("a", "interrupted")]), ({"ended": "failed"}, [])]
)
async def test_a_format_1_work_record_recovers(chat, store, ended, added):
    bot = chat()
    claim = await bot.claims.claim(new_id(), ME.account, NOTE)
    run = ENTRY.dump_json(Entry("started", "a", ME.account))
    await store.redis.hset(store.key(f"work:{claim.id}"), mapping={"run": run, **ended})
    await crash_and_recover(bot, chat)
    assert await trail(bot) == added


async def test_ends_that_redis_missed_are_written_later_up_to_the_cap(chat, store, monkeypatch):
    async def down(*command, **options):
        raise StoreError("down")

    bot = chat()
    monkeypatch.setattr(owed, "MOST_OWED", 2)
    with monkeypatch.context() as patch:
        patch.setattr(store, "lua", down)
        for id in "abc":
            await bot.runs.end("claim", Entry("finished", id, ME.account), unlock=True)
    for _ in range(2):
        await bot.sweeps.heartbeat()
    assert await trail(bot) == [("a", "finished"), ("b", "finished")]
