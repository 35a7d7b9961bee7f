"""No word is lost: what runs is what was said, or the words left out are named."""

import time
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routing.earlier import EarlierCall
from routing.interpretation.requests.examples import Examples
from tests.fakes.catalogs import LAB, SERVICE, SERVICES, SHOP, Sure, declare, plan

RUNS, CARD, ASKS = "would_execute", "needs_confirmation", "needs_input"
PRODUCTION = {"environment": "production"}


@pytest.mark.parametrize(
    ("actions", "text", "arguments"),
    [
        (SERVICES, "bounce checkout", {"site": "checkout"}),
        (SERVICES, "scale api to 5", {"service": "api", "replicas": 5}),
        (SERVICES, "drain web-3 in eu", {"node": "web-3", "region": "eu"}),
        (SERVICES, "Drain  web-3.", {"node": "web-3", "region": "us"}),
        (SERVICES, 'drain "old one"', {"node": "old one", "region": "us"}),
        (SERVICES, "restart api in prod", {"service": "api", **PRODUCTION}),
        (SERVICES, "please restart api in prod, thanks!", {"service": "api", **PRODUCTION}),
        (SERVICES, "restart api in live", {"service": "api", **PRODUCTION}),
        (SERVICES, "restart api in stg", {"service": "api", "environment": "staging"}),
        (SERVICES, "is the wroker running in production?", {"service": "worker", **PRODUCTION}),
        (SERVICES, "hey, who is on call right now?", {"team": "platform"}),
        (SERVICES, "promql sum by (env) (depth)", {"query": "sum by (env) (depth)"}),
        (SHOP, "refund $50 on order 77", {"order": 77, "amount": 50}),
        (SHOP, "sales total for Germany", {"country": "Germany", "day": None}),
        (SHOP, "what did we sell on december 24?", {"country": None, "day": "2130-12-24"}),
        (SHOP, "what did we sell on june 3?", {"country": None, "day": "2130-06-03"}),
        (LAB, "deploy fix/login", {"service": "fix/login", **PRODUCTION}),
        (LAB, "stamp main", {"branch": "main"}),
        (LAB, "activate c2F5c28=", {"key": "c2F5c28="}),
        (LAB, "pods matching app=web", {"selector": "app=web"}),
        (LAB, "move device=cam1, site=lab", {"device": "cam1", "site": "lab"}),
        (LAB, "move site:lab device:cam1", {"device": "cam1", "site": "lab"}),
        (LAB, "reindex /srv/a/..", {"path": "/srv/a/.."}),
        (LAB, "run-script ```\nls -- old\n\tpwd\n```", {"text": "ls -- old\n\tpwd"}),
    ],
)
async def test_a_call_with_evidence_for_every_value_runs_at_once(actions, text, arguments):
    report = await plan(actions, text)
    assert (report["status"], report["arguments"], report["unused"]) == (RUNS, arguments, [])


@pytest.mark.parametrize(
    "text",
    [
        *("ship checkout straight to production", "deploy staging", "deploy cancel"),
        *(
            "deploy --help",
            "deploy billing",
            "deploy dry-run",
            "deploy web-3?",
            "deploy failed",
            "deploy 5pm",
            "deploy :)",
            "deploy <host>",
            "deploy web-1,web-2",
        ),
    ],
)
async def test_an_ordinary_word_in_a_mark_runs_no_write(text):
    assert (await plan(LAB, text))["status"] != RUNS


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("is checkout up in prod?", "no service checkout"),
        ("status of api in prod-eu", "no environment prod-eu"),
        ("restart api-gateway in prod", "no service api-gateway"),
        ("restart wrk in prod", "no service wrk"),
        ("restart api in preprod", "no environment preprod"),
        ("bounce checkout-eu", "no site checkout-eu"),
    ],
)
async def test_a_near_name_is_no_member(text, named):
    report = await plan(SERVICES, text)
    assert (report["status"], named in report["reason"]) == (ASKS, True)


