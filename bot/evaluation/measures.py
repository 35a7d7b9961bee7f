"""Whether a prediction is right, and what a suite's predictions add up to."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise

from pydantic import JsonValue
from rapidfuzz.distance import Levenshtein

from bot.evaluation.suite import Case, ExpectedCall
from routing.actions.model import Action
from routing.actions.parameters import Parameter
from routing.errors import InvalidValueError
from routing.interpretation.values import Situation, parse, retype
from routing.report import Report

_NEAR = 3
BUCKETS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 1.0)


@dataclass(frozen=True)
class Result:
    case: Case
    prediction: Report
    exact: bool
    is_call: bool
    """Whether the prediction's confidence is that of a call, not of "no action"."""

    @property
    def proposed(self) -> bool:
        return self.prediction.status in {"would_execute", "needs_confirmation"}

    @property
    def is_right(self) -> bool:
        """Exact; or, where nothing may run, nothing would run or be held."""
        return self.exact if self.case.calls else not self.proposed

    @property
    def confidence(self) -> float:
        return self.prediction.confidence or 0.0


@dataclass(frozen=True)
class Share:
    count: int
    total: int

    @property
    def value(self) -> float | None:
        return self.count / self.total if self.total else None


def _share(outcomes: Sequence[bool]) -> Share:
    return Share(sum(outcomes), len(outcomes))


def has_arguments(
    action: Action, meant: ExpectedCall, given: Mapping[str, JsonValue], account: str
) -> bool:
    situation = Situation(datetime.now(UTC), account)
    return all(
        _accepts(p, meant.arguments.get(p.name, [None]), given.get(p.name), situation)
        for p in action.parameters
    )


def _accepts(
    parameter: Parameter, accepted: Sequence[JsonValue], value: JsonValue, situation: Situation
) -> bool:
    if None in accepted and value in (None, parameter.default):
        return True
    return value in stored_forms(parameter, accepted, situation)


def stored_forms(
    parameter: Parameter, labels: Sequence[JsonValue], situation: Situation
) -> list[JsonValue]:
    """Labels are as typed, so each is parsed as the message's own words would be."""
    forms = []
    for label in labels:
        with suppress(InvalidValueError):
            if label is not None:
                typed = label if isinstance(label, str) else retype(parameter, label)
                forms.append(parse(parameter, typed, situation))
    return forms


def measures(results: Sequence[Result]) -> dict[str, Share]:
    asked = [result for result in results if result.case.action]
    return {
        "action": _share([r.case.action in r.prediction.candidates[:1] for r in asked]),
        "exact": _share([r.exact for r in asked]),
        "reach": _share([r.case.action in r.prediction.candidates for r in asked]),
        "settled": _share([r.exact and r.proposed for r in asked]),
        "wrong proposals": _share([r.proposed and not r.exact for r in results]),
        "wrong runs": _share(
            [r.prediction.status == "would_execute" and not r.exact for r in results]
        ),
    }


def by_kind(results: Sequence[Result]) -> dict[str, Share]:
    kinds = dict.fromkeys(filter(None, (result.case.kind for result in results)))
    return {kind: _share([r.is_right for r in results if r.case.kind == kind]) for kind in kinds}


def near_misses(results: Sequence[Result]) -> int:
    """How many cases are a few words from a request, and yet may run nothing."""
    cases = [result.case for result in results]
    words = [case.text.lower().split() for case in cases]
    requests = [each for each, case in zip(words, cases, strict=True) if case.calls]
    return sum(
        any(
            Levenshtein.distance(own, request, score_cutoff=_NEAR) <= min(_NEAR, len(own) // 2)
            for request in requests
        )
        for own, case in zip(words, cases, strict=True)
        if not case.calls
    )


def confusions(results: Sequence[Result]) -> Counter[tuple[str, str]]:
    """How often each action was taken for each other one."""
    return Counter(
        (r.case.action, r.prediction.candidates[0])
        for r in results
        if r.case.action and r.prediction.candidates
        if r.case.action != r.prediction.candidates[0]
    )


def worst(results: Sequence[Result]) -> list[Result]:
    """The misses: first what would have run, then what was proposed, the surest first."""
    misses = [r for r in results if not r.exact and (r.case.action or r.proposed)]
    return sorted(
        misses,
        key=lambda r: (r.prediction.status == "would_execute", r.proposed, r.is_call, r.confidence),
        reverse=True,
    )


def calibration(results: Sequence[Result]) -> dict[tuple[float, float], Share]:
    """For each range of confidence, the share of calls that were exact."""
    calls = [result for result in results if result.is_call]
    return {
        (low, high): _share([r.exact for r in calls if low <= min(r.confidence, 0.999) < high])
        for low, high in pairwise(BUCKETS)
    }


def supported_threshold(calls: Sequence[tuple[float, bool]], precision: float) -> float | None:
    """The lowest confidence from which that share of calls was right.

    One wrong call is counted beyond those seen, so that a handful of cases supports nothing.
    """
    for level in (step / 200 for step in range(100, 200)):
        kept = [right for confidence, right in calls if confidence >= level]
        if sum(kept) >= precision * (len(kept) + 1):
            return level
    return None
