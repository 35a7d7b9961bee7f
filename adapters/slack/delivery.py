"""Getting a card to where it belongs."""

from dataclasses import replace

import structlog

from adapters.cards.model import Card, Who
from adapters.common.cache import Cache
from adapters.platform import DeliveryError
from adapters.slack import blocks
from adapters.slack.address import Address
from adapters.slack.api import Api, Json
from adapters.slack.directory import SlackDirectory

log = structlog.get_logger()

RESPONSE_URL_SECONDS = 30 * 60


class Delivery:
    def __init__(self, api: Api, directory: SlackDirectory) -> None:
        self._api = api
        self._directory = directory
        self._progress_shown = Cache[None](RESPONSE_URL_SECONDS)

    async def post(self, beside: Address, card: Card) -> Address:
        if not (beside.ephemeral or (beside.response_url and _is_aside(card))):
            try:
                return await self._post(beside, await self._render(card, beside))
            except DeliveryError as error:
                # A command also arrives from places that the bot hasn't joined.
                if not (error.permanent and beside.response_url):
                    raise
        return await self.privately(beside, beside.user, card)

    async def edit(self, address: Address, card: Card) -> None:
        card = replace(card, ping=())
        if not address.ephemeral:
            body = await self._render(card, address)
            await self._api.send(
                "chat.update", {"channel": address.channel, "ts": address.ts} | body
            )
        elif card.tone == "waiting" and not (card.buttons or card.select):
            # A response URL takes five posts, so progress gets one and leaves room for the result.
            body = await self._render(card, address) | {"replace_original": True}
            await self._progress_shown.get(
                address.response_url, lambda url: self._api.respond(url, body)
            )
        else:
            await self.privately(address, address.user, card, replacing=True)

    async def privately(
        self, beside: Address, user: str, card: Card, *, replacing: bool = False
    ) -> Address:
        """Show a card to one person: on the spot if Slack allows, or else in a DM."""
        body = await self._render(card, beside, reader=user)
        if beside.open_thread:
            body["thread_ts"] = beside.open_thread
        try:
            if beside.response_url and beside.user == user:
                # Slack's default is to overwrite the card that was clicked, for everyone.
                how = {"response_type": "ephemeral", "replace_original": replacing}
                await self._api.respond(beside.response_url, body | how)
                return beside._replace(ephemeral=True)
            # An ephemeral message is gone on reload, and a DM is private already.
            if not beside.direct:
                to = {"channel": beside.channel, "user": user}
                await self._api.send("chat.postEphemeral", body | to)
                return beside
        except DeliveryError as error:
            if not error.permanent:
                raise
        body.pop("thread_ts", None)
        return await self._post(Address(await self._directory.direct_channel(user)), body)

    async def _post(self, beside: Address, body: Json) -> Address:
        to = {"channel": beside.channel} | ({"thread_ts": beside.thread} if beside.thread else {})
        posted = await self._api.send("chat.postMessage", to | body)
        return Address.of(posted["channel"], posted["ts"], beside.thread)

    async def _render(self, card: Card, beside: Address, reader: str = "") -> Json:
        reader = reader or (beside.user if beside.ephemeral else "")
        # The file goes first: if it has to be tried again, no card has been posted twice.
        note = await self._upload(card, beside, reader) if blocks.overflows(card) else ""
        return blocks.message(card, await self._directory.names(blocks.named(card)), note)

    async def _upload(self, card: Card, beside: Address, reader: str) -> str:
        """Send a card's output as a file, to its only reader if it has one, and say where."""
        try:
            to = Address(await self._directory.direct_channel(reader)) if reader else beside
            content = card.output.encode(errors="backslashreplace")
            await self._api.upload(to.channel, to.thread, "output.txt", content)
        except DeliveryError as error:
            if not error.permanent:
                raise
            log.warning("slack.file_refused", reason=str(error))
            return f"This is only the start of the output: its file couldn't be sent. {error}"
        return f"The whole output is in output.txt{', in your DM with me' if reader else ''}."


def _is_aside(card: Card) -> bool:
    """A list or a refusal. Nobody else saw the command, so it would puzzle the channel."""
    names_someone = any(isinstance(part, Who) for line in card.lines for part in line)
    return not (names_someone or card.tone == "waiting")
