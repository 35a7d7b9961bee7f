"""From a parameter's settings to the parameter."""

from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, JsonValue, TypeAdapter, WrapValidator
from pydantic_core import SchemaError

from routing.actions.choices import LiveValues
from routing.actions.parameters import REQUIRED, Aliases, Multiline, Parameter, parameter
from routing.errors import InvalidValueError, SetupError
from routing.people import ChatUser
from routing.sources.specs.parameters import ParameterSpec
from routing.times.durations import parse_duration

_TYPES: dict[str, Any] = {
    "string": str,
    "enum": str,
    "list": str,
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
    "pattern": ("string", "list"),
    "max_length": ("string", "list"),
    "choices": ("string", "integer", "enum", "set", "list"),
    "flag": ("boolean",),
    "join": ("set", "list"),
    "items": ("list",),
    "pairs": ("list",),
    "multiline": ("string",),
    "secret": ("string",),
}


def declare(
    name: str,
    spec: ParameterSpec,
    live: LiveValues | None = None,
    check: Callable[[Any], object] = lambda value: None,
) -> Parameter:
    """`check` raises `InvalidValueError` for a value that doesn't fit the place it goes to."""

    def checked(given: Any) -> Any:
        # With no members its argument would vanish, and many tools take "none" for "all".
        if given == [] and not spec.may_vanish:
            raise InvalidValueError("it needs at least one choice")
        value = _table(given) if spec.pairs else _behind_labels(spec.labels, given)
        # The value behind a live label is known, and checked, only when the call runs.
        if not spec.has_live_labels:
            check(value)
        return value

    try:
        annotation = _with(_annotation(spec), AfterValidator(checked))
        default = _default(spec)
    except (SetupError, InvalidValueError) as error:
        raise SetupError(f"parameter {name}: {error}.") from None
    if spec.aliases:
        annotation = _with(annotation, Aliases(spec.aliases))
    if spec.multiline:
        annotation = _with(annotation, Multiline())
    description = " ".join(spec.description.split())
    return parameter(name, description, annotation, default, live, secret=spec.secret)


def _with(base: Any, note: object) -> Any:
    return Annotated[base, note]


def _behind_labels(labels: Mapping[str, JsonValue], given: Any) -> Any:
    if not labels:
        return given
    return [labels[label] for label in given] if isinstance(given, list) else labels[given]


def _table(items: list[str]) -> dict[str, str]:
    table = {}
    for item in items:
        name, equals, value = (part.strip() for part in item.partition("="))
        if not (name and equals):
            raise InvalidValueError("each item should be written as name=value")
        if name in table:
            raise InvalidValueError("it gives one name twice")
        table[name] = value
    return table


def _annotation(spec: ParameterSpec) -> Any:
    for key, types in _ONLY_FOR.items():
        given = getattr(spec, key)
        if given is not None and given is not False and spec.type not in types:
            raise SetupError(f"{key.replace('_', '-')} needs type = {' or '.join(types)}")
    if spec.pairs and (spec.join or spec.items == "integer" or spec.choices):
        raise SetupError("pairs are sent as a table, so they take no join, items or choices")
    one: Any = _member(spec) if isinstance(spec.choices, list) else _limited(spec)
    return list[one] if spec.type in ("set", "list") else one


def _member(spec: ParameterSpec) -> Any:
    assert isinstance(spec.choices, list)
    if spec.labels and len(spec.labels) < len(spec.choices):
        raise SetupError("two choices have the same label")
    return Literal[tuple(spec.labels or spec.choices)]


def _limited(spec: ParameterSpec) -> Any:
    if spec.type == "set" or (spec.type == "enum" and spec.choices is None):
        raise SetupError(f"type {spec.type} needs choices = [...], a list of its values")
    if spec.is_whole and (spec.pattern or spec.max_length):
        raise SetupError("whole numbers take no pattern or max-length")
    if spec.is_whole and spec.choices and not spec.has_live_labels:
        raise SetupError("live choices of whole numbers need a label and a value")
    low, high = _amount(spec, spec.minimum), _amount(spec, spec.maximum)
    if low is not None and high is not None and low > high:
        raise SetupError("minimum is above maximum")
    if spec.is_whole and spec.has_live_labels:
        return str  # People give the label. The number is checked as the list is read.
    flags = "s" if spec.multiline else ""
    pattern = spec.pattern and f"^(?{flags}:{spec.pattern})$"
    limits = Field(ge=low, le=high, pattern=pattern, max_length=spec.max_length)
    annotation = _with(_TYPES[spec.items or spec.type], limits)
    try:
        TypeAdapter(annotation)
    except SchemaError:
        if pattern:
            fix = "pattern should be a regular expression with no look-around or back-reference"
            raise SetupError(fix) from None
        raise SetupError("minimum and maximum should be whole numbers") from None
    if spec.type == "number":
        return _with(annotation, WrapValidator(_keeping_digits))
    return annotation


def _keeping_digits(value: Any, validate: Callable[[Any], float]) -> Any:
    """A float would round a whole number of more than 15 digits."""
    checked = validate(value)
    return value if type(value) is int else checked


def _amount(spec: ParameterSpec, given: Any) -> Any:
    if given is None:
        return None
    if spec.type == "duration":
        return parse_duration(given if isinstance(given, str) else f"{given} seconds")
    if isinstance(given, str):
        raise SetupError("write minimum and maximum as numbers, without quotes")
    return given


def _default(spec: ParameterSpec) -> Any:
    if spec.is_required:
        return REQUIRED
    if spec.default is None:
        return False if spec.flag else None
    if spec.type in ("set", "list") and isinstance(spec.choices, list):
        members = list(spec.labels or spec.choices)
        if not isinstance(spec.default, list) or any(m not in members for m in spec.default):
            raise SetupError("the default should be a list of some of its choices")
    elif isinstance(spec.default, list):
        return [str(item) for item in spec.default]
    return _amount(spec, spec.default) if spec.type == "duration" else spec.default
