import asyncio
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from adapters.cards.model import Moment
from adapters.testing import CHANNEL, USER
from routing.calls import Schedule
from routing.people import Origin
from routing.policy.rules import Rules
from routing.store.records import Records
from tests.fakes.office import words


@pytest.fixture
def bot(chat, office):
    return chat(*office.actions)


@pytest.fixture
def fall_due(store):
    """Rewrite the one schedule as it will be when its time has come."""

    async def fall_due(late=1, **changes):
        records, due = Records(store, "schedule", Schedule), time.time() - late
        (old,) = await records.owned(None)
        call = old.record.call
        if not call.when.recurring:
            call = replace(
                call,
                when=replace(
                    call.when, first=datetime.fromtimestamp(due, ZoneInfo("UTC")).isoformat()
                ),
            )
        new = replace(old.record, call=call, due=due, **changes)
        await records.swap(call.id, call.origin, old, new, due=due, ttl=None)

    return fall_due


async def scheduled(bot, text="close-ticket 7 every weekday at 9"):
    await bot.say(text)
    return await bot.click("Confirm")


async def owned(bot):
    return await bot.schedules.owned()


async def test_the_card_shows_the_rule_zone_and_next_runs_in_the_requesters_zone(bot):
    bot.board.zones[USER] = "Asia/Tokyo"
    card = await bot.say("echo text=hi every weekday at 9")
    runs = [part.at for line in card.lines[:-1] for part in line if isinstance(part, Moment)]
    assert "every weekday at 09:00 (Asia/Tokyo)" in words(card)
    assert [datetime.fromtimestamp(at, ZoneInfo("Asia/Tokyo")).hour for at in runs] == [9, 9, 9]
    assert await owned(bot) == []


async def test_a_single_run_fires_once_among_replicas_and_is_gone(chat, bot, office, fall_due):
    await scheduled(bot, "close-ticket 7 in 20 minutes")
    await bot.sweep()
    assert office.ran == []
    await fall_due()
    for _ in range(2):
        await asyncio.gather(*(chat(*office.actions).sweep() for _ in range(3)))
    assert (office.ran, await owned(bot)) == ([("close-ticket", 7)], [])
    assert [(card.output, card.controls) for card in bot.board.cards.values()] == [
        ("Closed 7.", {}),
        ("", {}),
    ]
    _, entry = await anext(bot.audit.search(outcome="scheduled"))
    assert await anext(bot.audit.search(outcome="finished", request=entry.request))


async def test_results_turn_private_once_outsiders_join_the_channel(bot, fall_due):
    await scheduled(bot)
    bot.board.shared.add(CHANNEL)
    await fall_due()
    await bot.sweep()
    assert not any(card.output for card in bot.board.cards.values())
    assert bot.board.notices[-1].output == "Closed 7."


async def test_a_missed_firing_is_reported_and_the_schedule_goes_on(bot, office, fall_due):
    await scheduled(bot)
    await fall_due(late=600)
    await bot.sweep()
    assert ("missed by 10 minutes" in words(bot.board.history[-1]), office.ran) == (True, [])
    assert (await owned(bot))[0].due > time.time()


async def test_an_owner_who_lost_access_has_it_stopped_and_is_told(bot, office, fall_due):
    await scheduled(bot)
    bot.board.groups["slack:members"] = set()
    await fall_due()
    await bot.sweep()
    assert "schedule has been stopped" in words(bot.board.history[-2])
    assert (office.ran, await owned(bot)) == ([], [])


@pytest.mark.parametrize(
    ("end", "lapses"), [("", True), (" for 3 days", False), (" for 200 days", True)]
)
async def test_the_card_tells_of_the_lapse_only_if_that_comes_before_the_end(bot, end, lapses):
    card = await scheduled(bot, f"close-ticket 7 every day at 9{end}")
    assert card.title.startswith("Scheduled")
    assert ("unless asked again" in words(card)) == lapses


async def test_a_recurring_approval_lapses_after_90_days(bot, office, fall_due):
    await scheduled(bot)
    assert (await owned(bot))[0].lapses == pytest.approx(time.time() + 90 * 86_400, abs=60)
    await fall_due(lapses=time.time() - 5)
    await bot.sweep()
    assert ("lapsed" in words(bot.board.history[-2]), office.ran, await owned(bot)) == (
        True,
        [],
        [],
    )


async def test_a_schedule_needs_its_approvals_first(chat, office, fall_due):
    rules = Rules(approvals=1, approvers=("slack:UANN",))
    bot = chat(*office.actions, by_action={"close-ticket": rules})
    await scheduled(bot)
    assert await owned(bot) == []
    await bot.click("Approve", user="slack:UANN")
    await fall_due()
    await bot.sweep()
    assert office.ran == [("close-ticket", 7)]


async def test_only_its_owner_cancels_it(bot):
    await scheduled(bot)
    assert (await bot.say("schedules", user="slack:UOTHER")).buttons == ()
    await bot.say("schedules")
    await bot.click("Cancel 1", user="slack:UOTHER")
    assert len(await owned(bot)) == 1
    await bot.click("Cancel 1")
    assert await owned(bot) == []
    assert any(f"Cancelled by {USER}" in words(card) for card in bot.board.cards.values())


