"""What to ask when a reading isn't enough to act on."""

from dataclasses import replace

from routing import sentences, small_talk
from routing.actions.model import Action
from routing.actions.parameters import Kind
from routing.calls import Request
from routing.confirmation.drafts import Draft
from routing.errors import Cause
from routing.interpretation.binding import MISSING, Binding
from routing.interpretation.reading import Reading
from routing.outcomes import NeedsInput, Refused
from routing.policy.clicks import choice_runs, is_unsure
from routing.policy.gate import Gate
from routing.policy.rules import Policy
from routing.proposing import bare_draft, draft_of


async def about_nothing(gate: Gate, request: Request, reading: Reading) -> NeedsInput | Refused:
    """For a message to which no action applies: say why, and offer the nearest."""
    pleasantry = small_talk.reply_to(request.text)
    if reading.why in ("chatter", "mention") and small_talk.is_grateful(request.text):
        pleasantry = sentences.THANKED
    if pleasantry or reading.why == "chatter":
        chatter = bare_draft(request, "action", replace(reading, why="chatter"), ())
        return Refused(Cause.NO_ACTION, pleasantry or sentences.NO_ACTION["chatter"], draft=chatter)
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
    # A name that doesn't exist is worth more to the person than our doubt about the action.
    misnamed = next(iter(binding.unknown), None)
    if not misnamed and is_unsure(gate.policy, action, reading, sureness):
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
    if misnamed:
        binding = replace(binding, problems={misnamed: "", **binding.problems})
    first = action.by_name[next(iter(binding.problems))]
    closed = {Kind.FLAG: ("yes", "no"), Kind.CHOICE: tuple(first.choices.values())}
    listed = binding.options.get(first.name, closed.get(first.kind, ()))
    options = reading.either.get(first.name, listed)
    reason = " ".join(_in_a_sentence(name, text) for name, text in binding.problems.items())
    draft = draft_of(request, "values", action, reading, binding, options)
    return about_values(gate.policy, action, draft, reason)


def about_values(policy: Policy, action: Action, draft: Draft, reason: str = "") -> NeedsInput:
    is_last = len(draft.problems) == 1 and not draft.page
    runs = is_last and choice_runs(policy, action, draft.reading)
    return NeedsInput(replace(draft, runs=runs), reason)


def _in_a_sentence(name: str, problem: str) -> str:
    if problem == MISSING:
        return sentences.VALUE_MISSING.format(name=name)
    return f"{name}: {problem}."


async def _offer(gate: Gate, request: Request, reading: Reading) -> tuple[str, ...]:
    return tuple(action.name for action in await gate.permitted(request.origin, reading.candidates))
