"""The toy platform has one channel, and keeps its cards in memory."""

import asyncio
import time
from uuid import uuid4

from adapters.platform import Click, Message
from adapters.testing import Board
from routing.errors import SetupError
from routing.people import Origin

CHANNEL = "toy:#ops"


class Toy(Board):
    name = "toy"

    def __init__(self, setup):
        super().__init__()
        self.groups = {"toy:team:sre": {"toy:ann"}}
        self.ready = False
        self._setup = setup

    async def check(self):
        for channel in self._setup.channels.keys() - {CHANNEL}:
            raise SetupError(f"The bot can't post in {channel}.")
        return []

    async def own_account(self):
        return "toy:sayso"

    async def listen(self, receive):
        self._receive, self.ready = receive, True
        await asyncio.Future()

    async def close(self):
        self.ready = False

    async def say(self, text, user="toy:ann"):
        return await self._send(Message(Origin(user, CHANNEL, CHANNEL), text, time.time(), CHANNEL))

    async def click(self, label, user="toy:ann"):
        address, card = list(self.cards.items())[-1]
        return await self._send(Click(Origin(user, CHANNEL, address), card.controls[label], self))

    async def _send(self, event):
        async def read():
            return event

        await (await self._receive(uuid4().hex, event.origin, read))
        return self.history[-1]
