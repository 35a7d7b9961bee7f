import asyncio
import time
from dataclasses import replace

import pytest
from pydantic import SecretStr

from adapters.cards.model import Link
from adapters.platform import Click, Message
from adapters.testing import CHANNEL, USER
from routing import ChatUser, action
from routing.calls import new_id
from routing.history import search
from routing.people import Origin
from routing.policy.rules import Rules
from routing.store.audit import Entry
from routing.testing import MockClassifier
from tests.fakes.office import until, words

LEE = "slack:ULEE"


@pytest.fixture
def bot(chat, office):
    return chat(*office.actions)


def rows(card):
    return [
        words(replace(card, title="", lines=(line,))) for line in card.lines if LEE in str(line)
    ]


async def older(bot, card, user=USER, channel=CHANNEL):
    return await bot.send(Click(Origin(user, channel, channel), card.controls["Older"], bot.board))


async def test_it_says_who_ran_an_action_on_a_value(bot):
    await bot.say("restart-service payments-api", user=LEE)
    await bot.say("restart-service search", user="slack:UANN")
    await bot.say("create-user payments", user="slack:UBOB")
    said = words(await bot.say("who restarted payments?"))
    assert f"{LEE} ran restart-service service=payments-api" in said
    assert "UANN" not in said
    assert "UBOB" not in said
    assert "Say history restart-service" in words(await bot.say("who restarted the mainframe"))


async def test_each_call_is_listed_once_with_how_it_ended_newest_first(bot, office):
    for text in ("close-ticket 7", "close-ticket 404", "close-ticket x", "delete-user Ann"):
        await bot.say(text, user=LEE)
    running = asyncio.create_task(bot.say("slow-job", user=LEE))
    await until(lambda: len(office.ran) == 2)
    slow, failed, closed = rows(await bot.say("what happened in the last hour?"))
    office.release.set()
    await running
    assert "started slow-job (no result yet)" in slow
    assert "ticket_id=404 (it failed)" in failed
    assert "ran close-ticket ticket_id=7" in closed


async def test_it_names_approvers_and_schedules(chat, office):
    bot = chat(*office.actions, by_action={"close-ticket": Rules(approvals=1, approvers=(USER,))})
    await bot.say("close-ticket 7 in 2 hours", user=LEE)
    await bot.click("Confirm", user=LEE)
    await bot.click("Approve")
    (row,) = rows(await bot.say("history close-ticket"))
    assert f"scheduled close-ticket ticket_id=7, approved by {USER}" in row


async def test_a_number_matches_only_whole(bot):
    for ticket in (1, 12, 21):
        await bot.say(f"close-ticket {ticket}", user=LEE)
    (row,) = rows(await bot.say("who closed ticket #1"))
    assert "ticket_id=1 " in row


async def test_a_period_and_a_person_narrow_it(bot):
    await bot.say("close-ticket 1", user=LEE)
    await bot.say("close-ticket 2")
    people = [ChatUser(LEE, "Lee")]
    theirs = words(await bot.say("what did @Lee do today", people=people))
    own = words(await bot.say("what did I do"))
    assert ("id=1" in theirs, "id=2" in theirs, "id=1" in own, "id=2" in own) == (1, 0, 0, 1)
    assert "close-ticket" not in words(await bot.say("what happened yesterday"))
    assert "can't tell when" in words(await bot.say("what happened last quarter"))


async def test_other_channels_and_other_people_s_dms_are_left_out(bot):
    await bot.say("close-ticket 1", user=LEE, channel="dm")
    await bot.say("close-ticket 2", user=LEE, channel="slack:CHIDDEN")
    for user, channel in ((USER, "dm"), (USER, CHANNEL), (LEE, CHANNEL)):
        assert "close-ticket" not in words(await bot.say("history", user=user, channel=channel))


async def test_a_dm_lists_its_owner_s_calls_from_everywhere(bot):
    await bot.say("close-ticket 1", user=LEE, channel="dm")
    await bot.say("close-ticket 2", user=LEE, channel="slack:CHIDDEN")
    await bot.say("close-ticket 3", channel="slack:CHIDDEN")
    said = words(await bot.say("what did I do today", user=LEE, channel="dm"))
    assert ("id=1" in said, "id=2" in said, "id=3" in said) == (True, True, False)
    assert "id=3" not in words(await bot.say("history", user=LEE, channel="dm"))


