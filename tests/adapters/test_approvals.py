import asyncio
import itertools
from dataclasses import replace

import pytest

from adapters.platform import DeliveryError
from adapters.testing import CHANNEL, USER
from routing.calls import Request
from routing.people import Origin
from routing.policy.rules import Rules
from tests.fakes.office import words

SRE, ANN, BOB, EVE = "slack:group:SSRE", "slack:UANN", "slack:UBOB", "slack:UEVE"
RULES = Rules(approvals=2, approvers=(SRE,))


@pytest.fixture
def start(chat, office):
    def start(**changes):
        bot = chat(*office.actions, by_action={"close-ticket": replace(RULES, **changes)})
        bot.board.groups.setdefault(SRE, {USER, ANN, BOB})
        return bot

    return start


async def confirmed(bot, **where):
    await bot.say("close-ticket 7", **where)
    await bot.click("Confirm")
    return bot


def pings(bot):
    return [card.ping for card in bot.board.history if card.ping]


async def test_it_runs_after_enough_distinct_other_approvers(start, office):
    bot = await confirmed(start())
    for user in (USER, EVE, ANN, ANN):
        await bot.click("Approve", user=user)
    assert (office.ran, len(bot.board.notices)) == ([], 3)
    assert any(f"approved by {ANN}" in words(card) for card in bot.board.cards.values())
    await start().click("Approve", user=BOB)
    assert office.ran == [("close-ticket", 7)]
    assert pings(bot) == [(SRE,), (USER,)]
    ((_, started),) = [entry async for entry in bot.audit.search(outcome="started")]
    assert started.approvers == (ANN, BOB)


async def test_racing_approvers_leave_the_result_on_the_card(start, office):
    bot = await confirmed(start())
    await asyncio.gather(*(bot.click("Approve", user=user) for user in (ANN, BOB)))
    assert len(office.ran) == 1
    assert not any(card.controls for card in bot.board.cards.values())


@pytest.mark.parametrize(("label", "user"), [("Deny", BOB), ("Reject", USER)])
async def test_one_deny_or_the_requesters_reject_ends_it(start, office, label, user):
    bot = await confirmed(start())
    await bot.click("Approve", user=ANN)
    await bot.click("Deny", user=EVE)
    await bot.click(label, user=user)
    assert any(f"by {user}. Nothing ran" in words(card) for card in bot.board.cards.values())
    assert not any(card.controls for card in bot.board.cards.values())
    assert office.ran == []


async def test_an_edit_clears_approvals(start, office):
    bot = await confirmed(start())
    await bot.click("Approve", user=ANN)
    await bot.click("Edit")
    await bot.submit(ticket_id="8")
    await bot.click("Confirm")
    await bot.click("Approve", user=BOB)
    assert office.ran == []


async def test_approvers_are_checked_again_at_run_time(start, office):
    bot = await confirmed(start())
    await bot.click("Approve", user=ANN)
    bot.board.groups[SRE].remove(ANN)
    await bot.click("Approve", user=BOB)
    assert any("no longer an approver" in words(card) for card in bot.board.cards.values())
    assert office.ran == []


async def test_a_rule_tightened_while_a_call_waits_applies_to_it(start, office):
    await confirmed(start(approvals=1))
    await start().click("Approve", user=ANN)
    assert office.ran == []


async def test_approvals_have_their_own_deadline(start, office):
    bot = await confirmed(start(approvals=1, approval_seconds=0.05))
    await asyncio.sleep(0.1)
    await bot.click("Approve", user=ANN)
    assert ("expired" in words(bot.board.notices[-1]), office.ran) == (True, [])


async def test_a_request_that_approvers_cannot_see_is_refused(start):
    assert "can't see" in words(await start().say("close-ticket 7", channel="dm"))


async def test_or_it_goes_to_the_approval_channel_which_sees_no_output(start, office):
    bot = await confirmed(start(approvals=1, approval_channels=("slack:COPS",)), channel="dm")
    await bot.click("Approve", user=ANN)
    done = {
        at.split()[0]: card.output for at, card in bot.board.cards.items() if card.tone == "success"
    }
    assert done == {"slack:dm": "Closed 7.", "slack:COPS": ""}
    assert pings(bot) == [(SRE,), (USER,)]


async def test_an_approval_channel_that_is_the_threads_parent_sees_no_output(start, monkeypatch):
    async def private_thread(origin, approvers, needed=1):
        return False

    bot = start(approvals=1, approval_channels=(CHANNEL,))
    monkeypatch.setattr(bot.board, "can_see", private_thread)
    await confirmed(bot)
    own, theirs = bot.board.cards
    await bot.click("Approve", user=ANN, on=bot.board.cards[theirs])
    assert (bot.board.cards[own].output, bot.board.cards[theirs].output) == ("Closed 7.", "")


async def test_a_refused_approval_is_audited_against_its_call(start):
    bot = await confirmed(start())
    await bot.click("Approve", user=EVE)
    (held,) = await bot.confirmations.pending()
    ((_, entry),) = [found async for found in bot.audit.search(outcome="refused")]
    assert (entry.principal, entry.action, entry.request) == (EVE, "close-ticket", held.call.id)


async def test_the_terminal_neither_bypasses_nor_supplies_approvals(start, office):
    bot, root = await confirmed(start(approvals=1)), Origin("cli:root", "cli")
    (held,) = await bot.confirmations.pending()
    assert (await bot.pipeline.dispatch(Request(root, "close-ticket 7"))).cause == "approval"
    with pytest.raises(Exception, match="isn't an approver"):
        await bot.held_calls.decide("approve", held.call.id, root)
    assert office.ran == []


async def test_an_approver_on_another_platform_does_not_count(start):
    assert "too few approvers" in words(
        await start(approvers=("discord:1", USER)).say("close-ticket 7")
    )


@pytest.mark.parametrize("outages", [0, 1])
async def test_the_requester_is_told_when_the_approval_channel_refuses(start, monkeypatch, outages):
    bot = start(approvals=1, approval_channels=("slack:COPS",))
    post, tries = bot.board.post, itertools.count()

    async def not_a_member(beside, card):
        if beside == "slack:COPS":
            raise DeliveryError("not_in_channel", permanent=next(tries) >= outages)
        return await post(beside, card)

    monkeypatch.setattr(bot.board, "post", not_a_member)
    await confirmed(bot, channel="dm")
    await bot.sweep()
    assert pings(bot) == [(USER,)]
    assert "can't post in their channel" in words(bot.board.history[-1])
