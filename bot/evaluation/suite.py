"""A suite on disk: a catalog and labelled cases. `docs/classifiers.md` gives the format."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, JsonValue, ValidationError, model_validator

from bot.config import read_text
from routing.actions.model import Action, Context, Effect
from routing.actions.parameters import REQUIRED, Multiline, Parameter, parameter
from routing.errors import ActionError, SetupError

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


class Case(BaseModel, frozen=True):
    text: str
    action: str | None
    """`None` when nothing may run."""
    arguments: Mapping[str, Annotated[list[JsonValue], Field(min_length=1)]] = {}
    """Each argument's acceptable values."""
    offer: tuple[str, ...] | None = None
    kind: str | None = None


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
    cases = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if line.strip():
                cases.append(Case.model_validate_json(line))
        except ValidationError as error:
            raise SetupError(f"{path}, line {number}: {_fault(error)}") from None
    if not cases:
        raise SetupError(f"{path} holds no cases.")
    return cases


def _fault(error: ValidationError) -> str:
    first = error.errors(include_input=False, include_url=False)[0]
    place = ".".join(map(str, first["loc"]))
    return f"{place}: {first['msg']}." if place else f"{first['msg']}."
