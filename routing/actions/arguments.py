"""From a call's stored arguments to the values that its action gets."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from pydantic import JsonValue

from routing.actions.choices import ValueList
from routing.actions.model import Action
from routing.actions.parameters import Parameter
from routing.errors import InvalidValueError


async def load_arguments(
    action: Action, stored: Mapping[str, JsonValue], *, fresh: bool = False
) -> dict[str, Any]:
    """Check every argument again, and load it. A label becomes the value behind it."""
    loaded: dict[str, Any] = {}
    for parameter in action.parameters:
        if parameter.name in action.newer and parameter.name not in stored:
            loaded[parameter.name] = None
            continue
        try:
            value = stored.get(parameter.name)
            loaded[parameter.name] = await _load(parameter, value, loaded, fresh=fresh)
        except InvalidValueError as error:
            raise InvalidValueError(f"{parameter.name}: {error}.") from None
    return loaded


async def entries_behind(action: Action, stored: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
    """What each argument that is a live choice's label stands for at present."""
    entries = {}
    for parameter in action.parameters:
        value = stored.get(parameter.name)
        if value is None or _is_own_default(parameter, value):
            continue
        try:
            listed = await valid_values(action, parameter, stored)
            if listed and listed.labelled:
                entries[parameter.name] = _behind(parameter, value, listed)
        except InvalidValueError as error:
            raise InvalidValueError(f"{parameter.name}: {error}.") from None
    return entries


async def offered_entries(
    action: Action, stored: Mapping[str, JsonValue], options: Sequence[str]
) -> dict[str, dict[str, JsonValue]]:
    """By parameter, what the labels that a question shows stand for: its values and `options`."""
    offered = {}
    for parameter in action.parameters:
        with suppress(InvalidValueError):
            if listed := await valid_values(action, parameter, stored):
                labels = [*_labels(stored.get(parameter.name)), *options]
                offered[parameter.name] = listed.entries(labels)
    return offered


def entries_as_offered(
    action: Action, stored: Mapping[str, JsonValue], offered: Mapping[str, Mapping[str, JsonValue]]
) -> dict[str, JsonValue]:
    """Like `entries_behind`, as it was when the labels were shown. Others are left out."""
    entries: dict[str, JsonValue] = {}
    for parameter in action.parameters:
        value, shown = stored.get(parameter.name), offered.get(parameter.name)
        if not shown or _is_own_default(parameter, value):
            continue
        labels = _labels(value)
        if labels and all(label in shown for label in labels):
            values = [shown[label] for label in labels]
            entries[parameter.name] = values if isinstance(value, list) else values[0]
    return entries


def _labels(stored: JsonValue) -> list[str]:
    if stored is None:
        return []
    return [str(each) for each in stored] if isinstance(stored, list) else [str(stored)]


async def valid_values(
    action: Action, parameter: Parameter, stored: Mapping[str, JsonValue]
) -> ValueList | None:
    """A parameter's live list, given those of the call's stored arguments that are known so far."""
    if parameter.live is None:
        return None
    given = {}
    for other in action.parameters:
        if other.name in parameter.live.needs and other.name in stored:
            listed = await valid_values(action, other, stored)
            given[other.name] = _behind(other, stored[other.name], listed)
    return await parameter.live.get(given)


async def _load(
    parameter: Parameter, stored: JsonValue, earlier: Mapping[str, Any], *, fresh: bool
) -> Any:
    if parameter.live is None or _is_own_default(parameter, stored):
        return parameter.load(stored)
    return _behind(parameter, stored, await parameter.live.get(earlier, fresh=fresh))


def _is_own_default(parameter: Parameter, stored: JsonValue) -> bool:
    """A default need not be listed, unless it is a label, whose value only the list knows."""
    is_label = bool(stored and parameter.live and parameter.live.default_is_label)
    return stored == parameter.default and not is_label


def _behind(parameter: Parameter, stored: JsonValue, listed: ValueList | None) -> Any:
    loaded = parameter.load(stored)
    if listed is None or _is_own_default(parameter, stored):
        return loaded
    labels = stored if isinstance(stored, list) else [stored]
    if not all(label in listed for label in labels):
        raise InvalidValueError("it is no longer among the valid values")
    if not listed.labelled:
        return loaded
    values = [listed.sent[str(label)] for label in labels]
    return values if isinstance(stored, list) else values[0]
