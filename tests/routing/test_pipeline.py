"""The pipeline with no server and no network."""

import asyncio
import threading
from datetime import date, timedelta

import pytest

from routing import action, limits
from routing.calls import Request
from routing.errors import ClassifierError
from routing.outcomes import Executed, Interrupted, Refused
from routing.people import Origin
from routing.pipeline import DispatchPipeline
from routing.policy.rules import Rules
from routing.report import as_json
from routing.testing import MockClassifier, gate_for
from tests.fakes.office import Role

ME = Origin("cli:me", "cli")


@pytest.fixture
def ask(office):
    async def ask(text, classifier=None, *, strategy="auto", dry_run=True, **policy):
        gate = gate_for(*office.actions, **policy)
        pipeline = DispatchPipeline(gate, classifier or MockClassifier(), strategy=strategy)
        return as_json(await pipeline.dispatch(Request(ME, text, dry_run=dry_run)))

    return ask


def creating(tool=0.99, name=0.98, stated=0.97, role=0.96):
    classifier = MockClassifier().choose("__tool__", "create-user", tool)
    classifier.choose("create-user.name", "John", name).yes("create-user.role?", stated)
    return classifier.choose("create-user.role", "ADMIN", role)


def choosing(name, probability, /, **spans):
    classifier = MockClassifier().choose("__tool__", name, probability)
    for parameter, span in spans.items():
        classifier.choose(f"{name}.{parameter}", span)
    return classifier.yes("delete-user.keep_files?", 0)


@pytest.mark.parametrize(("strategy", "trips"), [("auto", 1), ("single", 1), ("two-stage", 2)])
async def test_a_sure_write_runs_with_typed_arguments(ask, office, strategy, trips):
    classifier = creating()
    report = await ask("make John an admin", classifier, strategy=strategy, dry_run=False)
    assert office.ran == [("create-user", "John", Role.ADMIN)]
    assert len(classifier.asked) == trips
    assert report == {
        **{"status": "executed", "action": "create-user", "confidence": 0.96},
        **{"arguments": {"name": "John", "role": "admin"}, "candidates": ["create-user"]},
        **{"pending_id": None, "reason": None, "result": "Created John."},
        "calls": [{"action": "create-user", "arguments": {"name": "John", "role": "admin"}}],
        **{"unused": [], "next_run": None},
    }


@pytest.mark.parametrize("weak", ["tool", "name", "stated", "role"])
async def test_confidence_is_the_weakest_answer_used(ask, weak):
    assert (await ask("make John an admin", creating(**{weak: 0.81})))["confidence"] == 0.81


async def test_an_unstated_option_keeps_its_default_and_its_answer_is_not_used(ask):
    report = await ask("add John", creating(stated=0.02, role=0.4))
    assert (report["arguments"]["role"], report["confidence"]) == ("viewer", 0.98)


async def test_an_option_said_to_be_stated_but_not_found_is_asked_about(ask):
    classifier = creating(role=0.1).choose("create-user.role", "__none__", 0.9)
    assert (await ask("add John as boss", classifier))["status"] == "needs_input"


@pytest.mark.parametrize(
    ("name", "spans", "statuses"),
    [
        ("echo", {"text": "7"}, ["would_execute", "would_execute", "needs_input"]),
        (
            "close-ticket",
            {"ticket_id": "7"},
            ["would_execute", "needs_confirmation", "needs_input"],
        ),
        ("delete-user", {"name": "7"}, ["needs_confirmation", "needs_confirmation", "needs_input"]),
    ],
)
async def test_effect_and_confidence_decide(ask, office, name, spans, statuses):
    reports = [await ask("see to 7", choosing(name, p, **spans)) for p in (0.95, 0.8, 0.79)]
    assert ([report["status"] for report in reports], office.ran) == (statuses, [])


async def test_the_rules_can_be_stricter(ask):
    sure = choosing("close-ticket", 0.97, ticket_id="7")
    strict = {"close-ticket": Rules(min_confidence=0.98)}
    assert (await ask("shut 7", sure, by_action=strict))["status"] == "needs_input"
    assert (await ask("shut 7", sure, auto_confidence=0.99))["status"] == "needs_confirmation"
    confirmed = await ask("close-ticket 7", confirm_actions={"close-ticket"})
    assert confirmed["status"] == "needs_confirmation"


async def test_sets_dates_and_people_are_parsed_in_code(ask):
    spans = {"ticket_id": "#7", "to": "me", "priority": "low", "due": "2031-05-06"}
    classifier = choosing("assign-ticket", 1, **spans)
    for key, yes in {"due?": 1, "labels?": 1, "labels.bug": 0, "labels.vip": 1, "note?": 0}.items():
        classifier.yes(f"assign-ticket.{key}", yes)
    report = await ask("give #7 to me, low, vip, due 2031-05-06", classifier)
    assert report["status"] == "would_execute"
    assert report["arguments"] == {
        **{"ticket_id": 7, "to": {"account": "cli:me", "name": "me"}, "priority": "low"},
        **{"due": str(date(2031, 5, 6)), "labels": ["vip"], "note": ""},
    }


