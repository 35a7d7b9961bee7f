"""Alerts in the conversation: their cards, their buttons and their threads."""

import asyncio
import time
from dataclasses import replace
from typing import Literal

import pytest

from adapters.conversation import alert_cards
from adapters.platform import DeliveryError, Message
from routing import action
from routing.alerts import Alert, Destination
from routing.people import Origin
from routing.policy.rules import Rules
from routing.store import alerts as stored
from routing.testing import MockClassifier
from tests.fakes.office import words

CHANNEL, LEE = "slack:COPS", "slack:ULEE"
OPS = Destination("prometheus", CHANNEL, ("status", "restart"), ("service", "place"))
SLOW = Alert("1", "Slow", since=1e9, values={"service": "search", "place": "live"})
OVER = replace(SLOW, firing=False, ended=1e9 + 60)


@pytest.fixture(autouse=True)
def unpaced(monkeypatch):
    for name in ("POST", "EDIT", "STORM_EDIT", "RETRY"):
        monkeypatch.setattr(alert_cards, f"{name}_SECONDS", 0)
    monkeypatch.setattr(stored, "REST_SECONDS", 0)


@pytest.fixture
def ran():
    return []


@pytest.fixture
def start(chat, ran):
    @action(effect="read")
    async def status(service: Literal["search", "web"]):
        """Show a service's state.

        Args:
            service: The service.
        """
        ran.append(("status", service))

    @action(effect="write", examples=["restart {service}"])
    async def restart(service: Literal["search", "web"], place: Literal["test", "live"] = "test"):
        """Restart a service.

        Args:
            service: The service.
            place: Where it runs.
        """
        ran.append(("restart", service, place))

    def start(**policy):
        return chat(status, restart, **policy)

    return start


async def shown(bot):
    """The alerts' cards by address, once they are up to date."""
    await bot.alert_cards.show_due("slack")
    return {at: card for at, card in bot.board.cards.items() if "status" in card.controls}


async def fire(bot, *alerts):
    await bot.alerts.accept(OPS, alerts)
    return await shown(bot)


def many(count, title="Down"):
    return [replace(SLOW, key=f"{title}{n}", title=title.format(n=n)) for n in range(count)]


async def test_repeats_and_restarts_leave_one_card_which_changes_when_it_resolves(start, ran):
    bot = start()
    first = await fire(bot, SLOW)
    assert await fire(start(), SLOW, SLOW) == first
    assert len(bot.board.history) == 1
    [(address, card)] = (await fire(start(), OVER)).items()
    assert (address in first, card.title, card.tone) == (True, "Resolved: Slow", "success")
    assert ran == []


async def test_replicas_that_race_post_one_card(start):
    bots = [start() for _ in range(4)]
    await asyncio.gather(*(fire(bot, SLOW) for bot in bots))
    assert len(await shown(bots[0])) == 1


async def test_a_resolution_of_an_unknown_alert_shows_nothing(start):
    assert await fire(start(), OVER) == {}


async def test_a_late_delivery_neither_reopens_a_card_nor_resolves_the_next(start):
    bot = start()
    cards = await fire(bot, SLOW, OVER, SLOW)
    assert [card.title for card in cards.values()] == ["Resolved: Slow"]
    cards = await fire(bot, replace(SLOW, since=1e9 + 120), OVER)
    assert [card.title for card in cards.values()] == ["Resolved: Slow", "Firing: Slow"]


async def test_an_alert_that_began_after_its_last_news_gets_a_new_card(start):
    bot = start()
    assert len(await fire(bot, SLOW, replace(SLOW, since=1e9 + 5))) == 1
    again = replace(SLOW, since=time.time() + 5)
    cards = await fire(bot, again, again)
    assert {card.title for card in cards.values()} == {"Fired again: Slow", "Firing: Slow"}
    cards = await fire(bot, replace(again, firing=False))
    assert {card.title for card in cards.values()} == {"Fired again: Slow", "Resolved: Slow"}


async def test_the_cards_of_a_press_say_who_pressed(start):
    bot = start()
    await fire(bot, replace(SLOW, values={}))
    assert f"Asked by {LEE}" in words(await bot.click("status", user=LEE))
    await bot.click("web", user=LEE)
    [done] = [card for card in bot.board.cards.values() if card.title == "Done: status"]
    assert LEE in words(done)


async def test_a_value_that_the_alert_lacks_is_asked_for_without_blame(start):
    bot = start()
    await fire(bot, replace(SLOW, values={"service": "search"}))
    question = await bot.click("restart")
    assert question.title == "Which place?"
    assert "can't use" not in words(question)


async def test_reads_never_push_a_change_off_the_card(start):
    bot = start()
    [address] = await fire(bot, SLOW)
    await bot.click("restart")
    await bot.click("Confirm")
    for _ in range(7):
        await bot.click("status")
    said = words((await shown(bot))[address])
    assert (said.count("ran restart"), said.count("ran status")) == (1, 5)
    assert "6 of 8 calls" in said


async def test_a_read_runs_and_a_write_gets_its_card_and_both_are_noted(start, ran):
    bot = start()
    [address] = await fire(bot, SLOW)
    await bot.click("status", user=LEE)
    assert "Confirm" in (await bot.click("restart")).controls
    assert ran == [("status", "search")]
    await bot.click("Confirm")
    assert ran[1:] == [("restart", "search", "live")]
    card = (await shown(bot))[address]
    assert [*card.controls] == ["status", "restart"]
    assert f"{LEE} ran status service=search" in words(card)
    assert "slack:UME ran restart service=search place=live" in words(card)


