"""Slack sends events twice, late and edited; each request still runs once."""

import asyncio
import time

import pytest

from routing.limits import CLAIM_SECONDS
from tests.fakes.office import until
from tests.fakes.slack_workspace import BOT, DANA

pytestmark = pytest.mark.usefixtures("bots")


async def test_a_mention_and_its_twin_message_run_once(slack, bots, office):
    for sent, twin in [
        (slack.mention("close-ticket 1"), {"type": "message", "channel_type": "channel"}),
        (slack.dm("close-ticket 2"), {"type": "app_mention"}),
    ]:
        assert (await slack.event(sent.payload["event"] | twin)).ack == {}
    await bots.idle()
    assert sorted(office.ran) == [("close-ticket", 1), ("close-ticket", 2)]
    assert len(slack.messages) == 2


async def test_an_edited_mention_starts_nothing(slack, bots, office):
    sent = await slack.mention("close-ticket 1")
    edit = {"text": f"<@{BOT}> close-ticket 2", "edited": {"user": DANA, "ts": slack.new_ts()}}
    await slack.event(sent.payload["event"] | edit)
    await slack.event(sent.payload["event"] | edit | {"ts": slack.new_ts()})
    await bots.idle()
    assert office.ran == [("close-ticket", 1)]


async def test_a_request_sent_during_a_deploy_runs_on_its_retry(slack, bots, office):
    await bots.stop()
    slack.retry_seconds = (0.05,) * 200
    sent = slack.mention("close-ticket 1")
    await until(lambda: sent.attempts)
    await bots.start()
    await slack.card(sent, "Closed 1.")
    assert office.ran == [("close-ticket", 1)]


async def test_a_late_retry_runs_nothing_even_after_a_restart(slack, bots, office, store):
    sent = await slack.mention("close-ticket 1")
    await bots.restart()
    assert (await slack.again(sent)).ack == {}
    await bots.idle()
    assert office.ran == [("close-ticket", 1)]
    lifetimes = [await store.redis.ttl(key) for key in await store.redis.keys(store.key("*"))]
    assert any(24 * 3600 < lifetime <= CLAIM_SECONDS for lifetime in lifetimes)


async def test_a_changed_message_is_not_a_request(slack, bots, office):
    parent = {"type": "message", "user": DANA, "text": "close-ticket 1", "ts": slack.new_ts()}
    sent = await slack.dm("close-ticket 1", subtype="message_changed", message=parent)
    await bots.idle()
    assert (sent.ack, office.ran, slack.messages) == ({}, [], {})


@pytest.mark.parametrize("subtype", [None, "message_deleted", "bot_message"])
async def test_a_message_without_a_user_is_acknowledged_and_skipped(slack, subtype):
    event = {"type": "message", "channel_type": "im", "channel": "D0DANA", "ts": slack.new_ts()}
    assert (await slack.event(event | {"subtype": subtype})).ack == {}
    await slack.card(slack.dm("close-ticket 1"), "Closed 1.")
    assert len(slack.messages) == 1


@pytest.mark.parametrize("transport", ["socket", "http"])
async def test_a_command_is_acknowledged_before_its_work_ends(slack, office):
    sent = await slack.command("slow-job")
    assert sent.ack == {}
    await until(lambda: office.ran)
    office.release.set()
    await slack.card(sent, "Finished.")


async def test_a_request_that_arrives_late_gets_a_card(slack, office):
    await slack.card(
        slack.mention("close-ticket 1", ts=f"{time.time() - 600:.6f}"), button="Confirm"
    )
    assert office.ran == []


async def test_two_replicas_answer_a_burst_with_duplicates_once_each(slack, bots, office):
    await bots.start()
    burst = [slack.mention(f"close-ticket {number}") for number in range(1, 51)]
    await asyncio.gather(*burst, *map(slack.again, burst))
    await bots.idle()
    assert sorted(number for _, number in office.ran) == list(range(1, 51))
    assert [len(slack.replies(sent)) for sent in burst] == [1] * 50
