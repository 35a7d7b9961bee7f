"""What Slack knows of people, groups and channels."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from adapters.common.cache import Cache
from adapters.platform import DeliveryError
from adapters.slack.address import Address
from adapters.slack.api import Api, ApiError, Json, every
from routing.errors import DirectoryError
from routing.people import Origin

GROUP = "slack:group:"
MEMBERS = "slack:members"
SLACKBOT = "USLACKBOT"
GLANCE_SECONDS = 1
"""The wait for a look-up that has a safe default. A click's form must open within 3 seconds."""
_NOT_A_MEMBER = ("is_bot", "is_restricted", "is_ultra_restricted", "is_stranger")
_NOT_WRITABLE = ("is_archived", "is_read_only", "is_thread_only")


@dataclass(frozen=True)
class Installation:
    team: str | None
    """`None` where the app is installed for a whole Enterprise Grid organisation."""
    url: str
    bot: str


@dataclass(frozen=True)
class Place:
    direct: bool
    """Whether it is the person's DM with the bot."""
    shared: bool
    """Whether outsiders may be reading."""
    takes_cards: bool = False
    """Whether the bot is known to be able to post there for all to see."""


@dataclass(frozen=True)
class _User:
    name: str
    active: bool = False
    member: bool = False
    timezone: str | None = None


@dataclass(frozen=True)
class Channel:
    """The defaults are what is assumed of a channel that the bot can't see."""

    name: str
    joined: bool = False
    public: bool = False
    shared: bool = True
    writable: bool = False


