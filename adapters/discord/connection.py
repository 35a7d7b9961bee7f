"""Discord as a `Connection`."""

from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from itertools import count
from typing import Any

import discord
import structlog

from adapters.cards.model import Card
from adapters.common.backoff import back_off
from adapters.discord import checks, render
from adapters.discord.address import Address, parse_entry
from adapters.discord.api import Api, DiscordError
from adapters.discord.delivery import Delivery
from adapters.discord.directory import DiscordDirectory, fetch_servers
from adapters.discord.exchanges import Exchange, Exchanges
from adapters.discord.gateway import Gateway
from adapters.discord.install import COMMAND
from adapters.discord.intake import Intake
from adapters.platform import DeliveryError, Receiver
from routing.errors import SetupError
from routing.people import Origin
from routing.store.connection import Store

log = structlog.get_logger()


class Discord:
    """`groups`, `approvers` and `channels` are those of `Setup`, for `check` to try."""

    name = "discord"
    max_inputs = render.MAX_INPUTS
    max_options = render.MAX_OPTIONS

    def __init__(
        self,
        *,
        token: str,
        store: Store,
        groups: Sequence[str],
        approvers: Sequence[str] = (),
        channels: Iterable[str] = (),
    ) -> None:
        self._api = Api(token)
        self._groups = tuple(dict.fromkeys(groups))
        self._approvers = approvers
        self._channels = tuple(channels)
        self._delivery = Delivery(self._api, store)
        self._exchanges = Exchanges(store)
        self._directory = DiscordDirectory(self._api)
        self._gateway = Gateway(self._api)
        self.client = self._api.client

    @property
    def ready(self) -> bool:
        return self._gateway.ready

    async def check(self) -> list[str]:
        async with self._inspecting() as (application, servers):
            me = self.client.user.id if self.client.user else application.id
            faults = checks.unknown_groups(application, servers, self._groups)
            faults += await checks.closed_channels(self.client, me, self._channels)
            if faults:
                raise SetupError("\n".join(faults))
            return await checks.warnings(application, servers, me, self._approvers)

    async def own_account(self) -> str:
        with _naming_bad_token(self._api.token):
            async with self._api.calling() as client:
                return f"discord:{client.application_id}"

    async def listen(self, receive: Receiver) -> None:
        for failures in count(1):
            try:
                async with self._inspecting() as (application, servers):
                    # A role that has been deleted lets nobody in, and needn't stop the others.
                    for problem in checks.unknown_groups(application, servers, self._groups):
                        log.warning("discord.unknown_group", reason=problem)
                break
            except DeliveryError as error:
                log.warning("discord.unreachable", reason=str(error))
                await back_off(failures)
        await self._sync_command(application.id)
        intake = Intake(receive, self._api, self._delivery, self._exchanges)
        self.client.event(intake.on_message)
        self.client.event(intake.on_interaction)
        await self._gateway.run()

    async def close(self) -> None:
        await self.client.close()

    async def post(self, beside: str, card: Card) -> str:
        address = Address.parse(beside)
        posted = await self._delivery.post(address, card)
        if answered := address.message or address.interaction:
            await self._exchanges.note(posted.message, await self._exchanges.find(answered))
        else:
            own = Exchange(posted.message, channel=posted.channel)
            await self._exchanges.note(posted.message, own)
        return str(posted)

    async def edit(self, address: str, card: Card) -> None:
        await self._delivery.edit(Address.parse(address), card)

    async def whisper(self, beside: str, account: str, card: Card) -> None:
        """Discord shows a message to one person only in answer to their click."""

    async def is_shared(self, origin: Origin) -> bool:
        return False

    def locate(self, channel: str) -> str:
        return str(Address(parse_entry(channel)[1]))

    async def belongs(self, account: str, group: str) -> bool:
        return await self._directory.belongs(account, group)

    async def timezone(self, account: str) -> str | None:
        return None

    async def can_see(self, origin: Origin, approvers: Sequence[str], needed: int = 1) -> bool:
        return await self._directory.can_see(origin, approvers, needed)

    @asynccontextmanager
    async def _inspecting(self) -> AsyncIterator[tuple[discord.AppInfo, list[discord.Guild]]]:
        with _naming_bad_token(self._api.token):
            async with self._api.calling() as client:
                application = await client.application_info()
                servers = await fetch_servers(client)
                checks.refuse_unworkable(application, servers, self._groups)
                yield application, servers

    async def _sync_command(self, application: int) -> None:
        try:
            async with self._api.calling() as client:
                if not _holds(await client.http.get_global_commands(application), [COMMAND]):
                    commands: list[Any] = [COMMAND]
                    await client.http.bulk_upsert_global_commands(application, commands)
        except DeliveryError as error:
            log.warning("discord.command_not_synced", reason=str(error))


@contextmanager
def _naming_bad_token(token: str) -> Iterator[None]:
    token = token.strip()
    if not (token and token.isascii() and token.isprintable()):
        raise SetupError(checks.BAD_TOKEN)
    try:
        yield
    except DiscordError as error:
        if error.status == 401:
            raise SetupError(checks.BAD_TOKEN) from None
        raise


def _holds(theirs: Any, ours: Any) -> bool:
    """Equal, but for the keys that Discord adds."""
    if isinstance(ours, Mapping):
        return all(_holds(theirs.get(key), value) for key, value in ours.items())
    if isinstance(ours, list):
        return len(theirs or ()) == len(ours) and all(map(_holds, theirs, ours))
    return bool(theirs == ours)
