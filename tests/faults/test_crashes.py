"""`kill -9`, just after Redis has taken each step and before the replica hears of it."""

import asyncio

import pytest

from tests.fakes.processes import until
from tests.fakes.slack_workspace import LEE, SRE

CLAIM, HOLD, SCHEDULE = "sayso:claim:", "sayso:held-of:", "sayso:schedule-of:"
START, END = '"outcome":"started"', '"outcome":"finished"'
UNKNOWN, NOT_STARTED = "Interrupted; outcome unknown", "before it had started anything"


async def crash(site, moment):
    """Kill the only replica at that moment, and let another answer for it."""
    await asyncio.wait_for(moment, 60)
    await site.bots[-1].kill()
    await site.lapse()
    await site.serve()
    await site.quiet()


async def test_a_message_is_answered_and_never_rerun_whichever_step_is_killed(site, relay):
    await site.serve()
    steps = [
        ("add-note a", CLAIM, NOT_STARTED),
        ("drop-note b", HOLD, NOT_STARTED),
        ("add-note c", START, UNKNOWN),
        ("add-note d", END, UNKNOWN),
    ]
    for words, step, answer in steps:
        moment = relay.lose_reply(step, hang=True)
        sent = site.slack.mention(words)
        await crash(site, moment)
        await site.slack.again(sent)
        await site.quiet()
        [card] = site.slack.replies(sent)
        assert answer in card.text, step
    assert site.ran == {"d": 1}


async def test_a_card_tells_the_truth_whichever_step_of_its_click_is_killed(site, relay):
    await site.serve()
    steps = [
        ("drop-note a", "Confirm", HOLD, "Not run"),
        ("drop-note b", "Reject", HOLD, "Not run"),
        ("drop-note c", "Confirm", START, UNKNOWN),
        ("drop-note d in 2 hours", "Confirm", SCHEDULE, "Scheduled"),
    ]
    for words, button, step, answer in steps:
        card = await site.hold(words)
        before, moment = card.body, relay.lose_reply(step, hang=True)
        site.slack.click(card, button)
        await crash(site, moment)
        await site.slack.click(card, "Confirm", body=before)
        await site.quiet()
        assert answer in card.text, words
        assert "Confirm" not in card.buttons
    assert not site.ran


async def test_approvers_are_called_though_the_confirming_replica_died(site, relay):
    site.settings["actions.drop-note.approvals"] = 1
    site.settings["actions.drop-note.approvers"] = [f"slack:group:{SRE}"]
    await site.serve()
    card = await site.hold("drop-note a")
    moment = relay.lose_reply(HOLD, hang=True)
    site.slack.click(card, "Confirm")
    await asyncio.wait_for(moment, 60)
    for lock in await site.redis.call("KEYS", "sayso:editing:*"):  # In place of waiting it out.
        await site.redis.call("DEL", lock)
    await crash(site, moment)
    assert any(SRE in posted.pings for posted in site.slack.messages.values())
    await site.slack.click(card, "Approve", user=LEE)
    await site.card(card, "Done")
    assert site.ran == {"a": 1}


async def test_another_replica_marks_a_running_call_interrupted_once_its_lease_lapses(site):
    victim = await site.serve()
    card = await site.hold("drop-slowly a")
    await site.slack.click(card, "Confirm")
    await site.card(card, "Running")
    await site.serve()
    await victim.kill()
    await site.card(card, UNKNOWN)  # The one test that waits for a whole lease.
    assert site.ran == {"a": 1}
    assert [entry["outcome"] for entry in await site.audit()][-2:] == ["started", "interrupted"]


async def test_a_late_result_replaces_interrupted_when_the_replica_was_only_frozen(site):
    frozen = await site.serve()
    card = await site.hold("drop-slowly a")
    await site.slack.click(card, "Confirm")
    await site.card(card, "Running")
    await site.serve()
    frozen.freeze()
    await site.recovered(lambda: UNKNOWN in card.text)
    site.release("a")
    frozen.thaw()
    await site.card(card, "dropped a")
    assert site.ran == {"a": 1}


async def test_a_result_is_posted_by_the_next_replica_when_its_own_died_posting(site):
    await site.serve()
    site.slack.fail("chat.postMessage", status=503, delay=30)
    sent = site.slack.mention("add-note a")
    await until(lambda: site.slack.calls["chat.postMessage"])
    await crash(site, asyncio.sleep(0.5))
    assert "added a" in (await site.card(sent)).text


@pytest.mark.parametrize("server", ["own", "embedded"])
async def test_held_calls_and_schedules_survive_everything_being_killed(site, server):
    site.embedded = server == "embedded"
    bot = await site.serve()
    held = await site.card(site.slack.mention("drop-note a"), button="Confirm")
    asked = site.slack.mention("add-note b in 4 seconds")
    later = await site.card(asked, button="Confirm")
    await site.slack.click(later, "Confirm")
    await site.card(later, "Scheduled")
    await bot.kill()
    if server == "own":
        await site.redis.kill()
        await site.redis.start()
    await site.serve()
    await site.slack.again(asked)
    await site.slack.click(held, "Confirm")
    await site.card(held, "dropped a")
    await site.card(asked, "added b")
    assert site.ran == {"a": 1, "b": 1}
    assert not any("Confirm" in card.buttons for card in site.slack.replies(asked))
