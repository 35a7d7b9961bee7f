"""Follow-ups and several calls in one message, read with the real model."""

from dataclasses import replace
from typing import Annotated

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import Field

from routing.actions.parameters import REQUIRED
from routing.earlier import EarlierCall
from routing.interpretation.interpreter import Interpreter
from routing.interpretation.threads.borrowing import named_in
from routing.times.when import When
from tests.fakes.catalogs import NOW, SERVICE, SERVICES, SHOP, Sure, declare, local_classifier

ACTIONS = [*SERVICES, *SHOP]
CATALOG = {action.name: action for action in ACTIONS}


def before(action, request="1", results=None, is_open=False, **values):
    return EarlierCall(request, action, values, results or {}, is_open)


RESTARTED = before("restart-service", service="api", environment="staging")
LOGS = before("show-logs", service="api", environment="production", lines="10")
ASSIGNED = before("assign-ticket", ticket_id="6", who="dana")
ALERT = before("", service="payments", environment="production")


async def read(text, *earlier, classifier=None):
    interpreter = Interpreter(CATALOG, ACTIONS, classifier or local_classifier())
    return await interpreter.interpret(text, NOW, None, earlier)


def calls(reading):
    each = [reading, *reading.then] if reading.action else []
    return [(r.action, *(r.typed[name] for name in sorted(r.typed))) for r in each]


@pytest.mark.parametrize(
    ("earlier", "text", "call", "borrowed"),
    [
        (RESTARTED, "same in prod", ("restart-service", "production", "api"), {"service"}),
        (RESTARTED, "what about worker?", ("restart-service", "worker"), set()),
        (RESTARTED, "that didn't help. again", ("restart-service", "api"), {"service"}),
        (
            LOGS,
            "last 20 lines",
            ("show-logs", "production", "20", "api"),
            {"service", "environment"},
        ),
        (LOGS, "restart it", ("restart-service", "production", "api"), {"service", "environment"}),
        (ASSIGNED, "likewise #9", ("assign-ticket", "#9", "dana"), {"who"}),
        (ASSIGNED, "now close it", ("close-ticket", "6"), {"ticket_id"}),
        (ALERT, "logs", ("show-logs", "production", "payments"), {"service", "environment"}),
        (
            before("open-ticket", title="VPN is down", results={"number": "12", "state": "open"}),
            *("assign it to @lee", ("assign-ticket", "12", "@lee"), {"ticket_id"}),
        ),
    ],
)
async def test_a_follow_up_borrows_what_it_leaves_out(earlier, text, call, borrowed):
    reading = await read(text, earlier)
    assert (calls(reading), set(reading.borrowed)) == ([call], borrowed)


async def test_a_result_in_a_sentence_names_a_value():
    opened = before("open-ticket", title="x y", results=named_in("Opened ticket #43 at 9."))
    assert calls(await read("close it", opened)) == [("close-ticket", "#43")]


async def test_a_new_number_changes_the_amount_and_not_which_order():
    reading = await read("actually make that 25", before("refund-order", order="3300", amount="15"))
    assert reading.typed == {"order": "3300", "amount": "25"}


@pytest.mark.parametrize("text", ["thanks @maria", "@maria", "95%", "10/10", "2 to go"])
async def test_a_bare_word_unlike_the_earlier_value_replaces_nothing(text):
    reading = await read(text, before("drain-node", node="web-1", region="us"))
    assert reading.model != "thread"


async def test_an_exact_command_is_no_follow_up_of_another_action():
    reading = await read("close-ticket 4 every weekday at 9", RESTARTED)
    assert (calls(reading), reading.borrowed) == ([("close-ticket", "4")], ())


async def test_several_exact_commands_need_no_classifier():
    reading = await read("close-ticket 2; drain-node web-1", classifier=Sure("nothing of ours"))
    assert calls(reading) == [("close-ticket", "2"), ("drain-node", "web-1")]


