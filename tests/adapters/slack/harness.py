"""A Slack adapter that listens to the fake, with or without a conversation behind it."""

import asyncio
from contextlib import asynccontextmanager, suppress

from adapters.slack import Slack


def adapter_for(slack, **changes):
    settings = {
        "bot_token": slack.bot_token,
        "app_token": slack.app_token,
        "signing_secret": None,
        "api_url": slack.api_url,
        "host": "127.0.0.1",
        "port": 0,
    }
    return Slack(**settings | changes)


def http_adapter_for(slack, port):
    slack.request_url = f"http://127.0.0.1:{port}/slack/events"
    return adapter_for(slack, app_token=None, signing_secret=slack.signing_secret, port=port)


async def until(condition):
    async with asyncio.timeout(15):
        while not condition():
            await asyncio.sleep(0.005)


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
