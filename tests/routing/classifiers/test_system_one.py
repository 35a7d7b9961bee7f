import asyncio
import contextlib
import itertools
import json
import time
import traceback
from email.utils import formatdate

import pytest
import structlog
from aiohttp import web
from hypothesis import given, settings
from hypothesis import strategies as st
from typesafe_sdk import AsyncTypeSafeClient, TypeSafeAuthenticationError
from typesafe_sdk._schemas.models import SystemOneRequest

from routing.actions.catalog import build_catalog
from routing.actions.model import Action, Effect
from routing.actions.parameters import parameter
from routing.classifiers.system_one import SystemOneClassifier
from routing.errors import ClassifierError, SetupError
from routing.interpretation.interpreter import Interpreter
from routing.interpretation.questions import NONE, OTHER, TOOL, Question
from routing.metrics import Metrics
from tests.fakes.system_one import KEY, FakeSystemOne, decline, error

MESSAGE = "bounce the zebra-7 service in staging please"
URGENT = Question("urgent", "Is `message` urgent?")


def choice(count, meaning=None):
    options = {f"job-{n}": meaning for n in range(count)}
    return Question(TOOL, "Which?", options | {OTHER: "None of them."})


def prefers(weights):
    """Answers as a consistent model would: by fixed weights, among whatever is offered."""

    def answer(message, key, question):
        offered = {o: w for o, w in weights.items() if o in question.get("criteria", ())}
        return offered or decline(message, key, question)

    return answer


@contextlib.asynccontextmanager
async def connected(server=None, **changes):
    async with server or FakeSystemOne() as server:
        server.metrics = Metrics()
        usual = {"api_key": KEY, "endpoint": server.url, "retry_backoff_ms": 1}
        classifier = SystemOneClassifier(**usual | changes, metrics=server.metrics)
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(classifier.close)
            yield classifier, server


def counted(server, name, **labels):
    return server.metrics.counts[name, tuple(labels.items())]


async def test_gives_probabilities_over_one_connection_and_counts_the_cost():
    def answer(message, key, question):
        return 0.75 if key == "urgent" else {"job-1": 0.6, OTHER: 0.4}

    async with connected(FakeSystemOne(answer)) as (classifier, server):
        await classifier.warm([])
        assert not server.requests
        for _ in range(3):
            answers = await classifier.classify(MESSAGE, [choice(3), URGENT])

    assert answers == {TOOL: {"job-1": 0.6, OTHER: 0.4}, "urgent": {"yes": 0.75, "no": 0.25}}
    assert len({request.port for request in server.requests}) == 1
    assert counted(server, "classifier_calls") == 3
    assert counted(server, "classifier_bytes_sent") == server.bytes_received
    assert counted(server, "classifier_tokens", direction="output") == 12
    assert counted(server, "classifier_tokens", direction="input") > 0


async def test_the_official_sdk_sends_what_we_send_and_reads_the_fake():
    async with connected() as (classifier, server):
        await classifier.classify(MESSAGE, [choice(3), URGENT])
        ours = server.requests[0].body
        base_url = server.url.removesuffix("/v1/systemone")
        async with AsyncTypeSafeClient(api_key=KEY, base_url=base_url) as sdk:
            reply = await sdk.system_one(**ours)
        async with AsyncTypeSafeClient(api_key="wrong", base_url=base_url) as sdk:
            with pytest.raises(TypeSafeAuthenticationError):
                await sdk.system_one(**ours)

    assert SystemOneRequest.model_validate(ours).model_dump(exclude_unset=True) == ours
    assert server.requests[1].body == ours
    assert (reply.answers[TOOL].choice, reply.answers["urgent"].noul) == (OTHER, 0.0)


def catalog_of(count, description):
    parameters = (parameter("service", "The service.", str),)
    return build_catalog(
        Action(f"job-{n}", description, Effect.READ, parameters, None) for n in range(count)
    )


@pytest.mark.parametrize(
    ("count", "sentences", "trips"),
    [(10, 1, 1), (100, 1, 2), (254, 1, 2), (254, 30, 2), (1000, 1, 3)],
)
async def test_round_trips_grow_only_with_the_catalog(count, sentences, trips):
    catalog = catalog_of(count, "Restart one service and wait for it. " * sentences)
    server = FakeSystemOne(prefers({"job-7": 97, f"job-{count - 1}": 3, "zebra-7": 1}), delay=0.2)
    async with connected(server) as (classifier, _):
        interpreter = Interpreter(catalog, list(catalog.values()), classifier)
        reading = await interpreter.interpret(MESSAGE, None)

    assert (reading.action, reading.typed) == ("job-7", {"service": "zebra-7"})
    assert reading.confidence == 0.97
    assert server.round_trips == trips


@pytest.mark.parametrize(
    ("changes", "question", "most_read"),
    [({}, URGENT, 1000), ({"max_questions": 64}, URGENT, 65), ({"max_options": 26}, choice(26), 1)],
)
def test_takes_at_once_stops_reading_at_the_first_limit(changes, question, most_read):
    read = itertools.count()
    endless = (question for _ in read)
    assert not SystemOneClassifier(**changes).takes_at_once(MESSAGE, endless)
    assert next(read) <= most_read


