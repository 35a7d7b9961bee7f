"""Several calls on one card."""

import asyncio
import pickle
from typing import Literal

import pytest

from adapters.cards import calls, several
from adapters.testing import USER
from routing import action, limits
from routing.calls import Request
from routing.confirmation.held import HeldCall
from routing.interpretation.reading import Reading
from routing.people import Origin
from routing.policy.rules import Rules
from routing.report import as_json
from routing.testing import MockClassifier
from tests.fakes.office import until, words

ANN, BOB, EVE = "slack:UANN", "slack:UBOB", "slack:UEVE"
TWO = "close-ticket 2; delete-user Ann"


def declining():
    """Finds no one action for a whole message, so its parts are read as exact commands."""
    return MockClassifier().choose("__tool__", "__other__").choose("__why__", "two")


@pytest.fixture
def start(chat, office):
    @action(effect="write")
    def scale_up(replicas: int, environment: Literal["staging", "prod"]):
        """Scale the service.

        Args:
            replicas: How many.
            environment: Where.
        """
        office.ran.append(("scale", replicas, environment))

    @action(effect="read")
    def tail_log(lines: int, environment: Literal["staging", "prod"]):
        """Show the log.

        Args:
            lines: How many.
            environment: Which one.
        """
        return f"{lines} lines of {environment}"

    def start(**policy):
        return chat(*office.actions, scale_up, tail_log, classifier=declining(), **policy)

    return start


def states(card):
    return [name.partition(" (")[2].rstrip(")") for name, _ in card.fields]


async def trail(bot):
    """Each call's outcomes, in the order of the calls."""
    entries = [entry async for _, entry in bot.audit.search()][::-1]
    ids = sorted({entry.request for entry in entries})
    return [[entry.outcome for entry in entries if entry.request == id] for id in ids]


async def planned(bot, first, *then):
    reading = Reading(first.action, first.typed, first.confidence, model=first.model, then=then)
    return as_json(await bot.pipeline.dispatch(Request(Origin(USER), dry_run=True), reading))


async def test_one_confirm_runs_them_in_order_once_each_with_their_own_entries(start, office):
    card = await start().say(TWO)
    assert card.fields == (
        ("1. close-ticket", "ticket_id=2"),
        ("2. delete-user (destructive)", "name=Ann  keep_files=no"),
    )
    assert [(b.label, b.style) for b in card.buttons] == [
        ("Confirm", "danger"),
        ("Reject", "plain"),
    ]
    assert office.ran == []
    bot = start()
    await asyncio.gather(*(bot.click("Confirm", on=card) for _ in range(3)))
    assert office.ran == [("close-ticket", 2), ("delete-user", "Ann", False)]
    (ended,) = bot.board.cards.values()
    assert states(ended) == ["done", "destructive, done"]
    assert ended.output == "1. close-ticket\nClosed 2.\n\n2. delete-user\nDeleted Ann."
    assert await trail(bot) == [["held", "confirmed", "started", "finished"]] * 2


async def test_the_first_failure_stops_the_rest(start, office):
    bot = start()
    await bot.say("close-ticket 2, 404 and 3")
    card = await bot.click("Confirm")
    assert office.ran == [("close-ticket", 2)]
    assert states(card) == ["done", "failed", "not started"]
    assert "There is no ticket 404." in card.output
    assert [outcomes[-1] for outcomes in await trail(bot)] == ["finished", "failed", "refused"]


async def test_a_call_past_its_time_limit_stops_the_rest_though_it_ends_well(chat, office):
    @action(effect="write")
    def dawdle():
        """Take too long, in a thread."""
        asyncio.run(asyncio.sleep(0.3))
        return "At last."

    rules = {"dawdle": Rules(timeout_seconds=0.05)}
    bot = chat(dawdle, *office.actions, classifier=declining(), by_action=rules)
    await bot.say("dawdle; close-ticket 2")
    card = await bot.click("Confirm")
    assert states(bot.board.history[-2]) == ["outcome unknown", "not started"]
    assert (states(card), card.tone, office.ran) == (["done", "not started"], "failure", [])


async def test_reads_alone_just_run_and_a_private_result_stays_private(start):
    bot = start()
    await bot.say("tail-log 5 prod; show-secret")
    (card,) = bot.board.cards.values()
    assert (states(card), card.output) == (["done", "done"], "1. tail-log\n5 lines of prod")
    assert "7731" not in words(await bot.click("Show result", user=EVE))
    assert "7731" in words(await bot.click("Show result"))


async def test_an_unsure_or_confirmed_read_makes_them_all_wait(start):
    sure, unsure = Reading("show-secret"), Reading("echo", {"text": "hi"}, 0.5, model="mock")
    assert (await planned(start(), sure, sure))["status"] == "would_execute"
    assert (await planned(start(), sure, unsure))["status"] == "needs_confirmation"
    confirming = start(confirm_actions=frozenset({"echo"}))
    report = await planned(confirming, sure, Reading("echo", {"text": "hi"}))
    assert report["status"] == "needs_confirmation"


