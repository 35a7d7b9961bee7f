"""Every case through the real pipeline, dry."""

from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache

from bot.evaluation.measures import Result, has_arguments, stored_forms
from bot.evaluation.suite import Case, ExpectedCall
from routing.actions.catalog import Catalog
from routing.actions.model import Action
from routing.calls import Request
from routing.earlier import KEPT_CALLS, EarlierCall
from routing.errors import Cause, ClassifierError, SetupError, did_you_mean
from routing.interpretation.questions import Classifier
from routing.interpretation.requests.classifying import Strategy
from routing.interpretation.values import Situation, retype_all
from routing.outcomes import NeedsInput, Outcome, Planned, Refused
from routing.people import TERMINAL, Origin
from routing.pipeline import DispatchPipeline
from routing.policy.gate import Gate
from routing.policy.rules import Policy, Rules
from routing.report import report

ACCOUNT = "cli:eval"


def check_cases(cases: Sequence[Case], catalog: Catalog, allowed: Collection[str]) -> None:
    """Refuse labels that no prediction could match, which would pass for the model's errors."""
    for case in cases:
        names = [*(meant.action for meant in case.calls), *(case.offer or ())]
        for name in (name for name in names if name not in catalog):
            nearest = did_you_mean(name, catalog)
            raise SetupError(f"Line {case.line}: there is no action {name}.{nearest}")
        for meant in case.calls:
            if meant.action not in (allowed if case.offer is None else case.offer):
                fault = f"{meant.action} isn't among the allowed actions."
                raise SetupError(f"Line {case.line}: {fault}")
            for fault in _impossible_arguments(catalog[meant.action], meant):
                raise SetupError(f"Line {case.line}: {fault}")


def _impossible_arguments(action: Action, meant: ExpectedCall) -> Iterator[str]:
    parameters = action.by_name
    situation = Situation(datetime.now(UTC), ACCOUNT)
    for name, labels in meant.arguments.items():
        if name not in parameters:
            yield f"its action has no parameter {name}.{did_you_mean(name, parameters)}"
        elif None not in labels and not stored_forms(parameters[name], labels, situation):
            takes = " or ".join(parameters[name].choices.values()) or parameters[name].kind
            yield f"{name} can never be {labels[0]!r}; it takes {takes}."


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
    catalog = {name: replace(action, modes=(TERMINAL,)) for name, action in catalog.items()}
    policy = _without_access(policy)

    @lru_cache(8)
    def pipeline(offer: tuple[str, ...] | None) -> DispatchPipeline:
        offered = policy if offer is None else replace(policy, allowed_actions=frozenset(offer))
        return DispatchPipeline(Gate(catalog, offered), classifier, strategy=strategy)

    earlier: list[EarlierCall] = []
    for case in cases:
        earlier = earlier if case.continues else []
        context = tuple(earlier[-KEPT_CALLS:])
        request = Request(Origin(ACCOUNT), case.text, dry_run=True, earlier=context)
        result = _result(case, catalog, await pipeline(case.offer).dispatch(request))
        if result.is_call:
            for call in result.prediction.calls:
                values = retype_all(catalog[call["action"]], call["arguments"])
                earlier.append(EarlierCall(request.id, call["action"], values))
        yield result


def _result(case: Case, catalog: Catalog, outcome: Outcome) -> Result:
    if isinstance(outcome, Refused) and outcome.cause is Cause.CLASSIFIER:
        raise ClassifierError(outcome.reason)
    prediction = report(outcome)
    exact = (
        prediction.status != "rejected"
        and len(prediction.calls) == len(case.calls) > 0
        and all(
            call["action"] == meant.action
            and has_arguments(catalog[meant.action], meant, call["arguments"], ACCOUNT)
            for call, meant in zip(prediction.calls, case.calls, strict=True)
        )
    )
    asked_about_call = isinstance(outcome, NeedsInput) and outcome.draft.reading.action is not None
    return Result(case, prediction, exact, isinstance(outcome, Planned) or asked_about_call)