@settings(derandomize=True, deadline=None, max_examples=20)
@given(
    st.sampled_from([3, 26, 255]),
    st.dictionaries(st.integers(0, 299), st.integers(1, 100), min_size=1, max_size=8),
    st.integers(1, 30),
)
def test_narrowing_finds_the_winner_and_is_no_surer_than_against_its_best_rival(cap, some, escape):
    weights = {f"job-{n}": weight for n, weight in some.items()} | {OTHER: escape}
    best = max(list(weights)[:-1], key=weights.get)
    weights[best] = 2 * max(weights.values())

    async def ask():
        server = FakeSystemOne(prefers(weights), max_options=cap, max_questions=64)
        async with connected(server, max_options=cap, max_questions=64) as (classifier, _):
            return (await classifier.classify(MESSAGE, [choice(300)]))[TOOL], server.requests

    answer, requests = asyncio.run(ask())
    rival = sorted(weights.values())[-2]
    assert max(answer, key=answer.get) == best
    assert answer[best] >= weights[best] / sum(weights.values()) - 0.03
    assert answer[best] <= weights[best] / (weights[best] + rival) + 0.03
    assert all(OTHER in q["criteria"] for r in requests for q in r.body["questions"].values())


async def test_a_final_does_not_hide_a_close_heat():
    server = FakeSystemOne(prefers({"job-0": 51, "job-1": 49, "job-2": 1}))
    async with connected(server, max_options=3) as (classifier, _):
        assert (await classifier.classify(MESSAGE, [choice(4)]))[TOOL]["job-0"] == 0.51


@pytest.mark.parametrize("winner", ["job-40", OTHER])
async def test_no_final_is_held_unless_heats_disagree(winner):
    async with connected(FakeSystemOne(prefers({winner: 1})), max_options=26) as (
        classifier,
        server,
    ):
        assert (await classifier.classify(MESSAGE, [choice(100)]))[TOOL][winner] == 1
    assert len(server.requests) == 1


@pytest.mark.parametrize("lost", [f"{TOOL}#1", TOOL])
async def test_a_choice_with_an_unanswered_round_has_no_answer(lost):
    def answer(message, key, question):
        return None if key == lost else 1 if key == "urgent" else next(iter(question["criteria"]))

    async with connected(FakeSystemOne(answer)) as (classifier, _):
        assert list(await classifier.classify(MESSAGE, [choice(300), URGENT])) == ["urgent"]


@pytest.mark.parametrize("count", [3, 300])
async def test_an_option_that_was_not_offered_is_passed_on_for_refusal(count):
    async with connected(FakeSystemOne(lambda *_: "drop-all")) as (classifier, server):
        assert await classifier.classify(MESSAGE, [choice(count)]) == {TOOL: {"drop-all": 1}}
    assert len(server.requests) == 1


async def test_long_spans_are_narrowed_by_size():
    spans = {f"{n} {'x' * 1900}": None for n in range(200)}
    wanted = list(spans)[150]
    async with connected(FakeSystemOne(prefers({wanted: 1}))) as (classifier, server):
        answers = await classifier.classify(MESSAGE, [Question("a.b", "?", spans | {NONE: None})])
    assert answers["a.b"][wanted] == 1
    assert not counted(server, "classifier_failures", cause="too_large")


async def test_questions_past_the_token_limit_go_out_together():
    questions = [Question(f"q{n}", "Is it so? " * 30) for n in range(1000)]
    async with connected(FakeSystemOne(delay=0.3)) as (classifier, server):
        assert len(await classifier.classify(MESSAGE, questions)) == 1000
    assert len(server.requests) > 1
    assert server.round_trips == 1


async def test_a_request_refused_as_too_large_is_halved():
    questions = [Question(f"q{n}", "Is it so? " * 30) for n in range(40)]
    async with connected(FakeSystemOne(max_bytes=4000)) as (classifier, _):
        assert len(await classifier.classify(MESSAGE, questions)) == 40


async def test_a_choice_of_one_is_not_sent():
    async with connected() as (classifier, server):
        assert await classifier.classify(MESSAGE, [choice(0)]) == {TOOL: {OTHER: 1}}
    assert not server.requests


@pytest.mark.parametrize(
    "answer",
    [
        None,
        {"type": "refusal"},
        {"type": "noul", "noul": float("nan")},
        {"type": "noul", "noul": 1.5},
        {"type": "noul", "noul": True},
        {"type": "choice", "choice": "job-0", "probabilities": {"job-0": float("inf")}},
        {"type": "choice", "choice": "job-0", "probabilities": {"job-1": 1}},
        {"type": "choice", "choice": "job-0", "probabilities": {"job-0": 0.1, "job-1": 0.9}},
    ],
)
async def test_an_unusable_answer_is_left_out(answer):
    answers = {TOOL: answer, "urgent": answer, "fine": {"type": "noul", "noul": 1, "extra": 0}}
    async with connected() as (classifier, server):
        server.script.append(web.json_response({"answers": answers}))
        got = await classifier.classify(MESSAGE, [choice(2), URGENT, Question("fine", "?")])
    assert list(got) == ["fine"]


