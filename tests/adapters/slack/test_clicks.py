"""Anyone who sees a button can press it, any number of times."""

import asyncio

import pytest

from tests.fakes.slack_blocks import escape
from tests.fakes.slack_workspace import DANA, GUEST, LEE

pytestmark = pytest.mark.usefixtures("bots")


@pytest.fixture
async def held(slack):
    return await slack.card(slack.mention("delete-user John"), button="Confirm")


async def test_many_clicks_on_several_replicas_run_once(slack, bots, office, held):
    await bots.start()
    await asyncio.gather(*[slack.click(held, "Confirm") for _ in range(10)])
    await bots.idle()
    assert office.ran == [("delete-user", "John", False)]
    assert ["already confirmed" in told.text for told in slack.ephemeral[DANA]] == [True] * 9


@pytest.mark.parametrize("onlooker", [LEE, GUEST])
async def test_an_onlooker_cannot_confirm_and_the_call_stays(slack, office, held, onlooker):
    slack.click(held, "Confirm", user=onlooker)
    await slack.private(onlooker, f"slack:{onlooker}")
    assert office.ran == []
    slack.click(held, "Confirm")
    await slack.card(held, "Deleted John.")


async def test_an_empty_allow_list_lets_nobody_click(slack, bots, office, held):
    await bots.restart(allow=())
    slack.click(held, "Confirm")
    await slack.private(DANA, "aren't allowed")
    assert office.ran == []


async def test_a_private_reply_leaves_the_shared_card_alone(slack, held):
    slack.click(held, "Reject", user=LEE)
    assert (await slack.private(LEE)).thread == held.thread
    assert held.earlier == []


async def test_a_result_past_a_section_s_limit_still_removes_the_buttons(slack, bots):
    name = "&" * 1_900
    await bots.restart(confirm_actions=frozenset({"echo"}))
    card = await slack.card(slack.mention(f"echo text={escape(name)}"), button="Confirm")
    slack.click(card, "Confirm")
    await slack.card(card, "Done")
    assert (card.buttons, card.text.count(name), slack.refusals) == ([], 2, [])


async def test_a_failed_edit_changes_neither_the_outcome_nor_later_clicks(slack, office, held):
    slack.fail("chat.update", "edit_window_closed", times=10)
    await slack.card(slack.click(held, "Confirm"), "Deleted John.")
    slack.click(held, "Confirm")
    await slack.private(DANA, "already confirmed")
    assert len(office.ran) == 1
