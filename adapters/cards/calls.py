"""The card for each state of a call or a schedule. Pure functions."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from adapters.cards import parts, several
from adapters.cards.model import Button, Card, Code, Line, Moment, Style, Tone, Who
from adapters.cards.notices import OUTCOME_UNKNOWN, notice
from adapters.cards.results import lay_out, within_bytes
from adapters.cards.team import with_posting
from routing import limits, sentences
from routing.actions.model import Effect
from routing.calls import Call, Schedule
from routing.confirmation.held import HeldCall, State
from routing.errors import Cause
from routing.outcomes import Executed, Failed, Interrupted, Refused
from routing.text import clip
from routing.times.when import When

_UNUSED_SHOWN = 5
_ENDINGS = {
    State.REJECTED: "Rejected by ",
    State.DENIED: "Denied by ",
    State.SUPERSEDED: "Replaced by a correction from ",
    State.REVOKED: "Revoked by ",
}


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
    byline = (
        (parts.people(call),) if call.confirmed or tone == "waiting" or call.origin.unseen else ()
    )
    if call.exception:
        lines = (
            (f"An exception to the rules applies, because {clip(call.exception, 200)}.",),
            *lines,
        )
    return Card(
        f"{title}: {parts.subject(call)}",
        tone,
        parts.fields(call),
        (*not_used(call.unused), *byline, *lines),
    )


def timetable(when: When | None, asked_at: float) -> tuple[Line, ...]:
    if when is None:
        return ()
    first = when.next_after(datetime.now(UTC)) or when.next_after(
        datetime.fromtimestamp(asked_at, UTC)
    )
    if first and not when.recurring:
        return (("Runs once: ", Moment(first.timestamp())),)
    runs: Line = ()
    moment = first
    for _ in range(3):
        if moment:
            runs += (", " if runs else "", Moment(moment.timestamp()))
            moment = when.next_after(moment.astimezone(UTC))
    return (f"Runs {when.describe()} ({when.zone}).",), ("Next: ", *runs)


def _timetable(call: Call) -> tuple[Line, ...]:
    return timetable(call.when, call.asked_at)


def held_card(held: HeldCall, *, for_approvers: bool = False) -> Card:
    call, id = held.call, held.call.id
    can_be_edited = not call.then and bool(call.arguments or call.when)
    edit = (Button("Edit", f"edit:{id}"),) if can_be_edited else ()
    own = (*edit, Button("Reject", f"reject:{id}"))
    expires: Line = ("Expires ", Moment(held.deadline))
    if held.state is State.PENDING:
        destroys = any(each.effect is Effect.DESTRUCTIVE for each in call.each)
        style: Style = "danger" if destroys else "primary"
        needed = _approvals_needed(held, "It then needs")
        title = "Schedule" if call.when else "Confirm"
        card = _about(call, title, "waiting", *_timetable(call), *needed, expires)
        return replace(card, buttons=(Button("Confirm", f"confirm:{id}", style), *own))
    if held.state is State.AWAITING:
        needs = _approvals_needed(held, "Needs")
        card = _about(call, "Awaiting approval", "waiting", *_timetable(call), *needs, expires)
        theirs = (
            Button("Approve", f"approve:{id}", "primary"),
            Button("Deny", f"deny:{id}", "danger"),
        )
        return replace(card, buttons=theirs if for_approvers else theirs + own)
    too_late = f"It wasn't {'approved' if call.confirmed else 'confirmed'} in time."
    ending: Line = (f"{held.reason or too_late} Nothing ran.",)
    if held.state in _ENDINGS:
        ending = (_ENDINGS[held.state], Who(held.settled_by), ". Nothing ran.")
    # "Asked by Dana. Rejected by Dana." would say her name twice.
    byline = () if held.settled_by == call.origin.account else (parts.people(call),)
    lines = (*not_used(call.unused), *byline, ending)
    title = "Replaced" if held.state is State.SUPERSEDED else held.state.capitalize()
    return Card(
        f"{title}: {parts.subject(call)}",
        "failure",
        parts.fields(call),
        lines,
    )


def _approvals_needed(held: HeldCall, opening: str) -> tuple[Line, ...]:
    if held.call.then:
        return several.approval_lines(held)
    return ((f"{opening} {parts.approvals(held.missing)}.",),) if held.missing else ()


def _ping(title: str, call: Call, people: tuple[str, ...], *words: str | Who | Code) -> Card:
    names = tuple(part for who in people for part in (Who(who), " "))
    return Card(f"{title}: {parts.subject(call)}", lines=((*names, *words),), ping=people)


def approvers_ping(call: Call, people: tuple[str, ...]) -> Card:
    return _ping("Approval needed", call, people, "please approve or deny.")


def approvers_unreached_ping(call: Call, channel: str) -> Card:
    card = _ping(
        "The approvers weren't asked",
        call,
        (call.origin.account,),
        "I can't post in their channel, ",
        Code(channel),
        ". Ask again in a channel that they are in, and have an admin add me to that one.",
    )
    return replace(card, tone="failure")


def approved_ping(call: Call, ending: Card) -> Card:
    said = f"your request was approved. {ending.title}."
    return _ping("Approved", call, (call.origin.account,), said)


def denied_ping(call: Call) -> Card:
    return _ping("Denied", call, (call.origin.account,), "your request was denied. Nothing ran.")


def unscheduled_ping(call: Call, by: str) -> Card:
    owner = (call.origin.account,)
    return _ping("Schedule stopped", call, owner, "your schedule was cancelled by ", Who(by), ".")


def running_card(call: Call, progress: str) -> Card:
    latest = progress[-1000:]
    return replace(_about(call, "Running", "waiting"), output=latest, monospace="\n" in latest)


def interrupted_card(call: Call) -> Card:
    return _about(call, "Interrupted; outcome unknown", "failure", (OUTCOME_UNKNOWN,))


def schedule_card(schedule: Schedule) -> Card:
    call = schedule.call
    lines = _timetable(call)
    if schedule.lapses and call.next_run(after=schedule.lapses):
        lines += (("Stops ", Moment(schedule.lapses), " unless asked again."),)
    card = _about(call, "Scheduled", "success", *lines)
    cancel = Button("Cancel", f"unschedule:{call.id}")
    return with_posting(replace(card, buttons=(cancel,)), schedule)


def unscheduled_card(schedule: Schedule, by: str) -> Card:
    return _about(schedule.call, "Cancelled", "failure", ("Cancelled by ", Who(by), "."))


def stopped_card(call: Call, refusal: Refused) -> Card:
    """Notifies the owner of a schedule whose last firing didn't run."""
    card, owner = ending_card(refusal), call.origin.account
    line = (Who(owner), " it is no longer scheduled.")
    return replace(card, lines=(*card.lines, line), ping=(owner,))


