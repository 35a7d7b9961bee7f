"""Posting and editing cards: by an interaction's token while it lasts, else in the channel."""

import hmac
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import astuple

import discord
from discord.http import handle_message_parameters
from discord.webhook.async_ import async_context

from adapters.cards.model import Card
from adapters.discord import sentences
from adapters.discord.address import Address
from adapters.discord.api import (
    ARCHIVED,
    MISSING_PERMISSION,
    NO_ACCESS,
    NO_HISTORY,
    Api,
    DiscordError,
)
from adapters.discord.render import Rendered, render
from adapters.platform import DeliveryError
from routing.errors import StoreError
from routing.store.connection import Store

_NONCE_SECONDS = 3600
"""Longer than Discord remembers a nonce, which is "a few minutes"."""


class Delivery:
    def __init__(self, api: Api, store: Store) -> None:
        self._api = api
        self._store = store
        self.unanswered: set[int] = set()
        """Commands in flight in this process for which no card has been offered yet."""

    async def post(self, beside: Address, card: Card) -> Address:
        self.unanswered.discard(beside.interaction)
        rendered = render(card)
        # Filling a command's placeholder is an edit, and an edit notifies nobody.
        if beside.request and not card.ping:
            message = await self._edit_by_token(beside, rendered)
            if message:
                return beside._replace(message=message, request=False)
        try:
            return await self._send_once(beside, rendered)
        except DiscordError as error:
            if error.code != NO_ACCESS or not beside.has_live_token:
                raise
        return await self._follow_up(beside, rendered)

    async def edit(self, address: Address, card: Card) -> None:
        rendered = render(card)
        if await self._edit_by_token(address, rendered):
            return
        if not address.message or address.request:
            raise DeliveryError("There is no card there to edit.", permanent=True)

        async def edit(rendered: Rendered) -> discord.Message:
            async with self._api.calling() as client:
                channel = client.get_partial_messageable(address.channel)
                return await channel.get_partial_message(address.message).edit(**rendered.to_edit())

        try:
            await _file_permitting(edit, rendered)
        except DiscordError as error:
            if error.code != ARCHIVED:
                raise
            async with self._api.calling() as client:
                await client.http.edit_channel(address.channel, archived=False)
            await _file_permitting(edit, rendered)

    async def _edit_by_token(self, address: Address, rendered: Rendered) -> int | None:
        """Works without channel permissions, and on messages that only one person sees."""
        if not address.has_live_token:
            return None
        try:
            async with self._api.calling() as client:
                hook = discord.Webhook.partial(
                    client.application_id or 0, address.token, client=client
                )
                # The public way to this route is an `Interaction`, which can't be stored.
                with handle_message_parameters(**rendered.to_edit()) as body:
                    edited = await async_context.get().edit_original_interaction_response(
                        hook.id, address.token, session=hook.session, **body._asdict()
                    )
        except DiscordError as error:
            if error.permanent:
                return None
            raise
        return int(edited["id"])

    async def _follow_up(self, beside: Address, rendered: Rendered) -> Address:
        """A message through an interaction's token, which needs no access to the channel."""
        async with self._api.calling() as client:
            hook = discord.Webhook.partial(client.application_id or 0, beside.token, client=client)
            sent = await hook.send(wait=True, **rendered.to_post())
        return Address(beside.channel, sent.id)

    async def _send_once(self, beside: Address, rendered: Rendered) -> Address:
        """With a nonce that any replica's retry repeats, so Discord keeps one message and file."""
        card = rendered.card
        if beside.request:
            return await self._send(beside, rendered, self._digest(beside, card))
        # A schedule may rightly post the same card again, so each success changes the nonce.
        name = f"discord-posted:{self._digest(beside, card)}"
        last = None
        with suppress(StoreError):
            last = await self._store.get(name)
        posted = await self._send(beside, rendered, self._digest(beside, card, last))
        with suppress(StoreError):
            await self._store.put(name, str(posted).encode(), _NONCE_SECONDS)
        return posted

    async def _send(self, beside: Address, rendered: Rendered, nonce: str) -> Address:
        try:
            sent = await _file_permitting(lambda r: self._reply(beside, r, nonce), rendered)
            if sent.embeds:
                return Address(beside.channel, sent.id)
            # The embed was dropped and the rest kept: no buttons may stand without their call.
            async with self._api.calling():
                await sent.delete()
        except DiscordError as error:
            if error.code != MISSING_PERMISSION:
                raise
        async with self._api.calling() as client:
            channel = client.get_partial_messageable(beside.channel)
            await channel.send(f"{rendered.title}\n{sentences.NO_EMBEDS}", nonce=f"{nonce}!")
        raise DiscordError(403, MISSING_PERMISSION)

    async def _reply(self, beside: Address, rendered: Rendered, nonce: str) -> discord.Message:
        keywords = rendered.to_post()
        if beside.message:
            keywords["reference"] = discord.MessageReference(
                message_id=beside.message, channel_id=beside.channel, fail_if_not_exists=False
            )
        try:
            async with self._api.calling() as client:
                channel = client.get_partial_messageable(beside.channel)
                return await channel.send(nonce=nonce, **keywords)
        except DiscordError as error:
            if error.code != NO_HISTORY or not beside.message:
                raise
        return await self._reply(Address(beside.channel), rendered, nonce)

    def _digest(self, beside: Address, card: Card, last: bytes | None = None) -> str:
        """Keyed, so that it tells someone who reads Redis nothing about the card."""
        subject = ascii((str(beside), astuple(card), last)).encode()
        return hmac.new(self._api.token.encode(), subject, "sha256").hexdigest()[:24]


async def _file_permitting(
    show: Callable[[Rendered], Awaitable[discord.Message]], rendered: Rendered
) -> discord.Message:
    """An action that has run must say so, even where its output can't be attached."""
    try:
        return await show(rendered)
    except DiscordError as error:
        if error.code != MISSING_PERMISSION or not rendered.file:
            raise
    return await show(rendered.without_file())
