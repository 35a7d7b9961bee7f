"""Discord's events as the conversation's: messages, `/sayso`, clicks and submissions."""

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import discord

from adapters.cards.model import opens_form
from adapters.common.formatting import without_mention
from adapters.discord import markup, sentences
from adapters.discord.address import Address
from adapters.discord.api import Api
from adapters.discord.delivery import Delivery
from adapters.discord.exchanges import Exchange, Exchanges
from adapters.discord.install import COMMAND
from adapters.discord.responder import Responder
from adapters.platform import Click, DeliveryError, Event, Message, Receiver, Submission
from routing.people import DIRECT, ChatUser, Origin

FORM_SECONDS = 2.5
"""How long a click may wait for its form before it is acknowledged without one."""
_LOOKUPS = 10


class Intake:
    """discord.py runs each handler in a task of its own, so waiting here delays nobody."""

    def __init__(
        self, receive: Receiver, api: Api, delivery: Delivery, exchanges: Exchanges
    ) -> None:
        self._receive = receive
        self._api = api
        self._delivery = delivery
        self._exchanges = exchanges

    async def on_message(self, message: discord.Message) -> None:
        if message.author.bot or message.webhook_id or message.is_system():
            return
        words = await self._addressed(message)
        if words is None:
            return
        address = Address(message.channel.id, message.id, request=True)
        server = message.guild.id if message.guild else getattr(message.channel, "guild_id", None)
        origin = _origin(message.author, message.channel, address, server)

        async def read() -> Event:
            names = {user.id: user.name for user in message.mentions}
            text, people = markup.as_typed(words, names, message.guild, markdown=True)
            hint = ""
            if server and not message.content:
                hint = sentences.ROLE_HINT if _own_role(message) else sentences.REPLY_HINT
            placed = await self._placed(origin, message.channel)
            exchange = Exchange(message.id)
            if replied_to := _replied_to(message):
                exchange = await self._exchanges.find(replied_to)
            await self._exchanges.note(message.id, exchange._replace(asker=message.author.id))
            return Message(
                origin=placed,
                text=text,
                sent_at=message.created_at.timestamp(),
                thread=str(address.channel),
                exchange=_exchange(placed, address, exchange),
                mentions=people,
                hint=hint,
            )

        if task := await self._receive(str(message.id), origin, read):
            await asyncio.wait([task])

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        if interaction.channel is None or _is_abroad(interaction):
            return
        data: Mapping[str, Any] = interaction.data or {}
        address = Address(
            interaction.channel.id,
            request=True,
            interaction=interaction.id,
            token=interaction.token,
        )
        if interaction.message:
            address = address._replace(message=interaction.message.id, request=False)
            await self._control(interaction, address, data)
        elif data.get("name") == COMMAND["name"]:
            await self._command(interaction, address, data)

    async def _command(
        self, interaction: discord.Interaction, address: Address, data: Mapping[str, Any]
    ) -> None:
        origin = _origin(interaction.user, interaction.channel, address, interaction.guild_id)
        words = "".join(option["value"] for option in data.get("options", ()))

        async def read() -> Event:
            self._delivery.unanswered.add(interaction.id)
            await Responder(self._api, interaction).defer()
            names = await self._usernames(words, _people(data))
            text, people = markup.as_typed(words, names, interaction.guild, markdown=False)
            await self._exchanges.note(
                interaction.id, Exchange(interaction.id, interaction.user.id)
            )
            return Message(
                origin=origin,
                text=text,
                sent_at=interaction.created_at.timestamp(),
                thread=str(address.channel),
                exchange=_exchange(origin, address, Exchange(interaction.id)),
                mentions=people,
            )

        if task := await self._receive(str(interaction.id), origin, read):
            await asyncio.wait([task])
        if interaction.id in self._delivery.unanswered:
            # The conversation chose silence, and the placeholder would say "thinking" for good.
            self._delivery.unanswered.discard(interaction.id)
            with suppress(DeliveryError):
                async with self._api.calling():
                    await interaction.delete_original_response()

    async def _control(
        self, interaction: discord.Interaction, address: Address, data: Mapping[str, Any]
    ) -> None:
        control = ":".join([data["custom_id"], *data.get("values", ())])
        submitted = interaction.type is discord.InteractionType.modal_submit
        # A form has to be the first response, so such a click is not deferred.
        waits = opens_form(control) and not submitted
        if waits:
            address = Address(address.channel, address.message)  # Its token can't edit yet.
        origin = _origin(interaction.user, interaction.channel, address, interaction.guild_id)
        responder = Responder(self._api, interaction)

        async def read() -> Event:
            if not waits:
                await responder.defer()
            thread = str(address.channel)
            exchange = _exchange(origin, address, await self._exchanges.find(address.message))
            if not submitted:
                return Click(origin, control, responder, thread=thread, exchange=exchange)
            return Submission(
                origin=origin,
                control=control,
                values=_values(data),
                interaction=responder,
                mentions=_people(data),
                thread=thread,
                exchange=exchange,
            )

        clock = asyncio.get_running_loop().time
        deadline = clock() + FORM_SECONDS
        if task := await self._receive(str(interaction.id), origin, read):
            if waits:
                await asyncio.wait([task], timeout=deadline - clock())
                await responder.defer()
            await asyncio.wait([task])

    async def _addressed(self, message: discord.Message) -> str | None:
        """What a message says to the bot; `None` if it isn't for the bot."""
        me = self._api.client.user
        if me is None:
            return None
        content = message.content
        mention = f"<@!?{me.id}>"
        if me in message.mentions and re.search(mention, content):
            return without_mention(content, mention)
        if role := _own_role(message):
            return without_mention(content, role.mention)
        if isinstance(message.channel, discord.DMChannel):
            return content
        card = message.reference.resolved if message.reference else None
        if not isinstance(card, discord.Message) or card.author.id != me.id:
            return None
        if _asks_question(card) or await self._follows_up(message, card):
            return content
        return None

    async def _follows_up(self, reply: discord.Message, card: discord.Message) -> bool:
        """Replies ping by default, so only the asker's own count: the rest is talk among people."""
        if reply.content.startswith("<@"):  # It speaks to someone else.
            return False
        # Text is withheld when the ping is turned off, and always under a command's card.
        if not reply.content and card.interaction_metadata is None:
            return False
        return (await self._exchanges.find(card.id)).asker == reply.author.id

    async def _placed(self, origin: Origin, channel: discord.abc.Messageable) -> Origin:
        """A channel that the gateway hasn't described may be a thread, with a parent."""
        if not isinstance(channel, discord.PartialMessageable):
            return origin
        async with self._api.calling() as client:
            fetched = await client.fetch_channel(channel.id)
        return replace(origin, channel=_place(fetched), readers=_readers(fetched))

    async def _usernames(self, words: str, known: Mapping[str, ChatUser]) -> dict[int, str]:
        names = {int(person.id): person.name for person in known.values()}
        unknown = {int(id) for id in markup.USER.findall(words)} - names.keys()
        for id in sorted(unknown)[:_LOOKUPS]:
            with suppress(DeliveryError):  # Left as markup, which names nobody.
                async with self._api.calling() as client:
                    names[id] = (await client.fetch_user(id)).name
        return names


