"""The team's view, on Slack's wire."""

import time
from dataclasses import replace

import pytest

from routing.calls import Schedule
from routing.store.records import Records
from tests.fakes.office import until
from tests.fakes.slack_workspace import DANA, LEE, OPS, UNJOINED

pytestmark = pytest.mark.usefixtures("bots")


async def test_history_links_to_the_request(slack):
    await slack.card(slack.mention("restart-service search"), "restart-service")
    card = await slack.card(slack.mention("who restarted search?", user=LEE), "What happened")
    assert "@dana ran restart-service service=search" in card.text
    assert (f"archives/{OPS}/p" in str(card.body), card.pings) == (True, set())


@pytest.mark.parametrize(("channel", "listed"), [(OPS, True), (UNJOINED, False)])
async def test_a_command_is_listed_only_if_its_card_was_public(slack, channel, listed):
    await slack.card(slack.command("close-ticket 4711", user=DANA, channel=channel), "Closed")
    card = await slack.card(slack.command("history", user=LEE, channel=channel), "What happened")
    assert ("4711" in card.text) == listed


@pytest.mark.parametrize("in_channel", [True, False])
async def test_a_daily_result_is_a_new_message_unless_its_owner_says_otherwise(
    slack, bots, store, in_channel
):
    card = await slack.card(slack.mention("close-ticket 7 every day at 9am"), button="Confirm")
    slack.click(card, "Confirm")
    await slack.card(card, button="Reply here instead")
    if not in_channel:
        slack.click(card, "Reply here instead")
        await slack.card(card, button="Post in the channel")
    records, due = Records(store, "schedule", Schedule), time.time() - 1
    (old,) = await records.owned(None)
    call = old.record.call
    await records.swap(call.id, call.origin, old, replace(old.record, due=due), due=due, ttl=None)
    await bots.sweeps.sweep()
    await until(lambda: any("Closed 7." in each.text for each in slack.messages.values()))
    (result,) = (each for each in slack.messages.values() if "Closed 7." in each.text)
    assert (result.channel, not result.thread) == (OPS, in_channel)