async def test_if_one_is_forbidden_none_is_held(start):
    bot = start(by_action={"delete-user": Rules(allow=(ANN,))})
    card = await bot.say(TWO)
    assert "may not run delete-user" in words(card)
    assert await bot.confirmations.pending() == []


async def test_if_one_has_become_forbidden_none_runs(start, office):
    await start().say(TWO)
    bot = start(by_action={"delete-user": Rules(allow=(ANN,))})
    assert "may not run delete-user" in words(await bot.click("Confirm"))
    assert (office.ran, await trail(bot)) == ([], [["held", "refused"]] * 2)


async def test_a_pause_of_a_later_call_holds_up_the_first(start, office):
    bot = start()
    card = await bot.say(TWO)
    await bot.runs.pause("delete-user", "cli:root")
    await bot.runs.pause("show-secret", "cli:root")
    assert "paused" in words(await bot.click("Confirm"))
    assert "paused" in words(await bot.say(TWO))
    assert "paused" in words(await bot.say("tail-log 5 prod; show-secret"))
    assert (office.ran, ["started"] in await trail(bot)) == ([], False)
    await bot.runs.resume("*")
    await bot.click("Confirm", on=card)
    assert len(office.ran) == 2


async def test_a_pause_during_one_call_stops_the_next(start, office):
    bot = start()
    await bot.say("slow-job; close-ticket 2")
    click = asyncio.create_task(bot.click("Confirm"))
    await until(lambda: "halfway" in bot.board.history[-1].output)
    assert states(bot.board.history[-1]) == ["running", "waiting"]
    await bot.runs.pause("*", "cli:root")
    office.release.set()
    card = await click
    assert (states(card), len(office.ran)) == (["done", "not started"], 1)
    assert "paused" in words(card)


async def test_revoking_ends_them_all_and_drops_their_arguments(start, store, office):
    bot = start()
    await bot.say(TWO)
    assert "delete-user" in words(await bot.say("pending"))
    (held,) = await bot.held_calls.revoke(USER, Origin("cli:root"))
    assert await trail(bot) == [["held", "revoked"]] * 2
    assert [call.arguments for call in held.without_arguments().call.each] == [{}, {}]


async def test_one_answer_serves_every_call_that_lacks_it(start, office):
    bot = start()
    await bot.say("close-ticket 2; scale-up 3; tail-log 5")
    await bot.click("prod")
    card = await bot.click("Confirm")
    assert office.ran == [("close-ticket", 2), ("scale", 3, "prod")]
    assert "5 lines of prod" in card.output


async def test_different_wrong_values_are_asked_about_one_by_one(start, office):
    bot = start()
    await bot.say("restart-service mail-1 and queue-2")
    await bot.click("search")
    await bot.click("checkout")
    await bot.click("Confirm")
    assert office.ran == [("restart-service", "search"), ("restart-service", "checkout")]


async def test_a_free_name_is_not_shared_between_actions(chat, office):
    @action(effect="write")
    def create_team(name: str):
        """Create a team.

        Args:
            name: The team's name.
        """
        office.ran.append(("create-team", name))

    bot = chat(create_team, *office.actions, classifier=declining())
    await bot.say("create-team; delete-user")
    await bot.say("Ann")
    await bot.say("Bob")
    await bot.click("Confirm")
    assert [ran[:2] for ran in office.ran] == [("create-team", "Ann"), ("delete-user", "Bob")]


async def test_json_lists_every_call_of_a_question_and_of_a_run(start):
    bot = start()
    first, second = (
        Reading("close-ticket", {"ticket_id": "2"}),
        Reading("scale-up", {"replicas": "3"}),
    )
    report = await planned(bot, first, second)
    assert (report["status"], report["action"]) == ("needs_input", "close-ticket")
    assert [call["arguments"] for call in report["calls"]] == [{"ticket_id": 2}, {"replicas": 3}]
    claim = await bot.claims.claim("key", USER, b"")
    request = Request(Origin(USER), "tail-log 1 prod; tail-log 2 prod", id=claim.id)
    report = as_json(await bot.pipeline.dispatch(request))
    assert [call["result"] for call in report["calls"]] == ["1 lines of prod", "2 lines of prod"]


APPROVALS = {
    "close-ticket": Rules(approvals=1, approvers=(ANN, EVE), approval_channels=("slack:CDESK",)),
    "delete-user": Rules(approvals=1, approvers=(BOB,), approval_channels=("slack:CSEC",)),
}


