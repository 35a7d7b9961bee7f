import pytest

from adapters.common import backoff
from tests.adapters.discord.harness import simulated
from tests.adapters.discord.wire import serving


@pytest.fixture
async def world(store, office):
    async with simulated(store, office.actions) as world:
        yield world


@pytest.fixture
async def wire(store, monkeypatch):
    monkeypatch.setattr(backoff, "FIRST_SECONDS", 0.001)
    async with serving(store, monkeypatch) as wire:
        yield wire
