"""What the cards make of words that weren't used and members that were guessed."""

from typing import Literal

import pytest

from adapters.testing import CHANNEL, USER
from routing import action
from routing.calls import Request
from routing.interpretation.interpreter import Interpreter
from routing.interpretation.reading import Reading
from routing.people import Origin
from routing.report import as_json
from tests.fakes.office import words

WHOLE = {"service": "payments", "region": "eu"}


@pytest.fixture
def read_as(chat, monkeypatch):
    @action(effect="read")
    def show_status(service: Literal["api", "payments"], region: Literal["eu", "us"]):
        """Show a status.

        Args:
            service: Which.
            region: Where.
        """
        return "up"

    def read_as(typed, **facts):
        async def interpret(*_):
            return Reading("show-status", typed, candidates=("show-status",), **facts)

        monkeypatch.setattr(Interpreter, "interpret", interpret)
        return chat(show_status)

    return read_as


@pytest.mark.parametrize(
    ("facts", "shown"),
    [
        ({"unused": ("except\nGermany",)}, "Not used: except Germany"),
        ({"guessed": {"service": "checkout"}}, 'service=payments (from "checkout")'),
        ({"guessed": {"service": ""}}, "service=payments (my guess)"),
    ],
)
async def test_a_read_shows_them_through_every_question_and_waits_for_a_click(
    read_as, facts, shown
):
    bot = read_as({"service": "payments"}, confidence=0.5, action_confidence=0.5, **facts)
    cards = [await bot.say("hm"), await bot.click("Yes")]
    assert [shown in words(card) for card in cards] == [True] * 2
    assert shown in words(await bot.say("eu"))
    assert (await bot.click("Confirm")).output == "up"


async def test_a_form_clears_them(read_as):
    bot = read_as(WHOLE, unused=("Germany",), guessed={"service": "checkout"})
    await bot.say("hm")
    await bot.click("Edit")
    card = await bot.submit()
    assert (card.output, dict(card.fields), card.lines) == ("up", WHOLE, ())


async def test_giving_the_value_clears_its_words(read_as):
    bot = read_as({"service": "api"}, unused=("EU",))
    await bot.say("hm")
    assert (await bot.click("eu")).output == "up"


async def test_the_line_comes_first_and_is_bounded(read_as):
    card = await read_as(WHOLE, unused=("x" * 200,) * 9).say("hm")
    assert (card.lines[0][0], card.lines[0][-1]) == ("Not used: ", " and 4 more")
    assert len(words(card)) < 500


async def test_json_gives_the_first_run_in_the_requesters_zone(chat, office):
    bot = chat(*office.actions, timezone="Asia/Tokyo")
    text = "close-ticket 7 every day at 9am"
    report = as_json(
        await bot.pipeline.dispatch(Request(Origin(USER, CHANNEL), text, dry_run=True))
    )
    assert report["next_run"].endswith("T09:00:00+09:00")
    assert report["calls"] == [{"action": "close-ticket", "arguments": {"ticket_id": 7}}]