async def test_a_member_chosen_by_meaning_needs_a_click_even_for_a_read():
    report = await plan(
        SERVICES, "who has the pager for disks", Sure("show-on-call", team="storage")
    )
    assert (report["status"], report["arguments"]) == (CARD, {"team": "storage"})


@pytest.mark.parametrize(
    ("actions", "text", "classifier", "parameter"),
    [
        (SHOP, "refund 50% on order 77", Sure("refund-order", order="77", amount="50"), "amount"),
        (SHOP, "refund ¥5000 on order 7", Sure("refund-order", order="7", amount="5000"), "amount"),
        (SHOP, "refund 9 euros, order 7", Sure("refund-order", order="7", amount="9"), "amount"),
        (SERVICES, "scale-service api +2", None, "replicas"),
        (SERVICES, "give api +2", Sure("scale-service", service="api", replicas="2"), "replicas"),
        (SHOP, "mark 101,102 as resolved", Sure("close-ticket", ticket_id="101,102"), "ticket_id"),
        (LAB, "run-sql ```DELETE FROM jobs -- old only\nWHERE age > 30```", None, "sql"),
        (LAB, "move cam1 thx", Sure("move", device="cam1", site="thx"), "site"),
    ],
)
async def test_a_value_that_would_be_bent_is_asked_about(actions, text, classifier, parameter):
    report = await plan(actions, text, classifier)
    assert (report["status"], parameter in report["arguments"]) == (ASKS, False)


@pytest.mark.parametrize(
    ("actions", "text", "classifier", "words"),
    [
        (
            *(SHOP, "sales total excluding Germany"),
            *(Sure("sales-total", country="Germany"), "excluding Germany"),
        ),
        (SERVICES, "who's the database on-call", Sure("show-on-call"), "database"),
        (
            *(SHOP, "onboard Raj, raj@example.test, backend team"),
            *(Sure("create-user", name="Raj", email="raj@example.test"), "backend"),
        ),
        (
            *(SERVICES, "set the status to green when the deploy finishes"),
            *(Sure("set-status", colour="green"), "when the deploy finishes"),
        ),
        (
            *(SERVICES, "scale api down by 1"),
            *(Sure("scale-service", service="api", replicas="1"), "by"),
        ),
        *(
            (SERVICES, text, Sure("scale-service", service="api", replicas="2"), words)
            for text, words in [
                ("scale api down 2", "down"),
                ("remove 2 replicas from api", "remove"),
                ("scale api + 2", "+"),
                ("scale api to 2 per zone", "per"),
            ]
        ),
        (SHOP, "show the failed sales total", Sure("sales-total"), "failed"),
        (SHOP, "close 5 tickets", Sure("close-ticket", ticket_id="5"), "tickets"),
        (SHOP, "close order 5", Sure("close-ticket", ticket_id="5"), "order"),
        (SERVICES, "restart api everywhere", Sure("restart-service", service="api"), "everywhere"),
        (SERVICES, "reinicia api mañana", Sure("restart-service", service="api"), "mañana"),
        (SERVICES, "reinicia api", Sure("restart-service", service="api"), "reinicia"),
        (SERVICES, "restart api bitte nicht", Sure("restart-service", service="api"), "nicht"),
        (SERVICES, "不要 restart api", Sure("restart-service", service="api"), "不要"),
        (SERVICES, "dry run restart api", Sure("restart-service", service="api"), "dry run"),
        (SERVICES, "restart api or worker", Sure("restart-service", service="api"), "worker"),
    ],
)
async def test_a_word_that_may_matter_is_named_and_nothing_runs(actions, text, classifier, words):
    report = await plan(actions, text, classifier)
    assert (report["status"], words in " ".join(report["unused"])) == (CARD, True)


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("shift stock to leeds from austin", {"source": "austin", "target": "leeds"}),
        ("shift stock to leeds", {"target": "leeds"}),
    ],
)
async def test_prepositions_tell_two_like_choices_apart(text, arguments):
    ends = [(name, "A depot.", Literal["leeds", "austin"]) for name in ("source", "target")]
    sure = Sure("shift-stock", source="leeds", target="austin" if "austin" in text else "leeds")
    report = await plan([declare("shift-stock", "write", "Shift stock.", *ends)], text, sure)
    assert report["arguments"] == arguments


