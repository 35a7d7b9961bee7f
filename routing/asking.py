"""What to ask when a reading isn't enough to act on."""

from routing import sentences
from routing.actions.model import Action
from routing.actions.parameters import Kind
from routing.calls import Request
from routing.errors import Cause
from routing.interpretation.binding import Binding
from routing.interpretation.reading import Reading
from routing.outcomes import NeedsInput, Refused
from routing.policy.gate import Gate
from routing.proposing import bare_draft, draft_of


async def about_nothing(gate: Gate, request: Request, reading: Reading) -> NeedsInput | Refused:
    """For a message to which no action applies: say why, and offer the nearest."""
    nearest = await _offer(gate, request, reading)
    draft = bare_draft(request, "action", reading, nearest) if nearest else None
    unsure = reading.confidence < gate.policy.defaults.min_confidence
    if draft and unsure and reading.why == "request":
        return NeedsInput(draft, sentences.WHICH_ACTION)
    reason = sentences.NO_ACTION.get(reading.why, sentences.NO_ACTION["request"])
    return Refused(Cause.NO_ACTION, reason, draft=draft)


async def about_call(
    gate: Gate, request: Request, action: Action, reading: Reading, binding: Binding
) -> NeedsInput | None:
    """The first thing that is unclear: the action, the time, or values."""
    # When values must be asked for anyway, that card shows the others for checking.
    sureness = reading.action_confidence if binding.problems else reading.confidence
    known = reading.picked or reading.by_example
    if not known and sureness < gate.policy.rules(action.name).min_confidence:
        offered = await _offer(gate, request, reading)
        draft = draft_of(request, "action", action, reading, binding, offered)
        return NeedsInput(draft, sentences.THIS_ACTION)
    if reading.later:
        reason = sentences.TIME_OR_VALUE
        if reading.time_problem:
            reason = sentences.UNCLEAR_TIME.format(problem=reading.time_problem)
        return NeedsInput(draft_of(request, "time", action, reading, binding), reason)
    if not binding.problems:
        return None
    first = next(p for p in action.parameters if p.name in binding.problems)
    closed = {Kind.FLAG: ("yes", "no"), Kind.CHOICE: tuple(first.choices.values())}
    options = binding.options.get(first.name, closed.get(first.kind, ()))
    reason = " ".join(f"{name}: {problem}." for name, problem in binding.problems.items())
    return NeedsInput(draft_of(request, "values", action, reading, binding, options), reason)


async def _offer(gate: Gate, request: Request, reading: Reading) -> tuple[str, ...]:
    return tuple(action.name for action in await gate.permitted(request.origin, reading.candidates))
