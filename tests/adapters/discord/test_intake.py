import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.discord.markup import as_typed
from routing import ChatUser
from routing.policy.rules import Rules
from tests.adapters.discord.harness import account, text


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("<https://example.com/a_b?c=d&e>", "https://example.com/a_b?c=d&e"),
        (r"web\_1\_a", "web_1_a"),
        (r"\\host\share\a.txt", r"\\host\share\a.txt"),
        (r"`a\_b <https://example.com>`", r"a\_b <https://example.com>"),
        ("“disk full”", "disk full"),
        ("<:ship:123456>", ":ship:"),
        ("<#{channel}>", "#ops"),
        ("<@&{sre}>", "@sre"),
        ("<@!{bob}>", "@bob"),
        ("<#404>", "<#404>"),
        ("**web-01**", "web-01"),
        ("***<@{bob}>***", "@bob"),
        ("||s3cret!||", "s3cret!"),
        (r"\*a\*", "*a*"),
        ("`**a**`", "**a**"),
        ("```sql\nselect 1\n```", "select 1"),
        ("```web\n```", "web"),
        ("—force", "--force"),
    ],
)
async def test_markup_yields_what_was_typed(world, office, sent, typed):
    sent = sent.format(channel=world.channel.id, sre=world.sre.id, bob=world.bob.id)
    await world.say(f"echo text={sent}")
    assert office.ran == [("echo", typed)]


@given(st.text(st.characters(exclude_characters="<\\*_|`—")))
def test_text_without_markup_is_left_alone(words):
    assert as_typed(words, {}, None, markdown=True) == (words, {})


async def test_a_commands_option_is_not_markdown(world, office):
    await world.alice.slash(world.channel, "sayso", request=r"echo text=a\*b")
    assert office.ran == [("echo", r"a\*b")]


async def test_a_mentioned_person_is_an_argument_in_a_message_and_in_a_command(world, office):
    request = f"assign-ticket 7 {world.bob.mention} high"
    await world.say(request)
    await world.alice.slash(world.channel, "sayso", request=request)
    assert [call[2] for call in office.ran] == [ChatUser(account(world.bob), "bob")] * 2


@pytest.mark.parametrize(
    "form",
    [
        *("<@!{}>: close-ticket 7", "close-ticket 7 <@{}>", "<@{}>\xa0close-ticket 7"),
        *("**<@{}>** close-ticket 7", "**<@{}> close-ticket 7**", "*close-ticket 7 <@{}>*"),
        "<@{}>\n```sh\nclose-ticket 7\n```",
    ],
)
async def test_the_bots_mention_may_stand_anywhere(world, office, form):
    await world.alice.send(world.channel, form.format(world.env.bot.user.id))
    assert office.ran == [("close-ticket", 7)]


async def test_chatter_edits_webhooks_and_talk_under_a_result_are_ignored(world, office):
    result = await world.say("close-ticket 1")
    await world.bob.send(world.channel, "close-ticket 2", reply_to=result)
    await world.alice.send(world.channel, f"{world.bob.mention} close-ticket 2", reply_to=result)
    chatter = await world.alice.send(world.channel, "close-ticket 3")
    await world.alice.edit(chatter, f"{world.me} close-ticket 4")
    hook = world.server.create_webhook(world.channel)
    await hook.send(f"{world.me} close-ticket 5")
    assert office.ran == [("close-ticket", 1)]
    assert len(world.requests("POST", "/messages")) == 1


async def test_a_message_that_arrives_late_gets_a_card_instead_of_running(world, office):
    world.env.backend.clock.advance(-600)
    assert "Confirm" in (await world.say("close-ticket 7")).embeds[0].title
    assert office.ran == []


@pytest.mark.parametrize("direct", [True, False])
async def test_a_command_through_a_personal_install_is_ignored(world, office, direct):
    feed, owners = world.env.backend.subscribers[-1], {"1": str(world.alice.id)}
    changes = {"context": 2} if direct else {"authorizing_integration_owners": owners}
    world.env.backend.subscribers[-1] = lambda name, data: feed(name, data | changes)
    place = () if direct else (world.channel,)
    person = world.alice.user if direct else world.alice
    command = await person.slash(*place, "sayso", request="close-ticket 7")
    assert (command.acknowledged, office.ran) == (False, [])


