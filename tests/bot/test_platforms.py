"""A platform is one folder and one line."""

import asyncio
import os
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from bot import platforms
from bot.app import open_bot
from bot.config import load
from tests.fakes import toy
from tests.fakes.office import until

TOKEN = "correct-horse-battery"
ACTIONS = '''
import os
import structlog
from routing import ChatUser, action

@action(effect="read", modes=["toy"])
async def ping():
    """Check that the bot is there."""
    return "pong"

@action(effect="destructive")
async def wipe():
    """Wipe the cache."""

@action(effect="read")
async def greet(who: ChatUser):
    """Greet someone.

    Args:
        who: The person.
    """
    return who.account

@action(effect="read")
async def leak():
    """Show the token."""
    structlog.get_logger().error("leaked", token=os.environ["TOY_TOKEN"], later="toy-ticket-81a")
    return os.environ["TOY_TOKEN"]
'''
SETTINGS = """
[routing]
actions = ["toys.py"]
allowed-actions = ["ping", "wipe", "greet", "leak"]
[access]
allow = ["toy:team:sre"]
"""


@pytest.fixture(autouse=True)
def settings(home, monkeypatch):
    monkeypatch.setattr(platforms, "PACKAGES", [*platforms.PACKAGES, "tests.fakes.toy"])
    os.environ["TOY_TOKEN"] = TOKEN
    Path("toys.py").write_text(ACTIONS)

    def write(more=""):
        Path("sayso.toml").write_text(SETTINGS + more)

    write()
    return write


@asynccontextmanager
async def serving():
    async with open_bot(load(None)) as bot:
        (chat,) = platforms.connect(bot.config, bot.store)
        bot.platforms[chat.name] = chat
        listener = asyncio.create_task(chat.listen(bot.conversation.receive))
        await until(lambda: chat.ready)
        yield bot, chat
        listener.cancel()


async def swept(bot, chat):
    """The first card that the clock brings."""
    async with asyncio.timeout(30):
        while not chat.history:
            await asyncio.sleep(0.05)
            await bot.sweeps.sweep()
            await bot.conversation.drain(30)
    return chat.history[0]


async def test_its_groups_match():
    async with serving() as (_, chat):
        assert (await chat.say("ping")).output == "pong"
        assert "aren't allowed" in str((await chat.say("ping", user="toy:eve")).lines)


async def test_its_held_calls_expire_after_a_restart(settings):
    settings("[confirmation]\ntimeout-seconds = 1")
    async with serving() as (_, chat):
        assert "Confirm" in (await chat.say("wipe")).controls
    async with serving() as (bot, chat):
        assert "Expired" in (await swept(bot, chat)).title


async def test_its_schedules_are_listed_and_fire_after_a_restart():
    async with serving() as (_, chat):
        await chat.say("ping in 2 seconds")
        await chat.click("Confirm")
    async with serving() as (bot, chat):
        assert [schedule.call.action for schedule in await bot.schedules.owned()] == ["ping"]
        assert (await swept(bot, chat)).output == "pong"


def test_its_secrets_are_masked_in_results_and_logs(sayso):
    done = sayso("run", "leak")
    assert ("TOY_TOKEN" in done.out, "leaked" in done.err) == (True, True)
    assert TOKEN not in done.out + done.err
    assert "toy-ticket" not in done.err


def test_its_token_is_never_passed_to_an_action(sayso, settings):
    spec = (
        'description = "Show it."\neffect = "read"\ncommand = ["env"]\nenvironment = ["TOY_TOKEN"]'
    )
    settings(f"[actions.show]\n{spec}")
    assert "TOY_TOKEN is one of the bot's own secrets" in sayso("actions").err


@pytest.mark.parametrize(
    ("key", "good", "bad", "example"),
    [
        ("allow", "toy:bob", "toy:B0B", "toy:ann"),
        ("allow", "toy:team:dev", "toy:role:dev", "toy:team:sre"),
        ("channels", "toy:#dev", "toy:dev", "toy:#ops"),
    ],
)
def test_its_ids_are_validated_in_the_settings(sayso, settings, key, good, bad, example):
    settings(f'[actions.wipe]\n{key} = ["{good}"]')
    assert sayso("actions").code == 0
    settings(f'[actions.wipe]\n{key} = ["{bad}"]')
    refused = sayso("actions")
    assert (refused.code, bad in refused.err, example in refused.err) == (2, True, True)


