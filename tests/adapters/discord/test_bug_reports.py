"""Faults that other Discord bots have shipped."""

import asyncio

import pytest

from adapters.cards.model import Card
from routing.policy.rules import Rules
from tests.adapters.discord.harness import labels, text
from tests.fakes.office import until


def own_role(world):
    return next(role for role in world.server.me.roles if role.managed)


async def test_b16_a_mention_of_the_bots_role_gets_a_hint(world, office):
    await world.alice.send(world.channel, f"{own_role(world).mention} close-ticket 7")
    assert "mentioned my role" in text(world.channel.last_message)
    assert (len(world.channel.history()), office.ran) == (2, [])


async def test_b16_a_stranger_gets_no_hint_and_other_roles_get_nothing(world):
    await world.eve.send(world.channel, f"{own_role(world).mention} help")
    assert "aren't allowed" in text(world.channel.last_message)
    sent = await world.alice.send(world.channel, f"{world.sre.mention} @everyone help")
    assert world.channel.last_message.id == sent.id


async def test_b17_buttons_outlive_a_views_timeout_and_a_restart(world, office):
    card = await world.say("delete-user John")
    await world.env.advance_time(200)
    await world.restart()
    await world.alice.click(card, label="Confirm")
    assert len(office.ran) == 1


@pytest.mark.parametrize("label", ["Confirm", "Edit"])
async def test_b17_a_late_click_is_answered_and_the_buttons_go(world, office, label):
    await world.restart(confirm_seconds=0.05)
    card = await world.say("delete-user John")
    await asyncio.sleep(0.1)
    click = await world.alice.click(card, label=label)
    assert (click.acknowledged, labels(world.now(card)), office.ran) == (True, [], [])
    assert "Expired" in text(world.now(card))


async def test_b18_the_loser_of_a_claim_makes_no_request(world, office):
    backend = world.env.backend
    feed = backend.subscribers[-1]
    backend.subscribers.append(lambda name, data: name.endswith("_CREATE") and feed(name, data))
    card = await world.say("delete-user John")
    click = await world.alice.click(card, label="Confirm")
    await world.alice.slash(world.channel, "sayso", request="close-ticket 7")
    assert (len(office.ran), click.followups) == (2, [])
    assert len(world.requests("POST", "/messages")) == 1
    assert len(world.requests("POST", "/callback")) == 2


async def test_b19_a_command_is_deferred_before_it_is_classified(world):
    classify, acknowledged = world.classifier.classify, []

    async def watched(*question):
        acknowledged.append(len(world.requests("POST", "/callback")))
        return await classify(*question)

    world.classifier.choose("__tool__", "show-secret").classify = watched
    await world.alice.slash(world.channel, "sayso", request="what is the door code")
    assert acknowledged[0] == 1


async def test_b19_a_click_that_could_not_be_acknowledged_still_shows_its_result(world):
    card = await world.say("delete-user John")
    world.env.inject_error("POST", "*/callback", status=404, code=10062)
    await world.alice.click(card, label="Confirm")
    assert "Deleted John." in text(world.now(card))


async def test_b20_a_result_after_fifteen_minutes_arrives(world, office):
    world.stop_waiting()
    command = await world.alice.slash(world.channel, "sayso", request="slow-job")
    await until(lambda: command.response and "Running" in text(command.response))
    await world.env.advance_time(901)
    office.release.set()
    await world.conversation.drain(30)
    assert "Finished." in text(command.response)
    assert len(world.requests("PATCH", "/@original")) == 1


@pytest.mark.parametrize(("status", "code"), [(404, 10015), (401, 50027)])
async def test_b20_a_token_that_is_refused_falls_back_to_the_channel(world, status, code):
    world.env.inject_error("PATCH", "/webhooks/*", status=status, code=code)
    await world.alice.slash(world.channel, "sayso", request="close-ticket 7")
    assert "Closed 7." in text(world.channel.last_message)


async def test_b21_a_thread_counts_as_its_parent(world, office):
    await world.restart(defaults=Rules(channels=(f"discord:{world.channel.id}",)))
    thread, elsewhere = world.thread(), world.thread(world.server.create_text_channel("random"))
    await world.alice.click(await world.say("delete-user John", channel=thread), label="Confirm")
    await world.alice.slash(thread, "sayso", request="close-ticket 7")
    assert "can't be run from here" in text(await world.say("close-ticket 8", channel=elsewhere))
    assert office.ran == [("delete-user", "John", False), ("close-ticket", 7)]


async def test_b21_a_thread_that_the_gateway_never_described_counts_too(world, office):
    await world.restart(defaults=Rules(channels=(f"discord:{world.channel.id}",)))
    world.env.backend.create_thread(world.channel.id, "old", world.alice.id, broadcast=False)
    await world.say("close-ticket 7", channel=world.channel.threads[0])
    assert office.ran == [("close-ticket", 7)]


async def test_b22_the_command_is_synced_only_when_it_differs(world):
    await world.restart()
    assert len(world.requests("PUT", "/commands")) == 1
    (command,) = world.env.backend.commands[None].values()
    command["description"] = "An older wording"
    await world.restart()
    assert len(world.requests("PUT", "/commands")) == 2


async def test_b22_a_failed_sync_is_not_fatal(world):
    world.env.backend.commands.clear()
    world.env.inject_error("PUT", "*/commands", status=400, code=30034)
    await world.restart()
    assert "Closed 7." in text(await world.say("close-ticket 7"))


@pytest.mark.parametrize("words", ["@everyone", "@every@everyoneone", "@here <@{bob}> <@&{sre}>"])
async def test_b23_echoed_text_pings_nobody(world, words):
    words = words.format(bob=world.bob.id, sre=world.sre.id)
    await world.say(f'echo text="{words}"')
    await world.alice.slash(world.channel, "sayso", request=f'echo text="{words}"')
    await world.adapter.post(world.place(), Card(words, output=words))
    sent = [r.json for r in world.env.http_requests if "embeds" in (r.json or ())]
    assert [(body["content"], body["allowed_mentions"]["parse"]) for body in sent] == [
        (None, [])
    ] * 3
    assert world.pings() == []
