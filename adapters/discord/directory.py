"""Who is in a server or has a role, asked over HTTP: it needs no privileged intent."""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

import discord

from adapters.common.cache import Cache
from adapters.discord.address import Address
from adapters.discord.api import Api
from adapters.platform import DeliveryError
from routing.errors import DirectoryError
from routing.people import Origin

_ENTRY = re.compile(r"discord:(?:(server|role):)?([0-9]{1,20})")


def parse_entry(entry: str) -> tuple[str, int]:
    """`user`, `server` or `role`, and its id; no kind for anything else."""
    match = _ENTRY.fullmatch(entry)
    return (match[1] or "user", int(match[2])) if match else ("", 0)


async def fetch_servers(client: discord.Client) -> list[discord.Guild]:
    """The bot's servers, with their roles."""
    return [await client.fetch_guild(server.id) async for server in client.fetch_guilds(limit=None)]


class DiscordDirectory:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._members: Cache[frozenset[int] | None] = Cache()
        self._roles: Cache[dict[int, int]] = Cache()

    async def belongs(self, account: str, group: str) -> bool:
        (who, user), (kind, id) = parse_entry(account), parse_entry(group)
        if who != "user" or kind not in {"server", "role"}:
            return False
        server = await self._server_of(id) if kind == "role" else id
        # The role that shares its server's id is @everyone, which a slip mustn't let in.
        if server is None or (kind == "role" and server == id):
            return False
        roles = await self._members.get(f"{server}:{user}", self._fetch_roles)
        return roles is not None and (kind == "server" or id in roles)

    async def can_see(self, origin: Origin, approvers: Sequence[str]) -> bool:
        if origin.channel == "dm":
            return False
        async with self._asking() as client:
            place = await client.fetch_channel(Address.parse(origin.address).channel)
            thread = place if isinstance(place, discord.Thread) else None
            channel = await client.fetch_channel(thread.parent_id) if thread else place
            if not isinstance(channel, discord.abc.GuildChannel):
                return False
            # Permissions need the server's roles, which the gateway may not have sent yet.
            channel.guild = await client.fetch_guild(channel.guild.id)
            for approver in approvers:
                with suppress(discord.NotFound):
                    if await _reads(approver, channel, thread):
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


async def _reads(
    approver: str, channel: discord.abc.GuildChannel, thread: discord.Thread | None
) -> bool:
    kind, id = parse_entry(approver)
    reader = await channel.guild.fetch_member(id) if kind == "user" else channel.guild.get_role(id)
    if reader is None or not (allowed := channel.permissions_for(reader)).view_channel:
        return False
    if thread is None or not thread.is_private() or allowed.manage_threads:
        return True
    # Listing a thread's members takes a privileged intent, so a role can't be shown to be in it.
    return kind == "user" and bool(await thread.fetch_member(id))
