import asyncio
from dataclasses import replace

import pytest

from adapters.testing import CHANNEL, USER
from routing import limits
from routing.errors import Cause, DirectoryError
from routing.pipeline import DispatchPipeline
from routing.policy.rules import Rules
from routing.store.runs import EVERYTHING
from tests.fakes.office import until, words

OTHER, SRE = "slack:UOTHER", "slack:group:SSRE"


async def trail(bot, **equal):
    return [entry async for _, entry in bot.audit.search(**equal)][::-1]


async def test_an_actions_allow_only_narrows_access(chat, office):
    rules = {"close-ticket": Rules(allow=(USER, OTHER))}
    bot = chat(*office.actions, allow=(USER, "slack:UTHIRD"), by_action=rules)
    for number, user in enumerate([USER, OTHER, "slack:UTHIRD"], 1):
        await bot.say(f"close-ticket {number}", user=user)
    assert office.ran == [("close-ticket", 1)]


async def test_an_action_runs_only_in_its_channels(chat, office):
    bot = chat(*office.actions, by_action={"close-ticket": Rules(channels=(CHANNEL, "dm"))})
    for number, channel in enumerate([CHANNEL, "dm", "slack:CRANDOM"], 1):
        await bot.say(f"close-ticket {number}", channel=channel)
    assert office.ran == [("close-ticket", 1), ("close-ticket", 2)]


async def test_membership_is_checked_again_at_the_click(chat, office):
    bot = chat(*office.actions, by_action={"delete-user": Rules(allow=(SRE,))})
    bot.board.groups[SRE] = {USER}
    await bot.say("delete-user John")
    bot.board.groups[SRE] = set()
    assert ("may not run" in words(await bot.click("Confirm")), office.ran) == (True, [])


async def test_access_that_ends_while_a_message_is_read_runs_nothing(chat, office, monkeypatch):
    bot = chat(*office.actions, allow=(SRE,))
    bot.board.groups[SRE] = {USER}
    bind = DispatchPipeline.bind

    async def bind_as_the_person_leaves(*arguments):
        bot.board.groups[SRE] = set()
        return await bind(*arguments)

    monkeypatch.setattr(DispatchPipeline, "bind", bind_as_the_person_leaves)
    await bot.say("close-ticket 1")
    assert ([entry.cause for entry in await trail(bot)], office.ran) == ([Cause.STRANGER], [])


async def test_a_failed_look_up_runs_nothing_and_keeps_the_call(chat, office, monkeypatch):
    async def down(account, group):
        raise DirectoryError("down")

    bot = chat(*office.actions, allow=(USER,), by_action={"delete-user": Rules(allow=(SRE,))})
    bot.board.groups[SRE] = {USER}
    await bot.say("delete-user John")
    with monkeypatch.context() as patch:
        patch.setattr(bot.board, "belongs", down)
        assert ("couldn't look up" in words(await bot.click("Confirm")), office.ran) == (True, [])
    await bot.click("Confirm")
    assert len(office.ran) == 1


async def test_the_rate_limit_is_per_person_and_shared_by_replicas(chat, office):
    replicas = [chat(*office.actions) for _ in range(2)]
    for bot in replicas:
        bot.conversation.requests_per_minute = 3
    for number in range(1, 11):
        await replicas[number % 2].say(f"close-ticket {number}")
    assert (len(office.ran), len(bot.board.history)) == (3, 6)
    assert "over 3 requests" in words(bot.board.history[-1])
    assert (await bot.say("close-ticket 1", user=OTHER)).output == "Closed 1."


async def test_work_in_flight_is_limited(chat, office, monkeypatch):
    monkeypatch.setattr(limits, "IN_FLIGHT", 1)
    bot = chat(*office.actions)
    slow = asyncio.create_task(bot.say("slow-job"))
    await until(lambda: office.ran)
    assert "too much running" in words(await bot.say("close-ticket 7"))
    office.release.set()
    await slow


async def test_an_exclusive_action_never_overlaps_and_names_its_holder(chat, office):
    first, second = chat(*office.actions), chat(*office.actions)
    slow = asyncio.create_task(first.say("slow-job"))
    await until(lambda: office.ran)
    await second.say("slow-job", user=OTHER)
    assert any(f"running for {USER}" in words(card) for card in second.board.history)
    office.release.set()
    await slow
    await second.say("slow-job", user=OTHER)
    assert office.ran == [("slow-job", USER), ("slow-job", OTHER)]


async def test_a_cancelled_exclusive_action_frees_its_lock(chat, office):
    bot = chat(*office.actions, defaults=Rules(timeout_seconds=0.01))
    for _ in range(2):
        assert "outcome unknown" in words(await bot.say("slow-job"))
    assert [entry.outcome for entry in await trail(bot)] == ["started", "interrupted"] * 2


@pytest.mark.parametrize("paused", ["delete-user", EVERYTHING])
async def test_a_pause_holds_back_a_confirm_until_it_is_lifted(chat, office, paused):
    bot = chat(*office.actions)
    await bot.say("delete-user John")
    await chat().runs.pause(paused, "cli:root")
    assert "paused, by cli:root" in words(await bot.say("delete-user Ann"))
    assert "paused" in words(await bot.click("Confirm"))
    await bot.say("close-ticket 7")
    assert len(office.ran) == (paused != EVERYTHING)
    await bot.runs.resume(paused)
    await bot.click("Confirm")
    assert office.ran[-1] == ("delete-user", "John", False)


async def test_the_trail_tells_who_deleted_john(chat, office):
    bot = chat(*office.actions)
    await bot.say("delete-user John")
    await bot.click("Confirm", user=OTHER)
    await bot.click("Confirm")
    await bot.say("echo text=private")
    entries = await trail(bot, action="delete-user", principal=USER)
    assert [entry.outcome for entry in entries] == ["held", "confirmed", "started", "finished"]
    assert len({entry.request for entry in entries}) == 1
    assert bot.audit.arguments(entries[2]) == {"name": "John", "keep_files": False}
    assert [entry.principal for entry in await trail(bot, outcome="refused")] == [OTHER]
    assert [bot.audit.arguments(entry) for entry in await trail(bot, action="echo")] == [None] * 2


async def test_nothing_starts_if_its_audit_entry_cannot_be_written(chat, store, office):
    await store.redis.set(store.key("audit"), "not a stream")
    card = await chat(*office.actions).say("close-ticket 7")
    assert ("Nothing ran" in words(card), office.ran) == (True, [])


async def test_someone_with_no_login_is_refused_before_any_question_or_card(chat, office):
    bot = chat(*office.actions)
    as_them = replace(bot.gate.catalog["delete-user"], requester_logins={"git": {USER: "me"}})
    bot.pipeline.replace_actions([as_them])
    for text in ("delete-user", "delete-user John"):
        card = await bot.say(text, user=OTHER)
        assert (f"{OTHER} has no git login" in words(card), card.controls) == (True, {})
    assert "Confirm" in (await bot.say("delete-user John")).controls