async def test_a_change_of_values_needs_no_classifier():
    reading = await read("and in prod?", RESTARTED, classifier=Sure("nothing of ours"))
    assert calls(reading) == [("restart-service", "production", "api")]


async def test_a_complete_request_borrows_not_even_an_optional_value():
    reading = await read("please restart worker", LOGS)
    assert (calls(reading), reading.borrowed) == ([("restart-service", "worker")], ())


async def test_free_text_is_not_carried_to_another_action():
    reading = await read(
        "add a comment to it", before("open-ticket", title="x y", results={"id": "3"})
    )
    assert calls(reading) == [("add-comment", "3")]


@pytest.mark.parametrize(
    "text",
    [
        *("thanks!", "ack", "more", "it's down again", "not in prod", "worker looks fine"),
        *("don't do that again", "same here", "prod is fine too"),
    ],
)
async def test_a_remark_repeats_nothing(text):
    reading = await read(text, RESTARTED)
    assert reading.action != "restart-service" or reading.confidence < 0.8


@pytest.mark.parametrize("text", ["thanks!", "ack", "more", "hi", "lgtm", "I'm looking into it"])
async def test_chatter_is_offered_no_action(text):
    reading = await read(text)
    assert (reading.action, reading.why, reading.candidates) == (None, "chatter", ())


async def test_an_aside_in_a_thread_is_offered_no_action():
    assert (await read("I'm looking into it", ALERT)).candidates == ()


async def test_a_question_of_how_names_the_action():
    reading = await read("how do I restart a service?")
    assert (reading.action, reading.why, reading.candidates) == (
        None,
        "howto",
        ("restart-service",),
    )


async def test_two_values_that_could_be_meant_are_asked_about():
    both = [before("service-status", service=s, environment="staging") for s in ("api", "worker")]
    reading = await read("restart it", *both)
    assert ("service" in reading.typed, reading.either) == (False, {"service": ("api", "worker")})
    assert [call[-1] for call in calls(await read("restart them", *both))] == ["api", "worker"]


@pytest.mark.parametrize(
    ("text", "is_open", "corrects"),
    [
        ("no, worker in staging", True, True),
        ("make that worker", True, True),
        ("worker", True, True),
        ("same for worker", True, False),
        ("no, worker in staging", False, False),
    ],
)
async def test_only_a_correction_replaces_an_open_card(text, is_open, corrects):
    reading = await read(text, before("restart-service", service="api", is_open=is_open))
    assert (reading.typed["service"], reading.corrects) == ("worker", corrects)


@pytest.mark.parametrize("text", ["no, at 6pm", "make that 6pm"])
async def test_a_correction_may_change_only_the_time(text):
    reading = await read(text, before("restart-service", service="api", is_open=True))
    assert (calls(reading), reading.corrects) == ([("restart-service", "api")], True)
    assert reading.when.first[11:16] == "18:00"


async def test_the_same_as_a_call_for_later_is_for_later():
    tonight = When("UTC", "2131-01-02T23:00:00+00:00")
    earlier = replace(RESTARTED, when=tonight)
    assert (await read("same for worker", earlier)).when == tonight
    assert (await read("same for worker now", earlier)).when is None


async def test_a_follow_up_with_nothing_before_it_says_so():
    reading = await read("same in prod")
    assert (reading.action, reading.why, reading.candidates) == (None, "alone", ())


async def test_a_pronoun_keeps_the_place_of_a_thing_that_is_named_again():
    reading = await read("api is stuck, restart it", LOGS)
    assert calls(reading) == [("restart-service", "production", "api")]


