"""The card for each state of several calls. Pure functions."""

from collections.abc import Collection, Sequence

from adapters.cards.model import Button, Card, Line, Tone, Who
from adapters.cards.parts import approvals, fields, people, subject
from adapters.cards.results import lay_out, within_bytes
from routing import limits
from routing.calls import Call
from routing.confirmation.held import HeldCall
from routing.outcomes import Ending, Executed, Failed, Interrupted, Refused, Several
from routing.text import clip

_DONE, _RUNNING, _WAITING = "done", "running", "waiting"
_FAILED, _UNKNOWN, _NOT_RUN = "failed", "outcome unknown", "not started"
_RECORDED = {"finished": _DONE, "failed": _FAILED, "refused": _NOT_RUN, None: _NOT_RUN}
_STOPPED = "The bot stopped while handling this. It won't run any of these calls now."
_MAY_HAVE_RUN = "Call {number} may have taken effect. Check before you ask again."


def approval_lines(held: HeldCall) -> tuple[Line, ...]:
    """Which calls still need approval, and how much."""
    lines = []
    for number, each in enumerate(held.call.each, 1):
        if count := each.quorum - len(each.approvers):
            lines.append((f"Call {number} ({clip(each.action, 60)}) needs {approvals(count)}.",))
    return (*lines, ("None runs until all are approved.",)) if lines else ()


def running_card(call: Call, now: Call, progress: str) -> Card:
    done = [each.id for each in call.each].index(now.id)
    states = [_DONE] * done + [_RUNNING] + [_WAITING] * (len(call.then) - done)
    return _card("Running", "waiting", call, states, output=progress[-1000:])


def ending_card(ran: Several, private: Collection[str] = ()) -> Card:
    """`private`: the ids of the calls whose output is left out, for the requester alone."""
    call, last = ran.call, ran.endings[-1]
    states = [*map(_state, ran.endings)]
    states += [_NOT_RUN] * (len(call.each) - len(states))
    lines: list[Line] = []
    if isinstance(last, Interrupted | Refused):
        lines.append((f"Call {len(ran.endings)}: {clip(last.reason, 1000)}",))
    sections, hidden = [], []
    for number, (each, ending) in enumerate(zip(call.each, ran.endings, strict=False), 1):
        output = _output(ending, limits.OUTPUT_BYTES // len(ran.endings) - 200)
        if output and each.id in private:
            hidden.append(str(number))
        elif output:
            sections.append(f"{number}. {each.action}\n{output}")
    if hidden:
        which = "call " + hidden[0] if len(hidden) == 1 else "calls " + ", ".join(hidden)
        lines.append((f"The result of {which} is only for ", Who(call.origin.account), "."))
    tone: Tone = "success" if ran.succeeded else "failure"
    title = "Done" if ran.succeeded else f"Stopped at call {len(ran.endings)}"
    buttons = (Button("Show result", f"show:{call.id}"),) if hidden else ()
    return _card(title, tone, call, states, lines, "\n\n".join(sections), buttons)


def crash_card(call: Call, recorded: dict[str, str]) -> Card:
    """`recorded`: by the id of each call that was started, how it ended, if anyone knows."""
    states = [_RECORDED.get(recorded.get(each.id), _UNKNOWN) for each in call.each]
    lines: list[Line] = [(_STOPPED,)]
    if _UNKNOWN in states:
        lines.append((_MAY_HAVE_RUN.format(number=states.index(_UNKNOWN) + 1),))
    return _card("Interrupted", "failure", call, states, lines)


def _card(
    title: str,
    tone: Tone,
    call: Call,
    states: Sequence[str],
    lines: Sequence[Line] = (),
    output: str = "",
    buttons: tuple[Button, ...] = (),
) -> Card:
    byline = (people(call),) if call.confirmed or call.origin.unseen else ()
    return Card(
        title=f"{title}: {subject(call)}",
        tone=tone,
        fields=fields(call, states),
        lines=(*byline, *lines),
        output=output,
        monospace="\n" in output,
        buttons=buttons,
    )


def _state(ending: Ending) -> str:
    return {Executed: _DONE, Failed: _FAILED, Interrupted: _UNKNOWN}.get(type(ending), _NOT_RUN)


def _output(ending: Ending, room: int) -> str:
    """`room` is in bytes."""
    if isinstance(ending, Executed):
        text, cut = lay_out(ending.result)[0], ending.cut
    elif isinstance(ending, Failed):
        text, cut = ending.reason, False
    else:
        return ""
    kept, is_over = within_bytes(text, room)
    kept = kept.rstrip()
    return f"{kept}\n(The rest is too long to show.)" if cut or is_over else kept
