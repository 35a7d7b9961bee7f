"""One value, between a person's words and its stored form."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from routing.actions.model import Action
from routing.actions.parameters import Kind, Parameter
from routing.errors import InvalidValueError
from routing.interpretation.language.members import member_names
from routing.interpretation.language.units import without_unit
from routing.interpretation.language.words import words_of
from routing.interpretation.reading import Typed
from routing.numbers import parse_number
from routing.people import ANY_ACCOUNT, ChatUser
from routing.text import QUOTED, clip, unquote
from routing.times import durations, moments

TEMPORAL = (Kind.DATE, Kind.TIME, Kind.DATETIME)
NUMBERS = (Kind.INTEGER, Kind.NUMBER)
FLAG_WORDS = {
    **dict.fromkeys(("yes", "true", "on", "enable", "enabled"), True),
    **dict.fromkeys(("no", "false", "off", "disable", "disabled"), False),
}
_NUMBERS_IN_A_LIST = re.compile(r"#?[1-9]\d\d(?:,[1-9]\d\d)+")
_ITEM_BREAK = re.compile(rf"{QUOTED.pattern}|(?P<between>,(?: and )?| and |\n)", re.DOTALL)
_NUMBERED_THING = frozenset({"id", "number", "no", "num"})


class UnknownNameError(InvalidValueError):
    """Unlike other faults of a value it repeats the value, so that the person sees the slip."""

    def __init__(self, parameter: Parameter, text: str, choices: tuple[str, ...] = ()) -> None:
        self.named = f"{words_of(parameter.name)} {clip(text, 60)}"
        reason = f"there is no {self.named}"
        if choices:
            reason += f"; it should be one of {clip(', '.join(choices), 300)}"
        super().__init__(reason)


@dataclass(frozen=True)
class Situation:
    """What "tomorrow", "me" and "@dana" mean."""

    now: datetime
    account: str
    mentions: Mapping[str, ChatUser] = field(default_factory=dict, repr=False)
    past: bool = False
    """Whether the request is about what has happened, so that "friday" lies behind us."""
    account_form: re.Pattern[str] = ANY_ACCOUNT


def parse(parameter: Parameter, typed: Typed, situation: Situation) -> JsonValue:
    if parameter.kind is Kind.LIST:
        return [*_items(typed)]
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
        case Kind.FLAG if text.lower() not in FLAG_WORDS:
            raise InvalidValueError("it should be yes or no")
        case Kind.FLAG:
            return FLAG_WORDS[text.lower()]
        case Kind.INTEGER | Kind.NUMBER:
            return _number(parameter, without_unit(parameter, text))
        case Kind.DATE:
            return moments.parse_date(text, situation.now, past=situation.past)
        case Kind.TIME:
            return moments.parse_time(text)
        case Kind.DATETIME:
            return moments.parse_datetime(text, situation.now, past=situation.past)
        case Kind.DURATION:
            return moments.parse_length(text, situation.now)
        case Kind.USER:
            return _user(text, situation)
    return text


def _items(typed: Typed) -> list[str]:
    """`a,b` or `a, b and c`. Quotes keep an item whole."""
    if not isinstance(typed, str):
        return list(typed)
    items, start = [], 0
    for match in _ITEM_BREAK.finditer(typed):
        if match["between"]:
            items.append(typed[start : match.start()])
            start = match.end()
    items.append(typed[start:])
    return [unquote(item.strip()) for item in items if item.strip()]


def is_numbered_thing(parameter: Parameter) -> bool:
    """Whether its number says which one, and not how many."""
    return not _NUMBERED_THING.isdisjoint(words_of(parameter.name).split()[-1:])


def _number(parameter: Parameter, text: str) -> int | float | str:
    is_whole = parameter.kind is Kind.INTEGER
    if _NUMBERS_IN_A_LIST.fullmatch(text) or (is_numbered_thing(parameter) and "," in text):
        raise InvalidValueError("it could be one number or several; write one, with no comma")
    if is_whole and re.search(r"\d\.\d{3}$", text):
        raise InvalidValueError("its point could mark thousands or decimals; leave it out")
    if parameter.is_decimal and re.fullmatch(r"-?\d+\.\d+", text):
        return text  # A float would round it.
    number = parse_number(text)
    if is_whole and number != int(number):
        raise InvalidValueError("it should be a whole number")
    return number


def _member(parameter: Parameter, text: str) -> str:
    labels = parameter.choices
    if text in labels.values():
        return text
    if text in labels:
        return labels[text]
    names = member_names(parameter)
    alike = names.spelled(text) or names.shortened(text)
    if len(alike) != 1:
        raise UnknownNameError(parameter, text, tuple(labels.values()))
    return min(alike)


def _user(text: str, situation: Situation) -> ChatUser:
    account = situation.account if text.lower() in {"me", "myself", "my"} else text
    for handle, user in situation.mentions.items():
        if account in (handle, handle.removeprefix("@"), user.account):
            return user
    if situation.account.startswith("cli:") and account.startswith("@"):
        account = f"cli:{account[1:]}"
    if not situation.account_form.fullmatch(account):
        raise InvalidValueError("it should be a person: mention them with @")
    return ChatUser(account, account.partition(":")[2])


def is_valid(parameter: Parameter, typed: Typed) -> bool:
    """Whether words parse as the parameter's type, whoever sends them."""
    if parameter.kind is Kind.USER and str(typed).startswith("@"):
        return " " not in typed
    try:
        parse(parameter, typed, Situation(datetime.now(UTC), "cli:anyone"))
    except InvalidValueError:
        return False
    return True


def needs_zone(parameter: Parameter, typed: Typed) -> bool:
    """Whether the value depends on what the person's clock says."""
    is_an_end = parameter.kind is Kind.DURATION and moments.UNTIL.match(str(typed))
    return parameter.kind in TEMPORAL or bool(is_an_end)


def could_be(parameter: Parameter, typed: Typed) -> bool:
    """Whether words have the look of the parameter's type, valid or not."""
    text = str(typed)
    if parameter.kind is Kind.USER and text.startswith("@"):
        return True
    if parameter.kind in NUMBERS and re.match(r"\W*\d", text):
        return True
    is_time = parameter.kind in (*TEMPORAL, Kind.DURATION)
    return (is_time and bool(re.search(r"\d", text))) or is_valid(parameter, typed)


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
            return durations.show_duration(parameter.load(stored))
        case str() if parameter.kind is Kind.DATETIME:
            return stored.replace("T", " ").replace("Z", "+00:00")
    return str(stored)


def retype_all(action: Action, arguments: Mapping[str, JsonValue]) -> dict[str, Typed]:
    """The values of a call that a follow-up may borrow."""
    given = (p for p in action.parameters if arguments.get(p.name) is not None and not p.secret)
    return {parameter.name: retype(parameter, arguments[parameter.name]) for parameter in given}


def show(parameter: Parameter, stored: JsonValue) -> str:
    """A stored value for a card."""
    if isinstance(stored, dict):
        return f"@{stored['name']} ({stored['account']})"
    typed = retype(parameter, stored)
    return (typed if isinstance(typed, str) else ", ".join(typed)) or "(none)"
