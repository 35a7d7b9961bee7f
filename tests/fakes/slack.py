"""Slack on loopback, driven as its users drive it.

    async with FakeSlack() as slack:        # start a bot with `slack.environment`
        await slack.connected()
        asked = await slack.mention("delete-user john")
        card = await slack.card(asked, button="Confirm")
        await slack.click(card, "Confirm")
        await slack.card(card, "Deleted")

What a user does is sent at once. Await it to wait for the ack.
"""

from dataclasses import dataclass

from tests.fakes.slack_blocks import initial_options, label
from tests.fakes.slack_wire import WAIT_SECONDS, Sent, Wire
from tests.fakes.slack_workspace import DANA, OPS, TEAM


@dataclass
class Modal:
    view: dict
    user: str

    @property
    def inputs(self):
        return {b["block_id"]: b for b in self.view["blocks"] if b["type"] == "input"}

    @property
    def values(self):
        """What each input starts with: a text, a user id, or the labels chosen."""
        return {
            name: element.get("initial_value")
            or element.get("initial_user")
            or [label(option) for option in initial_options(element)]
            or None
            for name, element in ((name, b["element"]) for name, b in self.inputs.items())
        }


class FakeSlack(Wire):
    # What people do. Text is as Slack sends it: see `slack_blocks.escape`.

    def mention(self, text, *, user=DANA, channel=OPS, thread=None, **fields):
        self.need("app_mentions:read")
        message = {"type": "app_mention", "text": f"<@{self.bot}> {text}".strip()}
        return self._message(message | fields, user, channel, thread)

    def dm(self, text, *, user=DANA, thread=None, **fields):
        self.need("im:history")
        message = {"type": "message", "channel_type": "im", "text": text}
        return self._message(message | fields, user, self.dm_of(user), thread)

    def command(self, text, *, user=DANA, channel=OPS):
        self.need("commands")
        payload = {
            "command": "/sayso",
            "text": text,
            "team_id": TEAM,
            "channel_id": channel,
            "user_id": user,
            "trigger_id": self.new_trigger(),
            "response_url": self.new_response_url(channel, user),
        }
        return self._send(Sent("slash_commands", payload, channel))

    def click(self, card, choice, *, user=DANA, body=None):
        """Press a button or pick an option by label. `body` is an earlier look of the card."""
        assert card.only_for in {None, user}, "Only its reader sees an ephemeral message."
        container = {
            "type": "message",
            "message_ts": card.ts,
            "channel_id": card.channel,
            "is_ephemeral": bool(card.only_for),
        }
        payload = self._interaction("block_actions", user) | {
            "container": container,
            "channel": {"id": card.channel},
            "response_url": self.new_response_url(card.channel, user, card),
            "actions": [_action(body or card.body, choice)],
        }
        if not card.only_for:
            thread = {"thread_ts": card.thread} if card.thread else {}
            payload["message"] = {"ts": card.ts, "bot_id": "B0BOT", **thread}
        return self._send(Sent("interactive", payload, card.channel, card.thread))

    def submit(self, modal, **changes):
        """Submit a form, with some inputs changed. Its errors are in `ack["errors"]`."""
        assert changes.keys() <= modal.inputs.keys(), f"The inputs are {list(modal.inputs)}."
        state = {}
        for name, value in (modal.values | changes).items():
            block = modal.inputs[name]
            assert value or block.get("optional"), f"Slack won't submit without {name}."
            state[name] = {block["element"]["action_id"]: _state(block["element"], value)}
        view = modal.view | {"state": {"values": state}}
        payload = self._interaction("view_submission", modal.user) | {"view": view}
        return self._send(Sent("interactive", payload))

    def event(self, event, *, thread="", **outer):
        """Send any event, as it stands."""
        channel = event.get("channel", "")
        payload = {
            "type": "event_callback",
            "team_id": TEAM,
            "event_id": self.new_id("Ev"),
            "is_ext_shared_channel": channel in self.channels and self.channels[channel].shared,
            "authorizations": [{"team_id": TEAM, "user_id": self.bot, "is_bot": True}],
            "event": event,
        }
        return self._send(Sent("events_api", payload | outer, channel, thread, event.get("ts", "")))

    def again(self, sent):
        """Deliver a payload once more, as a retry."""
        copy = Sent(sent.kind, sent.payload, sent.channel, sent.thread, sent.ts, attempts=1)
        return self._send(copy)

    # What people see.

    def replies(self, sent):
        """The bot's messages since this was sent, where its reply belongs."""
        return self.threads.get((sent.channel, sent.thread), [])[sent.since :]

    def responses(self, click):
        """How many private answers followed a click: by its response URL, or in its thread."""
        url = self._response_urls[click.payload["response_url"].rpartition("/")[2]]
        in_thread = self.replies(click) if click.thread else []
        return url.uses + sum(reply.only_for == url.user for reply in in_thread)

    async def card(self, where, text="", *, button=None, timeout=WAIT_SECONDS):
        """Wait for a reply to something sent, or for a card, to show a text or a button."""

        def cards():
            return self.replies(where) if isinstance(where, Sent) else [where]

        return await self._await_card((where.channel, where.thread), cards, text, button, timeout)

    async def private(self, user, text="", *, button=None, timeout=WAIT_SECONDS):
        """Wait for an ephemeral message to this user."""
        return await self._await_card(user, lambda: self.ephemeral[user], text, button, timeout)

    async def form(self, click, *, timeout=WAIT_SECONDS):
        """Wait for the form that a click opens."""
        trigger = click.payload["trigger_id"]
        view = await self.watch(trigger, lambda: self.views.get(trigger), timeout)
        return Modal(view, click.payload["user"]["id"])

    async def file(self, *, timeout=WAIT_SECONDS):
        """Wait for a file, and return the latest."""
        return (await self.watch("files", lambda: self.files, timeout))[-1]

    async def _await_card(self, topic, cards, text, button, timeout):
        def fits(card):
            return (not text or text in card.text) and (not button or button in card.buttons)

        try:
            return await self.watch(topic, lambda: next(filter(fits, cards()), None), timeout)
        except TimeoutError:
            seen = [(card.text, card.buttons) for card in cards()[-5:]]
            raise TimeoutError(f"No {text=}, {button=} in {seen}; {self.refusals[-3:]}") from None

    def _message(self, event, user, channel, thread):
        event = {"user": user, "channel": channel, "ts": self.new_ts()} | event
        if thread:
            event["thread_ts"] = thread
        return self.event(event, thread=thread or ("" if channel[0] == "D" else event["ts"]))

    def _interaction(self, kind, user):
        return {
            "type": kind,
            "team": {"id": TEAM} if self.org_teams is None else None,
            "user": {"id": user, "team_id": self.users[user]["team_id"]},
            "trigger_id": self.new_trigger(),
        }


def _action(body, choice):
    for element in (e for b in body["blocks"] if b["type"] == "actions" for e in b["elements"]):
        action = {"type": element["type"], "action_id": element["action_id"]}
        if element["type"] == "button" and label(element) == choice:
            return action | {"value": element["value"]}
        for option in element.get("options", ()):
            if label(option) == choice:
                return action | {"selected_option": option}
    raise AssertionError(f"The card has no {choice!r}.")


def _state(element, value):
    kind = element["type"]
    if kind in {"plain_text_input", "users_select"}:
        return {"type": kind, "value" if kind == "plain_text_input" else "selected_user": value}
    options = {label(option): option for option in element["options"]}
    chosen = [options[name] for name in ([value] if isinstance(value, str) else value or [])]
    if kind == "multi_static_select":
        return {"type": kind, "selected_options": chosen}
    return {"type": kind, "selected_option": chosen[0] if chosen else None}
