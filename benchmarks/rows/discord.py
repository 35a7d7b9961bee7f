"""Discord, through simcord. It takes over its process's clocks, so each side runs as a script."""

import asyncio
import json
import os
import sys
import time
from functools import partial
from pathlib import Path

from benchmarks.bots import finish, python
from benchmarks.measuring import Figure, in_turns, medians

MESSAGES = 12


async def discord(bench):
    async def run(side, _):
        config = bench.config()
        await finish(process := python(config.parent, "-m", __name__, side, config))
        return json.loads(process.output.splitlines()[-1])

    results = await in_turns(range(2), {side: partial(run, side) for side in ("sayso", "echo")})
    for step, what in (("mention", "Exact command to reply"), ("click", "Click to updated card")):
        took = medians(
            {side: [t for run in runs for t in run[step]] for side, runs in results.items()}
        )
        yield Figure(what, took["sayso"], "ms", "discord.py echo", took["echo"])


async def _time(env, person, channel):
    """Until the last change to a message: simcord itself goes on waiting for the bot to idle."""
    changes, taken = [], {"mention": [], "click": []}

    def watch(event, _):
        if event in {"MESSAGE_CREATE", "MESSAGE_UPDATE"}:
            changes.append(time.perf_counter())

    env.backend.subscribers.append(watch)
    for number in range(MESSAGES):
        began = time.perf_counter()
        await person.send(channel, f"<@{env.backend.bot_user.id}> refund-pass {number}")
        taken["mention"].append(changes[-1] - began)
        began = time.perf_counter()
        await person.click(channel.last_message, label="Confirm")
        taken["click"].append(changes[-1] - began)
        assert not channel.last_message.components
    return taken


async def _sayso(path):
    from bot import config, logs
    from bot.actions import open_actions
    from bot.storage import open_store
    from routing.masking import Masker
    from tests.adapters.discord.harness import simulated

    os.environ.update(SAYSO_STATE_DIR=str(path.with_name("state")), REDIS_URL="")
    settings = config.load(path)
    logs.configure("info", Masker(), log_arguments=False, final=False)
    async with (
        open_actions(settings) as actions,
        open_store(settings) as store,
        simulated(store, actions.catalog.values()) as world,
    ):
        return await _time(world.env, world.alice, world.channel)


async def _echo(_):
    import simcord
    from discord import Client, Intents, ui

    client = Client(intents=Intents.default())

    class Confirm(ui.View):
        @ui.button(label="Confirm")
        async def confirm(self, interaction, _):
            await interaction.response.edit_message(content="All done.", view=None)

    @client.event
    async def on_message(message):
        if not message.author.bot:
            await message.reply(message.content, view=Confirm(timeout=None))

    async with simcord.run(client) as env:
        server = env.create_guild("Acme")
        channel, person = server.create_text_channel("ops"), env.create_user("alice")
        return await _time(env, server.add_member(person), channel)


if __name__ == "__main__":
    side = {"sayso": _sayso, "echo": _echo}[sys.argv[1]]
    print(json.dumps(asyncio.run(side(Path(sys.argv[2])))))
