"""Answering a click or a submitted form."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

from adapters.cards.model import Card, Form
from adapters.platform import DeliveryError
from adapters.slack import blocks, sentences
from adapters.slack.address import Address
from adapters.slack.api import Api, ApiError
from adapters.slack.delivery import Delivery


@dataclass
class SlackInteraction:
    api: Api
    delivery: Delivery
    card: Address
    user: str
    trigger: str
    response_url: str = ""
    inputs: tuple[str, ...] = ()
    errors: asyncio.Future[Mapping[str, str]] | None = None
    """For a submission: what its ack waits for."""

    async def notify(self, card: Card) -> None:
        beside = self.card
        if self.response_url:
            beside = beside._replace(user=self.user, response_url=self.response_url)
        await self.delivery.privately(beside, self.user, card)

    async def open(self, form: Form) -> None:
        view = blocks.modal(form, str(self.card))
        try:
            await self.api.views_open(trigger_id=self.trigger, view=view)
        except DeliveryError as error:
            # Slack shows nothing itself, so the button would seem dead.
            await self.notify(_not_opened(error))
            raise

    async def review(self, errors: Mapping[str, str]) -> bool:
        if self.errors is None or self.errors.done():
            return False
        # Slack shows an error only under one of the form's inputs.
        shown = errors if errors.keys() <= set(self.inputs) else {}
        self.errors.set_result(shown)
        return bool(shown)


def _not_opened(error: DeliveryError) -> Card:
    reason = str(error)
    if isinstance(error, ApiError) and error.code == "expired_trigger_id":
        reason = sentences.FORM_TOO_SLOW
    return sentences.form_not_opened(reason)
