import asyncio
from pathlib import Path

import pytest

from bot import app, warm_up
from bot.config import load
from bot.jobs import running
from routing.calls import Request
from routing.errors import ClassifierError
from routing.interpretation.questions import TOOL
from routing.outcomes import Planned
from routing.people import Origin
from routing.testing import MockClassifier

PROSE = "are you still with us"


class SlowToWarm(MockClassifier):
    def __init__(self):
        super().__init__()
        self.warmed = asyncio.get_running_loop().create_future()
        self.choose(TOOL, "ping")

    async def warm(self, actions):
        await self.warmed

    async def close(self):
        pass


@pytest.fixture
async def bot(project, monkeypatch):
    project()
    monkeypatch.setattr(app, "make_classifier", lambda *_: SlowToWarm())
    async with app.open_bot(load(Path("sayso.toml"))) as bot, running(bot):
        yield bot


async def say(bot, text):
    return await bot.pipeline.dispatch(Request(Origin("cli:ada"), text, dry_run=True))


async def test_commands_work_during_the_warm_up_and_plain_language_says_why_not(bot, monkeypatch):
    monkeypatch.setattr(warm_up, "PATIENCE_SECONDS", 0.01)
    assert isinstance(await say(bot, "ping"), Planned)
    assert "warming up" in (await say(bot, PROSE)).reason


async def test_a_message_waits_for_a_warm_up_that_is_nearly_over(bot):
    asyncio.get_running_loop().call_later(0.05, bot.classifier.warmed.set_result, None)
    assert (await say(bot, PROSE)).call.action == "ping"
    assert bot.classifier.warmed.done()


async def test_after_a_failed_warm_up_messages_go_to_the_classifier(bot):
    bot.classifier.warmed.set_exception(ClassifierError("The download failed."))
    assert (await say(bot, PROSE)).call.action == "ping"
