"""Every reason for which a complete call waits for a click."""

from routing import limits
from routing.actions.model import Action, Effect
from routing.calls import Call
from routing.interpretation.reading import Doubt, Edit, Reading
from routing.interpretation.threads.followups import THREAD
from routing.policy.rules import Policy


def _may_confirm(policy: Policy, action: Action) -> bool:
    """Whether any call of the action always gets a Confirm card."""
    own = policy.rules(action.name)
    return any(policy.always_confirms(action, rules) for rules in (own, *own.exceptions))


def needs_own_card(policy: Policy, call: Call) -> bool:
    """Whether only a Confirm card will do, though another card has shown the whole call."""
    needs_approval = policy.rules_for(call).approvals > 0
    return call.effect is Effect.DESTRUCTIVE or needs_approval or call.when is not None


def is_unsure(policy: Policy, action: Action, reading: Reading, confidence: float) -> bool:
    known = reading.picked or reading.by_example
    return not known and confidence < policy.rules(action.name).min_confidence


def needs_click(
    policy: Policy,
    action: Action,
    call: Call,
    reading: Reading,
    *,
    inexact: bool,
    among_several: bool = False,
    age: float = 0,
    default_auto: float = 1,
) -> bool:
    """`inexact`: a live value was matched by likeness. `age`: seconds since the request."""
    rules = policy.rules_for(call)
    if policy.always_confirms(action, rules) or call.when:
        return True
    if among_several and call.effect is not Effect.READ:
        return True
    if among_several and is_unsure(policy, action, reading, reading.confidence):
        return True
    if inexact or age > limits.LATE_SECONDS:
        return True
    if reading.edits[-1:] == (Edit.PRESSED_RUN,):
        return False
    if reading.unused or reading.guessed or reading.needs_click:
        return True
    if any(doubt is not Doubt.FROM_ALERT for doubt in reading.doubts):
        return True
    if Edit.FILLED_IN in reading.edits or Edit.TYPED_NOW in reading.edits:
        return True
    if Edit.CHANGED_ACTION in reading.edits and reading.confidence < rules.min_confidence:
        return True
    if action.effect is Effect.READ:
        return False
    if reading.borrowed or reading.model == THREAD or Doubt.FROM_ALERT in reading.doubts:
        return True
    if Edit.TYPED_TEXT in reading.edits:  # Any words make a text, so they may not be an answer.
        return True
    if not reading.model:
        return False
    auto = default_auto if policy.auto_confidence is None else policy.auto_confidence
    return reading.picked or reading.confidence < auto


def press_confirms(
    policy: Policy, action: Action, call: Call, *, card_age: float, press_age: float
) -> bool:
    """Whether pressing another card that showed the whole call is as good as pressing Confirm."""
    if call.then or needs_own_card(policy, call):
        return False
    if policy.always_confirms(action, policy.rules_for(call)):
        return card_age <= policy.confirm_seconds
    return press_age <= limits.LATE_SECONDS


def form_runs(policy: Policy, action: Action, reading: Reading) -> bool:
    """Whether submitting a form that shows all the values is the call's click."""
    is_among_several = bool(reading.before or reading.then)
    return not (reading.when or is_among_several or _may_confirm(policy, action))


def choice_runs(policy: Policy, action: Action, reading: Reading) -> bool:
    """Whether picking the last value, on a card that shows the others, is the call's click."""
    is_sure = not is_unsure(policy, action, reading, reading.action_confidence)
    return is_sure and form_runs(policy, action, reading)
