import asyncio
import json
import sys
from pathlib import Path

import pytest

from bot import stand_ins
from bot.app import open_bot
from bot.config import load
from bot.jobs import running
from routing.calls import Request
from routing.people import Origin

PLAIN = Path(__file__).parents[1] / "fakes" / "mcp_plain.py"
TOOL = {"name": "echo", "description": "Echo a word.", "inputSchema": {"type": "object"}}


@pytest.fixture
def settings(project):
    """A bot whose MCP server can't start until there is a `tools.json`."""

    def write(*allowed):
        project()
        Path("sayso.toml").write_text(f"""
            [routing]
            actions = ["bot.py"]
            allowed-actions = {json.dumps(["ping", *allowed])}
            [mcp.words]
            command = ["{sys.executable}", "-S", "{PLAIN}"]
            prefix = "words"
            [actions.words-echo]
            effect = "read"
        """)

    return write


def test_a_server_that_is_down_stops_only_its_own_actions_and_fails_the_check(settings, sayso):
    settings("words-echo")
    assert sayso("run", "ping", "--json").json["result"] == "pong"
    refused = sayso("run", "words-echo", "word=hello", "--json")
    assert refused.code == 1
    assert "the MCP server words is down" in refused.json["reason"]
    assert "tools.json" not in refused.out
    checked = sayso("check")
    assert checked.code == 2
    assert "[mcp.words]: the server couldn't be started" in checked.out


def test_a_name_that_cannot_be_the_servers_still_stops_the_start(settings, sayso):
    settings("words-echo", "pong")
    assert "names pong, which is no action" in sayso("run", "ping").err


async def test_a_running_bot_takes_the_tools_once_their_server_is_up(settings, monkeypatch):
    monkeypatch.setattr(stand_ins, "FIRST_WAIT_SECONDS", 0.01)
    settings("words-echo", "words-ecko")
    async with open_bot(load(None)) as bot, running(bot):

        async def say(text):
            return await bot.pipeline.dispatch(Request(Origin("cli:ada"), text, dry_run=True))

        assert (await say("words-echo")).cause == "down"
        Path("tools.json").write_text(json.dumps([TOOL]))
        async with asyncio.timeout(60):
            while bot.actions.sourced.down:
                await asyncio.sleep(0.02)
        assert (await say("words-echo")).call.action == "words-echo"
        assert "no usable tool" in (await say("words-ecko")).reason
