import asyncio
import json
import logging
import socket
import time

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from adapters.cards.model import Card
from adapters.platform import DeliveryError
from adapters.slack import sockets
from routing.errors import SetupError
from routing.limits import HTTP_BODY_BYTES
from tests.adapters.slack.harness import (
    Inbox,
    adapter_for,
    closing,
    http_adapter_for,
    listening,
)
from tests.fakes.office import until
from tests.fakes.slack import FakeSlack
from tests.fakes.slack_workspace import BOT, LEE, OPS, PRIVATE, SRE, UNJOINED

FAULTS = [
    ({"bot_token": "xoxb-wrong"}, "SLACK_BOT_TOKEN .invalid_auth.*OAuth & Permissions"),
    ({"bot_token": FakeSlack.user_token}, "person's token"),
    ({"bot_token": FakeSlack.app_token}, "app-level token"),
    ({"bot_token": "xoxb-wrong\nline"}, "stray character"),
    ({"bot_token": "xoxe.xoxb-1-wrong"}, "rotating token"),
    ({"app_token": "xapp-wrong"}, "SLACK_APP_TOKEN .invalid_auth.*connections:write"),
    ({"app_token": FakeSlack.bot_token}, "SLACK_APP_TOKEN .not_allowed_token_type"),
    ({"bot_token": FakeSlack.app_token, "app_token": FakeSlack.bot_token}, "Swap them"),
    ({"app_token": None}, "SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET"),
]


async def test_check_passes_without_taking_events(slack, adapter):
    assert await adapter.check() == []
    assert slack.sockets == []


@pytest.mark.parametrize(("settings", "fix"), FAULTS)
async def test_a_bad_token_stops_check_and_listen_and_names_the_fix(slack, store, settings, fix):
    async with closing(adapter_for(slack, store, **settings)) as adapter:
        with pytest.raises(SetupError, match=fix):
            await adapter.check()
        with pytest.raises(SetupError, match=fix) as failure:
            await adapter.listen(Inbox())
    assert not any(token in str(failure.value) for token in settings.values() if token)


async def test_check_names_missing_scopes(slack, adapter):
    slack.scopes -= {"users:read", "im:history"}
    with pytest.raises(SetupError, match=r"im:history.*users:read.*reinstall"):
        await adapter.check()


async def test_check_warns_of_scopes_that_are_not_needed(slack, adapter):
    slack.scopes.add("channels:history")
    [warning] = await adapter.check()
    assert "channels:history" in warning


async def test_check_tells_a_wrong_url_from_a_bad_token(slack, store):
    async with closing(adapter_for(slack, store, api_url=slack.url)) as adapter:
        with pytest.raises(DeliveryError, match="isn't from Slack's API"):
            await adapter.check()


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("text/plain", b"ok"),
        ("text/plain", b"\xff"),
        ("application/json", b"[1]"),
        ("application/json", b"{"),
    ],
)
async def test_an_answer_that_is_not_slack_s_is_a_passing_failure(slack, store, kind, body):
    async def answer(_):
        return web.Response(body=body, content_type=kind)

    async with RawTestServer(answer) as server:
        api_url = str(server.make_url("/api"))
        async with closing(adapter_for(slack, store, api_url=api_url)) as adapter:
            with pytest.raises(DeliveryError, match="isn't from Slack's API") as failure:
                await adapter.check()
    assert not failure.value.permanent


async def test_socket_mode_switched_off_stops_check_and_listen(slack, adapter):
    slack.socket_mode = False
    with pytest.raises(SetupError, match="Socket Mode is off"):
        await adapter.check()
    with pytest.raises(SetupError, match="Socket Mode is off"):
        await adapter.listen(Inbox())


async def test_check_fails_for_an_org_wide_app_that_is_in_no_workspace(slack, adapter):
    slack.org_teams = []
    with pytest.raises(SetupError, match="none of its workspaces"):
        await adapter.check()


async def check_with_approvals_in(channel, slack, store):
    channels = {f"slack:{channel}": [f"slack:group:{SRE}"]}
    async with closing(adapter_for(slack, store, channels=channels)) as adapter:
        return await adapter.check()


@pytest.mark.parametrize("channel", [UNJOINED, "C0TYPO"])
async def test_check_fails_if_the_bot_is_not_in_an_approval_channel(slack, store, channel):
    with pytest.raises(SetupError, match=f"isn't in slack:{channel}.*/invite"):
        await check_with_approvals_in(channel, slack, store)


@pytest.mark.parametrize("state", ["archived", "read_only"])
async def test_check_fails_if_the_bot_cannot_post_in_an_approval_channel(slack, store, state):
    setattr(slack.channels[OPS], state, True)
    with pytest.raises(SetupError, match=r"can't post in .*#ops"):
        await check_with_approvals_in(OPS, slack, store)


async def test_check_warns_until_an_approver_joins_the_approval_channel(slack, store):
    [warning] = await check_with_approvals_in(PRIVATE, slack, store)
    assert "No approver has joined" in warning
    slack.channels[PRIVATE].members.add(LEE)
    assert await check_with_approvals_in(PRIVATE, slack, store) == []


async def test_the_bot_knows_its_own_account_without_taking_events(slack, adapter):
    assert (await adapter.own_account(), slack.sockets) == (f"slack:{BOT}", [])


