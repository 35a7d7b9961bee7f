"""Slack's payloads as the conversation's events."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

import structlog
from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncApp, AsyncBoltRequest
from slack_bolt.middleware.async_middleware import AsyncMiddleware

from adapters.cards.model import Card, Form
from adapters.common.formatting import without_mention
from adapters.platform import Click, Message, Receiver, Submission
from adapters.slack import blocks, markup
from adapters.slack.address import Address
from adapters.slack.api import Api, Json
from adapters.slack.delivery import Delivery
from adapters.slack.directory import SLACKBOT, SlackDirectory, Workspace
from routing.people import ChatUser, Origin
from routing.text import visible

log = structlog.get_logger()

REVIEW_SECONDS = 2.0
"""How long a form stays open for its errors. Slack gives up on the ack after 3 seconds."""
_TYPED_BY_A_PERSON = {None, "file_share", "thread_broadcast"}


@dataclass
class _Interaction:
    api: Api
    delivery: Delivery
    card: Address
    user: str
    trigger: str
    response_url: str = ""
    inputs: tuple[str, ...] = ()
    errors: asyncio.Future[Mapping[str, str]] | None = None

    async def notify(self, card: Card) -> None:
        beside = self.card
        if self.response_url:
            beside = beside._replace(user=self.user, response_url=self.response_url)
        await self.delivery.privately(beside, self.user, card)

    async def open(self, form: Form) -> None:
        view = blocks.modal(form, str(self.card))
        await self.api.send("views.open", {"trigger_id": self.trigger, "view": view})

    async def review(self, errors: Mapping[str, str]) -> bool:
        if self.errors is None or self.errors.done():
            return False
        # Slack shows an error only under one of the form's inputs.
        shown = errors if errors.keys() <= set(self.inputs) else {}
        self.errors.set_result(shown)
        return bool(shown)


@dataclass
class Intake(AsyncMiddleware):
    """Bolt's one global middleware: has each event claimed, and only then acknowledges it."""

    receive: Receiver
    workspace: Workspace
    api: Api
    directory: SlackDirectory
    delivery: Delivery

    def app(self, token: str) -> AsyncApp:
        # Bolt logs whole payloads.
        silent = logging.Logger("slack_bolt", logging.CRITICAL)
        silent.disabled = True
        return AsyncApp(
            name="slack_bolt.sayso",
            token=token,
            logger=silent,
            # Ahead of Bolt's other middleware, none of which is needed or reached.
            before_authorize=self,
            ssl_check_enabled=False,
            # The HTTP endpoint checks signatures itself, before Bolt parses the body.
            request_verification_enabled=False,
        )

    async def async_process(
        self,
        *,
        req: AsyncBoltRequest,
        resp: BoltResponse,
        next: Callable[[], Awaitable[BoltResponse]],
    ) -> BoltResponse:
        try:
            answer = await self._take(req.body)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            # Acknowledged all the same: a retry would be no easier to read.
            log.warning("slack.payload_unreadable", error=type(error).__name__)
            return resp
        return BoltResponse(status=200, body=answer) if answer else resp

    async def _take(self, body: Json) -> Json | None:
        match body.get("type"):
            case "event_callback":
                await self._event(body["event"], body.get("is_ext_shared_channel"))
            case "block_actions":
                await self._click(body)
            case "view_submission":
                return await self._submission(body)
            case "url_verification":
                return {"challenge": body["challenge"]}
            case None if "command" in body:
                await self._command(body)
        return None

    async def _event(self, event: Json, shared: bool | None) -> None:
        if not self._is_request(event):
            return
        user, ts = event["user"], event["ts"]
        address = Address.of(event["channel"], ts, event.get("thread_ts"))
        origin = self._origin(address, user, shared=shared is not False)

        async def read() -> Message:
            placed = await self._placed(address, user) if shared is None else origin
            return await self._message(placed, address, event.get("text") or "", float(ts))

        await self.receive(f"{address.channel}:{ts}", origin, read)

    def _is_request(self, event: Json) -> bool:
        kind = event["type"]
        return (
            (kind == "app_mention" or (kind == "message" and event.get("channel_type") == "im"))
            and event.get("subtype") in _TYPED_BY_A_PERSON
            and not (event.get("edited") or event.get("bot_id"))
            and event.get("user") not in {None, self.workspace.bot, SLACKBOT}
        )

    async def _command(self, body: Json) -> None:
        user, sent_at = body["user_id"], time.time()
        address = Address(body["channel_id"], user=user, response_url=body["response_url"])

        async def read() -> Message:
            origin = await self._placed(address, user)
            return await self._message(origin, address, body.get("text") or "", sent_at)

        await self.receive(body["trigger_id"], self._origin(address, user), read)

    async def _click(self, body: Json) -> None:
        user, container, action = body["user"]["id"], body["container"], body["actions"][0]
        control = (action.get("selected_option") or action)["value"]
        channel, response_url = container["channel_id"], body.get("response_url", "")
        thread = container.get("thread_ts") or body.get("message", {}).get("thread_ts")
        if container.get("is_ephemeral"):
            card = Address(channel, thread or "", "", user, True, response_url)
        else:
            card = Address.of(channel, container["message_ts"], thread)
        trigger = body["trigger_id"]
        interaction = _Interaction(self.api, self.delivery, card, user, trigger, response_url)

        async def read() -> Click:
            return Click(await self._placed(card, user), control, interaction)

        await self.receive(trigger, self._origin(card, user), read)

    async def _submission(self, body: Json) -> Json | None:
        loop = asyncio.get_running_loop()
        deadline = loop.time() + REVIEW_SECONDS
        user, view, trigger = body["user"]["id"], body["view"], body["trigger_id"]
        card, values = Address.parse(view["private_metadata"]), blocks.submitted(view)
        errors: asyncio.Future[Mapping[str, str]] = loop.create_future()
        interaction = _Interaction(
            self.api, self.delivery, card, user, trigger, inputs=tuple(values), errors=errors
        )

        async def read() -> Submission:
            people = "".join(f"<@{id}>" for id in blocks.chosen_users(view))
            origin, (_, mentions) = await asyncio.gather(
                self._placed(card, user), self._typed(people)
            )
            return Submission(origin, view["callback_id"], values, interaction, mentions)

        if task := await self.receive(trigger, self._origin(card, user), read):
            either: list[asyncio.Future[Any]] = [task, errors]
            await asyncio.wait(
                either, timeout=deadline - loop.time(), return_when=asyncio.FIRST_COMPLETED
            )
        if errors.cancel() or not errors.result():
            return None
        shown = {name: visible(error) for name, error in errors.result().items()}
        return {"response_action": "errors", "errors": shown}

    async def _message(self, origin: Origin, address: Address, raw: str, sent_at: float) -> Message:
        bot = rf"<@{self.workspace.bot}(?:\|[^<>]*)?>"
        raw = without_mention(raw, bot, anywhere=not (address.direct or origin.unseen))
        text, mentions = await self._typed(raw)
        if origin.channel == "dm":
            thread = f"slack:{address.channel}"
        else:
            # The address of its first message. A command has no thread until it has a card.
            thread = address.thread and str(Address.of(address.channel, address.thread, None))
        return Message(origin, text, sent_at, thread, mentions)

    async def _typed(self, raw: str) -> tuple[str, dict[str, ChatUser]]:
        return markup.typed(raw, await self.directory.names(markup.unnamed(raw)))

    async def _placed(self, address: Address, user: str) -> Origin:
        return self._origin(address, user, *await self.directory.place(address, user))

    def _origin(
        self, address: Address, user: str, direct: bool = False, shared: bool = True
    ) -> Origin:
        """The defaults are the careful ones, for a place that hasn't been looked up."""
        direct = direct or address.direct
        return Origin(
            account=f"slack:{user}",
            channel="dm" if direct else f"slack:{address.channel}",
            address=str(address),
            link=address.link(self.workspace.url),
            shared=shared and not direct,
            unseen=bool(address.response_url),
        )
