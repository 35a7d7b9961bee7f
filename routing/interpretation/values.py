"""One value, between a person's words and its stored form."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from routing.actions.parameters import Kind, Parameter
from routing.errors import InvalidValueError
from routing.interpretation.reading import Typed
from routing.numbers import parse_number
from routing.people import ChatUser
from routing.times import moments

TEMPORAL = (Kind.DATE, Kind.TIME, Kind.DATETIME)
_FLAGS = {"yes": True, "true": True, "on": True, "no": False, "false": False, "off": False}
_ACCOUNT = re.compile(r"slack:[UW][A-Z0-9]+|discord:\d+|cli:\S+")


@dataclass(frozen=True)
class Situation:
    """What "tomorrow", "me" and "@dana" mean."""

    now: datetime
    account: str
    mentions: Mapping[str, ChatUser] = field(default_factory=dict, repr=False)


def parse(parameter: Parameter, typed: Typed, situation: Situation) -> JsonValue:
    if parameter.kind is Kind.SET:
        words = re.split(r"\s*,\s*", typed.strip()) if isinstance(typed, str) else typed
        chosen = {_member(parameter, word) for word in words if word}
        return [label for label in parameter.choices.values() if label in chosen]
    text = (typed if isinstance(typed, str) else " ".join(typed)).strip()
    if not text:
        raise InvalidValueError("it is empty")
    stored: JsonValue = to_jsonable_python(_parse_one(parameter, text, situation))
    return stored


def _parse_one(parameter: Parameter, text: str, situation: Situation) -> object:
    match parameter.kind:
        case Kind.CHOICE:
            return _member(parameter, text)
        case Kind.FLAG if text.lower() not in _FLAGS:
            raise InvalidValueError("it should be yes or no")
        case Kind.FLAG:
            return _FLAGS[text.lower()]
        case Kind.INTEGER if re.search(r"\d\.\d{3}$", text):
            raise InvalidValueError("its point could mark thousands or decimals; leave it out")
        case Kind.INTEGER:
            number = parse_number(text)
            if number != int(number):
                raise InvalidValueError("it should be a whole number")
            return int(number)
        case Kind.NUMBER if parameter.is_decimal and re.fullmatch(r"-?\d+\.\d+", text):
            return text  # A float would round it.
        case Kind.NUMBER:
            return parse_number(text)
        case Kind.DATE:
            return moments.parse_date(text, situation.now)
        case Kind.TIME:
            return moments.parse_time(text)
        case Kind.DATETIME:
            return moments.parse_datetime(text, situation.now)
        case Kind.DURATION:
            return moments.parse_duration(text)
        case Kind.USER:
            return _user(text, situation)
    return text


def _member(parameter: Parameter, text: str) -> str:
    labels = parameter.choices
    if text in labels.values():
        return text
    if text in labels:
        return labels[text]
    wanted = _loosely(text)
    alike = {label for name, label in labels.items() if wanted in map(_loosely, (name, label))}
    if len(alike) != 1:
        raise InvalidValueError(f"it should be one of {', '.join(labels.values())}")
    return alike.pop()


def _loosely(text: str) -> str:
    return re.sub(r"[\s_-]", "", text.casefold())


def _user(text: str, situation: Situation) -> ChatUser:
    account = situation.account if text.lower() in {"me", "myself", "my"} else text
    for handle, user in situation.mentions.items():
        if account in (handle, handle.removeprefix("@"), user.account):
            return user
    if situation.account.startswith("cli:") and account.startswith("@"):
        account = f"cli:{account[1:]}"
    if not _ACCOUNT.fullmatch(account):
        raise InvalidValueError("it should be a person: mention them with @")
    return ChatUser(account, account.partition(":")[2])


def could_be(parameter: Parameter, typed: Typed) -> bool:
    """Whether words have the look of the parameter's type, valid or not."""
    if parameter.kind is Kind.USER and str(typed).startswith("@"):
        return True
    try:
        parse(parameter, typed, Situation(datetime.now(UTC), "cli:anyone"))
    except InvalidValueError:
        return parameter.kind in (*TEMPORAL, Kind.DURATION) and bool(re.search(r"\d", str(typed)))
    return True


def retype(parameter: Parameter, stored: JsonValue) -> Typed:
    """Words that parse back to a stored value."""
    match stored:
        case None:
            return ""
        case bool():
            return "yes" if stored else "no"
        case list():
            return tuple(map(str, stored))
        case dict():
            return str(stored["account"])
        case _ if parameter.kind is Kind.DURATION:
            return moments.show_duration(parameter.load(stored))
        case str() if parameter.kind is Kind.DATETIME:
            return stored.replace("T", " ").replace("Z", "+00:00")
    return str(stored)


def show(parameter: Parameter, stored: JsonValue) -> str:
    """A stored value for a card."""
    if isinstance(stored, dict):
        return f"@{stored['name']} ({stored['account']})"
    typed = retype(parameter, stored)
    return (typed if isinstance(typed, str) else ", ".join(typed)) or "(none)"
