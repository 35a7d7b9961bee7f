"""The card for each state of a call or a draft. Pure functions."""

import time
from collections.abc import Sequence
from dataclasses import replace
from textwrap import shorten

from adapters.cards.model import Button, Card, Code, Line, Moment, Select, Style, Tone, Who
from adapters.cards.results import lay_out
from routing import limits
from routing.actions.model import Effect
from routing.calls import Call
from routing.confirmation.drafts import Draft
from routing.confirmation.held import HeldCall, State
from routing.outcomes import Executed, Failed, Interrupted, Refused
from routing.store.schedules import Schedule, next_run
from routing.text import clip

_UNUSED_SHOWN = 5
UNKNOWN = "The bot stopped while handling this. It may have taken effect, and won't be run again."
NOT_STARTED = "I was interrupted while handling this, before it had started anything. Try again."
_ENDINGS = {
    State.REJECTED: "Rejected by ",
    State.DENIED: "Denied by ",
    State.SUPERSEDED: "Replaced by an edit from ",
    State.REVOKED: "Revoked by ",
}


def notice(text: str, title: str = "Nothing ran") -> Card:
    return Card(title, "failure", lines=((shorten(text, 1500, placeholder="…"),),))


def _people(call: Call) -> Line:
    line: Line = (
        "Asked and confirmed by " if call.confirmed else "Asked by ",
        Who(call.origin.account),
    )
    for index, approver in enumerate(call.approvers):
        line += (", " if index else "; approved by ", Who(approver.account))
    return line


def not_used(stretches: Sequence[str]) -> tuple[Line, ...]:
    """The line, if any, that opens a card whose request said more than its call does."""
    if not stretches:
        return ()
    line: Line = ()
    for stretch in stretches[:_UNUSED_SHOWN]:
        line += (", " if line else "Not used: ", Code(clip(" ".join(stretch.split()), 60)))
    if len(stretches) > _UNUSED_SHOWN:
        line += (f" and {len(stretches) - _UNUSED_SHOWN} more",)
    return (line,)


def _about(call: Call, title: str, tone: Tone, *lines: Line) -> Card:
    # A call that ran at once is a reply to the message above it, so it needs no byline.
    byline = (_people(call),) if call.confirmed or tone == "waiting" or call.origin.unseen else ()
    return Card(
        f"{title}: {call.action}", tone, call.shown, (*not_used(call.unused), *byline, *lines)
    )


def _timetable(call: Call) -> tuple[Line, ...]:
    if call.when is None:
        return ()
    runs: Line = ()
    moment = next_run(call, time.time()) or next_run(call, call.asked_at)
    for _ in range(3):
        if moment:
            runs += (", " if runs else "", Moment(moment))
            moment = next_run(call, moment)
    return (f"Runs {call.when.describe()} ({call.when.zone}).",), ("Next: ", *runs)


def held_card(held: HeldCall, *, for_approvers: bool = False, why: str = "") -> Card:
    call, id = held.call, held.call.id
    own = (Button("Edit", f"edit:{id}"), Button("Reject", f"reject:{id}"))
    expires: Line = ("Expires ", Moment(held.deadline))
    if held.state is State.PENDING:
        style: Style = "danger" if call.effect is Effect.DESTRUCTIVE else "primary"
        approvals = [(f"It then needs {_approvals(held.quorum)}.",)] if held.quorum else []
        title = "Schedule" if call.when else "Confirm"
        card = _about(call, title, "waiting", *_timetable(call), *approvals, expires)
        return replace(card, buttons=(Button("Confirm", f"confirm:{id}", style), *own))
    if held.state is State.AWAITING:
        needs = (f"Needs {_approvals(held.quorum - len(call.approvers))}.",)
        card = _about(call, "Awaiting approval", "waiting", *_timetable(call), needs, expires)
        theirs = (
            Button("Approve", f"approve:{id}", "primary"),
            Button("Deny", f"deny:{id}", "danger"),
        )
        return replace(card, buttons=theirs if for_approvers else theirs + own)
    ending: Line = (f"{why or 'Nobody settled it in time.'} Nothing ran.",)
    if held.state in _ENDINGS:
        ending = (_ENDINGS[held.state], Who(held.settled_by), ". Nothing ran.")
    lines = (*not_used(call.unused), _people(call), ending)
    return Card(f"{held.state.capitalize()}: {call.action}", "failure", call.shown, lines)


def _approvals(count: int) -> str:
    return "1 approval" if count == 1 else f"{count} approvals"


def ping_card(title: str, call: Call, people: tuple[str, ...], words: str) -> Card:
    names = tuple(part for who in people for part in (Who(who), " "))
    return Card(f"{title}: {call.action}", lines=((*names, words),), ping=people)


def running_card(call: Call, progress: str) -> Card:
    latest = progress[-1000:]
    return replace(_about(call, "Running", "waiting"), output=latest, monospace="\n" in latest)


