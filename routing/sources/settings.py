"""The settings that define actions. `docs/sources.md` describes each key."""

from datetime import date, datetime, time
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    WrapValidator,
    model_validator,
)

from routing.actions.model import Effect
from routing.sources import paths


class Section(BaseModel):
    """A table of `sayso.toml`."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        alias_generator=lambda name: name.replace("_", "-"),
        hide_input_in_errors=True,
        defer_build=True,
    )


def _passed_on(value: Any) -> Any:
    return {str(name): f"${{{name}}}" for name in value} if isinstance(value, list) else value


def _grouped(value: Any) -> Any:
    if isinstance(value, str):
        raise ValueError('it should be a list of arguments, such as ["git", "status"]')
    if isinstance(value, list) and not all(isinstance(item, str | list) for item in value):
        raise ValueError("each argument should be in quotes")
    return value


def _path(path: str) -> str:
    paths.parse(path)
    return path


def _fields(value: Any, _: object) -> Any:
    given = list(value.values()) if isinstance(value, dict) else value
    if not isinstance(given, list | tuple) or not all(isinstance(path, str) for path in given):
        raise ValueError('give a list of paths, or a table such as { Owner = "owner.name" }')
    checked = tuple(map(_path, given))
    return value if isinstance(value, dict) else checked


def _conditions(value: Any, within: str = "") -> dict[str, list[Any]]:
    """The values that each path may have. TOML reads a dotted key as tables within tables."""
    if not isinstance(value, dict) or [] in value.values():
        raise ValueError('give paths and their values, such as { status.state = ["active"] }')
    conditions: dict[str, list[Any]] = {}
    for key, wanted in value.items():
        if isinstance(wanted, dict):
            conditions |= _conditions(wanted, f"{within}{key}.")
        else:
            conditions[_path(within + key)] = wanted if isinstance(wanted, list) else [wanted]
    return conditions


def _one_or_several(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


JsonPath = Annotated[str, AfterValidator(_path)]
JsonPaths = Annotated[tuple[JsonPath, ...], BeforeValidator(_one_or_several)]
Names = Annotated[tuple[str, ...], BeforeValidator(_one_or_several)]
Pairs = dict[str, str | bool | int | float]
Environment = Annotated[dict[str, str], BeforeValidator(_passed_on)]
"""A table of templates, or a list of the names to pass on."""
Arguments = Annotated[
    tuple[str | tuple[str, ...], ...], Field(min_length=1), BeforeValidator(_grouped)
]
"""An inner list is a group, which is kept, dropped or repeated as one."""


class _Server(Section):
    url: str
    query: Pairs = {}
    headers: dict[str, str] = {}
    username: str = ""
    password: str = ""
    proxy: str = ""
    ca_file: str = ""


class HttpSpec(_Server):
    service: str = ""
    method: Annotated[
        Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"],
        BeforeValidator(lambda method: str(method).upper()),
    ] = "GET"
    body: JsonValue = None
    form: Pairs = {}
    pick: JsonPath = ""
    where: Annotated[dict[str, list[JsonValue]], BeforeValidator(_conditions)] = {}
    fields: Annotated[tuple[str, ...] | dict[str, str], WrapValidator(_fields)] = ()

    @property
    def columns(self) -> dict[str, str]:
        """The path of each field, by its label."""
        if isinstance(self.fields, dict):
            return self.fields
        return {path.partition(" | ")[0]: path for path in self.fields}


class ProgramSpec(Section):
    command: Arguments | None = None
    environment: Environment = {}
    folder: str = "."

    @model_validator(mode="after")
    def _has_its_command(self) -> Self:
        if self.command is None and (self.environment or self.folder != "."):
            raise ValueError("environment and folder go with a command")
        return self


class SourceSpec(ProgramSpec):
    http: HttpSpec | None = None
    exit_codes: tuple[Annotated[int, Field(strict=True, ge=0, le=255)], ...] = Field(
        default=(0,), min_length=1
    )

    @property
    def defines(self) -> bool:
        """Whether the section says what to run: a command or an HTTP request."""
        return self.command is not None or self.http is not None

    def definition(self, *, with_layout: bool = True) -> dict[str, Any]:
        """What runs. Stored calls hold a digest of it, so a key added later counts only if set."""
        written = self.model_dump(mode="json", include={"command", "environment", "folder", "http"})
        request = written["http"] or {}
        for key in ("service", "form", "username", "password", "where"):
            if not request.get(key):
                request.pop(key, None)
        if not with_layout:
            for key in ("pick", "where", "fields"):
                request.pop(key, None)
        return written

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.command is None and self.exit_codes != (0,):
            raise ValueError("exit-codes go with a command")
        if self.command and self.http:
            raise ValueError("give command or http, not both")
        return self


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


Choices = Annotated[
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
    choices: Choices = None
    aliases: dict[str, str | int] = {}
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


class ServiceSpec(_Server):
    """`[services.NAME]`: what the requests to one server share."""

    parameters: dict[str, ParameterSpec] = {}

    @model_validator(mode="after")
    def _has_a_base_address(self) -> Self:
        if "?" in self.url or "#" in self.url:
            raise ValueError("paths are added to its url, so move what follows ? to query")
        return self


class ActionSpec(SourceSpec):
    """The keys of `[actions.NAME]` that define an action, or describe an MCP tool anew."""

    description: str = ""
    effect: Effect = Effect.DESTRUCTIVE
    examples: tuple[str, ...] = ()
    modes: tuple[str, ...] | None = None
    private: bool | None = None
    exclusive: bool = False
    parameters: dict[str, ParameterSpec] = {}


class McpSpec(ProgramSpec):
    """`[mcp.NAME]`: a server that the bot starts, or one at a URL."""

    url: str | None = None
    headers: dict[str, str] = {}
    proxy: str = ""
    ca_file: str = ""
    prefix: str = ""
    start_seconds: float = Field(default=30, gt=0)

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if (self.command is None) == (self.url is None):
            raise ValueError("give either command or url")
        if self.command and (self.headers or self.proxy or self.ca_file):
            raise ValueError("headers, proxy and ca-file go with a url")
        return self
