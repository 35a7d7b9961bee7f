"""The real conversation behind the adapter, in a simulated server."""

import asyncio
import contextvars
import re
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from unittest.mock import patch

import discord
import simcord

from adapters.discord.connection import Discord
from adapters.discord.gateway import Gateway
from adapters.wiring import Wiring
from routing.testing import MockClassifier, gate_for

TOKEN = "test.token"


class World:
    """Alice and Bob are staff, Bob is also an SRE, and Eve is neither."""

    def __init__(self, env, store, actions):
        self.env, self.store, self.actions = env, store, actions
        self.server = env.create_guild("Acme")
        self.channel = self.server.create_text_channel("ops")
        self.staff = self.server.create_role("staff")
        self.sre = self.server.create_role("sre", mentionable=True)
        self.alice = self.server.add_member(env.create_user("alice"), roles=[self.staff])
        self.bob = self.server.add_member(env.create_user("bob"), roles=[self.staff, self.sre])
        self.eve = self.server.add_member(env.create_user("eve"))
        self.me = f"<@{env.backend.bot_user.id}>"
        self.classifier = MockClassifier()
        self.policy = {"allow": (role(self.staff),)}
        self.events = []
        self._listener = self._outside = None

    async def restart(self, **policy):
        """A new process: nothing is left but Redis and what Discord holds."""
        await self.stop()
        self.policy |= policy
        self.adapter = Discord(token=TOKEN, store=self.store, groups=[role(self.staff)])
        await self.env.restart_bot(self.adapter.client)
        platforms = {"discord": self.adapter}
        gate = gate_for(*self.actions, directories=platforms, **self.policy)
        self.bot = bot = Wiring(gate, self.classifier, self.store, platforms, has_alerts=True)
        self.conversation, self.sweeps = bot.conversation, bot.sweeps
        connected = asyncio.Event()

        async def stay_connected(_):  # simcord feeds events itself, and opens no socket.
            connected.set()
            await asyncio.Future()

        with patch.object(Gateway, "run", stay_connected):
            self._listener = asyncio.create_task(self.adapter.listen(self._receive))
            await asyncio.wait_for(connected.wait(), 30)

    def stop_waiting(self):
        """Let a person's action return while the bot is still at work, on the real clock."""
        with self.env.time_context():
            self._outside = contextvars.copy_context()

    async def _receive(self, key, origin, read):
        async def noted():
            self.events.append(event := await read())
            return event

        event = key, origin, noted
        if self._outside is None:
            return await self.conversation.receive(*event)
        task = await self._outside.run(asyncio.create_task, self.conversation.receive(*event))
        return task and asyncio.create_task(self.env.external_wait(task, reason="slow action"))

    async def stop(self):
        if self._listener:
            self._listener.cancel()
            with suppress(asyncio.CancelledError):
                await self._listener

    async def say(self, text, user=None, channel=None):
        """Mention the bot, and return the last message in the channel."""
        channel = channel or self.channel
        await (user or self.alice).send(channel, f"{self.me} {text}")
        return channel.last_message

    async def sweep(self):
        with self.env.time_context():
            await self.sweeps.sweep()
            await self.conversation.drain(30)

    def place(self, channel=None):
        return self.adapter.locate(f"discord:{(channel or self.channel).id}")

    def now(self, message):
        """A message as it now stands."""
        stored = self.env.backend.get_message(message.channel.id, message.id)
        return simcord.results.to_discord_message(self.env, stored)

    def thread(self, parent=None, kind=discord.ChannelType.public_thread):
        parent = parent or self.channel
        made = self.env.backend.create_thread(parent.id, "incident", self.alice.id, type=kind.value)
        return next(thread for thread in parent.threads if thread.id == made.id)

    def hidden_channel(self):
        """A private channel that the bot was never added to."""
        hidden = {self.env.bot.user: discord.PermissionOverwrite(view_channel=False)}
        return self.server.create_text_channel("private", overwrites=hidden)

    def pings(self):
        """Everyone whom the bot has notified, in order."""
        messages = (m for held in self.env.backend.messages.values() for m in held.values())
        return [
            who
            for m in sorted(messages, key=lambda m: m.id)
            if m.author_id == self.env.backend.bot_user.id
            for who in (*m.ping_user_ids, *m.ping_role_ids, *["everyone"] * m.mention_everyone)
        ]

    def requests(self, method, ending):
        return [r for r in self.env.http_requests if r.method == method and r.path.endswith(ending)]


@asynccontextmanager
async def simulated(store, actions):
    # Not `simcord.run`, which has to end in the task that began it, as a fixture doesn't.
    env = simcord.Env(
        discord.Client(intents=discord.Intents.none()),
        approved_intents=discord.Intents.default(),
        settle_timeout=30,
    )
    await env.start()
    env.backend.clock.advance((datetime.now(UTC) - env.now()).total_seconds())
    world = World(env, store, actions)
    try:
        await world.restart()
        yield world
    finally:
        await world.stop()
        await env.shutdown()
    env.raise_errors()


def role(handle):
    return f"discord:role:{handle.id}"


def account(person):
    return f"discord:{person.id}"


def text(message):
    """What a card says, with escapes undone."""
    parts = (part or "" for embed in message.embeds for part in (embed.title, embed.description))
    return re.sub(r"\\(\W|_)", r"\1", "\n".join([message.content, *parts]))


def labels(message):
    return [getattr(item, "label", "menu") for row in message.components for item in row.children]


def boxes(opened):
    """A modal's inputs, by name."""
    return {label["label"]: label["component"] for label in opened.modal["components"]}
