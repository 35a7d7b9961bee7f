"""What every table of the settings is made of."""

from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
)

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


def checked_path(path: str) -> str:
    paths.parse(path)
    return path


def _one_or_several(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


JsonPath = Annotated[str, AfterValidator(checked_path)]
JsonPaths = Annotated[tuple[JsonPath, ...], BeforeValidator(_one_or_several)]
Names = Annotated[tuple[str, ...], BeforeValidator(_one_or_several)]
