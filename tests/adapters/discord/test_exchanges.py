"""Whose context a message belongs to."""

from adapters.platform import Click, Message, Submission
from tests.adapters.discord.harness import boxes, text


def contexts(world):
    """Each event's context, numbered in order of first appearance."""
    keys = [event.exchange or event.thread for event in world.events]
    assert all(keys)
    return [list(dict.fromkeys(keys)).index(key) for key in keys]


async def test_top_level_requests_in_a_channel_share_no_context(world):
    await world.say("close-ticket 1")
    await world.say("close-ticket 2", user=world.bob)
    await world.say("close-ticket 3")
    await world.alice.slash(world.channel, "sayso", request="close-ticket 4")
    assert contexts(world) == [0, 1, 2, 3]


async def test_replies_to_cards_and_to_requests_continue_an_exchange_across_a_restart(world):
    first = await world.alice.send(world.channel, f"{world.me} close-ticket 1")
    card = world.channel.last_message
    await world.say("close-ticket 2", user=world.bob)
    await world.restart()
    second = await world.bob.send(world.channel, f"{world.me} close-ticket 3", reply_to=card)
    for earlier in (world.channel.last_message, second, first):
        await world.alice.send(world.channel, f"{world.me} close-ticket 4", reply_to=earlier)
    assert contexts(world) == [0, 1, 0, 0, 0, 0]


async def test_a_reply_to_ones_own_result_needs_no_mention(world, office):
    await world.alice.send(
        world.channel, "close-ticket 2", reply_to=await world.say("close-ticket 1")
    )
    assert (office.ran, contexts(world)) == ([("close-ticket", 1), ("close-ticket", 2)], [0, 0])


async def test_a_reply_without_its_text_gets_a_hint_only_under_a_commands_card(world):
    card = await world.say("close-ticket 1")
    await world.alice.slash(world.channel, "sayso", request="close-ticket 2")
    commands_card = world.channel.last_message
    feed, withheld = world.env.backend.subscribers[-1], {"content": "", "mentions": []}
    world.env.backend.subscribers[-1] = lambda name, data: feed(name, data | withheld)
    unpinged = await world.alice.send(world.channel, "again", reply_to=card)
    assert world.channel.last_message.id == unpinged.id
    await world.alice.send(world.channel, "again", reply_to=commands_card)
    assert "with a mention of me" in text(world.channel.last_message)


async def test_a_commands_clicks_forms_and_later_cards_stay_in_its_exchange(world):
    await world.alice.slash(world.channel, "sayso", request="delete-user John")
    form = await world.alice.click(world.channel.last_message, label="Edit")
    await world.alice.submit_modal(form, {boxes(form)["name"]["custom_id"]: "Jane"})
    await world.alice.click(world.channel.last_message, label="Confirm")
    await world.alice.send(world.channel, f"{world.me} help", reply_to=world.channel.last_message)
    assert [*map(type, world.events)] == [Message, Click, Submission, Click, Message]
    assert contexts(world) == [0] * 5
    assert {event.thread for event in world.events} == {str(world.channel.id)}


async def test_a_thread_is_one_context_and_so_is_a_direct_message(world):
    thread = world.thread()
    await world.alice.click(await world.say("delete-user John", channel=thread), label="Confirm")
    await world.say("close-ticket 1", user=world.bob, channel=thread)
    await world.alice.slash(thread, "sayso", request="close-ticket 2")
    await world.say("close-ticket 3", channel=world.thread())
    await world.alice.send_dm("close-ticket 4")
    await world.alice.send_dm("close-ticket 5")
    await world.bob.send_dm("close-ticket 6")
    assert contexts(world) == [0, 0, 0, 0, 1, 2, 2, 3]
