"""A suite on disk: a catalog and labelled cases. `docs/classifiers.md` gives the format."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, JsonValue, ValidationError, model_validator

from bot.settings_file import read_text
from routing.actions.model import Action, Context, Effect
from routing.actions.parameters import REQUIRED, Multiline, Parameter, parameter
from routing.errors import ActionError, SetupError, did_you_mean

CONVERSATIONS = "conversations.jsonl"
_TYPES = {"string": Annotated[str, Multiline()], "integer": int, "number": float, "boolean": bool}
_UNSTATED = {"boolean": False, "set": ()}


class _Parameter(BaseModel, coerce_numbers_to_str=True):
    name: str
    description: str = ""
    required: bool = True
    type: Literal["string", "integer", "number", "boolean", "enum", "set"]
    choices: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _has_choices(self) -> Self:
        if self.type not in _TYPES and not self.choices:
            raise ValueError("an enum or a set needs choices")
        return self

    def build(self) -> Parameter:
        annotation: Any = _TYPES.get(self.type) or Literal[self.choices]
        if self.type == "set":
            annotation = list[annotation]
        default = REQUIRED if self.required else _UNSTATED.get(self.type)
        return parameter(self.name, self.description, annotation, default)


class _Action(BaseModel):
    name: str
    description: str = ""
    effect: Effect = Effect.WRITE
    examples: tuple[str, ...] = ()
    parameters: tuple[_Parameter, ...] = ()


class _Catalog(BaseModel):
    actions: list[_Action]


class _Labels(BaseModel, frozen=True):
    """Other keys are ignored, unless they look like a misspelling of one of ours."""

    @model_validator(mode="before")
    @classmethod
    def _has_no_misspelt_key(cls, given: Any) -> Any:
        if isinstance(given, dict):
            absent = [key for key in cls.model_fields if key not in given]
            for key in given.keys() - cls.model_fields.keys():
                if nearest := did_you_mean(key.lower(), absent):
                    raise ValueError(f"{key} is no key.{nearest}")
        return given


AcceptedArguments = Mapping[str, Annotated[list[JsonValue], Field(min_length=1)]]
"""Each argument's acceptable values."""


class ExpectedCall(_Labels, frozen=True):
    action: str
    arguments: AcceptedArguments = {}


class _Line(_Labels, frozen=True):
    text: str
    action: str | None
    arguments: AcceptedArguments = {}
    offer: tuple[str, ...] | None = None
    kind: str | None = None


class _Turn(_Labels, frozen=True):
    text: str
    calls: tuple[ExpectedCall, ...]


class _Conversation(_Labels, frozen=True):
    turns: Annotated[tuple[_Turn, ...], Field(min_length=1)]
    kind: str | None = None


@dataclass(frozen=True)
class Case:
    """One message, and the calls that it means. With none, nothing may run."""

    text: str
    calls: tuple[ExpectedCall, ...]
    offer: tuple[str, ...] | None = None
    kind: str | None = None
    """In a conversation, only its last message has it."""
    continues: bool = False
    """Whether it is in the thread of the case before it."""
    line: int = 0

    @property
    def action(self) -> str | None:
        return self.calls[0].action if self.calls else None


async def _never(arguments: Mapping[str, Any], context: Context) -> None:
    raise ActionError("A suite's actions can't be run.")


def suite_actions(catalog: object) -> dict[str, Action]:
    """The actions of a parsed `catalog.json`, by name."""
    return _build(_Catalog.model_validate(catalog))


def _build(catalog: _Catalog) -> dict[str, Action]:
    actions = {}
    for entry in catalog.actions:
        if entry.name in actions:
            raise SetupError(f"Action {entry.name} is defined twice. Rename one.")
        parameters = tuple(each.build() for each in entry.parameters)
        actions[entry.name] = Action(
            entry.name, entry.description, entry.effect, parameters, _never, entry.examples
        )
    return actions


def load_catalog(path: Path) -> dict[str, Action]:
    try:
        return _build(_Catalog.model_validate_json(read_text(path)))
    except ValidationError as error:
        raise SetupError(f"{path}: {_fault(error)}") from None


def load_cases(path: Path) -> list[Case]:
    """A file named `conversations.jsonl` holds threads, and any other single messages."""
    parse = _turns if path.name == CONVERSATIONS else _message
    cases: list[Case] = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if line.strip():
                cases += parse(line, number)
        except ValidationError as error:
            raise SetupError(f"{path}, line {number}: {_fault(error)}") from None
    if not cases:
        raise SetupError(f"{path} holds no cases.")
    return cases


def cases_file(suite: Path) -> Path:
    if not suite.is_dir():
        return suite
    return suite / (CONVERSATIONS if (suite / CONVERSATIONS).exists() else "cases.jsonl")


def _message(line: str, number: int) -> list[Case]:
    given = _Line.model_validate_json(line)
    if given.action is None and given.arguments:
        raise SetupError(f"Line {number}: it has arguments, but no action.")
    calls = (ExpectedCall(action=given.action, arguments=given.arguments),) if given.action else ()
    return [Case(given.text, calls, given.offer, given.kind, line=number)]


def _turns(line: str, number: int) -> list[Case]:
    given = _Conversation.model_validate_json(line)
    *earlier, last = (
        Case(turn.text, turn.calls, continues=index > 0, line=number)
        for index, turn in enumerate(given.turns)
    )
    return [*earlier, replace(last, kind=given.kind)]


def _fault(error: ValidationError) -> str:
    first = error.errors(include_input=False, include_url=False)[0]
    place = ".".join(map(str, first["loc"]))
    message = first["msg"].removeprefix("Value error, ").removesuffix(".")
    return (f"{place}: {message}" if place else message) + ("" if message.endswith("?") else ".")
