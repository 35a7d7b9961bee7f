"""An outcome as the object that `--json` prints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, assert_never
from zoneinfo import ZoneInfo

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from routing import sentences
from routing.calls import Call
from routing.confirmation.drafts import Draft
from routing.outcomes import (
    Executed,
    Failed,
    Held,
    Interrupted,
    NeedsInput,
    Outcome,
    Planned,
    Refused,
    Scheduled,
    Several,
)
from routing.times.when import When


@dataclass(frozen=True)
class Report:
    status: str
    action: str | None = None
    arguments: Mapping[str, JsonValue] = field(default_factory=dict)
    confidence: float | None = None
    candidates: Sequence[str] = ()
    pending_id: str | None = None
    reason: str | None = None
    result: Any = None
    calls: Sequence[Mapping[str, Any]] = ()
    unused: Sequence[str] = ()
    next_run: str | None = None


def _of_call(status: str, call: Call | None, **more: Any) -> Report:
    if call is None:
        return Report(status, **more)
    return Report(
        status,
        action=call.action,
        arguments=call.public_arguments,
        confidence=call.confidence,
        candidates=[call.action],
        calls=[{"action": each.action, "arguments": each.public_arguments} for each in call.each],
        unused=call.unused,
        next_run=_first_run(call.when, call.asked_at),
        **more,
    )


def _of_draft(status: str, draft: Draft, reason: str) -> Report:
    reading = draft.reading
    offered = draft.options if draft.asking == "action" else [reading.action or ""]
    action = reading.action or (offered[0] if status == "needs_input" else None)
    return Report(
        status,
        action=action,
        arguments=draft.arguments,
        confidence=reading.confidence,
        candidates=offered,
        reason=reason,
        calls=[{"action": action, "arguments": draft.arguments}] if action else [],
        unused=reading.unused,
        next_run=None if reading.later else _first_run(reading.when, draft.asked_at),
    )


def _of_drafts(drafts: Sequence[Draft], reason: str) -> Report:
    reports = [_of_draft("needs_input", draft, reason) for draft in drafts]
    calls = [call for each in reports for call in each.calls]
    unused = dict.fromkeys(words for each in reports for words in each.unused)
    return replace(reports[0], calls=calls, unused=tuple(unused))


def _of_several(ran: Several) -> Report:
    """`result` is the first call's. Each of `calls` adds its `status`, `result` and `reason`."""
    reports = [report(ending) for ending in ran.endings]
    reports += [_of_call("not_started", call) for call in ran.call.each[len(reports) :]]
    calls = [
        {**each.calls[0], "status": each.status, "result": each.result, "reason": each.reason}
        for each in reports
    ]
    status = "executed" if ran.succeeded else "failed"
    whole = _of_call(status, ran.call, result=reports[0].result)
    return replace(whole, calls=calls, reason=reports[len(ran.endings) - 1].reason)


def _first_run(when: When | None, asked_at: float) -> str | None:
    if when is None:
        return None
    moment = when.next_after(datetime.fromtimestamp(asked_at, UTC))
    return moment.astimezone(ZoneInfo(when.zone)).isoformat() if moment else None


def report(outcome: Outcome) -> Report:
    match outcome:
        case Executed(call, result, cut):
            reason = sentences.RESULT_CUT if cut else None
            return _of_call("executed", call, result=result, reason=reason)
        case Planned(call, needs_confirmation):
            return _of_call("needs_confirmation" if needs_confirmation else "would_execute", call)
        case Held(held) if held.is_open:
            return _of_call("needs_confirmation", held.call, pending_id=held.call.id)
        case Held(held):
            reason = held.reason or sentences.SETTLED.format(state=held.state)
            return _of_call("rejected", held.call, reason=reason)
        case Scheduled(schedule):
            return _of_call(
                "executed", schedule.call, result=sentences.SCHEDULED.format(id=schedule.call.id)
            )
        case Several():
            return _of_several(outcome)
        case NeedsInput(_, reason, calls=drafts) if drafts:
            return _of_drafts(drafts, reason)
        case NeedsInput(draft, reason):
            return _of_draft("needs_input", draft, reason)
        case Refused(_, reason, draft=Draft() as draft):
            return _of_draft("rejected", draft, reason)
        case Refused(_, reason, None, str(action)):
            names = outcome.actions or (action,)
            calls = [{"action": name, "arguments": {}} for name in names]
            return Report("rejected", names[0], candidates=names[:1], reason=reason, calls=calls)
        case Refused(_, reason, call):
            return _of_call("rejected", call, reason=reason)
        case Failed(call, reason) | Interrupted(call, reason):
            return _of_call("failed", call, reason=reason)
        case _:
            assert_never(outcome)


def plain(value: Any) -> JsonValue:
    """In JSON's types, where an action's result already is."""
    converted: JsonValue = to_jsonable_python(value, fallback=str, inf_nan_mode="strings")
    return converted


def as_json(outcome: Outcome) -> dict[str, Any]:
    return {name: plain(value) for name, value in vars(report(outcome)).items()}