@pytest.mark.parametrize("when", ["**in 20 minutes**", "__in 20 minutes__", "<t:{}:R>"])
async def test_a_formatted_time_is_still_a_time(world, office, when):
    card = await world.say("close-ticket 7 " + when.format(int(time.time()) + 1200))
    assert (card.embeds[0].title, office.ran) == ("Schedule: close-ticket", [])


async def test_a_reply_whose_text_is_withheld_is_told_how_to_answer(world, office):
    question = await world.say("close-ticket")
    # So Discord sends a reply to a command's card, or one with its ping off.
    feed, withheld = world.env.backend.subscribers[-1], {"content": "", "mentions": []}
    world.env.backend.subscribers[-1] = lambda name, data: feed(name, data | withheld)
    await world.alice.send(world.channel, "7", reply_to=question)
    assert "with a mention of me" in text(world.channel.last_message)
    world.env.backend.subscribers[-1] = feed
    await world.say("7")
    assert office.ran == [("close-ticket", 7)]


def own_role(world):
    return next(role for role in world.server.me.roles if role.managed)


async def test_a_mention_of_the_bots_role_gets_a_hint(world, office):
    await world.alice.send(world.channel, f"{own_role(world).mention} close-ticket 7")
    assert "mentioned my role" in text(world.channel.last_message)
    assert (len(world.channel.history()), office.ran) == (2, [])


async def test_a_stranger_gets_no_hint_and_other_roles_get_nothing(world):
    await world.eve.send(world.channel, f"{own_role(world).mention} help")
    assert "aren't allowed" in text(world.channel.last_message)
    sent = await world.alice.send(world.channel, f"{world.sre.mention} @everyone help")
    assert world.channel.last_message.id == sent.id


async def test_the_loser_of_a_claim_makes_no_request(world, office):
    backend = world.env.backend
    feed = backend.subscribers[-1]
    backend.subscribers.append(lambda name, data: name.endswith("_CREATE") and feed(name, data))
    card = await world.say("delete-user John")
    click = await world.alice.click(card, label="Confirm")
    await world.alice.slash(world.channel, "sayso", request="close-ticket 7")
    assert (len(office.ran), click.followups) == (2, [])
    assert len(world.requests("POST", "/messages")) == 1
    assert len(world.requests("POST", "/callback")) == 2


async def test_a_command_is_deferred_before_it_is_classified(world):
    classify, acknowledged = world.classifier.classify, []

    async def watched(*question):
        acknowledged.append(len(world.requests("POST", "/callback")))
        return await classify(*question)

    world.classifier.choose("__tool__", "show-secret").classify = watched
    await world.alice.slash(world.channel, "sayso", request="what is the door code")
    assert acknowledged[0] == 1


async def test_a_click_that_could_not_be_acknowledged_still_shows_its_result(world):
    card = await world.say("delete-user John")
    world.env.inject_error("POST", "*/callback", status=404, code=10062)
    await world.alice.click(card, label="Confirm")
    assert "Deleted John." in text(world.now(card))


async def test_a_thread_counts_as_its_parent(world, office):
    await world.restart(defaults=Rules(channels=(f"discord:{world.channel.id}",)))
    thread, elsewhere = world.thread(), world.thread(world.server.create_text_channel("random"))
    await world.alice.click(await world.say("delete-user John", channel=thread), label="Confirm")
    await world.alice.slash(thread, "sayso", request="close-ticket 7")
    assert "can't be run from here" in text(await world.say("close-ticket 8", channel=elsewhere))
    assert office.ran == [("delete-user", "John", False), ("close-ticket", 7)]


async def test_a_thread_that_the_gateway_never_described_counts_too(world, office):
    await world.restart(defaults=Rules(channels=(f"discord:{world.channel.id}",)))
    world.env.backend.create_thread(world.channel.id, "old", world.alice.id, broadcast=False)
    await world.say("close-ticket 7", channel=world.channel.threads[0])
    assert office.ran == [("close-ticket", 7)]


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("{me} echo one\ntwo\n\n  three", "echo one\ntwo\n\n  three"),
        ("echo one\n{me} two", "echo one\ntwo"),
        ("echo **one**\n*two* {me}", "echo one\ntwo"),
        ("{me} echo ```sql\nDELETE -- old\nWHERE a\n```", "echo ```DELETE -- old\nWHERE a```"),
    ],
)
async def test_line_breaks_reach_the_conversation(world, sent, typed):
    await world.alice.send(world.channel, sent.format(me=world.me))
    assert [event.text for event in world.events] == [typed]
