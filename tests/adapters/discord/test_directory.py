import time

import discord
import pytest

from adapters.common import cache
from adapters.discord import install
from adapters.discord.connection import Discord
from routing.errors import DirectoryError, SetupError
from routing.people import Origin
from tests.adapters.discord.harness import TOKEN, account, role, text


def origin_in(world, channel):
    return Origin(account(world.alice), f"discord:{channel.id}", world.place(channel))


async def with_groups(world, *groups, **named):
    await world.stop()
    adapter = Discord(token=TOKEN, store=world.store, groups=groups, **named)
    await world.env.restart_bot(adapter.client)
    return adapter


async def test_members_belong_to_their_server_and_their_roles(world):
    outsider, belongs = world.env.create_user("zed"), world.adapter.belongs
    server = f"discord:server:{world.server.id}"
    assert [await belongs(account(p), server) for p in (world.eve, outsider)] == [True, False]
    assert [await belongs(account(p), role(world.sre)) for p in (world.bob, world.alice)] == [
        True,
        False,
    ]
    assert await world.adapter.timezone(account(world.bob)) is None


@pytest.mark.parametrize("group", ["role:{server}", "role:404", "server:404", "role:x", "{alice}"])
async def test_everyone_and_unknown_groups_hold_nobody(world, group):
    group = "discord:" + group.format(server=world.server.id, alice=world.alice.id)
    assert not await world.adapter.belongs(account(world.alice), group)


async def test_a_role_is_found_before_the_gateway_has_sent_its_server(world):
    world.adapter.client._connection._guilds.clear()
    assert await world.adapter.belongs(account(world.bob), role(world.sre))


async def test_a_member_is_looked_up_again_after_a_minute(world, monkeypatch):
    bob, sre = account(world.bob), role(world.sre)
    assert await world.adapter.belongs(bob, sre)
    world.env.backend.remove_member_role(world.server.id, world.bob.id, world.sre.id)
    assert await world.adapter.belongs(bob, sre)
    later = time.monotonic() + 60
    monkeypatch.setattr(cache, "monotonic", lambda: later)
    assert not await world.adapter.belongs(bob, sre)


async def test_a_failed_look_up_runs_nothing_and_is_not_remembered(world, office):
    world.env.inject_error("GET", "*/members/*", times=2)
    with pytest.raises(DirectoryError):
        await world.adapter.belongs(account(world.alice), role(world.staff))
    assert "couldn't look up" in text(await world.say("close-ticket 7"))
    await world.say("close-ticket 8")
    assert office.ran == [("close-ticket", 8)]


async def test_approvers_see_a_channel_and_its_threads_by_their_permissions(world):
    overwrites = {
        world.server.default_role: discord.PermissionOverwrite(view_channel=False),
        world.sre: discord.PermissionOverwrite(view_channel=True),
        world.env.bot.user: discord.PermissionOverwrite(view_channel=True),
    }
    channel = world.server.create_text_channel("sre", overwrites=overwrites)
    others = [role(world.staff), account(world.eve), "discord:404", "someone@example.com"]
    for place in (channel, world.thread(channel)):
        origin = origin_in(world, place)
        assert not await world.adapter.can_see(origin, others)
        assert await world.adapter.can_see(origin, [*others, role(world.sre)])
        assert await world.adapter.can_see(origin, [account(world.bob)])
        assert not await world.adapter.can_see(origin, [*others, account(world.bob)], 2)


async def test_a_private_thread_is_seen_only_by_those_in_it(world):
    thread = world.thread(kind=discord.ChannelType.private_thread)
    world.env.backend.add_thread_member(thread.id, world.env.bot.user.id)
    origin = origin_in(world, thread)
    assert not await world.adapter.can_see(origin, [account(world.bob), role(world.sre)])
    world.env.backend.add_thread_member(thread.id, world.bob.id)
    assert await world.adapter.can_see(origin, [account(world.bob)])


async def test_everyone_as_a_role_stops_start_up_and_points_to_the_server(world):
    adapter = await with_groups(world, f"discord:role:{world.server.id}")
    for attempt in (adapter.check(), adapter.listen(None)):
        with pytest.raises(SetupError, match=f"write discord:server:{world.server.id}"):
            await attempt


@pytest.mark.parametrize("group", ["discord:role:404", "discord:server:404", "discord:role:sre"])
async def test_a_check_names_a_group_that_the_bot_cannot_find(world, group):
    adapter = await with_groups(world, role(world.sre), group)
    with pytest.raises(SetupError, match=f"^{group} .*oauth2/authorize"):
        await adapter.check()


async def test_a_check_warns_of_a_public_bot_and_of_missing_permissions(world):
    (public,) = await world.adapter.check()
    assert "turn Public Bot off" in public
    some = discord.Permissions(view_channel=True, send_messages=True, embed_links=True)
    for held in world.server.me.roles:
        world.env.backend.edit_role(world.server.id, held.id, {"permissions": some.value})
    _, lacking = await world.adapter.check()
    assert "lacks Attach Files, Read Message History, Send Messages in Threads." in lacking


async def test_a_check_warns_of_an_approver_role_that_cannot_be_notified(world):
    adapter = await with_groups(world, approvers=[role(world.sre), role(world.staff)])
    needed = sum(install.PERMISSIONS.values())
    for held in world.server.me.roles:
        world.env.backend.edit_role(world.server.id, held.id, {"permissions": needed})
    _, silent = await adapter.check()
    assert f"{role(world.staff)} won't be notified" in silent
    everyone = {"permissions": needed | discord.Permissions(mention_everyone=True).value}
    world.env.backend.edit_role(world.server.id, held.id, everyone)
    assert len(await adapter.check()) == 1


async def test_a_check_names_each_channel_where_the_bot_cannot_post_a_card(world):
    def denying(**permissions):
        overwrites = {world.env.bot.user: discord.PermissionOverwrite(**permissions)}
        return world.server.create_text_channel("approvals", overwrites=overwrites)

    causes = {
        404: "can't see it",
        world.hidden_channel().id: "can't see it",
        denying(send_messages=False).id: "lacks Send Messages there",
        denying(embed_links=False).id: "lacks Embed Links there",
        world.thread(denying(send_messages_in_threads=False)).id: "Send Messages in Threads",
        world.server.create_category("teams").id: "takes no messages",
    }
    fine = [world.channel.id, world.thread(denying(send_messages=False)).id]
    adapter = await with_groups(world, channels=[f"discord:{id}" for id in [*fine, *causes]])
    with pytest.raises(SetupError) as failure:
        await adapter.check()
    for line, (id, cause) in zip(str(failure.value).splitlines(), causes.items(), strict=True):
        assert line.startswith(f"The bot can't post in discord:{id}: ")
        assert cause in line
