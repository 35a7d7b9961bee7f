"""Slack as a `Connection`."""

from collections.abc import Mapping, Sequence
from itertools import count

import structlog

from adapters.cards.model import Card
from adapters.common.backoff import back_off
from adapters.platform import DeliveryError, Receiver
from adapters.slack import checks
from adapters.slack.address import Address
from adapters.slack.api import Api
from adapters.slack.delivery import Delivery
from adapters.slack.directory import SlackDirectory
from adapters.slack.endpoint import EventEndpoint
from adapters.slack.intake import Intake
from adapters.slack.sockets import Sockets
from routing.errors import SetupError
from routing.people import Origin
from routing.store.connection import Store

log = structlog.get_logger()


class Slack:
    """Takes events over Socket Mode given an app token, and otherwise at `host:port`."""

    name = "slack"
    max_inputs = 99
    max_options = 100

    def __init__(
        self,
        *,
        bot_token: str,
        app_token: str | None,
        signing_secret: str | None,
        api_url: str | None,
        host: str,
        port: int,
        store: Store,
        channels: Mapping[str, Sequence[str]],
    ) -> None:
        self._bot_token = bot_token
        self._app_token = app_token
        self._channels = channels
        self._api = Api(bot_token, api_url)
        self._directory = SlackDirectory(self._api)
        self._delivery = Delivery(self._api, self._directory, store)
        self._transport: Sockets | EventEndpoint | None = None
        if app_token:
            self._transport = Sockets(self._api, app_token)
        elif signing_secret and signing_secret.strip():
            self._transport = EventEndpoint(signing_secret, host, port)

    @property
    def ready(self) -> bool:
        return self._transport is not None and self._transport.ready

    async def check(self) -> list[str]:
        self._checked_transport()
        warnings = await checks.check_bot_token(self._api)
        if self._app_token:
            await checks.socket_url(self._api, self._app_token)
        await checks.check_workspaces(self._directory)
        return warnings + await checks.check_channels(self._directory, self._channels)

    async def own_account(self) -> str:
        self._checked_transport()
        await checks.check_bot_token(self._api)
        return f"slack:{(await self._directory.installation()).bot}"

    async def listen(self, receive: Receiver) -> None:
        transport = self._checked_transport()
        for failures in count():
            await back_off(failures)
            try:
                await checks.check_bot_token(self._api)
                installation = await self._directory.installation()
                break
            except DeliveryError as error:
                log.warning("slack.unreachable", reason=str(error))
        intake = Intake(receive, installation, self._api, self._directory, self._delivery)
        await transport.serve(intake.app())

    async def close(self) -> None:
        await self._api.close()

    async def post(self, beside: str, card: Card) -> str:
        return str(await self._delivery.post(Address.parse(beside), card))

    async def edit(self, address: str, card: Card) -> None:
        await self._delivery.edit(Address.parse(address), card)

    async def whisper(self, beside: str, account: str, card: Card) -> None:
        await self._delivery.privately(Address.parse(beside), account.removeprefix("slack:"), card)

    async def is_shared(self, origin: Origin) -> bool:
        user = origin.account.removeprefix("slack:")
        return (await self._directory.place(Address.parse(origin.address), user)).shared

    def locate(self, channel: str) -> str:
        return str(Address(channel.removeprefix("slack:")))

    async def belongs(self, account: str, group: str) -> bool:
        return await self._directory.belongs(account, group)

    async def timezone(self, account: str) -> str | None:
        return await self._directory.timezone(account)

    async def can_see(self, origin: Origin, approvers: Sequence[str], needed: int = 1) -> bool:
        return await self._directory.can_see(origin, approvers, needed)

    def _checked_transport(self) -> Sockets | EventEndpoint:
        checks.check_kinds(self._bot_token, self._app_token)
        if self._transport is None:
            raise SetupError(
                "Slack has no way to reach the bot. Set SLACK_APP_TOKEN for Socket Mode, "
                "or SLACK_SIGNING_SECRET for HTTP."
            )
        return self._transport
