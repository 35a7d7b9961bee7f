"""What people and the bot may do in a channel or a thread."""

from dataclasses import dataclass

import discord
from discord.abc import GuildChannel

from adapters.discord.address import parse_entry
from adapters.discord.install import PERMISSIONS


@dataclass(frozen=True)
class GuildPlace:
    channel: GuildChannel
    """For a thread, its parent, whose permissions it has."""
    thread: discord.Thread | None

    async def is_read_by(self, entry: str) -> bool:
        """Whether an account or a role can read it."""
        kind, id = parse_entry(entry)
        server = self.channel.guild
        try:
            reader = await server.fetch_member(id) if kind == "user" else server.get_role(id)
            if reader is None:
                return False
            allowed = self.channel.permissions_for(reader)
            if not allowed.view_channel:
                return False
            if self.thread is None or not self.thread.is_private() or allowed.manage_threads:
                return True
            # Listing a thread's members takes a privileged intent, so a role can't be found in it.
            return kind == "user" and bool(await self.thread.fetch_member(id))
        except discord.NotFound:
            return False

    async def why_no_cards(self, bot: int) -> str | None:
        """What keeps the bot from posting a card here."""
        if self.thread is None and not isinstance(self.channel, discord.abc.Messageable):
            return "it takes no messages. Name a text channel or a thread"
        # A text channel's own method takes Embed Links away with Send Messages, even for threads.
        me = await self.channel.guild.fetch_member(bot)
        allowed = GuildChannel.permissions_for(self.channel, me)
        if self.thread and self.thread.locked and not allowed.manage_threads:
            return "the thread is locked. Unlock it, or name a channel"
        sending = "Send Messages in Threads" if self.thread else "Send Messages"
        needed = ("View Channels", sending, "Embed Links")
        missing = [name for name in needed if not allowed.value & PERMISSIONS[name]]
        if missing:
            return f"the bot lacks {', '.join(missing)} there. Grant that in its permissions"
        return None


async def fetch_place(client: discord.Client, id: int) -> GuildPlace | None:
    """`None` for a direct message, and for a place that is gone or hidden from the bot."""
    thread = None
    try:
        channel = await client.fetch_channel(id)
        if isinstance(channel, discord.Thread):
            thread = channel
            channel = await client.fetch_channel(thread.parent_id)
    except (discord.Forbidden, discord.NotFound):
        return None
    if not isinstance(channel, GuildChannel):
        return None
    # Permissions need the server's roles, which the gateway may not have sent yet.
    channel.guild = await client.fetch_guild(channel.guild.id)
    return GuildPlace(channel, thread)
