"""What to ask when a reading isn't enough to act on."""

from typing import Literal

from routing.actions.model import Action
from routing.actions.parameters import Kind
from routing.calls import Request
from routing.confirmation.drafts import Draft
from routing.interpretation.binding import Binding
from routing.interpretation.reading import Reading
from routing.outcomes import NeedsInput, Refused
from routing.policy.gate import Gate

_NOTHING = {
    "request": "I have no action for that, so I did nothing.",
    "negated": "That reads as something not to do, so I did nothing.",
    "mention": "That reads as a remark, not a request, so I did nothing.",
    "howto": "That reads as a question about how something works, so I did nothing.",
    "two": "That reads as more than one request, so I did nothing. Send them one at a time.",
}


async def about_nothing(gate: Gate, request: Request, reading: Reading) -> NeedsInput | Refused:
    """For a message to which no action applies: say why, and offer the nearest."""
    nearest = await _offer(gate, request, reading)
    draft = draft_of(request, "action", reading, options=nearest) if nearest else None
    unsure = reading.confidence < gate.policy.defaults.min_confidence
    if draft and unsure and reading.why == "request":
        return NeedsInput(draft, "I'm not sure what you mean. Is it one of these?")
    return Refused("no action", _NOTHING.get(reading.why, _NOTHING["request"]), draft=draft)


async def about_call(
    gate: Gate, request: Request, action: Action, reading: Reading, binding: Binding
) -> NeedsInput | None:
    """The first thing that is unclear: the action, the time, or values."""
    # When values must be asked for anyway, that card shows the others for checking.
    sureness = reading.action_confidence if binding.problems else reading.confidence
    known = reading.picked or reading.by_example
    if not known and sureness < gate.policy.rules(action.name).min_confidence:
        draft = draft_of(request, "action", reading, binding, await _offer(gate, request, reading))
        return NeedsInput(draft, "I'm not sure that I understood. Is it one of these?")
    if reading.later:
        reason = "Is that when to run it, or part of a value?"
        if reading.time_problem:
            reason = f"I can't tell when to run it: {reading.time_problem}."
        return NeedsInput(draft_of(request, "time", reading, binding), reason)
    if not binding.problems:
        return None
    first = next(p for p in action.parameters if p.name in binding.problems)
    closed = {Kind.FLAG: ("yes", "no"), Kind.CHOICE: tuple(first.choices.values())}
    options = binding.options.get(first.name, closed.get(first.kind, ()))
    reason = " ".join(f"{name}: {problem}." for name, problem in binding.problems.items())
    return NeedsInput(draft_of(request, "values", reading, binding, options), reason)


async def _offer(gate: Gate, request: Request, reading: Reading) -> tuple[str, ...]:
    return tuple(action.name for action in await gate.permitted(request.origin, reading.candidates))


def draft_of(
    request: Request,
    asking: Literal["action", "time", "values"],
    reading: Reading,
    binding: Binding | None = None,
    options: tuple[str, ...] = (),
) -> Draft:
    binding = binding or Binding()
    return Draft(
        request.id,
        request.origin,
        asking,
        reading,
        request.text,
        request.sent_at,
        request.mentions,
        binding.arguments,
        binding.shown,
        binding.problems,
        options,
    )