@pytest.mark.parametrize(
    ("typed", "taken"), [("toy:bob", True), ("toy:B0B", False), ("irc:bob", False)]
)
def test_its_accounts_can_be_typed_as_arguments(sayso, typed, taken):
    assert (sayso("run", "greet", f"who={typed}").code == 0) == taken


def test_it_is_told_where_it_must_post(sayso, settings):
    settings('[confirmation]\napproval-channel = ["toy:#ops", "slack:C1"]')
    assert "ok       toy" in sayso("check").out
    settings('[confirmation]\napproval-channel = ["toy:#gone"]')
    assert "FAILED   toy: The bot can't post in toy:#gone." in sayso("check").out


def test_its_token_and_its_accounts_are_named_in_hints(sayso):
    assert "slack:U123 or discord:123 or toy:ann." in sayso("revoke", "ann").err
    del os.environ["TOY_TOKEN"]
    assert "Set SLACK_BOT_TOKEN or DISCORD_TOKEN or TOY_TOKEN in .env." in sayso("check").out


def test_its_steps_are_printed_by_init(sayso):
    assert "Toy\n1. Put any word in .env" in sayso("init", "new").out


def test_inside_adapters_it_needs_no_second_line_and_is_held_to_the_layers(tmp_path):
    root, tree = Path(platforms.__file__).parents[1], tmp_path / "tree"
    for package in ("bot", "adapters", "routing"):
        shutil.copytree(root / package, tree / package, ignore=shutil.ignore_patterns("weights"))
    shutil.copy(root / "pyproject.toml", tree)
    (tree / "adapters/toy").mkdir()
    shutil.copy(toy.__file__, tree / "adapters/toy")
    listing = tree / "bot/platforms.py"
    listing.write_text(listing.read_text().replace("PACKAGES = [", 'PACKAGES = ["adapters.toy",'))

    def run(*command):
        environment = os.environ | {"PYTHONPATH": str(tree)}
        return subprocess.run(command, cwd=tree, env=environment, capture_output=True, text=True)

    assert "Toy\n1. Put any word" in run(sys.executable, "-m", "bot", "init", "new").stdout
    lint = Path(sys.executable).with_name("lint-imports")
    assert run(lint).returncode == 0
    (tree / "adapters/toy/shortcut.py").write_text("import adapters.conversation.events")
    assert "adapters.toy is not allowed to import adapters.conversation" in run(lint).stdout


def test_without_its_line_its_name_is_no_mode(sayso, monkeypatch):
    monkeypatch.setattr(platforms, "PACKAGES", platforms.PACKAGES[:-1])
    Path("sayso.toml").write_text('[routing]\nactions = ["toys.py"]')
    assert "modes must be a list of some of slack, discord, cli" in sayso("actions").err


@pytest.mark.parametrize(
    "forms",
    [
        {"groups": {"toy:sre": r"toy:\w+"}},
        {"accounts": {"toy:ann:example.org": r"toy:\S+"}},
        {"accounts": {"ann": r"\w+"}},
        {"channels": {"toy:#ops": r"toy:\w+"}},
    ],
)
def test_id_forms_that_would_never_match_are_refused(forms):
    with pytest.raises(ValueError, match="toy:"):
        replace(toy.PLATFORM, **forms)


def test_declarations_load_no_platforms_library():
    code = "import sys, bot.platforms as p; p.declared(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "adapters.slack" in loaded
    assert {"slack_bolt", "slack_sdk", "discord", "aiohttp"}.isdisjoint(loaded)


def test_it_is_told_of_groups_and_approvers_that_only_an_exception_names(settings, monkeypatch):
    settings(
        '[actions.wipe]\napproval-channel = "toy:#ops"\n[[actions.wipe.except]]\n'
        'when = { all = true }\napprovals = 1\napprovers = ["toy:team:dba", "slack:U1"]'
    )
    monkeypatch.setattr(toy, "PLATFORM", replace(toy.PLATFORM, connect=lambda setup: setup))
    (setup,) = platforms.connect(load(None), store=None)
    assert setup.groups == ["toy:team:dba", "toy:team:sre"]
    assert (setup.approvers, setup.channels) == (["toy:team:dba"], {"toy:#ops": ["toy:team:dba"]})
