"""From what a command or request answered to the entries of a live list."""

import re
from collections.abc import Sequence

from pydantic import JsonValue

from routing.actions.choices import Labelled
from routing.errors import ActionError
from routing.sources import paths
from routing.sources.specs.parameters import ChoicesSpec, ParameterSpec
from routing.sources.templates import as_text


def entries(
    parameter: ParameterSpec, spec: ChoicesSpec, records: Sequence[JsonValue]
) -> Sequence[str | Labelled]:
    if spec.label:
        found = [_labelled(spec, record) for record in records]
        return _as_numbers(parameter, found) if parameter.is_whole else found
    if any(isinstance(record, dict | list) for record in records):
        raise ActionError("The answer is no list of names. Set pick to the field that has them.")
    return [as_text(record) for record in records if record is not None]


def _labelled(spec: ChoicesSpec, record: JsonValue) -> Labelled:
    value = paths.pick(record, spec.value)
    if not isinstance(value, str | int):
        raise ActionError(f"An entry of the list has no text or whole number at {spec.value}.")
    parts = [paths.pick(record, path) for path in spec.label]
    return Labelled(" - ".join(as_text(part) for part in parts if part not in (None, "")), value)


def _as_numbers(parameter: ParameterSpec, found: list[Labelled]) -> list[Labelled]:
    """A number's place isn't guarded against text, so none may get through."""
    if not all(re.fullmatch("-?[0-9]{1,100}", str(each.value)) for each in found):
        raise ActionError("An entry's value is no whole number, as the parameter's type requires.")
    low, high = parameter.minimum, parameter.maximum
    return [
        Labelled(each.label, int(each.value))
        for each in found
        if (low is None or int(each.value) >= float(low))
        and (high is None or int(each.value) <= float(high))
    ]