async def test_two_arguments_cannot_take_the_same_words(ask):
    classifier = choosing("assign-ticket", 1, ticket_id="7", to="me", priority="low", note="7")
    for key, yes in {"due?": 0, "labels?": 0, "note?": 1}.items():
        classifier.yes(f"assign-ticket.{key}", yes)
    assert (await ask("give 7 to me, low", classifier))["status"] == "needs_input"


@pytest.mark.parametrize(
    "classifier",
    [
        choosing("echo", 1, text="rm -rf"),
        choosing("echo", 1),
        choosing("reboot", 1),
        choosing("echo", 7),
    ],
)
async def test_a_foreign_or_missing_answer_is_refused(ask, classifier):
    assert (await ask("say hello", classifier))["status"] == "rejected"


async def test_a_refusal_says_why(ask):
    classifier = choosing("__other__", 0.6).choose("__tool__", "echo", 0.4)
    assert (await ask("repeat the weekly numbers", classifier))["status"] == "needs_input"
    report = await ask("don't", classifier.choose("__why__", "negated"))
    assert (report["status"], report["candidates"]) == ("rejected", [])
    assert "not to do" in report["reason"]


@pytest.mark.parametrize("why", ["negated", "two"])
@pytest.mark.parametrize(("sureness", "offered"), [(0.6, ["echo"]), (0.9, [])])
async def test_only_a_clear_negation_or_pair_gets_no_buttons(ask, why, sureness, offered):
    classifier = choosing("__other__", 0.6).choose("__tool__", "echo", 0.4)
    report = await ask("repeat the weekly numbers", classifier.choose("__why__", why, sureness))
    assert (report["status"], report["candidates"]) == ("rejected", offered)


async def test_nothing_is_routable_by_default(ask):
    classifier = creating()
    for text in ("make John an admin", "create-user John"):
        assert (await ask(text, classifier, allowed_actions=frozenset()))["status"] == "rejected"
    assert classifier.asked == []


async def test_a_forbidden_winner_never_slides_to_its_neighbour(ask):
    classifier = choosing("delete-user", 0.6, name="John").choose("__tool__", "create-user", 0.4)
    report = await ask("bin John", classifier, by_action={"delete-user": Rules(allow=("cli:x",))})
    assert (report["status"], report["candidates"]) == ("rejected", ["delete-user"])


async def test_a_named_action_off_the_allowlist_never_reaches_the_model(ask):
    classifier = creating()
    report = await ask(
        "delete-user John for me please", classifier, allowed_actions={"create-user"}
    )
    assert (report["status"], classifier.asked) == ("rejected", [])


async def test_an_action_runs_only_in_its_modes():
    @action(effect="read", modes=["slack"])
    def chat_only():
        """Chat only."""

    pipeline = DispatchPipeline(gate_for(chat_only), MockClassifier())
    assert (await pipeline.dispatch(Request(ME, "chat-only"))).cause == "mode"


@pytest.mark.parametrize("text", ["delete-user John", "close-ticket 7 in 20 minutes"])
async def test_with_nowhere_to_hold_it_a_call_is_refused(ask, office, text):
    assert ((await ask(text, dry_run=False))["status"], office.ran) == ("rejected", [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("close-ticket 0", "at least 1"),
        ("close-ticket ticket_id=1.5", "whole number"),
        ("close-ticket ticket_id=1.000", "thousands"),
        ("create-user John role=boss", "one of admin, viewer"),
        ("create-user Jo\x1bhn", "control character"),
        ("create-user Jo\u202ehn", "U+202E"),
        ('create-user ""', "empty"),
        ("assign-ticket 7 @nobody! low", ""),
        ("echo text=" + "x" * limits.MESSAGE_CHARACTERS, "characters long"),
    ],
)
async def test_an_invalid_value_runs_nothing_and_names_the_cause(ask, office, text, cause):
    report = await ask(text, dry_run=False)
    assert (cause in report["reason"], office.ran) == (True, [])


async def test_exact_commands_work_while_the_classifier_is_down(ask):
    class Down(MockClassifier):
        async def classify(self, message, questions):
            raise ClassifierError("It is down.")

    assert "Exact commands" in (await ask("shut 7", Down()))["reason"]
    assert (await ask("close-ticket 7", Down()))["status"] == "would_execute"


async def test_a_time_that_is_an_argument_is_no_schedule(ask, office):
    classifier = choosing("mute-alerts", 1, duration="20 minutes")
    await ask("mute alerts for 20 minutes", classifier, dry_run=False)
    assert office.ran == [("mute-alerts", timedelta(minutes=20))]


