"""Answering an interaction, which takes one first response, within three seconds."""

import asyncio
from collections.abc import Mapping

import discord
import structlog

from adapters.cards.model import Card, Form
from adapters.discord import sentences
from adapters.discord.api import Api
from adapters.discord.render import modal, render
from adapters.platform import DeliveryError

log = structlog.get_logger()


class Responder:
    def __init__(self, api: Api, interaction: discord.Interaction) -> None:
        self._api = api
        self._interaction = interaction
        self._response = interaction.response
        self._first = asyncio.Lock()

    async def defer(self) -> None:
        """Acknowledge, unless that is done. If it fails, cards still arrive by the channel."""
        try:
            async with self._first, self._api.calling():
                if not self._response.is_done():
                    await self._response.defer()
        except DeliveryError as error:
            log.warning("discord.unacknowledged", reason=str(error))

    async def notify(self, card: Card) -> None:
        keywords = render(card).to_post()
        async with self._first, self._api.calling():
            if self._response.is_done():
                await self._interaction.followup.send(ephemeral=True, **keywords)
            else:
                await self._response.send_message(ephemeral=True, **keywords)

    async def open(self, form: Form) -> None:
        async with self._first, self._api.calling():
            if not self._response.is_done():
                await self._response.send_modal(modal(form))
                return
        await self.notify(sentences.TOO_SLOW)

    async def review(self, errors: Mapping[str, str]) -> bool:
        """A modal closes when it is submitted, and can't be answered with another."""
        return False
