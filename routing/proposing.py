"""From a bound reading to what a person is shown: a call, or a draft. Pure functions."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from routing import limits, sentences
from routing.actions.arguments import entries_as_offered
from routing.actions.model import Action, Effect
from routing.actions.parameters import Kind
from routing.calls import Call, Request
from routing.confirmation.drafts import Draft
from routing.errors import Cause, RefusedError
from routing.interpretation.binding import Binding
from routing.interpretation.reading import Reading
from routing.policy.rules import Policy
from routing.text import clip, visible
from routing.times.moments import UNTIL

_GUESS_CHARACTERS = 120
"""For the words behind all of a call's guesses together."""
_MARKS_CHARACTERS = 40
"""For the number and the state that a card puts beside each of several calls."""


def call_of(
    policy: Policy, request: Request, action: Action, reading: Reading, binding: Binding
) -> Call:
    call = Call(
        id=request.id,
        origin=request.origin,
        action=action.name,
        effect=action.effect,
        fingerprint=action.fingerprint,
        run_fingerprint=action.run_fingerprint,
        arguments=binding.arguments,
        secret=_secret(action, binding),
        shown=tuple(_shown(action, reading, binding).items()),
        unused=_unused(action, reading),
        confidence=reading.confidence,
        model=reading.model,
        asked_at=request.sent_at,
        when=reading.when,
    )
    if call.when and call.next_run(request.sent_at) is None:
        raise RefusedError(Cause.INVALID, sentences.TIME_PASSED)
    if call.when and call.when.recurring:
        _check_dates_are_whole(action, reading)
    if call.when:
        _check_lengths_are_whole(action, reading)
    if request.offered and action.effect is not Effect.READ:
        call = replace(call, entries=entries_as_offered(action, call.arguments, request.offered))
    exception = policy.rules_for(call).condition
    return replace(call, exception=exception) if exception else call


def together(calls: Sequence[Call]) -> Call:
    """Calls for one card, which must show each of them whole."""
    if len(calls) == 1:
        return calls[0]
    size = sum(len(visible(call.action + call.in_one_line)) + _MARKS_CHARACTERS for call in calls)
    if size > limits.CALL_CHARACTERS:
        raise RefusedError(Cause.LIMIT, sentences.TOO_LONG_TOGETHER)
    unused = tuple(dict.fromkeys(words for call in calls for words in call.unused))
    if sentences.HIDDEN in unused:
        unused = (sentences.HIDDEN,)
    first, *then = calls
    further = tuple(replace(call, unused=()) for call in then)
    return replace(first, unused=unused, then=further).numbered(first.id)


def draft_of(
    request: Request,
    asking: Literal["action", "time", "values"],
    action: Action,
    reading: Reading,
    binding: Binding,
    options: tuple[str, ...] = (),
) -> Draft:
    return replace(
        bare_draft(request, asking, reading, options),
        reading=replace(reading, unused=_unused(action, reading)),
        arguments=binding.arguments | dict.fromkeys(_secret(action, binding), sentences.HIDDEN),
        shown=_shown(action, reading, binding),
        problems=binding.problems,
        unknown=binding.unknown,
    )


def bare_draft(
    request: Request,
    asking: Literal["action", "time", "values"],
    reading: Reading,
    options: tuple[str, ...],
) -> Draft:
    return Draft(
        id=request.id,
        origin=request.origin,
        asking=asking,
        reading=reading,
        text=request.text,
        asked_at=request.sent_at,
        mentions=request.mentions,
        options=options,
        thread=request.thread,
        exchange=request.exchange,
    )


def _secret(action: Action, binding: Binding) -> tuple[str, ...]:
    return tuple(name for name in action.secret_names if binding.arguments.get(name) is not None)


def _takes_secret(action: Action) -> bool:
    """If so, words that were read as something else, or not at all, may be that secret."""
    return bool(action.secret_names)


def _unused(action: Action, reading: Reading) -> tuple[str, ...]:
    if reading.unused and _takes_secret(action):
        return (sentences.HIDDEN,)
    return reading.unused


def _shown(action: Action, reading: Reading, binding: Binding) -> dict[str, str]:
    shown = dict(binding.shown)
    for name in shown.keys() & reading.guessed.keys():
        words = clip(reading.guessed[name], _GUESS_CHARACTERS // len(reading.guessed))
        quotes_words = words and not _takes_secret(action)
        sentence = sentences.GUESSED_FROM if quotes_words else sentences.GUESSED
        shown[name] = sentence.format(value=shown[name], words=words)
    for name in (shown.keys() & reading.borrowed) - reading.guessed.keys():
        shown[name] = sentences.BORROWED.format(value=shown[name])
    return shown | dict.fromkeys(_secret(action, binding), sentences.HIDDEN)


def _check_dates_are_whole(action: Action, reading: Reading) -> None:
    for parameter in action.parameters:
        typed = reading.typed.get(parameter.name)
        is_date = parameter.kind in (Kind.DATE, Kind.DATETIME)
        if typed and is_date and not re.search(r"\d{4}", str(typed)):
            reason = sentences.SAME_DAY_EACH_RUN.format(name=parameter.name)
            raise RefusedError(Cause.INVALID, reason)


def _check_lengths_are_whole(action: Action, reading: Reading) -> None:
    """One such as "until 9am" is measured from the message, so a later run would overshoot."""
    for parameter in action.parameters:
        typed = str(reading.typed.get(parameter.name, ""))
        if parameter.kind is Kind.DURATION and UNTIL.match(typed):
            raise RefusedError(
                Cause.INVALID, sentences.LENGTH_FOR_LATER.format(name=parameter.name)
            )
