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

SECRETS = (
    *("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET", "DISCORD_TOKEN"),
    *("TYPESAFE_API_KEY", "SAYSO_SECRET_KEY", "REDIS_URL"),
)
"""The bot's own variables, which are never logged or passed on."""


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


def _dotted(path: str) -> str:
    if path.startswith((".", "$.")) or path.endswith("]") or "]." in path:
        raise ValueError("it should be keys parted by dots, such as data.items.name, with no [ ]")
    return path


Keys = Annotated[str, AfterValidator(_dotted)]
Environment = Annotated[dict[str, str], BeforeValidator(_passed_on)]
"""A table of templates, or a list of the names to pass on."""
Arguments = Annotated[
    tuple[str | tuple[str, ...], ...], Field(min_length=1), BeforeValidator(_grouped)
]
"""An inner list is a group, which is kept, dropped or repeated as one."""


class HttpSpec(Section):
    url: str
    method: Annotated[
        Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"],
        BeforeValidator(lambda method: str(method).upper()),
    ] = "GET"
    query: dict[str, str | bool | int | float] = {}
    headers: dict[str, str] = {}
    body: JsonValue = None
    pick: Keys = ""
    fields: tuple[Keys, ...] = ()
    proxy: str = ""
    ca_file: str = ""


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

    @property
    def defines(self) -> bool:
        """Whether the section says what to run: a command or an HTTP request."""
        return self.command is not None or self.http is not None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.command and self.http:
            raise ValueError("give command or http, not both")
        return self


class ChoicesSpec(SourceSpec):
    cache_seconds: float = Field(default=30, ge=0)

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not self.defines:
            raise ValueError("give a list of values, or a table with command or http")
        return self


ParameterType = Literal[
    "string",
    "integer",
    "number",
    "boolean",
    "enum",
    "set",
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
    raise ValueError("give a list of texts or of whole numbers, or a table with command or http")


class ParameterSpec(Section):
    description: str = ""
    type: ParameterType = "string"
    default: JsonValue | datetime | date | time = None
    optional: bool = False
    minimum: int | float | str | None = None
    maximum: int | float | str | None = None
    pattern: str | None = None
    max_length: int | None = Field(default=None, ge=1)
    choices: Annotated[list[str] | list[int] | ChoicesSpec | None, WrapValidator(_choices)] = None
    flag: str | None = None
    join: str | None = None

    @property
    def listed(self) -> bool:
        """Whether the settings spell out every value that it can have."""
        return isinstance(self.choices, list) or self.type == "boolean"

    @property
    def is_text(self) -> bool:
        return self.type in ("string", "enum") and not self.listed

    @property
    def repeats(self) -> bool:
        return self.type == "set" and not self.join

    @property
    def may_vanish(self) -> bool:
        """Whether a call can give it nothing to put in its place."""
        return self.default == [] or (self.optional and self.default is None)


class ActionSpec(SourceSpec):
    """The keys of `[actions.NAME]` that define an action, or describe an MCP tool anew."""

    description: str = ""
    effect: Effect = Effect.DESTRUCTIVE
    examples: tuple[str, ...] = ()
    modes: tuple[Literal["slack", "discord", "cli"], ...] = ("slack", "discord", "cli")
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
