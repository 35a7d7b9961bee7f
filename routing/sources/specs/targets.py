"""What is run or called: a request, a command, or an MCP server."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, WrapValidator, model_validator

from routing.sources.settings import JsonPath, Section, checked_path


def _passed_on(value: Any) -> Any:
    return {str(name): f"${{{name}}}" for name in value} if isinstance(value, list) else value


def _grouped(value: Any) -> Any:
    if isinstance(value, str):
        raise ValueError('it should be a list of arguments, such as ["git", "status"]')
    if isinstance(value, list) and not all(isinstance(item, str | list) for item in value):
        raise ValueError("each argument should be in quotes")
    return value


def _fields(value: Any, _: object) -> Any:
    given = list(value.values()) if isinstance(value, dict) else value
    if not isinstance(given, list | tuple) or not all(isinstance(path, str) for path in given):
        raise ValueError('give a list of paths, or a table such as { Owner = "owner.name" }')
    checked = tuple(map(checked_path, given))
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
            conditions[checked_path(within + key)] = (
                wanted if isinstance(wanted, list) else [wanted]
            )
    return conditions


Method = Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]
Pairs = dict[str, str | bool | int | float]
_Conditions = Annotated[dict[str, list[JsonValue]], BeforeValidator(_conditions)]
_Environment = Annotated[dict[str, str], BeforeValidator(_passed_on)]
"""A table of templates, or a list of the names to pass on."""
_Arguments = Annotated[
    tuple[str | tuple[str, ...], ...], Field(min_length=1), BeforeValidator(_grouped)
]
"""An inner list is a group, which is kept, dropped or repeated as one."""


class ServerSpec(Section):
    url: str
    query: Pairs = Field(default_factory=dict)
    headers: dict[str, str] = Field(default_factory=dict)
    username: str = ""
    password: str = ""
    proxy: str = ""
    ca_file: str = ""


class HttpSpec(ServerSpec):
    service: str = ""
    method: Annotated[Method, BeforeValidator(lambda method: str(method).upper())] = "GET"
    body: JsonValue = None
    form: Pairs = Field(default_factory=dict)
    pick: JsonPath = ""
    where: _Conditions = Field(default_factory=dict)
    fields: Annotated[tuple[str, ...] | dict[str, str], WrapValidator(_fields)] = ()

    @property
    def columns(self) -> dict[str, str]:
        """The path of each field, by its label."""
        if isinstance(self.fields, dict):
            return self.fields
        return {path.partition(" | ")[0]: path for path in self.fields}


class ProgramSpec(Section):
    command: _Arguments | None = None
    environment: _Environment = Field(default_factory=dict)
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


class McpSpec(ProgramSpec):
    """`[mcp.NAME]`: a server that the bot starts, or one at a URL."""

    url: str | None = None
    headers: dict[str, str] = Field(default_factory=dict)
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