async def test_a_proxy_meant_for_other_hosts_is_not_used(
    slack, store, monkeypatch, unused_tcp_port
):
    monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{unused_tcp_port}")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    async with listening(adapter := adapter_for(slack, store), inbox := Inbox()):
        origin = (await inbox.of(slack.command("hi", channel=UNJOINED))).origin
        await adapter.post(origin.address, Card("Hello"))
    assert [message.text for message in slack.messages.values()] == ["Hello"]


async def test_listen_outlasts_an_outage_at_start(slack, adapter):
    slack.fail("auth.test", "service_unavailable")
    slack.fail("apps.connections.open", "internal_error")
    async with listening(adapter, inbox := Inbox()):
        assert (await inbox.of(slack.mention("hi"))).text == "hi"


async def test_reconnecting_backs_off(slack, adapter, inbox, monkeypatch):
    waits = []

    async def note(failures):
        waits.append(failures)

    monkeypatch.setattr(sockets, "back_off", note)
    slack.fail("apps.connections.open", status=503, times=4)
    await slack.hang_up()
    await slack.connected()
    assert waits == [0, 1, 2, 3, 4]
    assert (await inbox.of(slack.mention("hi"))).text == "hi"


async def test_the_bot_is_not_ready_without_a_socket(slack, adapter, inbox):
    slack.fail("apps.connections.open", delay=60)
    assert adapter.ready
    await slack.hang_up()
    await until(lambda: not adapter.ready)


async def test_a_warned_socket_is_read_while_the_next_one_opens(slack, inbox):
    await slack.warn()
    await slack.connected(2)
    assert [(await slack.command("hi")).ack for _ in slack.sockets] == [{}, {}]


async def test_a_warned_socket_is_closed_even_if_slack_leaves_it_open(slack, inbox, monkeypatch):
    monkeypatch.setattr(sockets, "OVERLAP_SECONDS", 0.01)
    [old] = slack.sockets
    await slack.warn("refresh_requested")
    await until(lambda: slack.sockets and old not in slack.sockets)
    assert (await slack.command("hi")).ack == {}


async def test_stopping_acknowledges_what_was_claimed_and_takes_no_more(slack, adapter):
    inbox = Inbox()
    inbox.gate.clear()
    async with listening(adapter, inbox) as listener:
        claimed = slack.command("first")
        await until(lambda: inbox.claims)
        listener.cancel()
        await until(lambda: not adapter.ready)
        slack.command("second")
        inbox.gate.set()
        await asyncio.wait([listener])
        assert (await claimed).ack == {}
        assert len(inbox.claims) == 1
        await until(lambda: not slack.sockets)


@pytest.fixture
async def endpoint(slack, store, unused_tcp_port):
    """Posts a body to a listening HTTP adapter, and returns the status and the answer."""
    inbox = Inbox()

    async def post(body, headers):
        async with session.post(slack.request_url, data=body, headers=headers) as response:
            assert inbox.claims == []
            return response.status, await response.text()

    adapter = http_adapter_for(slack, store, unused_tcp_port)
    async with listening(adapter, inbox), aiohttp.ClientSession() as session:
        yield post


MENTION = json.dumps(
    {
        "type": "event_callback",
        "event": {"type": "app_mention", "user": "U0DANA", "channel": "C0OPS", "ts": "1.2"},
    }
)


async def test_the_endpoint_answers_slack_s_challenge(slack, endpoint):
    body = json.dumps({"type": "url_verification", "challenge": "abc"})
    assert await endpoint(body, slack.sign(body)) == (200, '{"challenge": "abc"}')


async def test_an_unsigned_certificate_check_gets_200_and_starts_nothing(endpoint):
    form = {"ssl_check": "1", "token": "legacy"}
    assert await endpoint(form, {}) == (200, "")
    command = {"command": "/sayso", "user_id": LEE, "channel_id": OPS, "trigger_id": "1"}
    assert await endpoint(form | command | {"response_url": "unused"}, {}) == (200, "")


async def test_a_missing_wrong_or_stale_signature_is_refused(slack, endpoint):
    for headers in {}, slack.sign(MENTION + " "), slack.sign(MENTION, at=time.time() - 301):
        assert (await endpoint(MENTION, headers))[0] == 401
    assert (await endpoint(b"\xff", slack.sign("")))[0] == 401


@pytest.mark.parametrize(
    ("body", "status"), [(MENTION + " " * HTTP_BODY_BYTES, 413), ("{", 400)], ids=["big", "broken"]
)
async def test_a_signed_but_unusable_body_is_refused(slack, endpoint, body, status):
    assert (await endpoint(body, slack.sign(body)))[0] == status


async def test_a_port_in_use_stops_listen(slack, store):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        async with closing(http_adapter_for(slack, store, taken.getsockname()[1])) as adapter:
            with pytest.raises(SetupError, match="another host or port"):
                await adapter.listen(Inbox())


async def test_libraries_log_no_text_or_token_at_any_level(slack, adapter, caplog):
    caplog.set_level(logging.DEBUG)
    async with listening(adapter, inbox := Inbox()):
        await inbox.of(slack.command("hunter2"))
    assert not any(secret in caplog.text for secret in ("hunter2", "xoxb", "xapp", "secret0"))
