import pytest

from tests.adapters.slack.harness import Inbox, adapter_for, closing, listening
from tests.fakes.slack import FakeSlack


@pytest.fixture
async def slack():
    async with FakeSlack() as slack:
        yield slack


@pytest.fixture
async def adapter(slack):
    async with closing(adapter_for(slack)) as adapter:
        yield adapter


@pytest.fixture
async def inbox(adapter):
    inbox = Inbox()
    async with listening(adapter, inbox):
        yield inbox