async def test_a_follow_up_may_be_for_later():
    reading = await read("again in 10 minutes", RESTARTED)
    assert reading.when.first == "2131-01-02T09:10:00+00:00"


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        (
            "restart worker, api and payments in prod",
            [("restart-service", "production", s) for s in ("worker", "api", "payments")],
        ),
        ("close 2 and 3", [("close-ticket", "2"), ("close-ticket", "3")]),
        (
            "restart api in prod and then show me the logs",
            [("restart-service", "production", "api"), ("show-logs", "production", "api")],
        ),
        (
            "scale api to 3 and worker to 5",
            [("scale-service", "3", "api"), ("scale-service", "5", "worker")],
        ),
        (
            "scale api and worker to 3 and 5",
            [("scale-service", "3", "api"), ("scale-service", "5", "worker")],
        ),
        ("bounce checkout and search", [("bounce-site", "checkout"), ("bounce-site", "search")]),
        (
            "drain web-1, close 4 and restart api",
            [("drain-node", "web-1"), ("close-ticket", "4"), ("restart-service", "api")],
        ),
        ("restart api and redis", [("restart-service", "api"), ("restart-service", "redis")]),
        (
            "file a ticket: restart api and worker then close 4",
            [("open-ticket", "restart api and worker then close 4")],
        ),
        ("don't restart api and worker", []),
    ],
)
async def test_a_message_may_ask_for_several_calls(text, meant):
    assert calls(await read(text)) == meant


async def test_a_part_that_no_action_serves_is_named():
    reading = await read("restart api and then brew some coffee")
    assert (calls(reading), reading.unused) == ([("restart-service", "api")], ("brew some coffee",))


async def test_an_unclear_time_is_asked_about_once_for_a_list():
    reading = await read("restart api and worker tomorrow at 9")
    assert calls(reading.later) == [("restart-service", "api"), ("restart-service", "worker")]


async def test_a_list_is_for_one_time():
    reading = await read("restart api and worker at 5pm")
    assert [each.when.first[11:16] for each in (reading, *reading.then)] == ["17:00", "17:00"]


async def test_calls_for_different_times_are_not_joined():
    reading = await read("restart api and then close 4 in 10 minutes")
    assert (reading.action, reading.why) == (None, "two")


async def test_more_than_ten_calls_are_refused():
    reading = await read("close " + ", ".join(map(str, range(1, 11))) + " and 11")
    assert (reading.action, reading.why) == (None, "many")


WORDS = 'restart close it them and then , same again no api worker prod 7 #8 @a : "x" at 5pm'
words = st.sampled_from([*WORDS.split(), "\n"])


@settings(max_examples=150)
@given(st.lists(words, max_size=8).map(" ".join), st.sampled_from([RESTARTED, ASSIGNED, ALERT]))
async def test_a_value_is_in_the_message_or_marked_as_borrowed(text, earlier):
    reading = await read(text.strip(), earlier)
    for each in (reading, *reading.then):
        for name, value in each.typed.items():
            is_member = value in ("api", "worker", "payments", "staging", "production")
            assert name in each.borrowed or name in each.guessed or is_member or value in text


async def test_a_follow_up_names_a_value_that_it_labels_and_cannot_take():
    grep = ("grep", "Only lines with this text.", str, None)
    tail = declare("tail", "read", "Show a log.", SERVICE, ("lines", "How many.", int, 10), grep)
    interpreter = Interpreter({"tail": tail}, [tail], Sure("tail"))
    earlier = [before("tail", service="api", lines="10")]
    reading = await interpreter.interpret("last 90 lines, grep for oom", NOW, None, earlier)
    assert (reading.typed["lines"], reading.unused) == ("90", ("grep for oom",))


@pytest.mark.parametrize(
    ("text", "borrowed"),
    [("ship it", {"site": "search", "version": "v2.3.1"}), ("ship the other", {})],
)
async def test_it_lends_values_that_fit_under_other_names(text, borrowed):
    site = ("site", "The site.", str, REQUIRED, CATALOG["bounce-site"].parameters[0].live)
    version = ("version", "The version.", Annotated[str, Field(pattern=r"^v\d")])
    ship = declare("roll-out", "write", "Ship a version.", site, version)
    interpreter = Interpreter({"roll-out": ship}, [ship], Sure("roll-out"))
    tagged = before("tag-release", repo="search", tag="v2.3.1", branch="fix/login")
    assert (await interpreter.interpret(text, NOW, None, [tagged])).typed == borrowed
