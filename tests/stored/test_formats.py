"""What any released version stored still opens, whole.

Each JSON file here is a bot's Redis as one format version wrote it, and is never changed once that
is released. `SAYSO_WRITE_FORMAT=2 pytest tests/stored -k write` writes today's, which is format 2.
"""

import base64
import json
import os
import time
from datetime import date, timedelta
from pathlib import Path
from typing import Literal

import pytest
from pydantic import TypeAdapter

from adapters.cards.model import Card
from adapters.conversation.outbox import Outgoing
from adapters.platform import Submission
from adapters.testing import CHANNEL, USER, Board, Driver
from routing import ChatUser, action
from routing.alerts import Alert, CallNote, Destination
from routing.earlier import EarlierCall
from routing.people import Origin
from routing.policy.rules import Rules
from routing.store.alerts import AlertStore
from routing.store.claims import Claim
from routing.store.connection import Store
from routing.store.sealing import VERSION, Sealer
from routing.store.threads import Threads
from routing.testing import MockClassifier, gate_for

HERE = Path(__file__).parent
CENTURY = 100 * 365 * 86_400
CARDS = TypeAdapter(dict[str, Card])
DANA, ANN, BOB = ChatUser("slack:UDANA", "dana"), "slack:UANN", "slack:UBOB"
CAROL, INCIDENT = "slack:UCAROL", "slack:CINCIDENT"
FULL = Alert("1", "Disk full", since=1e9, values={"rack": "8"})
ALERTS = Destination("prometheus", "slack:CALERTS", ("find-disk",), ("rack",))
NOTE = CallNote(CAROL, "find-disk", {"rack": "8"}, "finished", 1e9)
ALL_VALUES = "7 @dana high on=2131-03-04 lasting=90m tags=a,b"
ALL_LOADED = (7, DANA, "high", date(2131, 3, 4), timedelta(minutes=90), {"a", "b"}, False)


@pytest.fixture
async def bot(store):
    """Its actions must stay as they are: stored calls hold their fingerprints."""

    @action(effect="destructive")
    def grant_access(
        number: int,
        to: ChatUser,
        level: Literal["low", "high"],
        on: date | None = None,
        lasting: timedelta = timedelta(hours=1),
        tags: frozenset[Literal["a", "b"]] = frozenset(),
        quiet: bool = False,
    ):
        """Grant access.

        Args:
            number: A number.
            to: A person.
            level: A choice.
            on: A date.
            lasting: A duration.
            tags: A set.
            quiet: A flag.
        """
        driver.ran.append((number, to, level, on, lasting, tags, quiet))

    @action(effect="read", private=True)
    def show_code(door: str):
        """Show a code.

        Args:
            door: A door.
        """
        return f"{door}: 7731"

    @action(effect="destructive")
    def wipe_disk(disk: int):
        """Wipe a disk.

        Args:
            disk: Its number.
        """
        driver.wiped.append(disk)

    @action(effect="read")
    def find_disk(rack: int):
        """Find a disk.

        Args:
            rack: Its rack.
        """
        return {"disk": rack * 11}

    rules = {
        "grant-access": Rules(approvals=2, approvers=(ANN, BOB), approval_seconds=CENTURY),
        "wipe-disk": Rules(approvals=2, approvers=(ANN, BOB), approval_seconds=CENTURY),
    }
    policy = {"allow": ("slack:members",), "confirm_seconds": CENTURY, "by_action": rules}
    actions = (grant_access, show_code, wipe_disk, find_disk)
    gate = gate_for(*actions, directories={"slack": (board := Board())}, **policy)
    await store.redis.flushall()
    declining = MockClassifier().choose("__tool__", "__other__").choose("__why__", "two")
    driver = Driver(gate, Store(store.redis, Sealer(["k" * 32])), board, declining)
    driver.ran, driver.wiped = [], []
    return driver


async def fill(bot):
    """Leave a record of every kind that format 1 had."""
    await bot.say("show-code back every weekday at 9")
    await bot.click("Confirm")
    await bot.say(f"grant-access {ALL_VALUES}", people=[DANA])
    await bot.click("Confirm")
    await bot.click("Approve", user=ANN)
    await bot.say("show-code side")
    await bot.say("show-code", channel="dm")
    await bot.say("show-code", channel="slack:CFORM")
    await bot.click("Fill in")
    await bot.runs.pause("old-action", "cli:root")
    (held,) = await bot.confirmations.pending()
    cut_short = Outgoing(held.cards[0], edit=True, deciding=held.call, step="approve")
    await bot.claims.leave(Claim("cut", "slack"), cut_short.dump(), "")
    undelivered = Outgoing(CHANNEL, card=Card("Undelivered", output="kept"))
    await bot.claims.leave(Claim("left", "slack"), undelivered.dump(), "")


async def fill_format_2(bot):
    """And of every kind that format 2 added."""
    carol = {"user": CAROL, "channel": INCIDENT}
    await bot.say("find-disk 1 and 2 every day at 9 until 2131-03-04", **carol)
    await bot.click("Confirm", user=CAROL)
    await Threads(bot.store).pin(INCIDENT, EarlierCall("alert", "", {"rack": "8"}))
    await bot.say("find-disk 3", **carol)
    await bot.say("find-disk 4; wipe-disk 5; wipe-disk 6", **carol)
    await bot.click("Confirm", user=CAROL)
    await bot.click("Approve", user=ANN)
    await bot.say("find-disk 7; wipe-disk", user=CAROL, channel="slack:CQUESTION")

    alerts = AlertStore(bot.store)
    (id,) = await alerts.add(ALERTS, [FULL])
    await alerts.note(await alerts.get(id), "call", NOTE)
    await bot.alert_cards.show_due("slack")

    (held,) = await bot.confirmations.pending(CAROL)
    running, claim = held.call.numbered("running"), Claim("running", "slack")
    await bot.claims.claim("running", CAROL, b"", id=claim.id)
    await bot.runs.start(claim.id, bot.recorder.entry("started", running.each[0]), time.time())
    await bot.claims.leave(claim, Outgoing(INCIDENT, running=running).dump(), "")
    bot.claims.release(claim)