@pytest.mark.parametrize(
    "excluding",
    ["everything except", "all but", "the services other than", "anything that isn't"],
)
@pytest.mark.parametrize(
    ("verb", "action", "name", "value"),
    [("restart", "restart-service", "service", "api"), ("drain", "drain-node", "node", "web-3")],
)
@pytest.mark.parametrize("is_in_thread", [False, True])
async def test_a_required_value_that_is_excluded_is_asked_for(
    excluding, verb, action, name, value, is_in_thread
):
    earlier = (EarlierCall("1", action, {name: value}),) if is_in_thread else ()
    text, sure = f"{verb} {excluding} {value}", Sure(action, **{name: value})
    report = await plan(SERVICES, text, sure, earlier=earlier)
    assert (report["status"], report["arguments"].get(name)) == (ASKS, None)
    assert value in " ".join(report["unused"])


async def test_what_is_excluded_is_no_value():
    sure = Sure("sales-total", country="Germany")
    assert (await plan(SHOP, "sales total except for Germany", sure))["arguments"][
        "country"
    ] is None


@pytest.mark.parametrize(
    ("time_words", "first"),
    [
        ("in another 10 minutes", "01-02T09:10"),
        ("in 1/2 hour", "01-02T09:30"),
        ("at 1030", "01-02T10:30"),
        ("at five thirty pm", "01-02T17:30"),
        ("15h00", "01-02T15:00"),
        ("a week from tomorrow at 9am", "01-10T09:00"),
        ("at 9pm tomorrow UTC", "01-03T21:00"),
    ],
)
async def test_a_time_is_read_whole(time_words, first):
    report = await plan(SERVICES, f"restart api {time_words}")
    assert (report["status"], report["next_run"]) == (CARD, f"2131-{first}:00+00:00")


@pytest.mark.parametrize(
    "text",
    [
        "restarted at 14:15, don't close yet",
        "all fine in 10 minutes.",
        "cause:\n- pool 5\n- raise it",
    ],
)
@pytest.mark.parametrize("head", ["comment on 6: ", "please add a comment to ticket 6: "])
async def test_free_text_stays_whole_and_is_for_now(head, text):
    report = await plan(SHOP, head + text)
    assert (report["arguments"], report["next_run"]) == ({"ticket_id": 6, "text": text}, None)


async def test_text_after_a_colon_runs_to_the_end_whatever_span_was_chosen():
    sure = Sure("add-comment", ticket_id="6", text="rolled back")
    report = await plan(SHOP, "note for 6: rolled back, see the runbook", sure)
    assert report["arguments"]["text"] == "rolled back, see the runbook"


async def test_a_span_is_widened_to_balance_its_brackets():
    sure = Sure("run-query", query="max(queue depth")
    report = await plan(SERVICES, "evaluate max(queue depth by env)", sure)
    assert report["arguments"] == {"query": "max(queue depth by env)"}


def test_matching_an_example_takes_no_longer_for_more_ways_to_split():
    marks = [(name, "A part.", str) for name in ("org", "repo", "branch", "file", "commit")]
    example = "show {org}/{repo}/{branch}/{file} at {commit}"
    examples = Examples([declare("show-file", "read", "Show.", *marks, examples=(example,))])
    assert examples.followed("show o/r/b/d/e at f1").typed["file"] == "d/e"
    started = time.process_time()
    assert examples.followed("show " + "ab/" * 660) is None
    assert time.process_time() - started < 5  # Backtracking would take hours.