async def test_a_question_about_changes_or_approvals_lists_only_those(chat, office):
    bot = chat(*office.actions, by_action={"close-ticket": Rules(approvals=1, approvers=(USER,))})
    await bot.say("close-ticket 7", user=LEE)
    await bot.click("Confirm", user=LEE)
    await bot.click("Approve")
    await bot.say("restart-service search", user=LEE)
    await bot.say("show-secret", user=LEE)
    assert len(rows(await bot.say("what happened today"))) == 3
    assert len(rows(await bot.say("what changed today"))) == 2
    (row,) = rows(await bot.say("who approved that?"))
    assert "close-ticket" in row


async def test_a_secret_is_neither_shown_nor_searched(chat):
    @action(effect="write")
    async def set_token(name: str, token: SecretStr):
        """Store a token.

        Args:
            name: Its name.
            token: The token.
        """

    bot = chat(set_token)
    await bot.say("set-token ci hunter2", user=LEE)
    entry = Entry("finished", new_id(), LEE, "set-token", channel=CHANNEL)
    as_first_stored = bot.audit.seal(entry.request, {"name": "cd", "token": "hunter2"})
    await bot.audit.append(replace(entry, sealed=as_first_stored))
    said = words(await bot.say("history"))
    assert ("name=ci" in said, "name=cd" in said, "hunter2" in said) == (True, True, False)
    assert rows(await bot.say("history hunter2")) == []


async def test_a_call_whose_values_are_not_kept_is_listed_as_a_maybe(bot):
    await bot.audit.append(Entry("finished", new_id(), LEE, "restart-service", channel=CHANNEL))
    card = await bot.say("who restarted payments")
    assert len(rows(card)) == 1
    assert "may not be the ones" in words(card)


@pytest.mark.parametrize(
    ("link", "listed"),
    [
        ("https://chat.test/archives/CGENERAL/p1", True),
        ("https://chat.test/archives/CGENERAL", False),
        ("https://chat.test/channels/1/THREAD/2", False),
    ],
)
async def test_an_old_entry_is_listed_only_if_its_link_shows_it_was_public(bot, link, listed):
    await bot.audit.append(Entry("finished", new_id(), LEE, "echo", channel=CHANNEL, link=link))
    card = await bot.say("history")
    assert (Link(link, "open") in card.lines[0]) == listed


@pytest.mark.parametrize("seconds", [search.SEARCH_SECONDS, 1e-9])
async def test_its_pages_repeat_and_skip_nothing(bot, monkeypatch, seconds):
    monkeypatch.setattr(search, "SEARCH_SECONDS", seconds)
    for ticket in range(1, 26):
        await bot.say(f"close-ticket {ticket}", user=LEE)
        for _ in range(10):
            await bot.audit.append(Entry("refused", new_id(), LEE, channel=CHANNEL))
    await bot.audit.index()
    card = await bot.say("history")
    listed = rows(card)
    while card.buttons:
        card = await older(bot, card)
        listed += rows(card)
    assert [int(row.rpartition("=")[2]) for row in listed] == list(range(25, 0, -1))


async def test_a_later_page_is_cut_to_its_own_reader_s_place(bot):
    for ticket in range(1, 14):
        await bot.say(f"close-ticket {ticket}", user=LEE, channel="dm")
    card = await bot.say("history", user=LEE, channel="dm")
    assert rows(await older(bot, card, channel="dm")) == []


async def test_the_terminal_has_its_own_history(bot):
    terminal = Origin("cli:root", "cli", "slack:tty")
    await bot.say("close-ticket 1", user=LEE)
    await bot.send(Message(terminal, "close-ticket 2", time.time()))
    there = words(await bot.send(Message(terminal, "history", time.time())))
    assert ("id=1" in there, "id=2" in there, "sayso audit" in there) == (False, True, True)
    assert "id=2" not in words(await bot.say("history"))


async def test_a_read_action_that_the_model_is_sure_of_keeps_its_question(chat, office):
    classifier = MockClassifier().choose("__tool__", "show-secret")
    bot = chat(*office.actions, classifier=classifier)
    assert "show-secret" in words(await bot.say("what happened to the door code"))
    assert (await bot.say("what happened today")).title == "What happened here"


async def test_when_something_was_last_done_is_no_question_for_a_read_action(chat, office):
    bot = chat(*office.actions, classifier=MockClassifier().choose("__tool__", "show-secret"))
    await bot.say("restart-service search", user=LEE)
    assert len(rows(await bot.say("when was search last restarted?"))) == 1


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("good morning! what can you do?", "What you can run here"),
        ("hey, anything waiting on me?", "Pending calls"),
        ("what's scheduled?", "Schedules"),
    ],
)
async def test_a_list_can_be_asked_for_in_one_s_own_words(bot, text, title):
    assert (await bot.say(text)).title.startswith(title)
