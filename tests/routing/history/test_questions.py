import pytest
from hypothesis import given
from hypothesis import strategies as st

from routing.actions.model import Action, Effect
from routing.history.questions import HistoryQuestion, read_question


def made(name, effect="write", *examples, description="Does its job."):
    return Action(name, description, Effect(effect), (), None, examples)


ACTIONS = [
    made("restart-service", "write", "bounce {service}"),
    made("deploy"),
    made("rollback"),
    made("send-invoice"),
    made("payments-status", "read", "how is payments doing"),
]
RESTART = ("restart-service",)


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("history", HistoryQuestion()),
        ("History deploy", HistoryQuestion(("deploy",))),
        ("history restart api yesterday", HistoryQuestion(RESTART, ("api",), "yesterday")),
        ("history of deployments", HistoryQuestion(("deploy",))),
        ("history payments", HistoryQuestion((), ("payments",))),
        ("history @lee", HistoryQuestion(doers=("@lee",))),
        ("history for the last 2 hours", HistoryQuestion(time_words="the last 2 hours")),
        ("who restarted payments?", HistoryQuestion(RESTART, ("payments",))),
        ("hey, who just bounced the api in prod", HistoryQuestion(RESTART, ("api", "prod"))),
        ("who rolled web back today?", HistoryQuestion(("rollback",), ("web",), "today")),
        ("who sent invoice 12", HistoryQuestion(("send-invoice",), ("invoice", "12"))),
        ("who deployed last?", HistoryQuestion(("deploy",))),
        ("who approved the deploy?", HistoryQuestion(("deploy",))),
        ("what happened in the last hour?", HistoryQuestion(time_words="in the last hour")),
        ("what's been going on today", HistoryQuestion(time_words="today")),
        ("what was deployed since 9am", HistoryQuestion(("deploy",), time_words="since 9am")),
        ("what did @lee do yesterday", HistoryQuestion(time_words="yesterday", doers=("@lee",))),
        ("what have I run", HistoryQuestion(own=True)),
        ("did anyone restart api?", HistoryQuestion(RESTART, ("api",), is_vague=True)),
        ("when was api last restarted", HistoryQuestion(RESTART, ("api",))),
        ("has api been restarted today", HistoryQuestion(RESTART, ("api",), "today")),
        ("how many times did we restart api today", HistoryQuestion(RESTART, ("api",), "today")),
        ("how often was api restarted", HistoryQuestion(RESTART, ("api",))),
        ("morning! who restarted api and when", HistoryQuestion(RESTART, ("api",))),
        ("what have we tried so far?", HistoryQuestion()),
        ("who approved that?", HistoryQuestion(words=("approved",))),
        ("what changed today", HistoryQuestion((), ("changed",), "today")),
        ("who's been restarting api", HistoryQuestion(RESTART, ("api",))),
        ("why was that denied?", HistoryQuestion(words=("denied",))),
        ("recent changes", HistoryQuestion(words=("changed",), is_vague=True)),
        ("what's the history of api", HistoryQuestion(words=("api",), is_vague=True)),
        ("last deploy?", HistoryQuestion(("deploy",))),
        ("when was the last api restart in prod", HistoryQuestion(RESTART, ("api", "prod"))),
        ("show me today's deployments", HistoryQuestion(("deploy",), time_words="today")),
        ("any rollbacks this week?", HistoryQuestion(("rollback",), time_words="this week")),
        ("what's deployed?", HistoryQuestion(("deploy",), is_vague=True)),
        ("what's been deployed?", HistoryQuestion(("deploy",))),
        ("has api been restarted", HistoryQuestion(RESTART, ("api",), is_vague=True)),
        ("what happened to api", HistoryQuestion((), ("api",), is_vague=True)),
    ],
)
def test_a_question_about_the_past_is_read_in_the_catalog_s_words(text, question):
    assert read_question(text, ACTIONS) == question


@pytest.mark.parametrize(
    "text",
    [
        "restart payments",
        "who is on call",
        "who can restart payments",
        "who broke the build",
        "what is the status of the service I restarted",
        "what's going on with payments",
        "what's going on with the deploy",
        "who restarted payments? restart it again but not in prod",
        "history page is broken",
        "did the deploy finish",
        "can you restart api",
        "what's deployed right now",
        "any deploys?",
        "last deploy was bad",
        "latest payments",
        "last deploy of api failed, start another",
        "last 20 lines of the deploy",
        "revert the last deploy",
    ],
)
def test_other_messages_are_left_alone(text):
    assert read_question(text, ACTIONS) is None


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("history", made("history", "read")),
        ("history deploy", made("history", "read")),
        ("history", made("releases", "read", "history")),
        ("history of api", made("release-history", "read")),
        ("who deployed last?", made("releases", "read", "who deployed last?")),
        ("who deployed api", made("releases", "read", "who deployed {service}")),
        ("who deployed api", made("releases", "read", description="Show who deployed a service.")),
        ("when was api deployed", made("last-deploy", "read")),
        ("latest deploys", made("list-deployments", "read")),
        ("what happened today", made("events", "read", "what happened in {namespace}")),
    ],
)
def test_a_message_that_an_action_serves_is_left_to_it(text, action):
    assert read_question(text, ACTIONS)
    assert read_question(text, [*ACTIONS, action]) is None
    assert read_question("who restarted api", [*ACTIONS, action])


def test_a_read_that_speaks_of_the_deed_may_know_when_it_was_last_done():
    status = made("deploy-status", "read")
    assert read_question("when was api last deployed", [*ACTIONS, status]).is_vague


WORDS = "history who what when did was has been i @lee restarted deploy last hour since 9am ' ? for"


@given(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=4), max_size=8))
def test_a_question_names_only_actions_of_the_catalog(words):
    question = read_question(" ".join(words), ACTIONS) or HistoryQuestion()
    assert set(question.actions) <= {action.name for action in ACTIONS}
