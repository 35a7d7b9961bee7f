"""Slack's payloads as the conversation's events."""

import asyncio
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import structlog
from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.error import BoltUnhandledRequestError

from adapters.common.formatting import without_mention
from adapters.platform import Click, Message, Receiver, Submission
from adapters.slack import blocks, markup
from adapters.slack.address import Address
from adapters.slack.api import SILENT, Api, Json
from adapters.slack.delivery import Delivery
from adapters.slack.directory import SLACKBOT, Installation, SlackDirectory
from adapters.slack.interaction import SlackInteraction
from routing.people import DIRECT, ChatUser, Origin
from routing.text import visible

log = structlog.get_logger()

REVIEW_SECONDS = 2.0
"""How long a form stays open for its errors. Slack gives up on the ack after 3 seconds."""
_TYPED_BY_A_PERSON = {None, "file_share", "thread_broadcast"}
_ANY = re.compile("")


@dataclass
class Intake:
    """Bolt's listeners. Each has its event claimed, and only then acknowledges it."""

    receive: Receiver
    installation: Installation
    api: Api
    directory: SlackDirectory
    delivery: Delivery

    def app(self) -> AsyncApp:
        installed = AuthorizeResult(enterprise_id=None, team_id=None, bot_token=self.api.token)

        async def authorize() -> AuthorizeResult:
            """Left to itself, Bolt calls `auth.test` before the first ack."""
            return installed

        app = AsyncApp(
            name="slack_bolt.sayso",
            client=self.api,
            authorize=authorize,
            logger=SILENT,
            # Or Bolt acknowledges an event before its listener has claimed it.
            process_before_response=True,
            raise_error_for_unhandled_request=True,
            # The HTTP endpoint does these two itself, before Bolt parses the body.
            ssl_check_enabled=False,
            request_verification_enabled=False,
            # `_is_request` ignores every bot, and Sayso is no workflow step or assistant.
            ignoring_self_events_enabled=False,
            attaching_function_token_enabled=False,
            attaching_conversation_kwargs_enabled=False,
        )
        app.event(re.compile("^(app_mention|message)$"))(self._event)
        app.command(_ANY)(self._command)
        app.block_action(_ANY)(self._click)
        app.view_submission(_ANY)(self._submission)
        app.error(_failed)
        return app

    async def _event(self, event: Json, body: Json) -> None:
        if not self._is_request(event):
            return
        shared = body.get("is_ext_shared_channel")
        user, ts = event["user"], event["ts"]
        address = Address.of(event["channel"], ts, event.get("thread_ts"))
        origin = self._origin(address, user, shared=shared is not False)

        async def read() -> Message:
            placed = await self._placed(address, user) if shared is None else origin
            return await self._message(placed, address, event.get("text") or "", float(ts))

        await self.receive(f"{address.channel}:{ts}", origin, read)

    def _is_request(self, event: Json) -> bool:
        if event["type"] == "message" and event.get("channel_type") != "im":
            return False
        if event.get("edited") or event.get("bot_id"):
            return False
        from_a_person = event.get("user") not in {None, self.installation.bot, SLACKBOT}
        return from_a_person and event.get("subtype") in _TYPED_BY_A_PERSON

    async def _command(self, body: Json, ack: AsyncAck) -> None:
        user, sent_at = body["user_id"], time.time()
        address = Address(body["channel_id"], user=user, response_url=body["response_url"])

        async def read() -> Message:
            origin = await self._placed(address, user)
            return await self._message(origin, address, body.get("text") or "", sent_at)

        await self.receive(body["trigger_id"], self._origin(address, user), read)
        await ack()

    async def _click(self, body: Json, action: Json, ack: AsyncAck) -> None:
        user, container = body["user"]["id"], body["container"]
        control = (action.get("selected_option") or action)["value"]
        channel, response_url = container["channel_id"], body.get("response_url", "")
        thread = container.get("thread_ts") or body.get("message", {}).get("thread_ts")
        if container.get("is_ephemeral"):
            card = Address(
                channel, thread or "", user=user, ephemeral=True, response_url=response_url
            )
        else:
            card = Address.of(channel, container["message_ts"], thread)
        trigger = body["trigger_id"]
        interaction = SlackInteraction(self.api, self.delivery, card, user, trigger, response_url)

        async def read() -> Click:
            origin = await self._placed(card, user)
            return Click(origin, control, interaction, _thread(origin, card))

        await self.receive(trigger, self._origin(card, user), read)
        await ack()

    async def _submission(self, body: Json, view: Json, ack: AsyncAck) -> None:
        loop = asyncio.get_running_loop()
        deadline = loop.time() + REVIEW_SECONDS
        user, trigger = body["user"]["id"], body["trigger_id"]
        card, values = Address.parse(view["private_metadata"]), blocks.submitted(view)
        errors: asyncio.Future[Mapping[str, str]] = loop.create_future()
        interaction = SlackInteraction(
            self.api, self.delivery, card, user, trigger, inputs=tuple(values), errors=errors
        )

        async def read() -> Submission:
            people = "".join(f"<@{id}>" for id in blocks.chosen_users(view))
            origin, (_, mentions) = await asyncio.gather(
                self._placed(card, user), self._typed(people)
            )
            control, thread = view["callback_id"], _thread(origin, card)
            return Submission(origin, control, values, interaction, mentions, thread)

        task = await self.receive(trigger, self._origin(card, user), read)
        if task:
            either: list[asyncio.Future[Any]] = [task, errors]
            await asyncio.wait(
                either, timeout=deadline - loop.time(), return_when=asyncio.FIRST_COMPLETED
            )
        if not errors.done():
            errors.set_result({})  # The form closes now, so a later review can't use it.
        if errors.result():
            shown = {name: visible(error) for name, error in errors.result().items()}
            await ack(response_action="errors", errors=shown)
        else:
            await ack()

    async def _message(self, origin: Origin, address: Address, raw: str, sent_at: float) -> Message:
        bot = rf"<@{self.installation.bot}(?:\|[^<>]*)?>"
        raw = without_mention(raw, bot, anywhere=not (address.direct or origin.unseen))
        text, mentions = await self._typed(raw)
        return Message(origin, text, sent_at, _thread(origin, address), mentions)

    async def _typed(self, raw: str) -> tuple[str, dict[str, ChatUser]]:
        return markup.typed(raw, await self.directory.names(markup.unnamed(raw)))

    async def _placed(self, address: Address, user: str) -> Origin:
        place = await self.directory.place(address, user)
        origin = self._origin(address, user, direct=place.direct, shared=place.shared)
        if place.takes_cards and not address.ephemeral:
            return replace(origin, readers=origin.channel)
        return origin

    def _origin(
        self, address: Address, user: str, *, direct: bool = False, shared: bool = True
    ) -> Origin:
        """The defaults are the careful ones, for a place that hasn't been looked up."""
        direct = direct or address.direct
        channel = DIRECT if direct else f"slack:{address.channel}"
        return Origin(
            account=f"slack:{user}",
            channel=channel,
            address=str(address),
            link=address.link(self.installation.url),
            shared=shared and not direct,
            unseen=bool(address.response_url),
            readers=DIRECT if address.response_url or address.ephemeral else channel,
        )


def _thread(origin: Origin, address: Address) -> str:
    """A DM, or the address of a thread's first message. A command has none until it has a card."""
    if origin.channel == DIRECT:
        return f"slack:{address.channel}"
    if address.thread:
        return str(Address.of(address.channel, address.thread, None))
    return ""


async def _failed(error: Exception) -> BoltResponse:
    """What no listener takes or can read is acknowledged: a retry would be no easier."""
    if isinstance(error, LookupError | TypeError | ValueError | AttributeError):
        log.warning("slack.payload_unreadable", error=type(error).__name__)
    elif not isinstance(error, BoltUnhandledRequestError):
        log.error("slack.listener_failed", error=type(error).__name__)
        return BoltResponse(status=500)
    return BoltResponse(status=200)
