"""A Slack adapter that listens to the fake, with or without a conversation behind it."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from adapters.slack.connection import Slack
from adapters.wiring import Wiring
from routing.testing import MockClassifier, gate_for
from tests.fakes.office import until


def adapter_for(slack, store, **changes):
    settings = {
        "bot_token": slack.bot_token,
        "app_token": slack.app_token,
        "signing_secret": None,
        "api_url": slack.api_url,
        "host": "127.0.0.1",
        "port": 0,
        "store": store,
        "channels": {},
    }
    return Slack(**settings | changes)


def http_adapter_for(slack, store, port):
    slack.request_url = f"http://127.0.0.1:{port}/slack/events"
    return adapter_for(slack, store, app_token=None, signing_secret=slack.signing_secret, port=port)


@asynccontextmanager
async def listening(adapter, receive):
    async with closing(adapter):
        task = asyncio.create_task(adapter.listen(receive))
        try:
            await until(lambda: adapter.ready or task.done())
            yield task
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task


@asynccontextmanager
async def closing(adapter):
    try:
        yield adapter
    finally:
        await adapter.close()


class Inbox:
    """A receiver that claims each key once and keeps the events."""

    def __init__(self):
        self.claims = []
        self.events = asyncio.Queue()
        self.gate = asyncio.Event()
        self.gate.set()
        self.answer = None
        self.tasks = []

    async def __call__(self, key, origin, read):
        duplicate = key in dict(self.claims)
        self.claims.append((key, origin))
        await self.gate.wait()
        if duplicate:
            return None
        self.tasks.append(asyncio.create_task(self._read(read)))
        return self.tasks[-1]

    async def _read(self, read):
        event = await read()
        self.events.put_nowait(event)
        if self.answer:
            return await self.answer(event)
        return None

    async def of(self, sent):
        """The event that something sent turns into."""
        await sent
        return await asyncio.wait_for(self.events.get(), 15)


class Bots:
    """Whole bots, on one Redis and one Slack."""

    def __init__(self, slack, store, actions, connect):
        self.classifier = MockClassifier()
        self._slack, self._store, self._actions, self._connect = slack, store, actions, connect
        self._running = AsyncExitStack()
        self._conversations = []

    async def start(self, **policy):
        """Start one more replica. Keywords are fields of `Policy`."""
        adapter, store = self._connect(), self._store
        policy = {"allow": ("slack:members",)} | policy
        gate = gate_for(*self._actions, directories={"slack": adapter}, **policy)
        bot = Wiring(gate, self.classifier, store, {"slack": adapter})
        conversation, self.sweeps = bot.conversation, bot.sweeps
        self._conversations.append(conversation)
        await self._running.enter_async_context(listening(adapter, conversation.receive))
        self._running.push_async_callback(conversation.drain, 0)

    async def idle(self):
        await until(lambda: not any(c.in_flight for c in self._conversations))

    async def stop(self):
        await self._running.aclose()
        await until(lambda: not self._slack.sockets)

    async def restart(self, **policy):
        await self.idle()
        await self.stop()
        await self.start(**policy)