def interrupted_card(call: Call) -> Card:
    return _about(call, "Interrupted; outcome unknown", "failure", (UNKNOWN,))


def schedule_card(schedule: Schedule) -> Card:
    call = schedule.call
    lapse = [("Stops ", Moment(schedule.lapses), " unless asked again.")] if schedule.lapses else []
    card = _about(call, "Scheduled", "success", *_timetable(call), *lapse)
    return replace(card, buttons=(Button("Cancel", f"unschedule:{call.id}"),))


def unscheduled_card(schedule: Schedule, by: str) -> Card:
    return _about(schedule.call, "Cancelled", "failure", ("Cancelled by ", Who(by), "."))


def over_card(schedule: Schedule) -> Card:
    return _about(schedule.call, "No longer scheduled", "info", ("My replies say how it went.",))


def ending_card(outcome: Executed | Failed | Interrupted | Refused) -> Card:
    match outcome:
        case Executed(call, result):
            return _with_output(_about(call, "Done", "success"), *lay_out(result))
        case Failed(call, reason):
            return _with_output(_about(call, "Failed", "failure"), reason, "\n" in reason)
        case Interrupted(call, reason):
            return _about(call, "Interrupted; outcome unknown", "failure", (reason,))
        case Refused(_, reason, Call() as call):
            return _about(call, "Not run", "failure", *notice(reason).lines)
        case Refused("no action", reason):
            return Card(
                "Nothing ran", lines=((reason, " Say ", Code("help"), " to see what I can do."),)
            )
        case Refused(_, reason, _, action):
            return notice(reason, f"Not run: {action}" if action else "Nothing ran")


def _with_output(card: Card, output: str, monospace: bool) -> Card:
    encoded = output[: limits.OUTPUT_BYTES + 1].encode(errors="replace")
    cut = [(f"The output is over {limits.OUTPUT_BYTES:,} bytes; this is its start.",)]
    lines = (*card.lines, *cut) if len(encoded) > limits.OUTPUT_BYTES else card.lines
    kept = encoded[: limits.OUTPUT_BYTES].decode(errors="ignore")
    return replace(card, lines=lines, output=kept, monospace=monospace)


def hidden_card(card: Card, call: Call) -> Card:
    """Stands in the channel for a card whose output only the requester may see."""
    line = ("The result is only for ", Who(call.origin.account), ".")
    button = Button("Show result", f"show:{call.id}")
    return replace(card, lines=(*card.lines, line), output="", buttons=(button,))


def draft_card(draft: Draft, reason: str) -> Card:
    card = _question_card(draft, reason)
    return replace(card, lines=(*not_used(draft.reading.unused), *card.lines))


def _question_card(draft: Draft, reason: str) -> Card:
    id, reading = draft.id, draft.reading
    fields = tuple(draft.shown.items())
    cancel = Button("Cancel", f"dismiss:{id}")
    if draft.asking == "action":
        buttons = [Button(name, f"pick:{id}:{index}") for index, name in enumerate(draft.options)]
        if reading.action and (draft.shown or draft.problems):
            buttons.append(Button("Edit", f"form:{id}"))
        buttons.append(replace(cancel, label="None of these"))
        title = f"Did you mean {reading.action}?" if reading.action else "Nothing ran"
        return Card(title, "waiting", fields, ((reason,),), buttons=tuple(buttons))
    if draft.asking == "time":
        later = (
            [Button("Run it then", f"later:{id}", "primary")] if not reading.time_problem else []
        )
        lines: tuple[Line, ...] = (("You said ", Code(reading.time_words[:100]), ". ", reason),)
        lines += (("You can answer with a time, such as ", Code("tomorrow at 09:00"), "."),)
        choices = (*later, Button("Run it now", f"now:{id}"), cancel)
        return Card(f"When: {reading.action}", "waiting", fields, lines, buttons=choices)
    return _values_card(draft, fields, cancel)


def _values_card(draft: Draft, fields: tuple[tuple[str, str], ...], cancel: Button) -> Card:
    id, options = draft.id, draft.options
    room = 2000 // max(len(draft.problems), 1)
    lines: list[Line] = [
        (Code(name), shorten(f": {problem}.", max(room - len(name), 30), placeholder="…"))
        for name, problem in draft.problems.items()
    ]
    if draft.page:
        lines.append(("The form has another page.",))
    elif draft.problems:
        lines.append(
            ("Answer me with the ", Code(next(iter(draft.problems))), ", or use a button.")
        )
    values = [Button(value, f"value:{id}:{index}") for index, value in enumerate(options[:6])]
    few = len(options) <= 5 and all(len(value) <= 60 for value in options)
    form = Button("Continue" if draft.page else "Fill in", f"form:{id}", "primary")
    return Card(
        f"More needed: {draft.reading.action}",
        "waiting",
        fields,
        tuple(lines),
        buttons=(*(values if few else ()), form, cancel),
        select=None if few or len(options) > 25 else Select("Choose one", f"value:{id}", options),
    )
