"""Who is in a server or has a role, asked over HTTP: it needs no privileged intent."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

import discord

from adapters.common.cache import Cache
from adapters.discord.address import Address, parse_entry
from adapters.discord.api import Api
from adapters.discord.places import fetch_place
from adapters.platform import DeliveryError
from routing.errors import DirectoryError
from routing.people import DIRECT, Origin, is_group


async def fetch_servers(client: discord.Client) -> list[discord.Guild]:
    """The bot's servers, with their roles."""
    return [await client.fetch_guild(server.id) async for server in client.fetch_guilds(limit=None)]


class DiscordDirectory:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._members: Cache[frozenset[int] | None] = Cache()
        self._roles: Cache[dict[int, int]] = Cache()

    async def belongs(self, account: str, group: str) -> bool:
        who, user = parse_entry(account)
        kind, id = parse_entry(group)
        if who != "user" or kind not in {"server", "role"}:
            return False
        server = await self._server_of(id) if kind == "role" else id
        # The role that shares its server's id is @everyone, which a slip mustn't let in.
        if server is None or (kind == "role" and server == id):
            return False
        roles = await self._members.get(f"{server}:{user}", self._fetch_roles)
        return roles is not None and (kind == "server" or id in roles)

    async def can_see(self, origin: Origin, approvers: Sequence[str], needed: int = 1) -> bool:
        if origin.channel == DIRECT:
            return False
        async with self._asking() as client:
            place = await fetch_place(client, Address.parse(origin.address).channel)
            if place is None:  # /sayso also works in a private channel that the bot isn't in.
                return False
            readers = 0
            for approver in set(approvers):
                if await place.is_read_by(approver):
                    readers += 1
                    # Counting a role's members takes a privileged intent, so it stands for enough.
                    if readers >= needed or is_group(approver):
                        return True
        return False

    async def _server_of(self, role: int) -> int | None:
        for server in self._api.client.guilds:
            if server.get_role(role):
                return server.id
        return (await self._roles.get("", self._fetch_role_servers)).get(role)

    async def _fetch_role_servers(self, _: str) -> dict[int, int]:
        async with self._asking() as client:
            return {role.id: s.id for s in await fetch_servers(client) for role in s.roles}

    async def _fetch_roles(self, key: str) -> frozenset[int] | None:
        async with self._asking() as client:
            with suppress(discord.NotFound):
                member = await client.http.get_member(*key.split(":"))
                if not member.get("pending"):  # Has yet to pass the server's screening.
                    return frozenset(map(int, member["roles"]))
        return None

    @asynccontextmanager
    async def _asking(self) -> AsyncIterator[discord.Client]:
        try:
            async with self._api.calling() as client:
                yield client
        except DeliveryError as error:
            raise DirectoryError(str(error)) from None