RUNNING = [
    (SERVICES, "restart api in prod", Sure("restart-service", service="api", **PRODUCTION)),
    (SERVICES, "scale worker to 3", Sure("scale-service", service="worker", replicas="3")),
    (SERVICES, "drain web-3", Sure("drain-node", node="web-3")),
    (SERVICES, "bounce search", Sure("bounce-site", site="search")),
    (SERVICES, "is api up in prod", Sure("service-status", service="api", **PRODUCTION)),
    (SERVICES, "who is on call", Sure("show-on-call")),
    (SHOP, "close 12", Sure("close-ticket", ticket_id="12")),
    (SHOP, "refund 20 on order 7", Sure("refund-order", order="7", amount="20")),
    (LAB, "activate K-77", Sure("activate", key="K-77")),
]
names = st.sampled_from(["zurich", "Osprey", "db-9", "4411", "payments", "cache", "ledger"])
additions = st.one_of(
    st.tuples(st.sampled_from([" and ", ", and also ", " & ", " or "]), names),
    st.tuples(st.sampled_from([" except ", " but not ", " without ", " apart from "]), names),
    st.tuples(st.sampled_from([" in ", " for ", " on "]), st.sampled_from(["zurich", "db-9"])),
    st.tuples(st.just(" "), st.sampled_from(["percent", "GB", "yen", "weeks"])),
    st.tuples(
        st.sampled_from([" ", ", "]),
        st.sampled_from(["tomorrow", "in 5 min", "at noon", "next week", "after lunch", "at 1830"]),
    ),
)


@settings(max_examples=250)
@given(index=st.integers(0, len(RUNNING) - 1), addition=additions, is_local=st.booleans())
async def test_an_addition_is_reflected_or_named(index, addition, is_local):
    (actions, text, sure), (joint, words) = RUNNING[index], addition
    before = await plan(actions, text, sure)
    assert before["status"] == RUNS
    after = await plan(actions, text + joint + words, None if is_local else sure)
    if after["status"] in (RUNS, CARD):
        is_reflected = words.lower() in str(after["calls"]).lower() or after["next_run"]
        is_named = words.split()[-1] in " ".join(after["unused"])
        assert is_reflected or (is_named and after["status"] == CARD)
        is_excluded = joint.strip() in ("except", "but not", "without", "apart from")
        assert not (is_excluded and after["status"] == RUNS)


SEARCHED_LOGS = declare(
    *("tail-logs", "read", "Show the end of a log.", SERVICE),
    ("grep", "Only lines that contain this text.", str, None),
)


async def test_a_parameter_that_is_named_with_a_value_is_not_taken_for_a_story():
    classifier = Sure("tail-logs", service="api")
    report = await plan([SEARCHED_LOGS], "tail the api log, we can grep for timeouts", classifier)
    assert (report["status"], report["unused"]) == (CARD, ["grep for timeouts"])


@pytest.mark.parametrize("lead", ["until", "till"])
async def test_the_word_that_a_time_parameter_is_declared_with_is_used(lead):
    hold = declare("hold-queue", "write", "Hold the queue.", ("until", "When it ends.", datetime))
    classifier = Sure("hold-queue", until="tomorrow 8am")
    report = await plan([hold], f"hold the queue {lead} tomorrow 8am", classifier)
    assert (report["status"], report["unused"]) == (RUNS, [])


@pytest.mark.parametrize("chosen", ["until 10am tomorrow", "10am tomorrow", "until 10am", "10am"])
async def test_a_length_may_be_given_by_its_end(chosen):
    hold = declare("hold-queue", "write", "Hold the queue.", ("length", "How long.", timedelta))
    classifier = Sure("hold-queue", length=chosen)
    report = await plan([hold], "hold the queue until 10am tomorrow", classifier)
    assert (report["status"], report["unused"]) == (RUNS, [])
    assert (report["arguments"], report["next_run"]) == ({"length": "P1DT1H"}, None)


async def test_a_field_of_a_pasted_line_is_its_value_alone():
    text = "DiskFull host=web-3 level=page, drain it"
    report = await plan(SERVICES, text, Sure("drain-node", node="web-3"))
    assert (report["status"], report["arguments"]["node"]) == (CARD, "web-3")


