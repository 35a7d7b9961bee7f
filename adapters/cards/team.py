"""The team's lists: what waits, what is scheduled, and what happened. Pure functions.

A list is read by all who read its place, so it repeats only what they can read already.
"""

from collections.abc import Sequence
from dataclasses import replace

from adapters.cards.model import Button, Card, Code, Line, Link, Moment, Who
from adapters.cards.paging import Row, paged
from routing.calls import Call, Schedule
from routing.confirmation.held import HeldCall, State
from routing.history.search import Happening, Page, Search
from routing.people import DIRECT, TERMINAL, Origin
from routing.text import clip

_VALUES = 90
"""Characters, for each call."""
_OUTCOMES = {
    "started": ("started", " (no result yet)"),
    "finished": ("ran", ""),
    "failed": ("ran", " (it failed)"),
    "interrupted": ("ran", " (interrupted; outcome unknown)"),
    "scheduled": ("scheduled", ""),
    "cancelled": ("had scheduled", " (cancelled)"),
    "stopped": ("had scheduled", " (stopped)"),
    "denied": ("asked for", " (denied)"),
}
NOT_YOURS = "That call isn't yours, and it doesn't wait for your approval."
ONLY_OWNER_MOVES = "Only the person who scheduled it can choose where its results go."
OLD_LIST = Card("That list is too old to go on with", lines=(("Ask me again.",),))


def _is_own(call: Call, viewer: Origin) -> bool:
    return call.origin.principal == viewer.principal


def _link(url: str) -> Line:
    return (" ", Link(url, "open")) if url else ()


def _calls(call: Call, *, with_values: bool) -> Line:
    line: Line = ()
    for each in call.each:
        if line:
            line += (", then ",)
        line += (Code(each.action),)
        if with_values and (values := each.out_of_thread().in_one_line):
            line += (" ", Code(clip(" ".join(values.split()), _VALUES)))
    return line


def _subject(call: Call, viewer: Origin, *, is_shown: bool) -> Line:
    """What was asked and by whom, as far as this place may know."""
    if is_shown:
        asker: Line = () if _is_own(call, viewer) else (" from ", Who(call.origin.account))
        return (*_calls(call, with_values=True), *asker)
    if not _is_own(call, viewer):
        return ("A request from elsewhere",)
    if viewer.shared:
        return ("A request that you made elsewhere",)
    return (*_calls(call, with_values=False), ", which you asked for elsewhere,")


def pending_card(calls: Sequence[HeldCall], viewer: Origin, page: int) -> Card:
    """`calls` are the viewer's own, and those that wait for the viewer's approval."""
    if not calls:
        nothing = ("There are none: nothing waits for you to confirm or approve it.",)
        return Card("Pending calls", lines=(nothing,))
    rows = []
    for number, held in enumerate(calls, 1):
        call = held.call
        is_shown = viewer.is_private or viewer.reads(call.origin)
        if not _is_own(call, viewer):
            waits = "your approval"
        elif held.state is State.PENDING:
            waits = "you to confirm it"
        else:
            waits = "approval"
        line = (f"{number}. ", *_subject(call, viewer, is_shown=is_shown))
        line += (f" waits for {waits} until ", Moment(held.deadline))
        # Nobody else can open a link into a DM.
        if is_shown and (_is_own(call, viewer) or call.origin.readers != DIRECT):
            line += _link(call.origin.link)
        rows.append(Row(line, Button(f"Review {number}", f"review:{call.id}")))
    return paged("Pending calls", "pending", rows, page)


def decided_card(call: Call) -> Card:
    return Card("Got it", lines=((*_calls(call, with_values=False), ": its card has the rest."),))


def schedules_card(schedules: Sequence[Schedule], viewer: Origin, page: int) -> Card:
    """`schedules` are the viewer's own, and those that were asked for in this place."""
    if not schedules:
        hint = ("There are none. To make one, add a time to a request, like every day at 9am.",)
        return Card("Schedules", lines=(hint,))
    rows = []
    for number, schedule in enumerate(schedules, 1):
        call = schedule.call
        is_shown = viewer.is_private or viewer.reads(call.origin)
        line = (f"{number}. ", *_subject(call, viewer, is_shown=is_shown))
        if call.when and call.when.recurring:
            line += (f" runs {call.when.describe()} ({call.when.zone}), next ",)
        else:
            line += (" runs once, ",)
        line += (Moment(schedule.due or 0), *_link(call.origin.link if is_shown else ""))
        button = None
        if _is_own(call, viewer) or viewer.mode == TERMINAL:
            button = Button(f"Cancel {number}", f"unschedule:{call.id}")
        rows.append(Row(line, button))
    return paged("Schedules", "schedules", rows, page)


def with_posting(card: Card, schedule: Schedule) -> Card:
    """Adds to a repeat's card where its results go, and the button that changes that."""
    if not schedule.may_leave_thread:
        return card
    if schedule.in_channel:
        line = "Each result will be a new message in the channel."
        button = Button("Reply here instead", f"postin:{schedule.call.id}:0")
    else:
        line = "Each result will be a reply here."
        button = Button("Post in the channel", f"postin:{schedule.call.id}:1")
    return replace(card, lines=(*card.lines, (line,)), buttons=(*card.buttons, button))


def history_card(page: Page, search: Search, viewer: Origin, next_page: str) -> Card:
    """`next_page` is the id under which the search for older calls is kept."""
    lines = [_happened(each) for each in page.happenings] or [_nothing_found(page, search, viewer)]
    if search.words and any(each.values is None for each in page.happenings):
        lines.append(("I don't keep the values of some of these, so they may not be the ones.",))
    if search.period.since is not None:
        lines.append(("Since ", Moment(search.period.since)))
    if viewer.mode == TERMINAL:
        lines.append((Code("sayso audit"), " lists what happened in every channel."))
    card = Card(
        "Your calls" if viewer.channel == DIRECT else "What happened here", lines=tuple(lines)
    )
    if page.older:
        return replace(card, buttons=(Button("Older", f"older:{next_page}"),))
    return card


def _nothing_found(page: Page, search: Search, viewer: Origin) -> Line:
    if page.older:
        return ("Nothing so far. I looked back to ", Moment(page.older))
    if search.actions and search.words:  # A word that is no value may be all that is in the way.
        asked, all_of_them = Code(" ".join(search.words)), Code(f"history {search.actions[0]}")
        return ("I found none with ", asked, ". Say ", all_of_them, " for any others.")
    scope = "you asked of me" if viewer.channel == DIRECT else "was asked of me here"
    if search.actions or search.words or search.people:
        return (f"I found nothing like that. I only list what {scope}.",)
    return (f"Nothing. I only list what {scope}.",)


def _happened(happening: Happening) -> Line:
    entry = happening.entry
    verb, ending = _OUTCOMES[entry.outcome]
    line: Line = (Moment(happening.at), ": ", Who(entry.principal), f" {verb} ", Code(entry.action))
    if happening.values:
        values = " ".join(f"{name}={value}" for name, value in happening.values.items())
        line += (" ", Code(clip(" ".join(values.split()), _VALUES)))
    if entry.is_firing:
        line += (" on a schedule",)
    for index, approver in enumerate(entry.approvers):
        line += (", " if index else ", approved by ", Who(approver))
    if entry.by and entry.by != entry.principal:
        return (*line, f", {entry.outcome} by ", Who(entry.by), *_link(entry.link))
    return (*line, ending, *_link(entry.link))


def unreadable_period(reason: str) -> Card:
    return Card("What happened here", "failure", lines=((reason,),))
