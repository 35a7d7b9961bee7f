"""What any released version stored still opens, whole.

Each JSON file here is a bot's Redis as one format version wrote it, and is never changed. When a
format changes, add the next: `SAYSO_WRITE_FORMAT=2 pytest tests/stored -k write`.
"""

import base64
import json
import os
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
from routing.people import Origin
from routing.policy.rules import Rules
from routing.store.claims import Claim
from routing.store.connection import Store
from routing.store.sealing import Sealer
from routing.testing import MockClassifier, gate_for

HERE = Path(__file__).parent
CENTURY = 100 * 365 * 86_400
CARDS = TypeAdapter(dict[str, Card])
DANA, ANN, BOB = ChatUser("slack:UDANA", "dana"), "slack:UANN", "slack:UBOB"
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

    rules = {"grant-access": Rules(approvals=2, approvers=(ANN, BOB), approval_seconds=CENTURY)}
    policy = {"allow": ("slack:members",), "confirm_seconds": CENTURY, "by_action": rules}
    gate = gate_for(grant_access, show_code, directories={"slack": (board := Board())}, **policy)
    await store.redis.flushall()
    driver = Driver(gate, Store(store.redis, Sealer(["k" * 32])), board, MockClassifier())
    driver.ran = []
    return driver


async def fill(bot):
    """Leave a record of every kind."""
    await bot.say(f"grant-access {ALL_VALUES}", people=[DANA])
    await bot.click("Confirm")
    await bot.click("Approve", user=ANN)
    await bot.say("show-code back every weekday at 9")
    await bot.click("Confirm")
    await bot.say("show-code side")
    await bot.say("show-code", channel="dm")
    await bot.say("show-code")
    await bot.click("Fill in")
    await bot.runs.pause("old-action", "cli:root")
    (held,) = await bot.confirmations.pending()
    cut_short = Outgoing(held.cards[0], edit=True, deciding=held.call, step="approve")
    await bot.claims.leave(Claim("cut", "slack"), cut_short.dump(), "")
    undelivered = Outgoing(CHANNEL, card=Card("Undelivered", output="kept"))
    await bot.claims.leave(Claim("left", "slack"), undelivered.dump(), "")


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
    return [("XADD", id, b"entry", fields[b"entry"]) for id, fields in await redis.xrange(key)]


async def dump(redis):
    return [
        [name, key.decode(), *(base64.b64encode(value).decode() for value in values)]
        for key in sorted(await redis.keys())
        for name, *values in await writes(redis, key)
    ]


async def snapshot(bot, store):
    await fill(bot)
    cards = CARDS.dump_python(bot.board.cards, mode="json", exclude_defaults=True)
    return {"cards": cards, "form": bot.board.form.control, "redis": await dump(store.redis)}


async def test_write_and_open_todays_format(bot, store):
    written = await snapshot(bot, store)
    if version := os.environ.get("SAYSO_WRITE_FORMAT"):
        with (HERE / f"format-{version}.json").open("x") as file:
            json.dump(written, file, indent=1)
    await check(bot, store, written)


@pytest.mark.parametrize("path", sorted(HERE.glob("format-*.json")), ids=lambda path: path.stem)
async def test_a_released_format_opens(bot, store, path):
    await check(bot, store, json.loads(path.read_text()))


async def check(bot, store, written):
    await store.redis.flushall()
    for name, key, *values in written["redis"]:
        await store.redis.execute_command(name, key, *map(base64.b64decode, values))
    bot.board.cards = CARDS.validate_python(written["cards"])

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
