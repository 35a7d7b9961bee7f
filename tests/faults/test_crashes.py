"""`kill -9`, just after Redis has taken each step and before the replica hears of it."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime, timedelta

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
        ("add-note x", CLAIM, NOT_STARTED),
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
        ("drop-note x", "Confirm", HOLD, "Not run"),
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


async def test_several_calls_each_say_how_they_stand_whichever_step_is_killed(site, relay):
    await site.serve()
    card = await site.hold("add-note a1; drop-note a2")
    await crash(site, asyncio.sleep(0))
    await site.slack.click(card, "Confirm")
    await site.card(card, "dropped a2")

    card = await site.hold("add-note b1; drop-note b2")
    moment = relay.lose_reply(END, hang=True)
    site.slack.click(card, "Confirm")
    await crash(site, moment)
    assert "1. add-note (done)" in card.text
    assert "2. drop-note (destructive, not started)" in card.text

    card = await site.hold("add-note c1; hang-thread c2; drop-note c3")
    before = card.body
    await site.slack.click(card, "Confirm")
    await crash(site, site.card(card, "2. hang-thread (running)"))
    await site.slack.click(card, "Confirm", body=before)
    await site.quiet()
    assert "1. add-note (done)" in card.text
    assert "2. hang-thread (outcome unknown)" in card.text
    assert "3. drop-note (destructive, not started)" in card.text
    assert site.ran == dict.fromkeys(["a1", "a2", "b1", "c1", "c2"], 1)
    assert [(e["action"], e["outcome"]) for e in await site.audit()][-5:] == [
        ("add-note", "started"),
        ("add-note", "finished"),
        ("hang-thread", "started"),
        ("hang-thread", "interrupted"),
        ("drop-note", "refused"),
    ]


async def test_a_firing_that_was_killed_is_reported_and_its_schedule_goes_on(site, relay):
    await site.serve()
    card = await site.hold("add-note x every 5 minutes")
    await site.slack.click(card, "Confirm")
    await site.card(card, "Scheduled")
    moment = relay.lose_reply("sayso:claim:schedule:", hang=True)
    async with site.schedules() as schedules:
        [schedule] = await schedules.owned()
        soon = (datetime.now(UTC) + timedelta(seconds=3)).isoformat(timespec="seconds")
        call = replace(schedule.call, id="soon", when=replace(schedule.call.when, first=soon))
        first = await schedules.add(call, schedule.card)
        await crash(site, moment)

        async def moved_on():
            return (await schedules.get("soon")).due == first.due + 300

        await until(moved_on)
    assert sum(UNKNOWN in posted.text for posted in site.slack.messages.values()) == 1
    assert not site.ran


async def test_approvers_are_called_though_the_confirming_replica_died(site, relay):
    site.settings["actions.drop-note.approvals"] = 1
    site.settings["actions.drop-note.approvers"] = [f"slack:group:{SRE}"]
    await site.serve()
    card = await site.hold("drop-note x")
    moment = relay.lose_reply(HOLD, hang=True)
    site.slack.click(card, "Confirm")
    await asyncio.wait_for(moment, 60)
    for lock in await site.redis.call("KEYS", "sayso:editing:*"):  # In place of waiting it out.
        await site.redis.call("DEL", lock)
    await crash(site, moment)
    assert any(SRE in posted.pings for posted in site.slack.messages.values())
    await site.slack.click(card, "Approve", user=LEE)
    await site.card(card, "Done")
    assert site.ran == {"x": 1}


async def test_another_replica_marks_a_running_call_interrupted_once_its_lease_lapses(site):
    victim = await site.serve()
    card = await site.hold("drop-slowly x")
    await site.slack.click(card, "Confirm")
    await site.card(card, "Running")
    await site.serve()
    await victim.kill()
    await site.recovered(lambda: UNKNOWN in card.text)
    assert site.ran == {"x": 1}
    assert [entry["outcome"] for entry in await site.audit()][-2:] == ["started", "interrupted"]


async def test_a_late_result_replaces_interrupted_when_the_replica_was_only_frozen(site):
    frozen = await site.serve()
    card = await site.hold("drop-slowly x")
    await site.slack.click(card, "Confirm")
    await site.card(card, "Running")
    await site.serve()
    frozen.freeze()
    await site.recovered(lambda: UNKNOWN in card.text)
    site.release("x")
    frozen.thaw()
    await site.card(card, "dropped x")
    assert site.ran == {"x": 1}


async def test_a_result_is_posted_by_the_next_replica_when_its_own_died_posting(site):
    await site.serve()
    site.slack.fail("chat.postMessage", status=503, delay=30)
    sent = site.slack.mention("add-note x")
    await until(lambda: site.slack.calls["chat.postMessage"])
    await crash(site, asyncio.sleep(0.5))
    assert "added x" in (await site.card(sent)).text


@pytest.mark.parametrize("server", ["own", "embedded"])
async def test_held_calls_and_schedules_survive_everything_being_killed(site, server):
    site.embedded = server == "embedded"
    bot = await site.serve()
    held = await site.card(site.slack.mention("drop-note x"), button="Confirm")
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
    await site.card(held, "dropped x")
    await site.card(asked, "added b")
    assert site.ran == {"x": 1, "b": 1}
    assert not any("Confirm" in card.buttons for card in site.slack.replies(asked))
