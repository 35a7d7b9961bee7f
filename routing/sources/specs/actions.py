"""`[actions.NAME]` and `[services.NAME]`."""

from typing import Self

from pydantic import Field, model_validator

from routing.actions.model import Effect
from routing.sources.specs.parameters import ParameterSpec
from routing.sources.specs.targets import ServerSpec, SourceSpec


class ServiceSpec(ServerSpec):
    """`[services.NAME]`: what the requests to one server share."""

    parameters: dict[str, ParameterSpec] = Field(default_factory=dict)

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
    parameters: dict[str, ParameterSpec] = Field(default_factory=dict)