async def test_a_vague_time_is_asked_about_and_can_be_typed(bot, office):
    assert [*(await bot.say("close-ticket 7 tomorrow")).controls] == ["Run it now", "Cancel"]
    assert (await bot.say("9am")).title == "Schedule: close-ticket"
    assert office.ran == []
    await bot.say("close-ticket 8 later")
    await bot.click("Run it now")
    assert office.ran == [("close-ticket", 8)]


@pytest.mark.parametrize("text", ["close-ticket 7 tomorrow at 5", "at 5 close-ticket 7 tomorrow"])
async def test_a_typed_hour_keeps_the_day(bot, text):
    await bot.say(text)
    for unclear in ("25:00", "5", "whenever"):
        assert (await bot.say(unclear)).title == "When should I run close-ticket?"
    await bot.say("5pm")
    (held,) = await bot.confirmations.pending()
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    assert held.call.when.first.startswith(f"{tomorrow:%F}T17:00")


async def test_a_repeat_takes_no_relative_date(bot):
    card = await bot.say("assign-ticket 7 me low due=tomorrow every day at 9am")
    assert "Confirm" not in card.controls


async def test_edit_changes_the_time(bot, office):
    await bot.say("close-ticket 7 in 20 minutes")
    await bot.click("Edit")
    await bot.submit(**{"run at": "whenever"})
    assert [*bot.board.errors] == ["run at"]
    assert "every day at 02:00" in words(await bot.submit(**{"run at": "daily at 02:00"}))
    await bot.click("Edit")
    assert (await bot.submit(**{"run at": "now"})).title == "Confirm: close-ticket"
    assert office.ran == []


def changed(bot, **changes):
    return replace(bot.gate.catalog["close-ticket"], **changes)


async def test_an_old_replica_leaves_an_unknown_action_to_one_that_has_it(
    chat, bot, office, fall_due
):
    await scheduled(bot)
    await fall_due()
    await chat().sweep()
    assert (office.ran, len(await owned(bot))) == ([], 1)
    await bot.sweep()
    assert office.ran == [("close-ticket", 7)]


async def test_an_old_replica_leaves_a_newer_definition_alone(chat, bot, office, fall_due):
    newer = chat(changed(bot, target="v2"))
    await scheduled(newer)
    await fall_due()
    await bot.sweep()
    await newer.sweep()
    assert office.ran == [("close-ticket", 7)]


async def test_an_action_that_no_replica_has_stops_and_its_owner_is_notified(chat, bot, fall_due):
    await scheduled(bot)
    await fall_due(late=600)
    await chat().sweep()
    (told,) = [card for card in bot.board.history if card.ping == (USER,)]
    assert ("stopped. There is no such action" in words(told), await owned(bot)) == (True, [])


async def test_an_owner_is_notified_when_the_operator_cancels(bot):
    await scheduled(bot)
    await bot.schedule_cards.cancel((await owned(bot))[0].call.id, Origin("cli:root", "cli"))
    assert bot.board.history[-1].ping == (USER,)


@pytest.mark.parametrize(
    ("change", "stops"), [({"description": "Shut it."}, 0), ({"target": "x"}, 1)]
)
async def test_only_a_change_in_what_runs_stops_it_as_foretold(
    chat, bot, office, fall_due, change, stops
):
    await scheduled(bot)
    after = chat(changed(bot, **change))
    assert ["redefined" in said for said in await after.scheduler.would_stop()] == [True] * stops
    await fall_due()
    await after.sweep()
    assert (len(office.ran), len(await owned(bot))) == (1 - stops, 1 - stops)


async def test_a_format_1_schedule_survives_rewording_once_upgraded(chat, bot):
    await scheduled(bot)
    call = (await owned(bot))[0].call
    await bot.schedules.replace_call(call, replace(call, run_fingerprint=""))
    reworded = chat(changed(bot, description="Shut it."))
    [warning] = await reworded.scheduler.would_stop()
    assert (await bot.scheduler.would_stop(), "put the old one back" in warning) == ([], True)
    await bot.scheduler.upgrade()
    assert await reworded.scheduler.would_stop() == []


async def test_a_card_offers_edit_only_if_it_has_a_value_or_a_time(chat, office):
    bot = chat(*office.actions, confirm_actions=frozenset({"slow-job"}))
    assert [*(await bot.say("slow-job")).controls] == ["Confirm", "Reject"]
    assert "Edit" in (await bot.say("slow-job in 20 minutes")).controls


@pytest.mark.parametrize(
    ("text", "user", "lists"),
    [
        ("cancel the search restart", USER, True),
        ("please cancel my restart of search", USER, True),
        ("cancel the search restart", "slack:UOTHER", False),
        ("cancel the api restart", USER, False),
        ("cancel the search", USER, False),
    ],
)
async def test_cancelling_a_schedule_by_what_it_runs_shows_the_list(bot, text, user, lists):
    await scheduled(bot, "restart-service search in 20 minutes")
    assert ((await bot.say(text, user=user)).title == "Schedules") == lists
    assert len(await owned(bot)) == 1