def _origin(user: discord.abc.User, channel: Any, address: Address, server: int | None) -> Origin:
    return Origin(
        account=f"discord:{user.id}",
        channel=_place(channel),
        address=str(address),
        link=address.link(server),
        readers=_readers(channel),
    )


def _readers(channel: Any) -> str:
    if isinstance(channel, discord.Thread) and channel.is_private():
        return f"discord:{channel.id}"
    return _place(channel)


def _place(channel: Any) -> str:
    if isinstance(channel, discord.DMChannel):
        return DIRECT
    if isinstance(channel, discord.Thread):
        return f"discord:{channel.parent_id}"
    return f"discord:{channel.id}"


def _exchange(origin: Origin, address: Address, exchange: Exchange) -> str:
    """The address of the first message. Nothing in a DM, where all messages belong together."""
    if origin.channel == DIRECT:
        return ""
    channel = int(origin.channel.removeprefix("discord:"))
    # A thread that is sent many alerts has an exchange for each, as a channel would.
    if address.channel in (channel, exchange.channel):
        return str(Address(address.channel, exchange.first))
    # A thread has the id of the message on which it was opened.
    return str(Address(channel, address.channel))


def _replied_to(message: discord.Message) -> int | None:
    if message.type is discord.MessageType.reply and message.reference:  # A forward has one too.
        return message.reference.message_id
    return None


def _own_role(message: discord.Message) -> discord.Role | None:
    """The role that Discord made for the bot, under the same name, if it is mentioned."""
    for role in message.role_mentions:
        if role.managed and role in role.guild.me.roles:
            return role
    return None


def _asks_question(card: discord.Message) -> bool:
    controls = (control for row in card.components for control in getattr(row, "children", ()))
    return any((control.custom_id or "").startswith("dismiss:") for control in controls)


def _is_abroad(interaction: discord.Interaction) -> bool:
    """Whether it comes from a place that the bot isn't in, through someone's own install."""
    if interaction.guild_id is None:
        return interaction.context.private_channel
    return interaction.is_user_integration() and not interaction.is_guild_integration()


def _people(data: Mapping[str, Any]) -> dict[str, ChatUser]:
    users = data.get("resolved", {}).get("users", {})
    people = (ChatUser(f"discord:{id}", user["username"]) for id, user in users.items())
    return {str(person): person for person in people}


def _values(data: Mapping[str, Any]) -> dict[str, tuple[str, ...]]:
    values = {}
    for label in data["components"]:
        box = label["component"]
        given = box.get("values") or []
        if box.get("value"):
            given = [box["value"]]
        if box["type"] == discord.ComponentType.user_select.value:
            given = [f"discord:{id}" for id in given]
        values[box["custom_id"]] = tuple(given)
    return values