async def test_each_call_gets_its_own_approvers_before_any_runs(start, office):
    bot = start(by_action=APPROVALS)
    await bot.say(f"scale-up 3 prod; {TWO}")
    await bot.click("Confirm")
    await bot.click("Approve", user=ANN)
    assert "have their approvals" in words(await bot.click("Approve", user=EVE))
    assert office.ran == []
    await bot.click("Approve", user=BOB)
    assert len(office.ran) == 3
    started = {e.action: e.approvers async for _, e in bot.audit.search(outcome="started")}
    assert started == {"scale-up": (), "close-ticket": (ANN,), "delete-user": (BOB,)}
    approved = {e.action: e.by async for _, e in bot.audit.search(outcome="approved")}
    assert approved == {"close-ticket": ANN, "delete-user": BOB}


async def test_approvers_are_asked_in_their_own_channels_and_every_card_is_settled(start, office):
    bot = start(by_action=APPROVALS)
    await bot.say(TWO, channel="dm")
    await bot.click("Confirm")
    asked = {a.partition(" ")[0]: card for a, card in bot.board.cards.items() if card.ping}
    assert {place: card.ping for place, card in asked.items()} == {
        "slack:CDESK": (ANN, EVE),
        "slack:CSEC": (BOB,),
    }
    await bot.click("Approve", user=ANN, on=asked["slack:CDESK"])
    await bot.click("Approve", user=BOB)
    assert len(office.ran) == 2
    assert not any(card.controls for card in bot.board.cards.values())
    assert [a.partition(" ")[0] for a, c in bot.board.cards.items() if c.output] == ["slack:dm"]


async def test_an_approver_of_any_call_can_deny_them_all(start, office):
    bot = start(by_action=APPROVALS)
    await bot.say(TWO)
    await bot.click("Confirm")
    await bot.click("Deny", user="slack:UZED")
    await bot.click("Deny", user=BOB)
    assert [outcomes[-1] for outcomes in await trail(bot)] == ["denied"] * 2


class InMemory:
    """The part of a service that these tests reach, as the manual says to write it."""

    def __init__(self):
        self.kept = {}

    async def open(self, call, seconds, quorum=0, approval_seconds=3600):
        return self._keep(HeldCall(call, 2e9, quorum, approval_seconds))

    async def get(self, id):
        return pickle.loads(self.kept[id])

    async def attach(self, id, card):
        return await self.get(id)

    async def confirm(self, id, principal):
        return self._keep((await self.get(id)).confirmed(principal, 2e9))

    async def approve(self, id, approver):
        return self._keep((await self.get(id)).approved(approver))

    def _keep(self, held):
        self.kept[held.call.id] = pickle.dumps(held if held.is_open else held.without_arguments())
        return held


async def test_a_service_that_knows_nothing_of_several_calls_holds_them(start, store, office):
    usual = start(by_action=APPROVALS)
    bot = type(usual)(usual.gate, store, usual.board, declining(), confirmations=InMemory())
    await bot.say(TWO)
    await bot.click("Confirm")
    await bot.click("Approve", user=ANN)
    assert office.ran == []
    await bot.click("Approve", user=BOB)
    assert len(office.ran) == 2


async def test_they_are_scheduled_together_and_each_firing_has_its_own_ids(start, office):
    bot = start()
    await bot.say("close-ticket 2 and 3 in 1 second")
    await bot.click("Confirm")
    assert office.ran == []
    await asyncio.sleep(2)
    await bot.sweep()
    await bot.sweep()
    assert office.ran == [("close-ticket", 2), ("close-ticket", 3)]
    assert (await trail(bot)).count(["started", "finished"]) == 2


async def test_calls_that_one_card_could_not_show_whole_are_refused(start):
    long = Reading("echo", {"text": "x" * 1300})
    assert "too long for one card" in (await planned(start(), long, long))["reason"]


@pytest.mark.parametrize("character", ["x", "=", '"'])
async def test_the_longest_calls_allowed_keep_to_what_every_platform_shows_whole(start, character):
    bot, longest = start(), None
    for length in range(50, 250):
        each = Reading("delete-user", {"name": character * length})
        reading = Reading(each.action, each.typed, then=(each,) * 9)
        outcome = await bot.pipeline.dispatch(Request(Origin(USER), dry_run=True), reading)
        longest = outcome.call or longest
    assert outcome.call is None
    unknown = dict.fromkeys((call.id for call in longest.each), "")
    for card in (calls.held_card(HeldCall(longest, 0)), several.crash_card(longest, unknown)):
        assert len(card.fields) == 10
        assert sum(len(name + value) for name, value in card.fields) <= limits.CALL_CHARACTERS


async def test_a_value_cannot_pass_for_another_argument(start):
    card = await start().say('close-ticket 2; delete-user "Ann  keep_files=yes"')
    assert card.fields[1][1] == 'name="Ann  keep_files=yes"  keep_files=no'