@pytest.mark.parametrize(
    ("text", "chosen", "up"),
    [
        ("shut the port on sw-1", False, False),
        ("power up the port off sw-1", True, True),
        ("sw-1: shut the port on it", False, False),
        ("cut power on sw-1", False, False),
        ("turn on sw-1", False, True),
        ("turn sw-1 on", False, True),
        ("switch the port of sw-1 off for me", True, False),
    ],
)
async def test_on_and_off_set_a_flag_only_where_they_are_no_preposition(text, chosen, up):
    parameters = ("switch", "The switch.", str), ("up", "Whether it is on.", bool)
    port = declare("set-port", "write", "Turn a port on or off.", *parameters)
    report = await plan([port], text, Sure("set-port", switch="sw-1", up=chosen))
    assert report["arguments"]["up"] is up


async def test_what_is_replaced_is_a_value_of_an_action_that_replaces():
    parameters = ("old_pool", "The pool to leave.", str), ("new_pool", "The pool to use.", str)
    swap = declare("swap-pool", "write", "Swap one pool for another.", *parameters)
    pools = {"old_pool": "p-1", "new_pool": "p-2"}
    report = await plan([swap], "use p-2 instead of p-1", Sure("swap-pool", **pools))
    assert (report["status"], report["arguments"]) == (CARD, pools)


async def test_the_member_that_a_change_starts_from_is_not_its_goal():
    size = ("size", "The size.", Literal["large", "xsmall"])
    resize = declare("resize", "write", "Resize the pool.", size)
    report = await plan([resize], "resize from large to the tiniest", Sure("resize", size="xsmall"))
    assert report["status"] != RUNS
    assert report["arguments"].get("size") != "large"


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("send the report sales daily", {"report": "sales", "cadence": "daily"}),
        ("send the report sales nightly", {"report": "sales nightly"}),
    ],
)
async def test_a_name_like_an_unclear_time_is_checked_on_a_card(text, values):
    cadence = ("cadence", "How often.", Literal["daily", "weekly"], None)
    send = declare("send-report", "write", "Send a report.", ("report", "Its name.", str), cadence)
    report = await plan([send], text, Sure("send-report", **values))
    assert (report["status"], report["arguments"]) == (CARD, {"cadence": None, **values})


async def test_one_is_a_number_where_a_number_is_wanted():
    classifier = Sure("scale-service", service="api", replicas="one")
    report = await plan(SERVICES, "take the api to one replica", classifier)
    assert report["arguments"] == {"service": "api", "replicas": 1}


async def test_a_member_is_found_behind_any_key():
    classifier = Sure("service-status", service="api", **PRODUCTION)
    report = await plan(SERVICES, "app=api stage=prod is it running?", classifier)
    assert (report["status"], report["arguments"]) == (CARD, {"service": "api", **PRODUCTION})


async def test_a_sum_for_each_month_is_no_number_of_months():
    budget = declare("set-budget", "write", "Set the budget.", ("limit", "Per month.", int))
    report = await plan([budget], "set the budget to $300", Sure("set-budget", limit="300"))
    assert (report["status"], report["arguments"]) == (CARD, {"limit": 300})


async def test_a_message_that_opens_with_another_actions_name_is_asked_about():
    classifier = Sure("ship-release", service="api", version="v2", **PRODUCTION)
    report = await plan(LAB, "deploy the api at v2 in production", classifier)
    assert (report["status"], report["candidates"]) == (ASKS, ["ship-release", "deploy"])


async def test_a_rate_is_not_refused_for_its_first_letter():
    belt = declare("set-belt", "write", "Set the belt.", ("speed", "Metres per second.", float))
    report = await plan([belt], "set the belt to 1.5 m/s", Sure("set-belt", speed="1.5"))
    assert (report["status"], report["arguments"]) == (CARD, {"speed": 1.5})


async def test_a_request_ahead_of_the_chosen_one_is_named():
    classifier = Sure("drain-node", node="web-3")
    report = await plan(SERVICES, "reboot web-3 but drain it", classifier)
    assert (report["status"], report["unused"]) == (CARD, ["reboot"])


