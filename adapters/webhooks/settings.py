"""The shape of `[alerts.NAME]`. `docs/alerts.md` describes every key."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from routing.alerts import Destination
from routing.sources.settings import JsonPath, JsonPaths, Names, Section


def _source_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,40}", name):
        raise ValueError("the name ends an address, so use up to 40 letters, digits, _ and -")
    return name


SourceName = Annotated[str, AfterValidator(_source_name)]
_RESOLVED = ("resolved", "ok", "closed", "success")


class AlertSettings(Section):
    format: Literal["alertmanager", "json"] = "alertmanager"
    secret: Annotated[str, Field(repr=False)]
    channel: str
    values: Annotated[dict[str, JsonPath], Field(default_factory=dict, max_length=10)]
    buttons: Annotated[Names, Field(max_length=9)] = ()
    title: JsonPaths = ()
    key: JsonPaths = ()
    state: JsonPath | None = None
    firing: Names = ()
    resolved: Names = _RESOLVED
    summary: JsonPath | None = None
    since: JsonPath | None = None
    link: JsonPath | None = None
    labels: dict[str, JsonPath] | None = None
    sample: str | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        given = self.model_fields_set
        if self.format == "json" and not (self.title and self.key):
            raise ValueError('format = "json" needs title and key, as paths in the body')
        if self.format == "alertmanager" and (own := given & {"key", "state", "since"}):
            raise ValueError(f'{min(own)} is for format = "json"; Alertmanager\'s is known')
        if self.state is None and (words := given & {"firing", "resolved"}):
            raise ValueError(f"{min(words)} lists values of state, so it needs that path too")
        if len(set(self.buttons)) < len(self.buttons):
            raise ValueError("buttons names an action twice")
        return self

    def destination(self, source: str) -> Destination:
        return Destination(source, self.channel, self.buttons, tuple(self.values))
