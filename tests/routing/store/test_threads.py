import asyncio

import pytest

from routing.earlier import KEPT_CALLS, EarlierCall
from routing.store import threads
from routing.store.threads import ShownCard, Threads, named_fields


def entry(id):
    return ShownCard(id, "slack:UME", {id: EarlierCall(id, "restart", {"service": "payroll"})})


async def test_a_thread_keeps_its_latest_entries_and_its_subject(store):
    kept, alert = Threads(store), EarlierCall("alert", "", {"service": "api"})
    await kept.pin("discord:1:2:#3:token", alert)
    for number in range(KEPT_CALLS + 3):
        await kept.add("discord:1:2:", entry(str(number)))
    assert [int(e.id) for e in await kept.entries("discord:1:2:")] == [*range(3, KEPT_CALLS + 3)]
    assert await kept.pinned("discord:1:2:") == alert
    assert (await kept.entries("discord:1:3:"), await kept.pinned("discord:1:3:")) == ([], None)


async def test_an_entry_is_forgotten_at_its_own_age(store, monkeypatch):
    monkeypatch.setattr(threads, "CONTEXT_SECONDS", 1)
    await Threads(store).add("here", entry("old"))
    await asyncio.sleep(0.6)
    await Threads(store).add("here", entry("new"))
    await asyncio.sleep(0.45)
    assert "old" not in [e.id for e in await Threads(store).entries("here")]


async def test_an_addition_that_reaches_redis_twice_counts_once(store):
    await Threads(store).add("here", entry("1"))
    (key,) = await store.redis.keys(store.key("*"))
    await store.redis.rpush(key, await store.redis.lindex(key, 0))
    assert await Threads(store).entries("here") == [entry("1")]


async def test_redis_sees_neither_the_thread_nor_its_values_and_forgets_them(store):
    await Threads(store).add("slack:CSECRET", entry("1"))
    (key,) = await store.redis.keys(store.key("*"))
    (sealed,) = await store.redis.lrange(key, 0, -1)
    assert b"CSECRET" not in key
    assert b"payroll" not in sealed
    assert 0 < await store.redis.ttl(key) <= threads.CONTEXT_SECONDS


async def test_a_private_result_is_its_requesters_alone(store):
    kept = Threads(store)
    await kept.keep_result("a", {"id": 1})
    await kept.keep_result("b", {"id": 2}, only_for="slack:UME")
    assert await kept.results(["a", "b", "c"], "slack:UME") == [{"id": "1"}, {"id": "2"}, {}]
    assert await kept.results(["a", "b"], "slack:UOTHER") == [{"id": "1"}, {}]


@pytest.mark.parametrize(
    ("result", "fields"),
    [
        ("Opened ticket 43.", {"ticket": "43"}),
        ([{"id": 7, "open": True, "body": "x" * 999, "tags": ["a"], "by": None}], {"id": "7"}),
        ([{"id": 7}, {"id": 8}], {}),
        ({str(n): n for n in range(99)}, {str(n): str(n) for n in range(20)}),
    ],
)
def test_only_the_short_fields_of_one_record_are_kept(result, fields):
    assert named_fields(result) == fields


async def test_a_private_result_lends_only_its_id(store):
    threads = Threads(store)
    record = {"customer_id": 7, "email": "cy@example.com", "card_number": "4242", "key": "k"}
    await threads.keep_result("call", record, only_for="slack:U1")
    assert await threads.results(["call"], "slack:U1") == [{"customer_id": "7"}]


async def test_a_read_sees_an_addition_whose_script_the_server_has_forgotten(store):
    kept = Threads(store)
    await store.redis.script_flush()
    await kept.entries("here")
    kept.add("here", entry("1"))
    assert await kept.entries("here") == [entry("1")]
