"""Every case through the real pipeline, dry."""

from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import replace
from functools import lru_cache

from bot.evaluation.measures import Result, has_arguments
from bot.evaluation.suite import Case
from routing.actions.catalog import Catalog
from routing.calls import Request
from routing.errors import ClassifierError, SetupError, did_you_mean
from routing.interpretation.interpreter import Strategy
from routing.interpretation.questions import Classifier
from routing.outcomes import NeedsInput, Outcome, Planned, Refused
from routing.people import Origin
from routing.pipeline import DispatchPipeline
from routing.policy.gate import Gate
from routing.policy.rules import Policy, Rules
from routing.report import report

ACCOUNT = "cli:eval"


def check_cases(cases: Sequence[Case], catalog: Catalog, allowed: Collection[str]) -> None:
    """Refuse labels that no prediction could match, which would pass for the model's errors."""
    for number, case in enumerate(cases, 1):
        for name in filter(None, [case.action, *(case.offer or ())]):
            if name not in catalog:
                nearest = did_you_mean(name, catalog)
                raise SetupError(f"Case {number}: there is no action {name}.{nearest}")
        if case.action and case.action not in (allowed if case.offer is None else case.offer):
            raise SetupError(f"Case {number}: {case.action} isn't among the allowed actions.")
        known = [p.name for p in catalog[case.action].parameters] if case.action else []
        for name in case.arguments.keys() - known:
            nearest = did_you_mean(name, known)
            raise SetupError(f"Case {number}: its action has no parameter {name}.{nearest}")


def _without_access(policy: Policy) -> Policy:
    """Thresholds and confirmations stay. Who may ask, and where, isn't what is measured."""
    approved = {name for name, rules in policy.by_action.items() if rules.approvals}
    return replace(
        policy,
        confirm_actions=policy.confirm_actions | approved,
        by_action={name: Rules(rules.min_confidence) for name, rules in policy.by_action.items()},
    )


async def evaluate(
    cases: Sequence[Case],
    catalog: Catalog,
    policy: Policy,
    classifier: Classifier,
    strategy: Strategy = "auto",
) -> AsyncIterator[Result]:
    """Yield each case's result, in order. A case's offer replaces the policy's allowlist."""
    catalog = {name: replace(action, modes=("cli",)) for name, action in catalog.items()}
    policy = _without_access(policy)

    @lru_cache(8)
    def pipeline(offer: tuple[str, ...] | None) -> DispatchPipeline:
        offered = policy if offer is None else replace(policy, allowed_actions=frozenset(offer))
        return DispatchPipeline(Gate(catalog, offered), classifier, strategy=strategy)

    for case in cases:
        request = Request(Origin(ACCOUNT), case.text, dry_run=True)
        yield _result(case, catalog, await pipeline(case.offer).dispatch(request))


def _result(case: Case, catalog: Catalog, outcome: Outcome) -> Result:
    if isinstance(outcome, Refused) and outcome.cause == "classifier":
        raise ClassifierError(outcome.reason)
    prediction = report(outcome)
    exact = (
        case.action is not None
        and prediction.status != "rejected"
        and prediction.action == case.action
        and has_arguments(catalog[case.action], case, prediction.arguments, ACCOUNT)
    )
    asked_about_call = isinstance(outcome, NeedsInput) and outcome.draft.reading.action is not None
    return Result(case, prediction, exact, isinstance(outcome, Planned) or asked_about_call)
