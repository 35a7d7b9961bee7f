"""Over real sockets, against a loopback Discord."""

import asyncio

import pytest
from discord.utils import time_snowflake, utcnow

from adapters.cards.model import Card
from adapters.discord.address import Address
from adapters.discord.gateway import RESERVED_LOGINS, login_delay
from adapters.platform import DeliveryError
from adapters.wiring import Wiring
from routing import action
from routing.errors import SetupError
from routing.testing import MockClassifier, gate_for
from tests.fakes.office import until


async def connected(wire, receive=None):
    adapter = wire.adapter()
    wire.listen(adapter, receive)
    await until(lambda: adapter.ready)
    return adapter


@pytest.mark.parametrize("token", ["wrong.token", "", "two\nlines", "“quoted”"])
async def test_a_bad_token_stops_start_up_and_names_the_fix(wire, token):
    adapter = wire.adapter(token)
    for attempt in (adapter.check(), adapter.own_account(), adapter.listen(None)):
        with pytest.raises(SetupError, match="Reset Token"):
            await attempt
    assert wire.logins == 0


async def test_checking_takes_no_events_and_spends_no_login(wire):
    (warning,) = await wire.adapter().check()
    assert "in no server" in warning
    assert "client_id=1&" in warning
    assert wire.logins == 0


async def test_an_interactions_url_is_refused_since_it_would_take_the_clicks(wire):
    wire.application["interactions_endpoint_url"] = "https://example.com/clicks"
    with pytest.raises(SetupError, match="clear Interactions Endpoint URL"):
        await wire.adapter().check()


async def test_an_outage_fails_a_check_and_is_waited_out_by_listening(wire):
    wire.outage = 4
    with pytest.raises(DeliveryError) as failure:
        await wire.adapter().check()
    assert not failure.value.permanent
    await connected(wire)
    assert (wire.logins, wire.intents) == (1, 4609)


async def test_a_dropped_connection_is_resumed_without_a_login(wire):
    adapter = await connected(wire)
    wire.outage = 2
    await wire.sockets[0].close(code=4000)
    await until(lambda: wire.resumes and adapter.ready)
    assert wire.logins == 1


async def test_a_session_that_cannot_be_resumed_is_replaced(wire):
    adapter = await connected(wire)
    await wire.sockets[0].send_json({"op": 9, "d": False})
    await until(lambda: wire.logins == 2 and adapter.ready)
    assert wire.resumes == 0


async def test_a_token_that_the_gateway_refuses_is_not_tried_again(wire):
    wire.close_with = 4004
    with pytest.raises(SetupError, match="Reset Token"):
        await wire.listen(wire.adapter())
    assert wire.logins == 1


async def test_failing_sessions_and_restarts_slow_down_once_half_the_logins_are_spent(wire):
    wire.close_with, wire.limit["remaining"] = 4000, 503
    wire.listen(wire.adapter())
    await until(lambda: wire.limit_checks == 4)
    wire.listen(wire.adapter())
    await until(lambda: wire.limit_checks == 5)
    await asyncio.sleep(0.1)
    assert wire.logins == 3


@pytest.mark.parametrize("replicas", [1, 3, RESERVED_LOGINS - 1])
def test_replicas_that_crash_every_second_for_a_day_never_spend_the_logins(replicas):
    remaining, left = 1000, 86_400
    while (left := left - 1 - login_delay(remaining, 1000, left)) > 0:
        remaining -= replicas
    assert 0 < remaining < 500


async def test_cards_can_be_posted_after_listening_stops_and_until_closing(wire):
    adapter = await connected(wire)
    wire.listeners[0].cancel()
    await until(lambda: not wire.sockets and not adapter.ready)
    await adapter.post(adapter.locate("discord:5"), Card("Done"))
    assert len(wire.messages) == 1
    await adapter.close()
    with pytest.raises(DeliveryError, match="closed"):
        await adapter.post(adapter.locate("discord:5"), Card("Late"))


async def test_a_post_whose_reply_was_lost_is_not_doubled_by_another_replica(wire):
    first, second, wire.lose_replies = wire.adapter(), wire.adapter(), 1
    place = first.locate("discord:5")
    with pytest.raises(DeliveryError):
        await first.post(place, Card("Done"))
    await second.post(place, Card("Done"))
    assert len(wire.messages) == 1


async def test_a_replica_that_never_saw_a_command_fills_its_placeholder(wire):
    command = Address(5, 0, True, time_snowflake(utcnow()), "abc")
    posted = await wire.adapter().post(str(command), Card("Done", output="x" * 5000))
    assert (Address.parse(posted).message, wire.messages["@original"]["content"]) == (
        99,
        "x" * 5000,
    )


async def test_a_schedule_can_post_the_same_card_again(wire):
    adapter = wire.adapter()
    posted = {await adapter.post(adapter.locate("discord:5"), Card("Done")) for _ in range(3)}
    assert len(posted) == 3


async def test_two_replicas_get_a_message_and_one_runs_and_answers_it(wire, store, office):
    received = []
    for _ in range(2):
        adapter = wire.adapter()
        gate = gate_for(*office.actions, allow=("discord:2",))
        conversation = Wiring(gate, MockClassifier(), store, {"discord": adapter}).conversation

        async def receive(*event, conversation=conversation):
            received.append(task := await conversation.receive(*event))
            return task

        wire.listen(adapter, receive)
    await until(lambda: len(wire.sockets) == 2)
    await wire.direct_message("close-ticket 7")
    await until(lambda: len(received) == 2)
    await asyncio.gather(*filter(None, received))
    assert (office.ran, len(wire.messages)) == ([("close-ticket", 7)], 1)


async def test_a_long_result_that_is_retried_by_another_replica_leaves_one_file(wire, store):
    @action(effect="read")
    async def show_log():
        """Show the log."""
        return "x" * 9000

    def replica():
        adapter = wire.adapter()
        gate = gate_for(show_log, allow=("discord:2",))
        return adapter, Wiring(gate, MockClassifier(), store, {"discord": adapter})

    (adapter, first), (_, second) = replica(), replica()
    wire.listen(adapter, first.conversation.receive)
    await until(lambda: adapter.ready)
    wire.lose_replies = 1
    await wire.direct_message("show-log")
    async with asyncio.timeout(30):
        while wire.posts < 2:
            await second.sweeps.sweep()
            await second.conversation.drain(30)
            await asyncio.sleep(0.05)
    assert (len(wire.messages), wire.files) == (1, [b"x" * 9000])


async def test_the_bots_own_account_is_known_without_a_login(wire):
    assert (await wire.adapter().own_account(), wire.logins) == ("discord:1", 0)
