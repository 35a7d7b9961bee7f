"""Faults that other Slack bots have shipped."""

import asyncio

import pytest

from adapters.slack.manifest import manifest
from routing.limits import CLAIM_SECONDS
from tests.fakes.office import until
from tests.fakes.slack_blocks import escape
from tests.fakes.slack_workspace import BOT, DANA, GUEST, LEE, OPS

pytestmark = pytest.mark.usefixtures("bots")


@pytest.fixture
async def held(slack):
    return await slack.card(slack.mention("delete-user John"), button="Confirm")


async def test_b1_a_mention_and_its_twin_message_run_once(slack, bots, office):
    for sent, twin in [
        (slack.mention("close-ticket 1"), {"type": "message", "channel_type": "channel"}),
        (slack.dm("close-ticket 2"), {"type": "app_mention"}),
    ]:
        assert (await slack.event(sent.payload["event"] | twin)).ack == {}
    await bots.idle()
    assert sorted(office.ran) == [("close-ticket", 1), ("close-ticket", 2)]
    assert len(slack.messages) == 2


async def test_b2_an_edited_mention_starts_nothing(slack, bots, office):
    sent = await slack.mention("close-ticket 1")
    edit = {"text": f"<@{BOT}> close-ticket 2", "edited": {"user": DANA, "ts": slack.new_ts()}}
    await slack.event(sent.payload["event"] | edit)
    await slack.event(sent.payload["event"] | edit | {"ts": slack.new_ts()})
    await bots.idle()
    assert office.ran == [("close-ticket", 1)]


async def test_b3_a_request_sent_during_a_deploy_runs_on_its_retry(slack, bots, office):
    await bots.stop()
    slack.retry_seconds = (0.05,) * 200
    sent = slack.mention("close-ticket 1")
    await until(lambda: sent.attempts)
    await bots.start()
    await slack.card(sent, "Closed 1.")
    assert office.ran == [("close-ticket", 1)]


async def test_b3_a_late_retry_runs_nothing_even_after_a_restart(slack, bots, office, store):
    sent = await slack.mention("close-ticket 1")
    await bots.restart()
    assert (await slack.again(sent)).ack == {}
    await bots.idle()
    assert office.ran == [("close-ticket", 1)]
    lifetimes = [await store.redis.ttl(key) for key in await store.redis.keys(store.key("*"))]
    assert any(24 * 3600 < lifetime <= CLAIM_SECONDS for lifetime in lifetimes)


async def test_b4_a_changed_message_is_not_a_request(slack, bots, office):
    parent = {"type": "message", "user": DANA, "text": "close-ticket 1", "ts": slack.new_ts()}
    sent = await slack.dm("close-ticket 1", subtype="message_changed", message=parent)
    await bots.idle()
    assert (sent.ack, office.ran, slack.messages) == ({}, [], {})


@pytest.mark.parametrize("subtype", [None, "message_deleted", "bot_message"])
async def test_b5_a_message_without_a_user_is_acknowledged_and_skipped(slack, subtype):
    event = {"type": "message", "channel_type": "im", "channel": "D0DANA", "ts": slack.new_ts()}
    assert (await slack.event(event | {"subtype": subtype})).ack == {}
    await slack.card(slack.dm("close-ticket 1"), "Closed 1.")
    assert len(slack.messages) == 1


async def echoed(slack, office, raw):
    await slack.card(slack.mention(f"echo {raw}"), "Done")
    return office.ran[-1][1]


async def test_b6_a_linked_host_arrives_as_typed(slack, office):
    raw = "text=<http://www.example.com|www.example.com>"
    assert await echoed(slack, office, raw) == "www.example.com"


async def test_b7_an_address_arrives_without_mailto(slack, office):
    raw = "text=<mailto:dana@example.com|dana@example.com>"
    assert await echoed(slack, office, raw) == "dana@example.com"


@pytest.mark.parametrize("typed", ["a&b", "&lt;", "<@U0LEE>"])
async def test_b8_entities_are_decoded_once(slack, office, typed):
    assert await echoed(slack, office, f"text={escape(typed)}") == typed


async def test_b9_non_breaking_spaces_are_spaces(slack, office):
    text = f"<@{BOT}>\u00a0close-ticket\u00a07"
    ts = slack.new_ts()
    event = {"type": "app_mention", "user": DANA, "channel": OPS, "ts": ts, "text": text}
    await slack.card(slack.event(event, thread=ts), "Closed 7.")
    assert office.ran == [("close-ticket", 7)]


@pytest.mark.parametrize("quoted", ["“disk full”", "‘disk full’", "`disk full`"])
async def test_b10_curly_quotes_and_backticks_quote(slack, office, quoted):
    assert await echoed(slack, office, f"text={quoted}") == "disk full"


async def test_b11_many_clicks_on_several_replicas_run_once(slack, bots, office, held):
    await bots.start()
    await asyncio.gather(*[slack.click(held, "Confirm") for _ in range(10)])
    await bots.idle()
    assert office.ran == [("delete-user", "John", False)]
    assert ["already confirmed" in told.text for told in slack.ephemeral[DANA]] == [True] * 9


@pytest.mark.parametrize("onlooker", [LEE, GUEST])
async def test_b12_an_onlooker_cannot_confirm_and_the_call_stays(slack, office, held, onlooker):
    slack.click(held, "Confirm", user=onlooker)
    await slack.private(onlooker, f"slack:{onlooker}")
    assert office.ran == []
    slack.click(held, "Confirm")
    await slack.card(held, "Deleted John.")


async def test_b12_an_empty_allow_list_lets_nobody_click(slack, bots, office, held):
    await bots.restart(allow=())
    slack.click(held, "Confirm")
    await slack.private(DANA, "aren't allowed")
    assert office.ran == []


async def test_b13_a_private_reply_leaves_the_shared_card_alone(slack, held):
    slack.click(held, "Reject", user=LEE)
    assert (await slack.private(LEE)).thread == held.thread
    assert (held.earlier, slack.calls["respond"]) == ([], 1)


async def test_b14_a_result_past_a_section_s_limit_still_removes_the_buttons(slack, bots):
    name = "&" * 1_900
    await bots.restart(confirm_actions=frozenset({"echo"}))
    card = await slack.card(slack.mention(f"echo text={escape(name)}"), button="Confirm")
    slack.click(card, "Confirm")
    await slack.card(card, "Done")
    assert (card.buttons, card.text.count(name), slack.refusals) == ([], 2, [])


async def test_b14_a_failed_edit_changes_neither_the_outcome_nor_later_clicks(slack, office, held):
    slack.fail("chat.update", "edit_window_closed", times=10)
    await slack.card(slack.click(held, "Confirm"), "Deleted John.")
    slack.click(held, "Confirm")
    await slack.private(DANA, "already confirmed")
    assert len(office.ran) == 1


@pytest.mark.parametrize("request_url", [None, "https://sayso.example.com/slack/events"])
def test_b15_the_manifest_lets_people_write_to_the_bot(request_url):
    home = manifest(request_url)["features"]["app_home"]
    assert home == {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False}


@pytest.mark.parametrize("transport", ["socket", "http"])
async def test_b24_a_command_is_acknowledged_before_its_work_ends(slack, office):
    sent = await slack.command("slow-job")
    assert sent.ack == {}
    await until(lambda: office.ran)
    office.release.set()
    await slack.card(sent, "Finished.")
