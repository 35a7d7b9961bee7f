import pytest

from tests.adapters.slack.harness import (
    Bots,
    Inbox,
    adapter_for,
    closing,
    http_adapter_for,
    listening,
)
from tests.fakes.slack import FakeSlack


@pytest.fixture
async def slack():
    async with FakeSlack() as slack:
        yield slack


@pytest.fixture
async def adapter(slack, store):
    async with closing(adapter_for(slack, store)) as adapter:
        yield adapter


@pytest.fixture
async def inbox(adapter):
    inbox = Inbox()
    async with listening(adapter, inbox):
        yield inbox


@pytest.fixture
def transport():
    return "socket"


@pytest.fixture
async def bots(slack, store, office, transport, unused_tcp_port_factory):
    """One bot is running."""

    def connect():
        if transport == "http":
            return http_adapter_for(slack, store, unused_tcp_port_factory())
        return adapter_for(slack, store)

    bots = Bots(slack, store, office.actions, connect)
    await bots.start()
    yield bots
    await bots.stop()
