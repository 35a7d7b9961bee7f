"""What Slack knows of people, groups and channels."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from adapters.common.cache import Cache
from adapters.platform import DeliveryError
from adapters.slack.address import Address
from adapters.slack.api import Api, Json, RefusedError
from routing.errors import DirectoryError
from routing.people import Origin

GROUP = "slack:group:"
MEMBERS = "slack:members"
SLACKBOT = "USLACKBOT"
GLANCE_SECONDS = 1
"""The wait for a look-up that has a safe default. A click's form must open within 3 seconds."""
_NOT_A_MEMBER = ("is_bot", "is_app_user", "is_restricted", "is_ultra_restricted", "is_stranger")


@dataclass(frozen=True)
class Workspace:
    team: str
    url: str
    bot: str


@dataclass(frozen=True)
class _User:
    name: str
    active: bool = False
    member: bool = False
    timezone: str | None = None


@dataclass(frozen=True)
class _Channel:
    """The defaults are what is assumed of a channel that the bot can't see."""

    name: str
    joined: bool = False
    public: bool = False
    shared: bool = True


class SlackDirectory:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._workspace: Workspace | None = None
        self._users = Cache[_User]()
        self._channels = Cache[_Channel]()
        self._direct = Cache[str]()
        self._groups = Cache[frozenset[str]]()
        self._rosters = Cache[frozenset[str]](size=200)
        self._handles = Cache[dict[str, str]]()

    async def workspace(self) -> Workspace:
        if self._workspace is None:
            answer = await self._api.call("auth.test")
            self._workspace = Workspace(answer["team_id"], answer["url"], answer["user_id"])
        return self._workspace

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

    async def can_see(self, origin: Origin, approvers: Sequence[str]) -> bool:
        address = Address.parse(origin.address)
        if address.ephemeral or address.channel.startswith("D"):
            return False
        try:
            channel = await self._channels.get(address.channel, self._channel)
            if channel.public:
                return channel.joined or not address.response_url
            if not channel.joined:
                return False
            for user in await self._rosters.get(address.channel, self._roster):
                for approver in approvers:
                    # The requester is nobody's second pair of eyes.
                    if f"slack:{user}" != origin.account and await self._includes(approver, user):
                        return True
        except DeliveryError as error:
            raise DirectoryError(str(error)) from None
        return False

    async def direct_channel(self, user: str) -> str:
        return await self._direct.get(user, self._open)

    async def place(self, address: Address, user: str) -> tuple[bool, bool]:
        """Whether this is the user's DM with the bot, and whether outsiders may be reading."""
        try:
            async with asyncio.timeout(GLANCE_SECONDS):
                if address.channel.startswith("D"):
                    direct = address.direct or address.channel == await self.direct_channel(user)
                    return direct, not direct
                return False, (await self._channels.get(address.channel, self._channel)).shared
        except (DeliveryError, TimeoutError):
            return False, True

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
                return (await self._channels.get(id, self._channel)).name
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
            user = (await self._api.call("users.info", user=id))["user"]
        except RefusedError as error:
            if error.code in {"user_not_found", "user_not_visible"}:
                return _User(id)
            raise
        active = not user.get("deleted")
        member = active and id != SLACKBOT and _is_member(user, (await self.workspace()).team)
        return _User(user.get("name") or id, active, member, user.get("tz"))

    async def _channel(self, id: str) -> _Channel:
        try:
            channel = (await self._api.call("conversations.info", channel=id))["channel"]
        except RefusedError as error:
            # A group DM is `missing_scope`: the app doesn't ask for `mpim:read`.
            if error.code in {"channel_not_found", "missing_scope"}:
                return _Channel(id)
            raise
        return _Channel(
            name=channel.get("name") or id,
            joined=channel.get("is_member", False),
            public=not channel.get("is_private", True),
            shared=channel.get("is_ext_shared", True)
            or channel.get("is_pending_ext_shared", False),
        )

    async def _open(self, user: str) -> str:
        return str((await self._api.call("conversations.open", users=user))["channel"]["id"])

    async def _group(self, id: str) -> frozenset[str]:
        return frozenset((await self._api.call("usergroups.users.list", usergroup=id))["users"])

    async def _group_handles(self, _: str) -> dict[str, str]:
        groups = (await self._api.call("usergroups.list"))["usergroups"]
        return {group["id"]: group["handle"] for group in groups}

    async def _roster(self, channel: str) -> frozenset[str]:
        members: set[str] = set()
        cursor = ""
        while True:
            page = await self._api.call(
                "conversations.members", channel=channel, limit="999", cursor=cursor
            )
            members.update(page["members"])
            if not (cursor := page.get("response_metadata", {}).get("next_cursor", "")):
                return frozenset(members)


def _is_member(user: Json, team: str) -> bool:
    # On Enterprise Grid, `team_id` is just one of a person's workspaces.
    teams = [user.get("team_id"), *(user.get("enterprise_user") or {}).get("teams", ())]
    return team in teams and not any(user.get(flag) for flag in _NOT_A_MEMBER)