async def test_a_press_is_under_the_pressers_own_rules(start, ran):
    bot = start(by_action={"status": Rules(allow=(LEE,))})
    before = await fire(bot, SLOW)
    assert "slack:UME" in words(await bot.click("status"))
    assert (ran, await shown(bot)) == ([], before)


async def test_a_call_that_is_approved_elsewhere_is_noted(start, ran):
    bot = start(by_action={"restart": Rules(approvals=1, approvers=(LEE,))})
    [address] = await fire(bot, SLOW)
    await bot.click("restart")
    await bot.click("Confirm")
    assert ran == []
    await bot.click("Approve", user=LEE)
    assert "slack:UME ran restart" in words((await shown(bot))[address])


@pytest.mark.parametrize("place", [{}, {"place": "elsewhere"}])
async def test_a_missing_or_wrong_value_is_asked_about_despite_a_default(start, ran, place):
    bot = start()
    await fire(bot, replace(SLOW, values={"service": "web"} | place))
    question = await bot.click("restart")
    assert (question.fields, ran) == ((("service", "web"),), [])
    await bot.click("live")
    assert ran == [("restart", "web", "live")]


async def test_in_its_thread_an_alerts_values_are_the_context(start, ran):
    bot = start()
    [address] = await fire(bot, SLOW)
    await bot.send(Message(Origin("slack:UME", CHANNEL, CHANNEL), "restart", time.time(), address))
    assert ran == []
    await bot.click("Confirm")
    assert ran == [("restart", "search", "live")]
    assert "ran restart" in words((await shown(bot))[address])


async def test_each_of_several_calls_in_its_thread_is_noted(chat, office):
    declining = MockClassifier().choose("__tool__", "__other__").choose("__why__", "two")
    bot = chat(*office.actions, classifier=declining)
    [address] = await fire(bot, SLOW)
    asked = "close-ticket 2; delete-user Ann"
    await bot.send(Message(Origin("slack:UME", CHANNEL, CHANNEL), asked, time.time(), address))
    await bot.click("Confirm")
    said = words((await shown(bot))[address])
    assert "ran close-ticket ticket_id=2" in said
    assert "ran delete-user name=Ann" in said


async def test_a_storm_becomes_a_few_cards_and_leaves_room_for_another_alert(start):
    bot = start()
    alerts = many(1000)
    cards = [*(await fire(bot, *alerts)).values()]
    assert len(cards) == len(bot.board.history) == stored.ALIKE_PER_MINUTE + 1
    assert cards[-1].title == "Firing: 995 more alerts from prometheus"
    assert (await bot.click("List them")).output.count("Firing: Down") == 995
    assert [*(await fire(bot, SLOW)).values()][-1].title == "Firing: Slow"
    cards = await fire(bot, OVER, *(replace(alert, firing=False) for alert in alerts))
    assert [card.tone for card in cards.values()] == ["success"] * 7


async def test_a_storm_of_different_alerts_is_bounded_too(start):
    assert len(await fire(start(), *many(100, "Kind {n}"))) == stored.CARDS_PER_MINUTE + 1


async def test_a_storms_button_never_picks_one_of_several_values(start, ran):
    bot = start()
    *alerts, last = many(10)
    cards = await fire(bot, *alerts, replace(last, values={"service": "web", "place": "live"}))
    storm = [*cards.values()][-1]
    assert storm.fields == (("place", "live"),)
    assert {"search", "web"} <= (await bot.click("status", on=storm)).controls.keys()
    assert ran == []


async def test_replicas_share_one_pace_and_new_cards_go_before_edits(start, monkeypatch):
    bot = start()
    await fire(bot, SLOW)
    monkeypatch.setattr(alert_cards, "POST_SECONDS", 30)
    await bot.alerts.accept(OPS, [OVER, *many(2)])
    await shown(bot)
    await shown(start())
    assert [card.title for card in bot.board.history] == ["Firing: Slow", "Firing: Down"]


async def test_an_outage_of_the_platform_loses_nothing(start, monkeypatch):
    async def away(*_):
        monkeypatch.setattr(bot.board, "post", post)
        await bot.alerts.accept(OPS, [OVER])
        raise DeliveryError("No answer.")

    bot = start()
    post = bot.board.post
    monkeypatch.setattr(bot.board, "post", away)
    assert [card.title for card in (await fire(bot, SLOW)).values()] == ["Resolved: Slow"]


async def test_a_change_while_a_card_is_on_its_way_is_shown_after_it(start, monkeypatch):
    async def slowly(beside, card):
        await bot.alerts.accept(OPS, [OVER])
        return await post(beside, card)

    bot = start()
    post = bot.board.post
    monkeypatch.setattr(bot.board, "post", slowly)
    assert [card.title for card in (await fire(bot, SLOW)).values()] == ["Resolved: Slow"]


async def test_nothing_of_an_alert_is_readable_in_redis(start, store):
    bot = start()
    await fire(bot, replace(SLOW, title="private title", values={"service": "private value"}))
    kept = []
    for key in await store.redis.keys(store.key("*")):
        kind = await store.redis.type(key)
        if kind == b"hash":
            kept += [key, await store.redis.hgetall(key)]
        elif kind == b"string":
            kept += [key, await store.redis.get(key)]
        assert await store.redis.ttl(key) > 0
    assert "alert-card" in str(kept)
    assert "private" not in str(kept)