async def writes(redis, key):
    """The commands that would make a key again, less its lifetime."""
    match await redis.type(key):
        case b"string":
            return [("SET", await redis.get(key))]
        case b"hash":
            return [("HSET", *pair) for pair in (await redis.hgetall(key)).items()]
        case b"zset":
            members = await redis.zrange(key, 0, -1, withscores=True)
            return [("ZADD", repr(score).encode(), member) for member, score in members]
        case b"list":
            return [("RPUSH", item) for item in await redis.lrange(key, 0, -1)]
        case b"set":
            return [("SADD", member) for member in await redis.smembers(key)]
    return [("XADD", id, b"entry", fields[b"entry"]) for id, fields in await redis.xrange(key)]


async def dump(redis):
    return [
        [name, key.decode(), *(base64.b64encode(value).decode() for value in values)]
        for key in sorted(await redis.keys())
        for name, *values in await writes(redis, key)
    ]


async def snapshot(bot, store):
    await fill(bot)
    form = bot.board.form.control
    await fill_format_2(bot)
    cards = CARDS.dump_python(bot.board.cards, mode="json", exclude_defaults=True)
    return {"version": VERSION, "cards": cards, "form": form, "redis": await dump(store.redis)}


async def test_write_and_open_todays_format(bot, store):
    written = await snapshot(bot, store)
    if os.environ.get("SAYSO_WRITE_FORMAT") == str(VERSION):
        (HERE / f"format-{VERSION}.json").write_text(json.dumps(written, indent=1))
    await check(bot, store, written)


@pytest.mark.parametrize("path", sorted(HERE.glob("format-*.json")), ids=lambda path: path.stem)
async def test_a_released_format_opens(bot, store, path):
    await check(bot, store, json.loads(path.read_text()))


async def test_everything_is_sealed_in_a_format_that_the_first_release_leaves_alone(bot, store):
    await bot.say("find-disk 4; wipe-disk 5")
    (key,) = await store.redis.keys("sayso:held:*")
    assert (await store.redis.get(key))[0] > 1


async def check(bot, store, written):
    await store.redis.flushall()
    for name, key, *values in written["redis"]:
        await store.redis.execute_command(name, key, *map(base64.b64decode, values))
    bot.board.cards = CARDS.validate_python(written["cards"])
    if written.get("version", 1) >= 2:
        await check_format_2(bot, store)
    await check_format_1(bot, written)


async def check_format_2(bot, store):
    for key in await store.redis.keys("sayso:thread:*"):  # As if no day had passed.
        for index, item in enumerate(await store.redis.lrange(key, 0, -1)):
            await store.redis.lset(key, index, b"%013d" % (time.time() * 1000) + item[13:])
    threads = Threads(bot.store)
    *_, found, several = await threads.entries(INCIDENT)
    assert [call.values for call in several.calls.values()][1:] == [{"disk": "5"}, {"disk": "6"}]
    assert await threads.results([*found.calls], CAROL) == [{"disk": "33"}]
    assert (await threads.pinned(INCIDENT)).values == {"rack": "8"}

    alerts = AlertStore(bot.store)
    (id,) = await alerts.add(ALERTS, [FULL])
    alert = await alerts.get(id)
    assert (alert.alerts, alert.notes, alert.destination) == ([FULL], [NOTE], ALERTS)
    assert "88" in (await bot.click("find-disk", on=bot.board.cards[alert.address])).output

    (schedule,) = await bot.schedules.owned(CAROL)
    assert [call.arguments for call in schedule.call.each] == [{"rack": 1}, {"rack": 2}]
    assert "until 4 March 2131" in schedule.call.when.describe()

    await bot.click("Approve", user=BOB)
    assert bot.wiped == [5, 6]
    card = await bot.say("9", user=CAROL, channel="slack:CQUESTION")
    assert [value for _, value in card.fields] == ["rack=7", "disk=9"]

    await bot.sweeps.recover()
    await bot.conversation.drain(30)
    names = {name for card in bot.board.cards.values() for name, _ in card.fields}
    assert {"1. find-disk (outcome unknown)", "2. wipe-disk (destructive, not started)"} <= names


async def check_format_1(bot, written):
    entries = [entry async for _, entry in bot.audit.search(action="grant-access")]
    assert [entry.outcome for entry in entries] == ["approved", "confirmed", "held"]
    assert (entries[0].by, bot.audit.arguments(entries[0])["lasting"]) == (ANN, "PT1H30M")
    assert await bot.runs.paused() == ["old-action"]

    (schedule,) = await bot.schedules.owned(USER)
    assert schedule.call.when.describe() == "every weekday at 09:00"
    assert (schedule.call.arguments, schedule.lapses > schedule.due) == ({"door": "back"}, True)
    assert await bot.gate.verify(schedule.call)

    await bot.sweeps.recover()
    await bot.conversation.drain(30)
    assert {"Undelivered", "Interrupted"} <= {card.title for card in bot.board.cards.values()}

    await bot.click("Approve", user=BOB)
    assert bot.ran == [ALL_LOADED]
    assert (await bot.click("Show result")).output == "side: 7731"
    assert (await bot.say("front", channel="dm")).output == "front: 7731"
    form = Submission(
        Origin(USER, CHANNEL, CHANNEL), written["form"], {"door": ("top",)}, bot.board
    )
    assert (await bot.send(form)).output == "top: 7731"