async def failure(classifier, message=MESSAGE, question=URGENT):
    with pytest.raises(ClassifierError) as raised, structlog.testing.capture_logs() as logs:
        await classifier.classify(message, [question])
    shown = "".join(traceback.format_exception(raised.value)) + repr(logs)
    assert "zebra" not in shown
    assert KEY not in shown
    return str(raised.value)


@pytest.mark.parametrize(
    ("changes", "message", "question", "says"),
    [
        ({"api_key": "wrong"}, MESSAGE, URGENT, "doesn't accept the key"),
        ({"api_key": None}, MESSAGE, URGENT, "needs a key"),
        ({"model": "jev-0"}, MESSAGE, URGENT, "know the model"),
        ({}, f"{MESSAGE} /etc/passwd", URGENT, "firewall"),
        ({"max_options": 300}, MESSAGE, choice(280), "max-options"),
        ({}, MESSAGE, Question("long", "so " * 50_000), "too large"),
    ],
)
async def test_what_the_server_refuses_is_named_and_not_retried(changes, message, question, says):
    async with connected(**changes) as (classifier, server):
        assert says in await failure(classifier, message, question)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("status", "cause", "says", "tries"),
    [
        (200, "malformed", "isn't a System One answer", 1),
        (302, "endpoint", "full URL", 1),
        (402, "billing", "out of credit", 1),
        (403, "forbidden", "doesn't let this key", 1),
        (404, "endpoint", "full URL", 1),
        (415, "media_type", "doesn't take JSON", 1),
        (422, "schema", "schema", 1),
        (429, "rate_limit", "rate limit", 3),
        (500, "server", "fault on its side", 3),
        (529, "overloaded", "overloaded", 3),
    ],
)
async def test_each_status_names_its_cause_without_echoing(status, cause, says, tries):
    echo = json.dumps({"detail": [{"msg": KEY, "input": MESSAGE}]})
    async with connected() as (classifier, server):
        server.script.extend(web.json_response(text=echo, status=status) for _ in range(5))
        assert says in await failure(classifier)
    assert len(server.requests) == counted(server, "classifier_failures", cause=cause) == tries


async def test_recovers_from_a_dropped_connection_and_an_overload():
    async with connected() as (classifier, server):
        server.script.extend([None, error(529, "overloaded", {"Retry-After": "soon"})])
        assert "urgent" in await classifier.classify(MESSAGE, [URGENT])
    assert len(server.requests) == 3


async def test_a_server_that_has_gone_is_named():
    async with FakeSystemOne() as gone:
        pass
    async with connected(endpoint=gone.url) as (classifier, _):
        assert "can't be reached" in await failure(classifier)


@pytest.mark.parametrize(
    "headers", [{"Retry-After": "0.2"}, {"retry-after-ms": "200", "Retry-After": "3600"}]
)
async def test_waits_as_long_as_the_server_asks(headers):
    async with connected() as (classifier, server):
        await classifier.warm([])
        server.script.append(error(429, "rate_limit", headers))
        started = time.monotonic()
        await classifier.classify(MESSAGE, [URGENT])
        assert time.monotonic() - started >= 0.2


@pytest.mark.parametrize(
    "wait", ["3600", formatdate(time.time() + 7200, usegmt=True)], ids=["seconds", "date"]
)
async def test_a_wait_past_the_deadline_fails_at_once_under_its_own_cause(wait):
    async with connected() as (classifier, server):
        server.script.append(error(429, "rate_limit", {"Retry-After": wait}))
        assert "rate limit" in await failure(classifier)
    assert len(server.requests) == 1


async def test_a_silent_server_meets_the_deadline():
    async with connected(FakeSystemOne(delay=60), deadline_seconds=0.1) as (classifier, server):
        assert "deadline-seconds" in await failure(classifier)
    assert counted(server, "classifier_failures", cause="deadline") == 1


@pytest.mark.parametrize(("key", "needed"), [(None, None), (f" {KEY}\n", KEY)])
async def test_a_key_is_optional_and_may_be_pasted_with_spaces(key, needed):
    async with connected(FakeSystemOne(key=needed), api_key=key) as (classifier, server):
        assert await classifier.classify(MESSAGE, [URGENT])
    assert ("Authorization" in server.requests[0].headers) == bool(needed)


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({"api_key": "two\nlines"}, "TYPESAFE_API_KEY"),
        ({"endpoint": "localhost/v1"}, "full URL"),
        ({"endpoint": "http://localhost:port"}, "full URL"),
        ({"max_options": 2}, "3 or more"),
    ],
)
def test_settings_that_cannot_work_stop_start_up(changes, says):
    with pytest.raises(SetupError, match=says):
        SystemOneClassifier(**changes)


def test_another_server_is_another_model():
    other = SystemOneClassifier(endpoint="http://me:secret@localhost:8000/v1/systemone")
    assert (SystemOneClassifier().model, other.model) == ("jev-1.14.0", "jev-1.14.0@localhost:8000")
