import random
import time

import pytest

from routing.store import audit_index
from routing.store.audit import ENTRY, Audit, Entry

DAY = 86_400


async def write(store, entries, ago=0):
    """As versions without an index wrote them, a millisecond apart."""
    first = int((time.time() - ago) * 1000) - len(entries)
    pipeline = store.redis.pipeline()
    for n, entry in enumerate(entries):
        pipeline.xadd(store.key("audit"), {"entry": ENTRY.dump_json(entry)}, f"{first + n}-0")
    await pipeline.execute()


async def found(audit, **query):
    return [entry async for _, entry in audit.search(**query)]


def numbered(count, principal="slack:U1"):
    return [Entry("held", f"{n:020x}", principal, "deploy") for n in range(count)]


@pytest.mark.parametrize("indexed", [0, 1300, 2300])
async def test_a_search_finds_the_same_however_much_is_indexed(store, indexed):
    choose = random.Random(7).choice
    values = {
        "outcome": ["started", "held", "interrupted"],
        "request": ["a" * 20, "a" * 20 + "_0123456789", "b" * 20, "short"],
        "principal": ["slack:U1", "slack:U11", "cli:zoë", 'okta:a "b"', "cli:zoë 0"],
        "action": ["", "deploy", "deploy-all"],
        "channel": ["dm", "slack:C1"],
    }
    entries = [
        Entry(link=str(n), **{name: choose(among) for name, among in values.items()})
        for n in range(2300)
    ]
    audit = Audit(store)
    await write(store, entries[:indexed], ago=60)
    await audit.index()
    await write(store, entries[indexed:])

    def has(entry, name, value):
        own = getattr(entry, name)
        return not value or (own.startswith(value) if name == "request" else own == value)

    for _ in range(40):
        query = {name: choose(values[name]) for name in (choose([*values]), choose([*values]))}
        expected = [e for e in entries if all(has(e, *pair) for pair in query.items())]
        assert await found(audit, **query) == expected[::-1], query
    older = [entry for entry in entries[:indexed] if entry.channel == "dm"]
    newer = [entry for entry in entries[indexed:] if entry.channel == "dm"]
    assert await found(audit, channel="dm", until=time.time() - 30) == older[::-1]
    assert await found(audit, channel="dm", since=time.time() - 30) == newer[::-1]
    assert await found(audit, since=time.time(), until=0) == []


async def test_a_rare_value_is_found_at_the_edges_of_blocks_before_and_after_a_trim(store):
    entries = numbered(3200)
    places = [0, 749, 750, 999, 1000, 2000, 2999, 3000, 3199]
    for n in places:
        entries[n] = Entry("held", f"rare-{n}", "slack:URARE")
    await write(store, entries[:750], ago=91 * DAY)
    await write(store, entries[750:])
    audit = Audit(store)
    await audit.index()
    assert await found(audit, principal="slack:URARE") == [entries[n] for n in places[::-1]]
    await audit.maintain()
    kept = [entries[n] for n in places[::-1] if n >= 750]
    assert await found(audit, principal="slack:URARE") == kept
    assert await found(audit, request="rare-") == kept


@pytest.mark.parametrize("name", ["principal", "action", "request", "channel", "outcome"])
async def test_a_search_reads_only_the_blocks_that_hold_its_value(store, monkeypatch, name):
    rare = Entry("interrupted", "f" * 20, "slack:URARE", "rare", channel="slack:CRARE")
    await write(store, [*numbered(700), rare, *numbered(9299)])
    audit = Audit(store)
    await audit.index()
    pages, lua = [], store.lua
    monkeypatch.setattr(store, "lua", lambda *script: pages.append(script) or lua(*script))
    assert await found(audit, **{name: getattr(rare, name)}) == [rare]
    assert len(pages) <= 4


async def test_old_entries_leave_the_trail_and_the_index_but_never_by_reading(store):
    await write(store, numbered(1200, "slack:UOLD"), ago=91 * DAY)
    await write(store, kept := numbered(100))
    audit = Audit(store)
    await audit.index()
    assert len(await found(audit, principal="slack:UOLD")) == 1200
    await audit.maintain()
    assert await found(audit) == await found(audit, action="deploy") == kept[::-1]
    assert not await store.redis.xrange(store.key("audit-index:principal"))


async def test_a_jump_of_the_clock_ages_the_trail_only_as_fast_as_time_really_passes(store):
    # To the trail, entries from long ago are what a clock that has jumped ahead looks like.
    await write(store, numbered(3), ago=400 * DAY)
    await write(store, numbered(3), ago=399 * DAY)
    audit = Audit(store)
    await audit.append(Entry("held", "during the jump", "slack:U1"))
    await audit.maintain()
    await audit_index.trim(store, 90 * DAY, 3600)
    assert len(await found(audit)) == 7
    await audit_index.trim(store, 90 * DAY, 89.5 * DAY / audit_index.CATCH_UP_RATE)
    assert len(await found(audit)) == 4


async def test_entries_keep_their_true_time_after_the_clock_has_been_ahead(store):
    await write(store, numbered(1), ago=-400 * DAY)
    audit = Audit(store)
    await audit.append(entry := Entry("held", "afterwards", "slack:U2"))
    await audit.index()
    around = {"since": time.time() - 60, "until": time.time() + 60}
    assert await found(audit, **around) == await found(audit, principal="slack:U2", **around)
    assert await found(audit, **around) == [entry]
    assert await found(audit, principal="slack:U2", since=time.time() + 60) == []
