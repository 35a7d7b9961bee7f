"""A parameter, and the three forms of its value.

A value is *typed* by a person as text, *stored* as JSON, and *loaded* as the annotated type
only for the action itself.
"""

import re
import types
import typing
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, StrEnum
from functools import cached_property
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import JsonValue, PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from routing import limits
from routing.actions.choices import LiveValues
from routing.errors import InvalidValueError, SetupError
from routing.people import ChatUser
from routing.text import is_hidden

REQUIRED: Any = object()
JOINERS = "\u200c\u200d"  # Persian and emoji need them; cards spell them out.


class Kind(StrEnum):
    TEXT = "text"
    INTEGER = "whole number"
    NUMBER = "number"
    DATE = "date"
    TIME = "time of day"
    DATETIME = "date and time"
    DURATION = "duration"
    USER = "person"
    FLAG = "yes or no"
    CHOICE = "choice"
    SET = "several choices"


_KINDS: Mapping[Any, Kind] = {
    str: Kind.TEXT,
    int: Kind.INTEGER,
    float: Kind.NUMBER,
    Decimal: Kind.NUMBER,
    date: Kind.DATE,
    time: Kind.TIME,
    datetime: Kind.DATETIME,
    timedelta: Kind.DURATION,
    ChatUser: Kind.USER,
    bool: Kind.FLAG,
}


@dataclass(frozen=True, eq=False)
class Parameter:
    name: str
    description: str
    kind: Kind
    annotation: Any
    required: bool = True
    default: JsonValue = None
    members: Mapping[str, Any] = field(default_factory=dict)
    """For a choice or a set: each member under the name that a classifier is offered."""
    live: LiveValues | None = None

    @cached_property
    def choices(self) -> Mapping[str, str]:
        """Each member's stored and shown form, by its name."""
        return {name: _label(member) for name, member in self.members.items()}

    @property
    def is_decimal(self) -> bool:
        return unwrap(self.annotation)[0] is Decimal

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.annotation)

    def load(self, stored: JsonValue) -> Any:
        """Check a stored value's type, constraints, length and characters, and load it."""
        if stored is None and not self.required and self.default is None:
            return None
        if isinstance(stored, str) and stored != self.default:
            _check_text(stored)
        try:
            return self._adapter.validate_python(self._with_members(stored))
        except ValidationError as error:
            first = error.errors(include_input=False, include_url=False)[0]
            raise InvalidValueError(re.sub(r"^\w+ should", "it should", first["msg"])) from None

    def _with_members(self, stored: JsonValue) -> Any:
        if not self.members:
            return stored
        by_label: dict[Any, Any] = {_label(member): member for member in self.members.values()}
        try:
            return [by_label[v] for v in stored] if isinstance(stored, list) else by_label[stored]
        except (KeyError, TypeError):
            raise InvalidValueError(f"it should be one of {', '.join(by_label)}") from None


def _check_text(text: str) -> None:
    if len(text) > limits.VALUE_CHARACTERS:
        raise InvalidValueError(f"it is longer than {limits.VALUE_CHARACTERS:,} characters")
    for character in set(text).difference(JOINERS):
        if is_hidden(character):
            raise InvalidValueError(f"it holds a control character (U+{ord(character):04X})")


def _label(member: Any) -> str:
    if isinstance(member, Enum):
        return member.value if isinstance(member.value, str) else member.name
    return str(member)


def unwrap(annotation: Any) -> tuple[Any, list[Any]]:
    """The type inside aliases, `Annotated` and `| None`, and the annotations met on the way."""
    if type(annotation).__name__ == "TypeAliasType":  # Python 3.11's typing lacks the class.
        return unwrap(annotation.__value__)
    if get_origin(annotation) is Annotated:
        inner, *notes = get_args(annotation)
        base, more = unwrap(inner)
        return base, more + notes
    if get_origin(annotation) in (typing.Union, types.UnionType):
        others = [arm for arm in get_args(annotation) if arm is not type(None)]
        if len(others) == 1:
            return unwrap(others[0])
    return annotation, []


def _members(annotation: Any) -> dict[str, Any]:
    if get_origin(annotation) is Literal:
        return {_label(value): value for value in get_args(annotation)}
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return {member.name: member for member in annotation}
    return {}


def _kind(base: Any) -> tuple[Kind, dict[str, Any]]:
    if members := _members(base):
        return Kind.CHOICE, members
    if get_origin(base) in (set, frozenset, list):
        if members := _members(unwrap(get_args(base)[0])[0]):
            return Kind.SET, members
    elif base in _KINDS:
        return _KINDS[base], {}
    elif _is_text(base):
        return Kind.TEXT, {}
    raise SetupError(
        "has a type that can't be asked for. Use str, int, float, bool, date, time, datetime, "
        "timedelta, ChatUser, an Enum or Literal, or a set or list of an Enum or Literal"
    )


def _is_text(base: Any) -> bool:
    """Whether pydantic reads the type from a string, as it does a path, an address or a URL."""
    try:
        return TypeAdapter(base).json_schema().get("type") == "string"
    except PydanticUserError:
        return False


def parameter(
    name: str,
    description: str,
    annotation: Any,
    default: Any = REQUIRED,
    live: LiveValues | None = None,
) -> Parameter:
    """Make a parameter from a type annotation, whatever the source of its action."""
    try:
        kind, members = _kind(unwrap(annotation)[0])
    except SetupError as error:
        raise SetupError(f"parameter {name} {error}.") from None
    if reserved := {"__none__", "__other__"}.intersection(members):
        raise SetupError(f"parameter {name} has the reserved choice {min(reserved)}. Rename it.")
    if live and kind is not Kind.TEXT:
        raise SetupError(f"parameter {name} has live choices, so it must be a string.")
    if default is REQUIRED:
        return Parameter(name, description, kind, annotation, members=members, live=live)
    stored: JsonValue
    if default is None or not members:
        stored = to_jsonable_python(default)
    elif kind is Kind.SET:
        stored = [_label(member) for member in members.values() if member in default]
    else:
        stored = _label(default)
    made = Parameter(name, description, kind, annotation, False, stored, members, live)
    try:
        made.load(stored)
    except InvalidValueError as error:
        raise SetupError(f"the default of parameter {name} is invalid: {error}.") from None
    return made
