"""`parameters.NAME`, and its choices."""

from datetime import date, datetime, time
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, WrapValidator, model_validator

from routing.sources.settings import JsonPath, JsonPaths, Section
from routing.sources.specs.targets import SourceSpec


class ChoicesSpec(SourceSpec):
    cache_seconds: float = Field(default=30, ge=0)
    label: JsonPaths = ()
    value: JsonPath = ""

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if bool(self.label) != bool(self.value):
            raise ValueError("give both label and value, or neither")
        if not self.defines:
            raise ValueError("give a list of values, or a table with command or http")
        return self


class LabelledSpec(Section):
    label: str = Field(min_length=1)
    value: str | bool | int | float


ParameterType = Literal[
    "string",
    "integer",
    "number",
    "boolean",
    "enum",
    "set",
    "list",
    "date",
    "time",
    "datetime",
    "duration",
    "user",
]


def _choices(value: Any, _: object) -> Any:
    """In place of the union's own check, which would report a fault once for each of its arms."""
    if isinstance(value, dict | ChoicesSpec):
        return ChoicesSpec.model_validate(value)
    if isinstance(value, list) and set(map(type, value)) in ({str}, {int}):
        return value
    if isinstance(value, list) and set(map(type, value)) == {dict}:
        return [LabelledSpec.model_validate(choice) for choice in value]
    raise ValueError(
        "give a list of texts or of whole numbers, a list of tables with label and value, "
        "or a table with command or http"
    )


_Choices = Annotated[
    list[str] | list[int] | list[LabelledSpec] | ChoicesSpec | None, WrapValidator(_choices)
]


class ParameterSpec(Section):
    description: str = ""
    type: ParameterType = "string"
    default: JsonValue | datetime | date | time = None
    optional: bool = False
    minimum: int | float | str | None = None
    maximum: int | float | str | None = None
    pattern: str | None = None
    max_length: int | None = Field(default=None, ge=1)
    choices: _Choices = None
    aliases: dict[str, str | int] = Field(default_factory=dict)
    items: Literal["string", "integer"] | None = None
    pairs: bool = False
    multiline: bool = False
    secret: bool = False
    flag: str | None = None
    join: str | None = None
    value: JsonValue = None

    @property
    def is_fixed(self) -> bool:
        return self.value is not None

    @property
    def is_required(self) -> bool:
        return self.default is None and not (self.optional or self.flag)

    @property
    def listed(self) -> bool:
        """Whether the settings spell out every value that it can have."""
        return isinstance(self.choices, list) or self.type == "boolean" or self.is_fixed

    @property
    def is_text(self) -> bool:
        """Whether its characters come from outside the settings."""
        textual = self.type in ("string", "enum", "list") and self.items != "integer"
        return textual and not self.listed

    @property
    def is_whole(self) -> bool:
        return "integer" in (self.type, self.items)

    @property
    def has_live_labels(self) -> bool:
        return isinstance(self.choices, ChoicesSpec) and bool(self.choices.label)

    @property
    def is_free_text(self) -> bool:
        return self.is_text and not (self.pattern or self.choices)

    @property
    def repeats(self) -> bool:
        return self.type in ("set", "list") and not (self.join or self.pairs)

    @property
    def may_vanish(self) -> bool:
        """Whether a call can give it nothing to put in its place."""
        return self.default == [] or (self.optional and self.default is None)

    def templates(self) -> list[Any]:
        """The parts that can name other parameters."""
        if isinstance(self.choices, ChoicesSpec):
            return [self.value, self.choices.definition(with_layout=False)]
        return [self.value]

    def definition(self) -> JsonValue:
        """What decides the value that is sent, beyond what a call stores."""
        if self.is_fixed:
            return {"value": self.value}
        if self.pairs:
            return {"pairs": True}
        if isinstance(self.choices, ChoicesSpec) and self.choices.label:
            return [self.choices.definition(), *self.choices.label, self.choices.value]
        return dict(self.labels) or None

    @property
    def labels(self) -> dict[str, JsonValue]:
        """The value behind each label that the settings list."""
        listed = self.choices if isinstance(self.choices, list) else []
        return {each.label: each.value for each in listed if isinstance(each, LabelledSpec)}
