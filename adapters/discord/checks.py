"""Whether the application, its servers and the settings fit together."""

from collections.abc import Sequence

import discord

from adapters.discord.address import parse_entry
from adapters.discord.install import PERMISSIONS, invite_link
from adapters.discord.places import fetch_place
from routing.errors import SetupError

BAD_TOKEN = (
    "Discord refused DISCORD_TOKEN. In the developer portal, open Bot, press Reset Token, and "
    "use that token: not the client secret or the public key."
)


def refuse_unworkable(
    application: discord.AppInfo, servers: Sequence[discord.Guild], groups: Sequence[str]
) -> None:
    if application.interactions_endpoint_url:
        raise SetupError(
            "Discord sends this application's clicks to a URL instead of to the bot. In the "
            "developer portal, under General Information, clear Interactions Endpoint URL."
        )
    for server in servers:
        if (entry := f"discord:role:{server.id}") in groups:
            raise SetupError(
                f"{entry} is @everyone. To allow the whole server, write "
                f"discord:server:{server.id}; otherwise copy the id of the role that you mean."
            )


def unknown_groups(
    application: discord.AppInfo, servers: Sequence[discord.Guild], groups: Sequence[str]
) -> list[str]:
    known = {("server", server.id) for server in servers}
    known |= {("role", role.id) for server in servers for role in server.roles}
    return [
        f"{group} isn't in the bot's reach. Copy its id again, or add the bot to that server: "
        f"{invite_link(str(application.id))}"
        for group in groups
        if parse_entry(group) not in known
    ]


async def closed_channels(client: discord.Client, me: int, channels: Sequence[str]) -> list[str]:
    """Why the bot can't post in channels where it has to."""
    faults = []
    for channel in channels:
        place = await fetch_place(client, parse_entry(channel)[1])
        reason: str | None = "it can't see it. Check the id, and add the bot to the channel"
        if place:
            reason = await place.why_no_cards(me)
        if reason:
            faults.append(f"The bot can't post in {channel}: {reason}.")
    return faults


async def warnings(
    application: discord.AppInfo,
    servers: Sequence[discord.Guild],
    me: int,
    approvers: Sequence[str],
) -> list[str]:
    link = invite_link(str(application.id))
    found = []
    if application.bot_public:
        found.append(
            "Anyone can add the Discord bot to their own server. In the developer portal, set "
            "Install Link to None under Installation, then turn Public Bot off under Bot."
        )
    if not servers:
        found.append(f"The Discord bot is in no server. Add it to one: {link}")
    for server in servers:
        granted = (await server.fetch_member(me)).guild_permissions
        missing = [name for name, bit in PERMISSIONS.items() if not granted.value & bit]
        if missing:
            found.append(
                f"In the Discord server {server.id}, the bot lacks {', '.join(missing)}. "
                f"Grant that in each channel that it serves, or add it again: {link}"
            )
        for role in server.roles:
            entry = f"discord:role:{role.id}"
            if entry in approvers and not (role.mentionable or granted.mention_everyone):
                found.append(
                    f"Approvers in {entry} won't be notified. In that role's settings, turn on "
                    "Allow anyone to @mention this role."
                )
    return found
