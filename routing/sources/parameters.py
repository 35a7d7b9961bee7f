"""From a parameter's settings to the parameter."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, TypeAdapter
from pydantic_core import SchemaError

from routing.actions.choices import LiveValues
from routing.actions.parameters import REQUIRED, Parameter, parameter
from routing.errors import InvalidValueError, SetupError
from routing.people import ChatUser
from routing.sources.settings import ParameterSpec
from routing.times.durations import parse_duration

_TYPES: dict[str, Any] = {
    "string": str,
    "enum": str,
    "integer": int,
    "number": Annotated[float, Field(allow_inf_nan=False)],
    "boolean": bool,
    "date": date,
    "time": time,
    "datetime": datetime,
    "duration": timedelta,
    "user": ChatUser,
}
_ONLY_FOR = {
    "minimum": ("integer", "number", "duration"),
    "maximum": ("integer", "number", "duration"),
    "pattern": ("string",),
    "max_length": ("string",),
    "choices": ("string", "integer", "enum", "set"),
    "flag": ("boolean",),
    "join": ("set",),
}


def declare(
    name: str,
    spec: ParameterSpec,
    live: LiveValues | None = None,
    check: Callable[[Any], object] = lambda value: None,
) -> Parameter:
    """`check` raises `InvalidValueError` for a value that doesn't fit the place it goes to."""

    def checked(value: Any) -> Any:
        # With no members its argument would vanish, and many tools take "none" for "all".
        if value == [] and not spec.may_vanish:
            raise InvalidValueError("it needs at least one choice")
        check(value)
        return value

    try:
        annotation = _with(_annotation(spec), AfterValidator(checked))
        default = _default(spec)
    except (SetupError, InvalidValueError) as error:
        raise SetupError(f"parameter {name}: {error}.") from None
    return parameter(name, " ".join(spec.description.split()), annotation, default, live)


def _with(base: Any, note: object) -> Any:
    return Annotated[base, note]


def _annotation(spec: ParameterSpec) -> Any:
    for key, types in _ONLY_FOR.items():
        if getattr(spec, key) is not None and spec.type not in types:
            raise SetupError(f"{key.replace('_', '-')} needs type = {' or '.join(types)}")
    if isinstance(spec.choices, list):
        member: Any = Literal[tuple(spec.choices)]
        return list[member] if spec.type == "set" else member
    if spec.type == "set" or (spec.type == "enum" and spec.choices is None):
        raise SetupError(f"type {spec.type} needs choices = [...], a list of its values")
    low, high = (_amount(spec, bound) for bound in (spec.minimum, spec.maximum))
    if low is not None and high is not None and low > high:
        raise SetupError("minimum is above maximum")
    pattern = spec.pattern and f"^(?:{spec.pattern})$"
    limits = Field(ge=low, le=high, pattern=pattern, max_length=spec.max_length)
    annotation = _with(_TYPES[spec.type], limits)
    try:
        TypeAdapter(annotation)
    except SchemaError:
        raise SetupError(
            "pattern should be a regular expression with no look-around or back-reference"
            if pattern
            else "minimum and maximum should be whole numbers"
        ) from None
    return annotation


def _amount(spec: ParameterSpec, given: Any) -> Any:
    if given is None:
        return None
    if spec.type == "duration":
        return parse_duration(given if isinstance(given, str) else f"{given} seconds")
    if isinstance(given, str):
        raise SetupError("write minimum and maximum as numbers, without quotes")
    return given


def _default(spec: ParameterSpec) -> Any:
    if spec.default is None:
        return False if spec.flag else None if spec.optional else REQUIRED
    members = spec.choices if isinstance(spec.choices, list) else []
    if spec.type == "set" and not (
        isinstance(spec.default, list) and all(member in members for member in spec.default)
    ):
        raise SetupError("the default should be a list of some of its choices")
    return _amount(spec, spec.default) if spec.type == "duration" else spec.default
