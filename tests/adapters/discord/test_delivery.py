import asyncio

import discord
import pytest

from adapters.cards.model import Button, Card
from adapters.platform import DeliveryError
from routing.people import card_at
from tests.adapters.discord.harness import labels, text
from tests.fakes.office import until

LONG = Card("Done", output="x" * 9000, buttons=(Button("Cancel", "unschedule:1"),))


async def test_an_edit_removes_the_old_buttons_file_and_mentions_and_pings_nobody(world):
    ping = (f"discord:{world.bob.id}",)
    address = await world.adapter.post(world.place(), Card(**vars(LONG) | {"ping": ping}))
    assert len(world.channel.last_message.attachments) == 1
    await world.adapter.edit(address, Card("Cancelled", ping=(f"discord:{world.eve.id}",)))
    card = world.channel.last_message
    assert (labels(card), card.attachments, card.content) == ([], [], "")
    assert world.eve.id not in world.pings()


async def test_a_card_in_an_archived_thread_is_edited_by_reopening_it(world):
    thread = world.thread()
    address = await world.adapter.post(world.place(thread), Card("Waiting"))
    world.env.inject_error("PATCH", "*/messages/*", status=400, code=50083)
    await world.adapter.edit(address, Card("Expired"))
    assert world.requests("PATCH", f"/channels/{thread.id}")[0].json == {"archived": False}
    assert "Expired" in text(thread.last_message)


async def test_a_reply_that_needs_the_history_is_posted_without_its_reference(world):
    world.env.inject_error("POST", "*/messages", status=400, code=160002)
    card = await world.say("close-ticket 7")
    assert ("Closed 7." in text(card), card.reference) == (True, None)


async def test_a_card_whose_file_is_forbidden_arrives_and_says_so(world):
    world.env.inject_error("POST", "*/messages", status=403, code=50013)
    await world.adapter.post(world.place(), LONG)
    assert "Attach Files" in text(world.channel.last_message)


async def test_without_embeds_the_bot_names_the_permission_and_shows_no_buttons(world):
    world.env.inject_error("POST", "*/messages", status=403, code=50013)
    notice = await world.say("delete-user John")
    assert ("Embed Links" in notice.content, labels(notice)) == (True, [])


async def test_a_channel_that_the_bot_may_not_post_in_fails_for_good(world):
    muted = {world.env.bot.user: discord.PermissionOverwrite(send_messages=False)}
    channel = world.server.create_text_channel("quiet", overwrites=muted)
    with pytest.raises(DeliveryError, match="lacks a permission") as failure:
        await world.adapter.post(world.place(channel), Card("Done"))
    assert failure.value.permanent


@pytest.mark.parametrize(
    ("status", "code", "permanent"),
    [(500, 0, False), (429, 0, False), (401, 0, False), (404, 10008, True), (403, 160005, True)],
)
async def test_a_failure_says_whether_to_retry_and_repeats_no_text(world, status, code, permanent):
    address = await world.adapter.post(world.place(), Card("Waiting"))
    world.env.inject_error("PATCH", "*", status=status, code=code, message="secret")
    with pytest.raises(DeliveryError) as failure:
        await world.adapter.edit(address, Card("Done"))
    assert (failure.value.permanent, "secret" in str(failure.value)) == (permanent, False)


async def test_a_commands_result_that_could_not_be_shown_is_shown_by_a_sweep(world):
    world.env.inject_error("PATCH", "/webhooks/*")
    command = await world.alice.slash(world.channel, "sayso", request="close-ticket 7")
    await world.restart()
    await until_swept(world, lambda: "Closed 7." in text(command.response))


async def test_a_card_has_one_name_whichever_click_brought_its_address(world):
    card, addresses, receive = await world.say("delete-user John"), [], world.conversation.receive

    async def watched(key, origin, read):
        addresses.append(origin.address)
        return await receive(key, origin, read)

    world.conversation.receive = watched
    for label in ("Confirm", "Reject", "Edit"):
        await world.bob.click(card, label=label)
    assert len(set(addresses)) == 3
    assert len({card_at(address) for address in addresses}) == 1


async def test_buttons_are_withdrawn_if_discord_drops_their_embed(world, monkeypatch):
    commit = world.env.backend.commit_message

    def stripped(message, **options):
        message.embeds = []
        return commit(message, **options)

    monkeypatch.setattr(world.env.backend, "commit_message", stripped)
    notice = await world.say("delete-user John")
    assert "Embed Links" in notice.content
    assert [labels(message) for message in world.channel.history()] == [[], []]


async def until_swept(world, condition):
    async with asyncio.timeout(30):
        while not condition():
            await world.sweep()
            await asyncio.sleep(0.05)


async def test_a_result_after_fifteen_minutes_arrives(world, office):
    world.stop_waiting()
    command = await world.alice.slash(world.channel, "sayso", request="slow-job")
    await until(lambda: command.response and "Running" in text(command.response))
    await world.env.advance_time(901)
    office.release.set()
    await world.conversation.drain(30)
    assert "Finished." in text(command.response)
    assert len(world.requests("PATCH", "/@original")) == 1


@pytest.mark.parametrize(("status", "code"), [(404, 10015), (401, 50027)])
async def test_a_token_that_is_refused_falls_back_to_the_channel(world, status, code):
    world.env.inject_error("PATCH", "/webhooks/*", status=status, code=code)
    await world.alice.slash(world.channel, "sayso", request="close-ticket 7")
    assert "Closed 7." in text(world.channel.last_message)


@pytest.mark.parametrize("words", ["@everyone", "@every@everyoneone", "@here <@{bob}> <@&{sre}>"])
async def test_echoed_text_pings_nobody(world, words):
    words = words.format(bob=world.bob.id, sre=world.sre.id)
    await world.say(f'echo text="{words}"')
    await world.alice.slash(world.channel, "sayso", request=f'echo text="{words}"')
    await world.adapter.post(world.place(), Card(words, output=words))
    sent = [r.json for r in world.env.http_requests if "embeds" in (r.json or ())]
    assert [(body["content"], body["allowed_mentions"]["parse"]) for body in sent] == [
        (None, [])
    ] * 3
    assert world.pings() == []
