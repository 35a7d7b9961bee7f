"""Which cards are a call's click, and which values always need one."""

import time
from dataclasses import replace

import pytest

from adapters.testing import CHANNEL, USER
from routing.calls import Request, new_id
from routing.interpretation.reading import Reading
from routing.interpretation.threads.followups import THREAD
from routing.outcomes import Executed, Held
from routing.people import Origin
from routing.policy.rules import Rules
from routing.times.when import When

ORIGIN = Origin(USER, CHANNEL, CHANNEL)
CLOSING = Reading("close-ticket", {"ticket_id": "7"})
CONFIRMING = {"confirm_actions": frozenset({"close-ticket"})}


async def asked(bot, reading):
    unsure = replace(reading, confidence=0.5, action_confidence=0.5, model="mock")
    return await bot.pipeline.dispatch(
        Request(ORIGIN), replace(unsure, candidates=(reading.action,))
    )


async def pressed(bot, draft):
    claim = await bot.claims.claim(new_id(), USER, b"")
    return await bot.pipeline.accept(Request(ORIGIN, id=claim.id), draft)


@pytest.mark.parametrize(
    ("reading", "policy"),
    [
        (Reading("echo", {"text": "hi"}), {}),
        (replace(CLOSING, unused=("quietly",), borrowed=("ticket_id",)), {}),
        (Reading("restart-service", {"service": "serch"}), {}),
        (CLOSING, CONFIRMING),
    ],
)
async def test_the_card_that_shows_an_unsure_call_is_its_click(chat, office, reading, policy):
    bot = chat(*office.actions, **policy)
    question = await asked(bot, reading)
    assert (question.draft.runs, office.ran) == (True, [])
    assert isinstance(await pressed(bot, question.draft), Executed)
    outcomes = [entry.outcome async for _, entry in bot.audit.search()]
    assert outcomes == ["finished", "started", "confirmed"]


@pytest.mark.parametrize(
    ("reading", "policy"),
    [
        (Reading("delete-user", {"name": "Ann"}), {}),
        (CLOSING, {"defaults": Rules(approvals=1, approvers=("slack:UANN",))}),
        (replace(CLOSING, when=When("UTC", every_seconds=3600, first="2131-01-01T00:00Z")), {}),
    ],
)
async def test_some_calls_still_get_a_card_of_their_own(chat, office, reading, policy):
    bot = chat(*office.actions, **policy)
    question = await asked(bot, reading)
    assert not question.draft.runs
    assert isinstance(await pressed(bot, question.draft), Held)
    assert office.ran == []


async def test_a_press_runs_only_the_value_that_was_shown(chat, office):
    bot = chat(*office.actions)
    draft = (await asked(bot, Reading("restart-service", {"service": "serch"}))).draft
    shown_before_the_list_changed = replace(draft, arguments={"service": "searcher"})
    assert isinstance(await pressed(bot, shown_before_the_list_changed), Held)


async def test_a_press_confirms_for_no_longer_than_a_confirm_card_would(chat, office):
    bot = chat(*office.actions, **CONFIRMING)
    draft = (await asked(bot, CLOSING)).draft
    assert isinstance(await pressed(bot, replace(draft, asked_at=time.time() - 400)), Held)


@pytest.mark.parametrize(
    ("reading", "waits", "shown"),
    [
        (CLOSING, False, "7"),
        (replace(CLOSING, borrowed=("ticket_id",)), True, "7 (from earlier)"),
        (replace(CLOSING, model=THREAD), True, "7"),
        (Reading("echo", {"text": "hi"}, borrowed=("text",)), False, "hi (from earlier)"),
    ],
)
async def test_only_a_write_that_leans_on_the_thread_waits(chat, office, reading, waits, shown):
    planned = await chat(*office.actions).pipeline.dispatch(Request(ORIGIN, dry_run=True), reading)
    assert (planned.needs_confirmation, planned.call.shown[0][1]) == (waits, shown)
