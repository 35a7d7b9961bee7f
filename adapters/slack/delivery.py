"""Getting a card to where it belongs."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from adapters.cards.model import Card, Who
from adapters.common.cache import Cache
from adapters.platform import DeliveryError
from adapters.slack import blocks
from adapters.slack.address import Address
from adapters.slack.api import Api, Json
from adapters.slack.directory import SlackDirectory
from adapters.slack.uploads import Uploads
from routing.store.connection import Store

T = TypeVar("T")
RESPONSE_URL_SECONDS = 30 * 60


class Delivery:
    def __init__(self, api: Api, directory: SlackDirectory, store: Store) -> None:
        self._api = api
        self._directory = directory
        self._uploads = Uploads(api, directory, store)
        self._progress_shown = Cache[None](RESPONSE_URL_SECONDS)

    async def post(self, beside: Address, card: Card) -> Address:
        if beside.ephemeral or (beside.response_url and _is_aside(card)):
            return await self.privately(beside, beside.user, card)
        try:
            return await self._show(card, beside, "", partial(self._post, beside))
        except DeliveryError as error:
            # A command also arrives from places that the bot hasn't joined.
            if not (error.permanent and beside.response_url):
                raise
        return await self.privately(beside, beside.user, card)

    async def edit(self, address: Address, card: Card) -> None:
        card = replace(card, ping=())
        if not address.ephemeral:
            await self._show(card, address, "", partial(self._update, address))
        elif card.tone == "waiting" and not (card.buttons or card.select):
            await self._show(card, address, address.user, partial(self._show_progress, address))
        else:
            await self.privately(address, address.user, card, replacing=True)

    async def privately(
        self, beside: Address, user: str, card: Card, *, replacing: bool = False
    ) -> Address:
        """Show a card to one person: on the spot if Slack allows, or else in a DM."""

        async def send(body: Json) -> Address:
            try:
                # An ephemeral message is gone on reload, and a DM is private already.
                if not beside.direct:
                    return await self._post_ephemeral(beside, user, body, replacing)
            except DeliveryError as error:
                if not error.permanent:
                    raise
            return await self._post(Address(await self._directory.direct_channel(user)), body)

        return await self._show(card, beside, user, send)

    async def _show(
        self, card: Card, beside: Address, reader: str, send: Callable[[Json], Awaitable[T]]
    ) -> T:
        """Send a card as a message. `reader` is given if it is for one person alone."""
        names = await self._directory.names(blocks.named(card))
        if not blocks.overflows(card):
            return await send(blocks.message(card, names))
        # The file goes first: if it has to be tried again, no card has been posted twice.
        async with self._uploads.sent(card.output, beside, reader) as note:
            return await send(blocks.message(card, names, note))

    async def _update(self, address: Address, body: Json) -> None:
        await self._api.chat_update(channel=address.channel, ts=address.ts, **body)

    async def _show_progress(self, address: Address, body: Json) -> None:
        """A response URL takes five posts, so progress gets one and leaves room for the result."""
        respond = partial(self._api.respond, body=body | {"replace_original": True})
        await self._progress_shown.get(address.response_url, respond)

    async def _post(self, beside: Address, body: Json) -> Address:
        to = {"channel": beside.channel}
        if beside.thread:
            to["thread_ts"] = beside.thread
        # Every reply comes this way, and `chat_postMessage` only adds checks of its arguments.
        posted = await self._api.api_call("chat.postMessage", json=to | body)
        return Address.of(posted["channel"], posted["ts"], beside.thread)

    async def _post_ephemeral(
        self, beside: Address, user: str, body: Json, replacing: bool
    ) -> Address:
        can_respond = bool(beside.response_url) and beside.user == user
        # Slack documents a response URL's `thread_ts` only for replies that everyone sees.
        if can_respond and (replacing or not beside.open_thread):
            # Slack's default is to overwrite the card that was clicked, for everyone.
            how = {"response_type": "ephemeral", "replace_original": replacing}
            await self._api.respond(beside.response_url, body | how)
        else:
            await self._api.chat_postEphemeral(
                channel=beside.channel, user=user, thread_ts=beside.open_thread or None, **body
            )
        return beside._replace(ephemeral=can_respond)


def _is_aside(card: Card) -> bool:
    """A list or a refusal. Nobody else saw the command, so it would puzzle the channel."""
    names_someone = any(isinstance(part, Who) for line in card.lines for part in line)
    return not (names_someone or card.tone == "waiting")
