"""Cards that list things: help, held calls and schedules. Pure functions."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from adapters.cards.model import Button, Card, Code, Line, Moment
from routing.actions.model import EXAMPLE_MARK, Action
from routing.actions.parameters import Parameter
from routing.calls import Call
from routing.confirmation.held import HeldCall
from routing.interpretation.values import show
from routing.people import Origin
from routing.store.schedules import Schedule
from routing.text import clip

PAGE = 8
T = TypeVar("T")
Row = tuple[Line, Button | None]


def _paged(
    title: str, verb: str, items: Sequence[T], row: Callable[[T], Row], page: int, *footer: Line
) -> Card:
    pages = max(-(-len(items) // PAGE), 1)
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
    default = "" if parameter.required else f"; default {show(parameter, parameter.default)}"
    return f" {parameter.description} ({takes}{default})"


def action_card(action: Action, asks_first: bool) -> Card:
    room = 1200 // max(len(action.parameters), 1)
    effect = (
        f"{action.effect.capitalize()} action{'; always confirmed first' if asks_first else ''}."
    )
    lines: list[Line] = [
        (clip(action.description, 400),),
        (effect,),
        (Code(clip(usage(action), 300)),),
    ]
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