def over_card(schedule: Schedule) -> Card:
    return _about(schedule.call, "No longer scheduled", "info", ("My replies say how it went.",))


def ending_card(outcome: Executed | Failed | Interrupted | Refused) -> Card:
    match outcome:
        case Executed(call, result, cut):
            return _with_output(_about(call, "Done", "success"), *lay_out(result), cut=cut)
        case Failed(call, reason):
            return _with_output(_about(call, "Failed", "failure"), reason, "\n" in reason)
        case Interrupted(call, reason):
            return _about(call, "Interrupted; outcome unknown", "failure", (reason,))
        case Refused(_, reason, Call() as call):
            return _about(call, "Not run", "failure", *notice(reason).lines)
        case Refused(Cause.NO_ACTION, reason) if reason != sentences.NO_ACTION["request"]:
            return Card("Nothing ran", lines=((reason,),))
        case Refused(Cause.NO_ACTION, reason):
            return Card(
                "Nothing ran", lines=((reason, " Say ", Code("help"), " to see what I can do."),)
            )
        case Refused(_, reason, _, action):
            return notice(reason, f"Not run: {action}" if action else "Nothing ran")


def _with_output(card: Card, output: str, monospace: bool, *, cut: bool = False) -> Card:
    kept, is_over = within_bytes(output, limits.OUTPUT_BYTES)
    if cut or is_over:
        card = replace(card, lines=(*card.lines, ("The output is too long; this is its start.",)))
    return replace(card, output=kept, monospace=monospace)


def hidden_card(card: Card, call: Call) -> Card:
    """Stands in the channel for a card whose output only the requester may see."""
    line = ("The result is only for ", Who(call.origin.account), ".")
    button = Button("Show result", f"show:{call.id}")
    return replace(card, lines=(*card.lines, line), output="", buttons=(button,))