async def test_a_time_that_could_be_either_is_asked_about(ask):
    class Reader(MockClassifier):
        async def classify(self, message, questions):
            span = "20 minutes" if "20" in message else "__none__"
            return choosing("mute-alerts", 1, duration=span).answers

    report = await ask("mute alerts in 20 minutes", Reader())
    assert (report["status"], "when to run" in report["reason"]) == ("needs_input", True)


@pytest.mark.parametrize(
    "time",
    [
        "in 20 minutes",
        "tomorrow",
        "later",
        "every weekday at 9",
        "at 5",
        "in 1h30",
        "not before 5pm",
        "at 1800 utc",
        "20 minutes later",
        "once an hour",
    ],
)
async def test_a_request_for_later_never_runs_now(ask, time):
    for text in (f"close-ticket 7 {time}", f"shut 7 {time}", f"{time} shut 7"):
        report = await ask(text, choosing("close-ticket", 1, ticket_id="7"))
        assert report["status"] in {"needs_confirmation", "needs_input"}
        assert report["arguments"] == {"ticket_id": 7}


@pytest.mark.parametrize(
    "hint",
    [
        "after the deploy",
        "when CI passes",
        "between 2am and 3am",
        "from monday",
        "at 2000",
        "at `17:00`",
    ],
)
async def test_a_write_that_may_be_meant_for_later_waits_for_a_click(ask, hint):
    report = await ask(f"shut 7 {hint}", choosing("close-ticket", 1, ticket_id="7"))
    assert report["status"] == "needs_confirmation"


@pytest.mark.parametrize(
    ("tail", "status"),
    [
        ("due tomorrow", "would_execute"),
        ("due tomorrow, when CI passes", "needs_confirmation"),
        ("due tomorrow, but do it in 2 hours", "needs_input"),
    ],
)
async def test_a_date_argument_does_not_swallow_a_schedule(ask, tail, status):
    classifier = choosing(
        "assign-ticket", 1, ticket_id="7", to="me", priority="low", due="tomorrow"
    )
    for key, yes in {"due?": 1, "labels?": 0, "note?": 0}.items():
        classifier.yes(f"assign-ticket.{key}", yes)
    assert (await ask(f"give 7 to me, low, {tail}", classifier))["status"] == status


@pytest.mark.parametrize("time", ["at 15 Jan 2131 05:13 UTC", "at 2131-01-15 05:13"])
async def test_a_date_after_at_is_part_of_the_time(office, time):
    pipeline = DispatchPipeline(gate_for(*office.actions), MockClassifier())
    planned = await pipeline.dispatch(Request(ME, f"close-ticket 7 {time}", dry_run=True))
    assert planned.call.when.first == "2131-01-15T05:13:00+00:00"


async def test_a_time_does_not_draw_a_request_to_an_action_that_takes_one(ask):
    class Reader(MockClassifier):
        async def classify(self, message, questions):
            if "20" in message:
                return choosing("mute-alerts", 0.5, duration="20 minutes").answers
            return choosing("close-ticket", 1, ticket_id="7").answers

    report = await ask("shut 7 in 20 minutes", Reader())
    assert (report["status"], report["action"]) == ("needs_confirmation", "close-ticket")


async def test_a_coroutine_is_cancelled_at_its_time_limit(office):
    gate = gate_for(*office.actions, defaults=Rules(timeout_seconds=0.01))
    outcome = await DispatchPipeline(gate, MockClassifier()).dispatch(Request(ME, "slow-job"))
    assert isinstance(outcome, Interrupted)
    assert await outcome.late is None


async def test_a_thread_that_ends_late_still_gives_its_result():
    release = threading.Event()

    @action(effect="read")
    def wait():
        """Wait."""
        return release.wait(20)

    gate = gate_for(wait, defaults=Rules(timeout_seconds=0.01))
    outcome = await DispatchPipeline(gate, MockClassifier()).dispatch(Request(ME, "wait"))
    release.set()
    late = await asyncio.wait_for(outcome.late, 20)
    assert (type(late), late.result) == (Executed, True)


async def test_a_resolver_names_the_principal_or_refuses(office):
    class Resolver:
        async def resolve(self, account):
            return {"slack:U1": "okta:ann"}[account]

    gate = gate_for(*office.actions, resolver=Resolver(), allow=("okta:ann",))
    office.release.set()
    pipeline = DispatchPipeline(gate, MockClassifier())
    await pipeline.dispatch(Request(await gate.identify(Origin("slack:U1")), "slow-job"))
    assert office.ran == [("slow-job", "okta:ann")]
    assert isinstance(await pipeline.dispatch(Request(Origin("slack:U2"), "slow-job")), Refused)
    with pytest.raises(Exception, match="couldn't work out"):
        await gate.identify(Origin("slack:U2"))