class SlackDirectory:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._installation: Installation | None = None
        self._teams = Cache[list[str]]()
        self._users = Cache[_User]()
        self._channels = Cache[Channel]()
        self._direct = Cache[str]()
        self._groups = Cache[frozenset[str]]()
        self._joined = Cache[frozenset[str]](size=200)
        self._handles = Cache[dict[str, str]]()

    async def installation(self) -> Installation:
        if self._installation is None:
            answer = await self._api.auth_test()
            team = None if answer.get("is_enterprise_install") else answer["team_id"]
            self._installation = Installation(team, answer["url"], answer["user_id"])
        return self._installation

    async def teams(self) -> list[str]:
        """The workspaces that the app is in."""
        team = (await self.installation()).team
        if team:
            return [team]
        return await self._teams.get("", self._granted_teams)

    async def belongs(self, account: str, group: str) -> bool:
        platform, _, user = account.partition(":")
        try:
            return platform == "slack" and await self._includes(group, user)
        except DeliveryError as error:
            raise DirectoryError(str(error)) from None

    async def timezone(self, account: str) -> str | None:
        try:
            return (await self._users.get(account.removeprefix("slack:"), self._user)).timezone
        except DeliveryError as error:
            raise DirectoryError(str(error)) from None

    async def can_see(self, origin: Origin, approvers: Sequence[str], needed: int = 1) -> bool:
        address = Address.parse(origin.address)
        if address.ephemeral or address.channel.startswith("D"):
            return False
        try:
            channel = await self.channel(address.channel)
            # A mention shows that the bot has joined, perhaps since the channel was looked up.
            just_joined = channel.public and not address.response_url
            if not (channel.joined or just_joined):
                return False
            # The requester is nobody's second pair of eyes.
            return await self.has_joined(address.channel, approvers, needed, origin.account)
        except DeliveryError as error:
            raise DirectoryError(str(error)) from None

    async def has_joined(
        self, channel: str, people: Sequence[str], needed: int = 1, besides: str = ""
    ) -> bool:
        """Whether enough have. Even in a public channel, Slack notifies nobody else."""
        found = set()
        for user in await self._joined.get(channel, self._who_joined):
            for who in people:
                if f"slack:{user}" != besides and await self._includes(who, user):
                    found.add(user)
                if len(found) >= needed:
                    return True
        return False

    async def channel(self, id: str) -> Channel:
        return await self._channels.get(id, self._channel)

    async def direct_channel(self, user: str) -> str:
        return await self._direct.get(user, self._open)

    async def place(self, address: Address, user: str) -> Place:
        try:
            async with asyncio.timeout(GLANCE_SECONDS):
                if address.channel.startswith("D"):
                    direct = address.direct or address.channel == await self.direct_channel(user)
                    return Place(direct=direct, shared=not direct)
                channel = await self.channel(address.channel)
                takes_cards = channel.joined and channel.writable
                return Place(direct=False, shared=channel.shared, takes_cards=takes_cards)
        except (DeliveryError, TimeoutError):
            return Place(direct=False, shared=True)

    async def names(self, ids: Collection[str]) -> dict[str, str]:
        """The handles of users, groups and channels. An id stands in for one that isn't found."""
        if len(ids) < 2:
            return {id: await self._name(id) for id in ids}
        return dict(zip(ids, await asyncio.gather(*map(self._name, ids)), strict=True))

    async def _name(self, id: str) -> str:
        try:
            async with asyncio.timeout(GLANCE_SECONDS):
                if id.startswith("S"):
                    return (await self._handles.get("", self._group_handles)).get(id) or id
                if id.startswith(("U", "W")):
                    return (await self._users.get(id, self._user)).name
                return (await self.channel(id)).name
        except (DeliveryError, TimeoutError):
            return id

    async def _includes(self, who: str, user: str) -> bool:
        if who == MEMBERS:
            return (await self._users.get(user, self._user)).member
        if who.startswith(GROUP):
            listed = user in await self._groups.get(who.removeprefix(GROUP), self._group)
            return listed and (await self._users.get(user, self._user)).active
        return who == f"slack:{user}"

    async def _user(self, id: str) -> _User:
        try:
            user = (await self._api.users_info(user=id))["user"]
        except ApiError as error:
            if error.code in {"user_not_found", "user_not_visible"}:
                return _User(id)
            raise
        active = not user.get("deleted")
        member = active and id != SLACKBOT and _is_member(user, await self.teams())
        return _User(user.get("name") or id, active, member, user.get("tz"))

    async def _channel(self, id: str) -> Channel:
        try:
            channel = (await self._api.conversations_info(channel=id))["channel"]
        except ApiError as error:
            # A group DM is `missing_scope`: the app doesn't ask for `mpim:read`.
            if error.code in {"channel_not_found", "missing_scope", "team_access_not_granted"}:
                return Channel(id)
            raise
        return Channel(
            name=channel.get("name") or id,
            joined=channel.get("is_member", False),
            public=not channel.get("is_private", True),
            shared=channel.get("is_ext_shared", True)
            or channel.get("is_pending_ext_shared", False),
            writable=not any(channel.get(flag) for flag in _NOT_WRITABLE),
        )

    async def _open(self, user: str) -> str:
        return str((await self._api.conversations_open(users=user))["channel"]["id"])

    async def _who_joined(self, channel: str) -> frozenset[str]:
        return frozenset(await every("members", self._api.conversations_members, channel=channel))

    async def _granted_teams(self, _: str) -> list[str]:
        return [team["id"] for team in await every("teams", self._api.auth_teams_list)]

    async def _group(self, id: str) -> frozenset[str]:
        """An organisation's token must name a workspace, and a group's id doesn't say which."""
        for team in await self.teams():
            try:
                answer = await self._api.usergroups_users_list(usergroup=id, team_id=team)
            except ApiError as error:
                if error.code != "no_such_subteam":
                    raise
            else:
                return frozenset(answer["users"])
        raise ApiError("usergroups.users.list", "no_such_subteam")

    async def _group_handles(self, _: str) -> dict[str, str]:
        handles: dict[str, str] = {}
        for team in await self.teams():
            groups = (await self._api.usergroups_list(team_id=team))["usergroups"]
            handles |= {group["id"]: group["handle"] for group in groups}
        return handles


def _is_member(user: Json, teams: Collection[str]) -> bool:
    if any(user.get(flag) for flag in _NOT_A_MEMBER):
        return False
    # On Enterprise Grid, `team_id` is just one of a person's workspaces.
    theirs = {user.get("team_id"), *(user.get("enterprise_user") or {}).get("teams", ())}
    return not theirs.isdisjoint(teams)
