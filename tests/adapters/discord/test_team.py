"""The team's view, through discord.py."""

import discord

from routing.policy.rules import Rules
from tests.adapters.discord.harness import role, text


async def test_a_private_thread_s_calls_are_listed_only_inside_it(world):
    public, private = world.thread(), world.thread(kind=discord.ChannelType.private_thread)
    for member in (world.env.bot.user, world.alice):
        world.env.backend.add_thread_member(private.id, member.id)
    await world.say("close-ticket 4711", channel=public)
    await world.say("close-ticket 4712", channel=private)
    outside = text(await world.say("history", user=world.bob))
    inside = text(await world.say("history", channel=private))
    assert ("id=4711" in outside, "id=4712" in outside) == (True, False)
    assert ("id=4711" in inside, "id=4712" in inside) == (True, True)
    assert f"/{public.id}/" in outside
    assert world.pings() == []


async def test_an_approver_approves_from_the_list(world, office):
    rules = Rules(approvals=1, approvers=(role(world.sre),))
    await world.restart(by_action={"close-ticket": rules})
    card = await world.say("close-ticket 7")
    await world.alice.click(card, label="Confirm")
    review = await world.bob.click(await world.say("pending", user=world.bob), label="Review 1")
    await world.bob.click(review.followups[-1], label="Approve")
    assert office.ran == [("close-ticket", 7)]
    assert "Closed 7." in text(world.now(card))
