"""Cards that list things: help, held calls and schedules. Pure functions."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from adapters.cards.model import Button, Card, Code, Line, Moment
from adapters.cards.views import approvals
from routing.actions.model import EXAMPLE_MARK, Action
from routing.actions.parameters import Parameter
from routing.calls import Call, Schedule
from routing.confirmation.held import HeldCall
from routing.interpretation.values import show
from routing.people import Origin
from routing.policy.rules import Policy, Rules
from routing.sentences import HIDDEN
from routing.text import clip

PAGE = 8
_EXCEPTIONS_SHOWN = 6
T = TypeVar("T")
Row = tuple[Line, Button | None]


def _paged(
    title: str, verb: str, items: Sequence[T], row: Callable[[T], Row], page: int, *footer: Line
) -> Card:
    pages = max(math.ceil(len(items) / PAGE), 1)
    page = min(max(page, 1), pages)
    shown = [*map(row, items[(page - 1) * PAGE : page * PAGE])]
    buttons = [button for _, button in shown if button]
    buttons += [Button("Previous", f"{verb}:{page - 1}")] if page > 1 else []
    buttons += [Button("Next", f"{verb}:{page + 1}")] if page < pages else []
    lines = [line for line, _ in shown] or [("There are none.",)]
    title = f"{title} ({page} of {pages})" if pages > 1 else title
    return Card(title, lines=(*lines, *footer), buttons=tuple(buttons))


def _example(text: str) -> str:
    return EXAMPLE_MARK.sub(r"<\1>", text)


def help_card(actions: Sequence[Action], page: int) -> Card:
    def row(action: Action) -> Row:
        example = f' Try "{clip(_example(action.examples[0]), 70)}".' if action.examples else ""
        return (Code(action.name), f" {clip(action.description, 130)}{example}"), None

    footer = (
        *("Ask in your own words. ", Code("help <action>"), " says more; "),
        *(Code("pending"), " and ", Code("schedules"), " list your calls."),
    )
    return _paged("What you can run here", "help", actions, row, page, footer)


def usage(action: Action) -> str:
    """The exact command. A one-word action takes its values by name, to tell it from prose."""
    by_name = "-" not in action.name
    values = (
        f"[{p.name}=…]" if not p.required else f"{p.name}=…" if by_name else f"<{p.name}>"
        for p in action.parameters
    )
    return " ".join([action.name, *values])


def _explain(parameter: Parameter) -> str:
    takes = " or ".join(parameter.choices.values()) or str(parameter.kind)
    if parameter.required:
        return f" {parameter.description} ({takes})"
    default = HIDDEN if parameter.secret else show(parameter, parameter.default)
    return f" {parameter.description} ({takes}; default {default})"


def exceptions(action: Action, policy: Policy) -> list[str]:
    """A sentence for each exception to an action's rules, and one for every other call."""
    own = policy.rules(action.name)
    if not own.exceptions:
        return []
    sentences = [f"When {r.condition}: {_demands(action, policy, r)}." for r in own.exceptions]
    return [*sentences, f"Otherwise: {_demands(action, policy, own)}."]


def _demands(action: Action, policy: Policy, rules: Rules) -> str:
    demands = []
    if policy.always_confirms(action, rules):
        demands.append("always confirmed first")
    if rules.approvals:
        demands.append(f"needs {approvals(rules.approvals)} from {', '.join(rules.approvers)}")
    else:
        demands.append("needs no approval")
    if rules.allow is not None:
        demands.append(f"only for {', '.join(rules.allow) or 'nobody'}")
    if rules.channels is not None:
        demands.append(f"only in {', '.join(rules.channels) or 'no channel'}")
    return "; ".join(demands)


def action_card(action: Action, policy: Policy) -> Card:
    by_value = exceptions(action, policy)
    if len(by_value) > _EXCEPTIONS_SHOWN:
        by_value[_EXCEPTIONS_SHOWN - 2 : -1] = ["An operator sees the rest with sayso actions."]
    room = (600 if by_value else 1200) // max(len(action.parameters), 1)
    effect = f"{action.effect.capitalize()} action."
    if not by_value and policy.always_confirms(action, policy.rules(action.name)):
        effect = f"{action.effect.capitalize()} action; always confirmed first."
    lines: list[Line] = [
        (clip(action.description, 400),),
        (effect,),
        (Code(clip(usage(action), 300)),),
    ]
    lines += [(clip(sentence, 800 // len(by_value)),) for sentence in by_value]
    lines += [(Code(p.name), clip(_explain(p), room)) for p in action.parameters]
    lines += [(f'Try "{clip(_example(text), 100)}".',) for text in action.examples[:3]]
    return Card(action.name, lines=tuple(lines))


def _summary(call: Call, viewer: Origin) -> Line:
    """Arguments are repeated only in private: a thread's readers aren't its channel's."""
    here = viewer.channel in {"dm", "cli"}
    values = ", ".join(f"{name}: {value}" for name, value in call.shown) if here else ""
    return Code(call.action), f" {clip(values, 100)} " if values else " "


def pending_card(calls: Sequence[HeldCall], viewer: Origin, page: int) -> Card:
    def row(held: HeldCall) -> Row:
        state = f"({held.call.id}) is {held.state} until "
        return (*_summary(held.call, viewer), state, Moment(held.deadline)), None

    return _paged("Your held calls", "pending", calls, row, page)


def schedules_card(schedules: Sequence[Schedule], viewer: Origin, page: int) -> Card:
    def row(numbered: tuple[int, Schedule]) -> Row:
        number, schedule = numbered
        call = schedule.call
        rule = f"runs {call.when and call.when.describe()}, next "
        line = (f"{number}. ", *_summary(call, viewer), rule, Moment(schedule.due or 0))
        return line, Button(f"Cancel {number}", f"unschedule:{call.id}")

    return _paged("Your schedules", "schedules", [*enumerate(schedules, 1)], row, page)
