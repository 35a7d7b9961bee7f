"""What many cards say in the same way: which calls, with what values, and asked by whom."""

from collections.abc import Sequence

from adapters.cards.model import Line, Who
from routing.actions.model import Effect
from routing.calls import Call


def subject(call: Call) -> str:
    """What a title calls it."""
    calls = call.each
    if len(calls) == 1:
        return call.action
    if all(each.action == call.action for each in calls):
        return f"{call.action}, {len(calls)} calls"
    return f"{len(calls)} calls"


def fields(call: Call, states: Sequence[str] = ()) -> tuple[tuple[str, str], ...]:
    """A lone call's arguments; or each of several calls whole, with its state if it has one."""
    if not call.then:
        return call.shown
    rows = []
    for index, each in enumerate(call.each):
        marks = ["destructive"] if each.effect is Effect.DESTRUCTIVE else []
        marks += states[index : index + 1]
        name = f"{index + 1}. {each.action}" + (f" ({', '.join(marks)})" if marks else "")
        rows.append((name, each.in_one_line or "-"))
    return tuple(rows)


def people(call: Call) -> Line:
    line: Line = (
        "Asked and confirmed by " if call.confirmed else "Asked by ",
        Who(call.origin.account),
    )
    for index, approver in enumerate(call.approved_by):
        line += (", " if index else "; approved by ", Who(approver.account))
    return line


def approvals(count: int) -> str:
    return "1 approval" if count == 1 else f"{count} approvals"
