"""A parameter, and the three forms of its value.

A value is *typed* by a person as text, *stored* as JSON, and *loaded* as the annotated type
only for the action itself.
"""

import re
import types
import typing
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, StrEnum
from functools import cached_property
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import (
    JsonValue,
    PydanticUserError,
    Secret,
    SecretBytes,
    SecretStr,
    TypeAdapter,
    ValidationError,
)
from pydantic_core import ErrorDetails, to_jsonable_python

from routing import limits
from routing.actions.choices import LiveValues
from routing.actions.samples import sample
from routing.errors import InvalidValueError, SetupError
from routing.people import ChatUser
from routing.text import is_hidden

REQUIRED: Any = object()
JOINERS = "\u200c\u200d"  # Persian and emoji need them; cards spell them out.
_ANY_TEXT = (None, "password", "binary", "path", "file-path", "directory-path")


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
    LIST = "list"


class Multiline:
    """`Annotated[str, Multiline()]` admits line breaks and tabs, which other text refuses."""


class Aliases:
    """`Annotated[Environment, Aliases({"prod": "production"})]` gives members other names."""

    def __init__(self, members: Mapping[str, Any]) -> None:
        self.members = members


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
    aliases: Mapping[str, str] = field(default_factory=dict)
    """The stored form of a member or live value, by each other name that the author gave it."""
    multiline: bool = False
    secret: bool = False
    secret_default: Any = field(default=None, repr=False)
    """A default such as a `SecretStr`, for which `default` holds only asterisks."""

    @cached_property
    def has_pattern(self) -> bool:
        """Whether a pattern, or a type such as UUID, narrows the text or a list's items."""
        return self.kind in (Kind.TEXT, Kind.LIST) and _narrows(self._adapter.json_schema())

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
        if stored != self.default:
            self._check_texts(stored)
        elif self.secret_default is not None:
            return self.secret_default
        try:
            return self._adapter.validate_python(self._with_members(stored))
        except ValidationError as error:
            first = error.errors(include_input=False, include_url=False)[0]
            raise InvalidValueError(self._in_plain_words(first)) from None

    def _in_plain_words(self, error: ErrorDetails) -> str:
        if error["type"] == "string_pattern_mismatch":
            example = self._example(str(error["ctx"]["pattern"]))
            return f"it should look like {example}" if example else "it isn't in the right form"
        words = re.sub(r"^\w+ should", "it should", error["msg"])
        words = words.replace("less than or equal to", "at most")
        return words.replace("greater than or equal to", "at least")

    def _example(self, pattern: str) -> str | None:
        """The author's own if there is one, or else one made from the pattern."""
        given = self._adapter.json_schema().get("examples", ())
        return next((each for each in given if each and isinstance(each, str)), sample(pattern))

    def _check_texts(self, stored: JsonValue) -> None:
        for item in stored if isinstance(stored, list) else [stored]:
            if isinstance(item, str):
                _check_text(item, multiline=self.multiline)

    def _with_members(self, stored: JsonValue) -> Any:
        if not self.members:
            return stored
        by_label: dict[Any, Any] = {_label(member): member for member in self.members.values()}
        try:
            return [by_label[v] for v in stored] if isinstance(stored, list) else by_label[stored]
        except (KeyError, TypeError):
            raise InvalidValueError(f"it should be one of {', '.join(by_label)}") from None


def _narrows(schema: Any) -> bool:
    if isinstance(schema, list):
        return any(map(_narrows, schema))
    if not isinstance(schema, dict):
        return False
    if "pattern" in schema or schema.get("type") in ("integer", "number"):
        return True
    return schema.get("format") not in _ANY_TEXT or _narrows(list(schema.values()))


def _check_text(text: str, *, multiline: bool) -> None:
    if len(text) > limits.VALUE_CHARACTERS:
        raise InvalidValueError(f"it is longer than {limits.VALUE_CHARACTERS:,} characters")
    if "\n" in text and not multiline:
        raise InvalidValueError("it should be on one line")
    for character in set(text).difference(JOINERS, "\n\t" if multiline else ""):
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
        item = unwrap(get_args(base)[0])[0]
        if members := _members(item):
            return Kind.SET, members
        if item is int or (_is_text(item) and _KINDS.get(item, Kind.TEXT) is Kind.TEXT):
            return Kind.LIST, {}
    elif base in _KINDS:
        return _KINDS[base], {}
    elif _is_text(base):
        return Kind.TEXT, {}
    raise SetupError(
        "has a type that can't be asked for. Use str, int, float, bool, date, time, datetime, "
        "timedelta, ChatUser, an Enum or Literal, or a list of str, int, an Enum or a Literal"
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
    *,
    secret: bool = False,
) -> Parameter:
    """Make a parameter from a type annotation, whatever the source of its action."""
    base, notes = unwrap(annotation)
    try:
        kind, members = _kind(base)
    except SetupError as error:
        raise SetupError(f"parameter {name} {error}.") from None
    made = Parameter(
        name,
        description,
        kind,
        annotation,
        members=members,
        live=live,
        aliases=_aliases(notes),
        multiline=any(note is Multiline or isinstance(note, Multiline) for note in notes),
        secret=secret or _is_secret(base),
    )
    if fault := _fault(made):
        raise SetupError(f"parameter {name} {fault}")
    if default is REQUIRED:
        return made
    made = replace(made, required=False, default=_stored_default(made, default))
    if _is_secret(type(default)):
        made = replace(made, secret_default=default)
    try:
        made.load(made.default)
    except InvalidValueError as error:
        raise SetupError(f"the default of parameter {name} is invalid: {error}.") from None
    return made


def _aliases(notes: Iterable[Any]) -> dict[str, str]:
    tables = [note.members for note in notes if isinstance(note, Aliases)]
    return {alias: _label(member) for table in tables for alias, member in table.items()}


def _is_secret(base: Any) -> bool:
    if get_origin(base) in (set, frozenset, list):
        return _is_secret(unwrap(get_args(base)[0])[0])
    origin = get_origin(base) or base
    return isinstance(origin, type) and issubclass(origin, Secret | SecretStr | SecretBytes)


def _fault(made: Parameter) -> str | None:
    labels = made.choices.values()
    if reserved := {"__none__", "__other__"}.intersection(made.members):
        return f"has the reserved choice {min(reserved)}. Rename it."
    if made.live and made.kind not in (Kind.TEXT, Kind.LIST):
        return "has live choices, so it must be a string or a list."
    if made.multiline and made.kind is not Kind.TEXT:
        return "can have several lines only if it is a string."
    for alias, label in made.aliases.items():
        if not made.live and label not in labels:
            return f"has the alias {alias} for {label}, which is none of its choices."
        if alias in labels:
            return f"has the alias {alias}, which is a choice itself. Remove it."
    return None


def _stored_default(made: Parameter, default: Any) -> JsonValue:
    if default is None or not made.members:
        stored: JsonValue = to_jsonable_python(default)
        return stored
    if made.kind is Kind.SET:
        return [_label(member) for member in made.members.values() if member in default]
    return _label(default)
