import asyncio
import time

import pytest

from adapters.common import cache
from routing.errors import DirectoryError
from tests.fakes.slack_workspace import (
    BOT,
    DANA,
    GUEST,
    LEE,
    OPS,
    ORG,
    OUTSIDER,
    PRIVATE,
    SAM,
    SRE,
    TEAM,
    UNJOINED,
)

GROUP = f"slack:group:{SRE}"


@pytest.mark.parametrize("user", [GUEST, OUTSIDER, BOT, "U0NOBODY", "USLACKBOT"])
async def test_guests_outsiders_and_bots_are_not_members(slack, adapter, user):
    slack.add_user("USLACKBOT", "slackbot")
    assert not await adapter.belongs(f"slack:{user}", "slack:members")


@pytest.mark.parametrize(
    ("fields", "member"),
    [
        ({}, True),
        ({"deleted": True}, False),
        ({"is_ultra_restricted": True}, False),
        ({"is_stranger": True}, False),
        ({"is_app_user": True}, True),
        ({"team_id": "T0SIBLING", "enterprise_user": {"teams": [TEAM]}}, True),
        ({"team_id": "T0SIBLING", "enterprise_user": {"teams": ["T0SIBLING"]}}, False),
    ],
)
async def test_a_member_is_an_active_full_user_of_this_workspace(slack, adapter, fields, member):
    slack.add_user("W0KIM", "kim", **fields)
    assert await adapter.belongs("slack:W0KIM", "slack:members") == member


async def test_an_org_wide_install_has_the_members_and_groups_of_its_workspaces(slack, adapter):
    slack.org_teams = [TEAM, "T0SIBLING"]
    slack.add_user("W0KIM", "kim", team_id=ORG, enterprise_user={"teams": ["T0SIBLING"]})
    slack.add_user("W0RAJ", "raj", team_id=ORG, enterprise_user={"teams": ["T0ELSEWHERE"]})
    slack.groups["S0DBA"] = {"handle": "dba", "users": ["W0KIM"], "team": "T0SIBLING"}

    async def people_in(group):
        everyone = [LEE, "W0KIM", "W0RAJ", GUEST, OUTSIDER]
        return [user for user in everyone if await adapter.belongs(f"slack:{user}", group)]

    assert await people_in("slack:members") == [LEE, "W0KIM"]
    assert await people_in(GROUP) == [LEE]
    assert await people_in("slack:group:S0DBA") == ["W0KIM"]


async def test_a_group_holds_its_active_users(slack, adapter):
    slack.users[SAM]["deleted"] = True
    accounts = [f"slack:{LEE}", f"slack:{SAM}", f"slack:{DANA}", f"discord:{LEE}"]
    assert [await adapter.belongs(a, GROUP) for a in accounts] == [True, False, False, False]


async def test_simultaneous_look_ups_share_one_call_and_survive_a_cancelled_caller(slack, adapter):
    first, *rest = [asyncio.create_task(adapter.belongs(f"slack:{LEE}", GROUP)) for _ in range(50)]
    await asyncio.sleep(0)
    first.cancel()
    assert all(await asyncio.gather(*rest))
    assert slack.calls["usergroups.users.list"] == slack.calls["users.info"] == 1


async def test_leaving_a_group_takes_effect_within_a_minute(slack, adapter, monkeypatch):
    assert await adapter.belongs(f"slack:{LEE}", GROUP)
    slack.groups[SRE]["users"].remove(LEE)
    monkeypatch.setattr(cache, "monotonic", lambda: time.monotonic() + 60)
    assert not await adapter.belongs(f"slack:{LEE}", GROUP)


async def test_the_cache_drops_its_oldest_answer_when_full():
    fetched, small = [], cache.Cache(size=2)

    async def fetch(key):
        fetched.append(key)

    for key in "abcbca":
        await small.get(key, fetch)
    assert fetched == list("abca")


async def test_a_failed_look_up_raises_and_is_not_remembered(slack, adapter):
    slack.fail("users.info", "internal_error", times=2)
    with pytest.raises(DirectoryError):
        await adapter.belongs(f"slack:{DANA}", "slack:members")
    with pytest.raises(DirectoryError):
        await adapter.timezone(f"slack:{DANA}")
    assert await adapter.timezone(f"slack:{DANA}") == "Europe/Berlin"


async def test_an_unknown_group_is_an_error(adapter):
    with pytest.raises(DirectoryError, match="no_such_subteam"):
        await adapter.belongs(f"slack:{DANA}", "slack:group:S0TYPO")


@pytest.mark.parametrize(
    ("how", "channel", "seen"),
    [
        ("mention", OPS, True),
        ("command", OPS, True),
        ("command", UNJOINED, False),
        ("command", "C0HIDDEN", False),
        ("command", "D0DANA", False),
        ("mention", PRIVATE, False),
    ],
)
async def test_approvers_see_only_cards_in_channels_open_to_them(
    slack, adapter, inbox, how, channel, seen
):
    origin = (await inbox.of(getattr(slack, how)("hi", channel=channel))).origin
    assert await adapter.can_see(origin, [GROUP, "slack:members", f"slack:{DANA}"]) == seen


@pytest.mark.parametrize("approver", [GROUP, f"slack:{SAM}"])
async def test_approvers_who_have_not_joined_a_public_channel_miss_its_cards(
    slack, adapter, inbox, approver
):
    slack.channels[OPS].members -= {LEE, SAM}
    assert not await adapter.can_see((await inbox.of(slack.mention("hi"))).origin, [approver])


@pytest.mark.parametrize("approver", [GROUP, f"slack:{SAM}"])
async def test_an_approver_is_found_in_a_large_private_channel(slack, adapter, inbox, approver):
    slack.channels[PRIVATE].members |= {SAM, *(f"U0A{n}" for n in range(500))}
    origin = (await inbox.of(slack.mention("hi", channel=PRIVATE))).origin
    assert await adapter.can_see(origin, [approver])


async def test_as_many_approvers_must_have_joined_as_there_are_approvals(slack, adapter, inbox):
    slack.channels[PRIVATE].members = {BOT, DANA, SAM}
    origin = (await inbox.of(slack.mention("hi", channel=PRIVATE))).origin
    approvers = [GROUP, f"slack:{SAM}", f"slack:{DANA}"]
    assert await adapter.can_see(origin, approvers, 1)
    assert not await adapter.can_see(origin, approvers, 2)
    in_ops = (await inbox.of(slack.mention("hi"))).origin
    assert await adapter.can_see(in_ops, approvers, 2)


async def test_a_failed_channel_look_up_raises(slack, adapter, inbox):
    origin = (await inbox.of(slack.mention("hi"))).origin
    slack.fail("conversations.info", "internal_error")
    with pytest.raises(DirectoryError):
        await adapter.can_see(origin, [GROUP])