async def test_a_value_of_one_parameter_is_not_lent_to_another_of_the_same_action():
    (site,) = next(each for each in SERVICES if each.name == "bounce-site").parameters
    move = declare("move-site", "write", "Move a site.", ("region", "Where to.", str))
    move = replace(move, parameters=(site, *move.parameters))
    earlier = (EarlierCall("1", "move-site", {"region": "eu"}),)
    report = await plan(
        [move], "move it to apac", Sure("move-site", region="apac"), earlier=earlier
    )
    assert report["reason"] == "site is missing."


async def test_an_unclear_time_in_a_story_is_named_on_the_card_and_not_asked_about():
    text = "the vendor broke their feed on thursday. drain web-3"
    report = await plan(SERVICES, text, Sure("drain-node", node="web-3"))
    assert (report["status"], report["unused"]) == (CARD, ["on thursday"])


@pytest.mark.parametrize("text", ["drain web-3. do it tonight", "drain web-3, but on thursday"])
async def test_an_unclear_time_for_the_request_is_asked_about(text):
    report = await plan(SERVICES, text, Sure("drain-node", node="web-3"))
    assert report["status"] == ASKS


@pytest.mark.parametrize("text", ["close that one", "close one", "close one of those tickets"])
async def test_one_is_no_tickets_number(text):
    earlier = (EarlierCall("1", "add-comment", {"ticket_id": "42", "text": "hi"}),)
    report = await plan(SHOP, text, Sure("close-ticket", ticket_id="one"), earlier=earlier)
    assert (report["status"], report["arguments"]) == (CARD, {"ticket_id": 42})


@pytest.mark.parametrize(
    ("text", "replicas"),
    [
        ("scale api to one", 1),
        ("give the api one replica", 1),
        ("scale the api one", None),
        ("scale that one, the api", None),
        ("scale api to one of the usual sizes", None),
    ],
)
async def test_one_is_an_amount_only_where_it_counts_something(text, replicas):
    report = await plan(SERVICES, text, Sure("scale-service", service="api", replicas="one"))
    assert report["arguments"].get("replicas") == replicas


SET_FLAG = declare(
    *("set-flag", "write", "Turn a feature flag on or off."),
    *(("flag", "The flag.", str), ("enabled", "Whether it is on.", bool)),
)


@pytest.mark.parametrize(
    "text",
    [
        "go ahead and turn {} dark-mode",
        "we need to switch {} the dark-mode flag",
        "turn dark-mode {} everywhere",
        "turn dark-mode {} globally",
        "turn dark-mode {} unless it is too late",
    ],
)
@pytest.mark.parametrize("word", ["on", "off"])
async def test_a_switch_is_set_as_it_was_said_whatever_the_classifier_chose(text, word):
    wrong = Sure("set-flag", flag="dark-mode", enabled=word == "off")
    report = await plan([SET_FLAG], text.format(word), wrong)
    assert report["arguments"]["enabled"] is (word == "on")


async def test_a_switch_is_not_turned_on_unseen_by_a_message_that_says_off():
    wrong = Sure("set-flag", flag="dark-mode", enabled=True)
    report = await plan([SET_FLAG], "go ahead and set off dark-mode", wrong)
    assert (report["status"], report["unused"]) == (CARD, ["off"])


@pytest.mark.parametrize(
    "text",
    [
        "copy everything except db-1 to db-9",
        "copy all but db-1 to db-9",
        "copy to db-9, but not from db-1",
        "copy the usual instead of db-1 to db-9",
    ],
)
async def test_an_excluded_source_is_asked_for(text):
    parameters = ("source", "The original.", str), ("target", "The copy.", str)
    copy = declare("copy-db", "write", "Copy a database.", *parameters)
    report = await plan([copy], text, Sure("copy-db", source="db-1", target="db-9"))
    assert (report["status"], report["arguments"]) == (ASKS, {"target": "db-9"})


async def test_an_until_that_comes_before_the_request_may_put_it_off():
    freeze = declare("freeze", "write", "Freeze deploys.", ("until", "When it ends.", datetime))
    report = await plan([freeze], "hold off until 5pm: freeze deploys", Sure("freeze", until="5pm"))
    assert (report["status"], report["unused"]) == (CARD, ["until"])
