"""Small catalogs for tests of what a message is taken to mean, and ways to ask them."""

from datetime import UTC, date, datetime
from functools import cache
from typing import Annotated, Literal

from pydantic import Field

from routing.actions.choices import LiveValues
from routing.actions.model import Action, Effect
from routing.actions.parameters import REQUIRED, Aliases, Multiline, parameter
from routing.calls import Request
from routing.classifiers.local import LocalClassifier
from routing.interpretation.questions import NO, NONE, TOOL, YES
from routing.people import Origin
from routing.pipeline import DispatchPipeline
from routing.report import as_json
from routing.testing import gate_for
from tests.fakes.model import model_cache

NOW = datetime(2131, 1, 2, 9, tzinfo=UTC)


def declare(name, effect, description, *parameters, examples=()):
    built = tuple(parameter(*each) for each in parameters)
    return Action(name, description, Effect(effect), built, None, examples)


async def _sites(given):
    return ["checkout", "search", "billing-api"]


SERVICE = ("service", "The service.", Literal["api", "worker", "payments"])
ENVIRONMENT = (
    "environment",
    "The environment.",
    Annotated[Literal["staging", "production"], Aliases({"live": "production"})],
)
SERVICES = [
    declare(
        *("service-status", "read", "Show whether a service is running.", SERVICE, ENVIRONMENT),
        examples=("is {service} up in {environment}?", "status of {service} in {environment}"),
    ),
    declare(
        *("restart-service", "write", "Restart a service.", SERVICE, (*ENVIRONMENT, "staging")),
        examples=("restart {service} in {environment}", "restart {service}"),
    ),
    declare(
        *("scale-service", "write", "Set how many replicas of a service run.", SERVICE),
        ("replicas", "The number of replicas.", int),
        examples=("scale {service} to {replicas}",),
    ),
    declare(
        *("show-logs", "read", "Show the end of a service's log.", SERVICE, ENVIRONMENT),
        ("lines", "How many lines.", int, 10),
        examples=("logs for {service} in {environment}", "last {lines} lines of {service}"),
    ),
    declare(
        *("drain-node", "write", "Drain a node.", ("node", "The node's name.", str)),
        ("region", "The region.", Literal["eu", "us"], "us"),
        examples=("drain {node}", "drain {node} in {region}"),
    ),
    declare(
        *("bounce-site", "write", "Bounce a site."),
        ("site", "The site.", str, REQUIRED, LiveValues(_sites, 60)),
        examples=("bounce {site}",),
    ),
    declare(
        *("show-on-call", "read", "Show who is on call."),
        ("team", "The team.", Literal["platform", "storage"], "platform"),
        examples=("who's on call?",),
    ),
    declare(
        *("set-status", "write", "Set the status page's colour."),
        ("colour", "The colour.", Literal["green", "red"]),
        examples=("set the status to {colour}",),
    ),
    declare(
        *("run-query", "read", "Run a PromQL query.", ("query", "The query.", str)),
        examples=("promql {query}",),
    ),
]
TICKET = ("ticket_id", "The ticket's number.", int)
SHOP = [
    declare(
        *("refund-order", "write", "Refund an order.", ("order", "The order's number.", int)),
        ("amount", "The amount, in dollars.", float),
        examples=("refund {amount} on order {order}",),
    ),
    declare(
        *("close-ticket", "write", "Close a ticket.", TICKET),
        examples=("mark {ticket_id} as resolved", "close {ticket_id}"),
    ),
    declare(
        *("add-comment", "write", "Add a comment to a ticket.", TICKET),
        ("text", "The comment.", Annotated[str, Multiline()]),
        examples=("comment on {ticket_id}: {text}",),
    ),
    declare(
        *("open-ticket", "write", "Open a new ticket.", ("title", "What is wrong.", str)),
        examples=("file a ticket: {title}",),
    ),
    declare(
        *("assign-ticket", "write", "Assign a ticket to someone.", TICKET),
        ("who", "The assignee.", str),
        examples=("assign {ticket_id} to {who}",),
    ),
    declare(
        *("sales-total", "read", "Show the total of sales."),
        ("country", "Only this country.", str, None),
        ("day", "Only this day.", date, None),
        examples=("sales total", "sales total for {country}", "what did we sell on {day}?"),
    ),
    declare(
        *("create-user", "write", "Create an account for a new colleague."),
        ("name", "Their name.", str),
        ("email", "Their e-mail address.", str),
        ("team", "Their team.", Literal["backend", "design"], None),
        examples=("onboard {name}, {email}",),
    ),
]
LAB = [
    declare(
        *("deploy", "write", "Deploy a service.", ("service", "The service's name.", str)),
        (*ENVIRONMENT, "production"),
        examples=("deploy {service}",),
    ),
    declare(
        *("ship-release", "write", "Release a version of a service."),
        *(("service", "The service.", str), ("version", "The version.", str), ENVIRONMENT),
        examples=("ship {service} {version} to {environment}",),
    ),
    declare(
        *("activate", "write", "Activate a licence.", ("key", "The licence key.", str)),
        examples=("activate {key}",),
    ),
    declare(
        *("list-pods", "read", "List pods by label.", ("selector", "The label selector.", str)),
        examples=("pods matching {selector}",),
    ),
    declare(
        *("move", "write", "Move a device to a site."),
        *(("device", "The device.", str), ("site", "The site.", str)),
        examples=("move {device} {site}",),
    ),
    declare(
        *("reindex", "write", "Reindex a folder.", ("path", "The folder.", str)),
        examples=("reindex {path}",),
    ),
    declare("run-sql", "write", "Run SQL.", ("sql", "The statement.", str)),
    declare("run-script", "write", "Run a script.", ("text", "It.", Annotated[str, Multiline()])),
    declare(
        *("tag-build", "write", "Tag a build."),
        ("branch", "The branch.", Annotated[str, Field(pattern="^[a-z]+$")]),
        examples=("stamp {branch}",),
    ),
]


class Sure:
    """A classifier that is certain of one call, whatever the message says."""

    model = "sure"
    auto_confidence = 0.95

    def __init__(self, action, /, **values):
        self._action, self._values = action, values

    def takes_at_once(self, message, questions):
        return False

    async def classify(self, message, questions):
        return {q.key: {self._answer(q): 1.0} for q in questions if q.key == TOOL or q.parameter}

    def _answer(self, question):
        if question.key == TOOL:
            return self._action
        value = self._values.get(question.parameter.name)
        if question.options is None:
            return YES if value else NO
        return value if value in question.options else NONE


@cache
def local_classifier():
    return LocalClassifier(model_cache())


async def plan(actions, text, classifier=None, **request):
    """What `sayso ask --dry-run --json` would print."""
    pipeline = DispatchPipeline(gate_for(*actions), classifier or local_classifier())
    sent = Request(Origin("cli:me", "cli"), text, sent_at=NOW.timestamp(), dry_run=True, **request)
    return as_json(await pipeline.dispatch(sent))
