import json
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import discord

from adapters.discord import install
from tests.adapters.discord.harness import text

MANIFEST = json.loads((Path(__file__).parents[3] / "manifests/discord-install.json").read_text())


def test_the_invite_link_asks_for_what_the_manifest_lists():
    query = parse_qs(urlsplit(install.invite_link("42")).query)
    scope, permissions = " ".join(MANIFEST["scopes"]), MANIFEST["permissions"]
    assert query == {"client_id": ["42"], "scope": [scope], "permissions": [permissions]}
    assert MANIFEST["permission_names"] == [*install.PERMISSIONS]
    assert [name for name, held in discord.Permissions(int(permissions)) if held] == [
        *("read_messages", "send_messages", "embed_links", "attach_files"),
        *("read_message_history", "send_messages_in_threads"),
    ]


async def test_the_bot_uses_the_manifests_intents_and_command(world):
    intents = world.adapter.client.intents
    assert {name for name, on in intents if on} == {*MANIFEST["intents"]}
    assert not (intents.message_content or intents.members or intents.presences)
    assert world.requests("PUT", "/commands")[0].json == MANIFEST["commands"]


def test_the_steps_can_be_read_without_loading_discord_py():
    code = "import sys, adapters.discord.install; sys.exit('discord' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


async def test_the_command_is_synced_only_when_it_differs(world):
    await world.restart()
    assert len(world.requests("PUT", "/commands")) == 1
    (command,) = world.env.backend.commands[None].values()
    command["description"] = "An older wording"
    await world.restart()
    assert len(world.requests("PUT", "/commands")) == 2


async def test_a_failed_sync_is_not_fatal(world):
    world.env.backend.commands.clear()
    world.env.inject_error("PUT", "*/commands", status=400, code=30034)
    await world.restart()
    assert "Closed 7." in text(await world.say("close-ticket 7"))
