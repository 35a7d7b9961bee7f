"""Two bots on one Redis, and one bot that changes."""

import asyncio
import json
from pathlib import Path

import pytest

from bot import ownership
from bot.config import load
from bot.platforms import connect
from bot.storage import open_store
from routing.errors import SetupError
from routing.store.audit import Audit, Entry
from tests.fakes.processes import Valkey
from tests.fakes.slack import FakeSlack

OLD, NEW = "o" * 32, "n" * 32


@pytest.fixture
async def redis(home, monkeypatch):
    async with Valkey(home / "redis") as redis:
        monkeypatch.setenv("REDIS_URL", redis.url)
        yield redis


@pytest.fixture
def start(redis, monkeypatch):
    """Open the store as a command does, or as `serve` does, and say why that was refused."""

    async def start(place, actions="a b c", key=OLD, slack=None, serve=False, take_over=False):
        Path(place).mkdir(exist_ok=True)
        Path(place, "sayso.toml").write_text(
            f"routing.allowed-actions = {json.dumps(actions.split())}"
        )
        with monkeypatch.context() as patch:
            for name, value in {"SAYSO_SECRET_KEY": key, **(slack or {})}.items():
                patch.setenv(name, value)
            config = load(Path(place))
            try:
                async with open_store(config, take_over=take_over) as store:
                    for connection in connect(config, store) if serve else ():
                        try:
                            await ownership.claim(config, store, [connection])
                        finally:
                            await connection.close()
            except SetupError as error:
                return str(error)
        return None

    return start


@pytest.fixture
async def apps():
    async with FakeSlack() as first, FakeSlack(bot="U0OTHER", bot_token="xoxb-other") as second:
        yield first, second


async def test_a_bot_with_another_key_or_other_actions_is_refused(start):
    assert not await start("a")
    assert "another secret key" in await start("b", key=NEW)
    assert "other actions, such as b, c" in await start("b", "a x y")
    assert not await start("a")


async def test_a_twin_in_another_app_is_refused_even_in_a_terminal(start, apps):
    first, second = (app.environment for app in apps)
    assert not await start("a", slack=first, serve=True)
    for serve in (False, True):
        assert "this is slack:U0OTHER" in await start("b", slack=second, serve=serve)
    assert not await start("a", slack=first)


async def test_a_bot_may_change_its_token_actions_place_and_key(start, apps):
    slack, _ = apps
    stale = slack.environment
    assert not await start("pod-1", slack=stale, serve=True)
    slack.bot_token = "xoxb-rotated"
    for key in (f"{OLD},{NEW}", f"{NEW},{OLD}", NEW):
        assert not await start("pod-2", "x y", key, slack.environment, serve=True)
    asked = slack.calls["auth.test"]
    assert not await start("laptop", "z", NEW, slack.environment)
    assert slack.calls["auth.test"] == asked
    assert not await start("old-pod", key=OLD, slack=stale)
    assert not await start("mistyped", key=NEW, slack=stale | {"SLACK_BOT_TOKEN": "xoxb-wrong"})


async def test_without_a_token_a_bot_is_known_by_its_place_or_most_of_its_actions(start):
    assert not await start("a")
    for place, actions in [("more", "a b c d e f g"), ("fewer", "b"), ("a", "wholly new")]:
        assert not await start(place, actions)


async def test_of_two_bots_that_start_together_one_is_refused(redis, monkeypatch):
    monkeypatch.setenv("SAYSO_SECRET_KEY", OLD)

    async def start(name):
        Path(name).write_text(f'routing.allowed-actions = ["{name}"]')
        async with open_store(load(Path(name))):
            pass

    ends = await asyncio.gather(start("a"), start("b"), return_exceptions=True)
    assert {type(end) for end in ends} == {type(None), SetupError}


async def test_unmarked_data_goes_to_a_bot_with_the_actions_in_its_trail(start, redis, monkeypatch):
    await start("a")
    monkeypatch.setenv("SAYSO_SECRET_KEY", OLD)
    async with open_store(load(Path("a"))) as store:
        await Audit(store).append(Entry("started", "1", "slack:U1", "b"))
    await redis.call("DEL", "sayso:owner")
    assert "other actions, such as b" in await start("b", "x y")
    assert not await start("a")


async def test_taking_over_admits_the_new_bot_and_refuses_the_old(start, apps):
    first, second = (app.environment for app in apps)
    assert not await start("a", slack=first, serve=True)
    assert not await start("b", slack=second, take_over=True)
    assert not await start("b", slack=second, serve=True)
    assert "sayso take-over" in await start("a", slack=first)
