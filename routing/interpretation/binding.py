"""From the words given for an action to its arguments, or to what is wrong with them."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic import JsonValue

from routing import limits
from routing.actions.arguments import valid_values
from routing.actions.choices import ValueList
from routing.actions.model import Action
from routing.actions.parameters import Parameter
from routing.errors import InvalidValueError
from routing.interpretation.language.members import resembles, squash
from routing.interpretation.reading import Typed
from routing.interpretation.values import Situation, UnknownNameError, parse, show
from routing.text import visible

MISSING = "it is needed"
_TOO_LONG = f"it takes the call past the {limits.CALL_CHARACTERS:,} characters that a card can show"
_LIKELY = 70
_LEAD = 6
_FEW = 5


@dataclass(repr=False)
class Binding:
    arguments: dict[str, JsonValue] = field(default_factory=dict)
    """The valid values, defaults included."""
    shown: dict[str, str] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    unknown: dict[str, str] = field(default_factory=dict)
    """For a problem that is a name which doesn't exist, what was named: "service checkout"."""
    options: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For a problem with a live value, the values to offer."""
    inexact: bool = False
    """Whether a live value was matched by likeness."""


async def bind(action: Action, typed: Mapping[str, Typed], situation: Situation) -> Binding:
    binding = Binding()
    room = limits.CALL_CHARACTERS
    for parameter in action.parameters:
        try:
            value = await _value(binding, action, parameter, typed.get(parameter.name), situation)
            shown = show(parameter, value)
            if (size := len(visible(parameter.name + shown))) > room:
                raise InvalidValueError(_TOO_LONG)
        except InvalidValueError as error:
            binding.problems[parameter.name] = str(error)
            if isinstance(error, UnknownNameError):
                binding.unknown[parameter.name] = error.named
        else:
            binding.arguments[parameter.name] = value
            if value != parameter.default or value not in (None, "", []):
                binding.shown[parameter.name] = shown
            room -= size
    return binding


async def _value(
    binding: Binding,
    action: Action,
    parameter: Parameter,
    typed: Typed | None,
    situation: Situation,
) -> JsonValue:
    if typed is None and not parameter.required:
        return parameter.default
    listed = await valid_values(action, parameter, binding.arguments)
    if typed is None:
        if listed and len(listed.values) <= 25:
            binding.options[parameter.name] = listed.values
        raise InvalidValueError(MISSING)
    value = parse(parameter, typed, situation)
    if listed and isinstance(value, list):
        value = [await _entry(binding, parameter, str(item), listed) for item in value]
    elif listed and value != parameter.default:
        value = await _entry(binding, parameter, str(value), listed)
    parameter.load(value)
    return value


async def _entry(binding: Binding, parameter: Parameter, text: str, listed: ValueList) -> str:
    """The entry that has this label, value or alias, or else the nearest."""
    exact = listed.find(text) or listed.find(parameter.aliases.get(text, text))
    return exact or await _nearest(binding, parameter, text, listed)


async def _nearest(binding: Binding, parameter: Parameter, text: str, listed: ValueList) -> str:
    """The live value of which the text is a slip or a part. A longer name is another thing's."""
    nearest = await asyncio.to_thread(listed.nearest, text[:100])
    best, second, *_ = [likeness for _, likeness in nearest] + [0, 0]
    if best < _LIKELY or best - second < _LEAD or _is_another_name(text, nearest[0][0]):
        few = len(listed.values) <= _FEW
        binding.options[parameter.name] = listed.values if few else tuple(v for v, _ in nearest)
        raise UnknownNameError(parameter, text)
    binding.inexact = binding.inexact or squash(text) != squash(nearest[0][0])
    return nearest[0][0]


def _is_another_name(text: str, value: str) -> bool:
    return squash(text) != squash(value) and resembles(text, value)
