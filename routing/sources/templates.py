"""Text with places for values (`{name}`) and for secrets (`${NAME}`)."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from routing.errors import SetupError, did_you_mean
from routing.people import ChatUser
from routing.sources.secrets import Secrets
from routing.sources.settings import ParameterSpec

Values = Mapping[str, JsonValue]
"""Each parameter's value as it is sent; `None` for one that is left out."""

_NAME = r"[^\W\d][\w-]*"
# Braces around anything but a name are text, and so is a Go template's `{{end}}`.
_MARK = re.compile(
    rf"\\(?P<escaped>\$?\{{{_NAME}\}})|\$\{{(?P<secret>{_NAME})\}}"
    rf"|\{{\{{{_NAME}\}}\}}|\{{(?P<name>{_NAME})\}}"
)


@dataclass(frozen=True, repr=False)
class Template:
    texts: tuple[str, ...]
    """The fixed text before, between and after the placeholders, with secrets filled in."""
    names: tuple[str, ...]

    @property
    def alone(self) -> str | None:
        """The placeholder's name, if there is nothing else."""
        return self.names[0] if self.texts == ("", "") else None

    def fill(self, values: Values, encode: Callable[[str], str] = str) -> str | None:
        """The text, or `None` if one of its values is left out."""
        if any(values[name] in (None, []) for name in self.names):
            return None
        filled = (encode(as_text(values[name])) for name in self.names)
        return self.texts[0] + "".join(map(str.__add__, filled, self.texts[1:]))


@dataclass
class Scope:
    """What the templates of one definition may refer to, and what they did refer to."""

    folder: Path
    secrets: Secrets
    parameters: Mapping[str, ParameterSpec] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)

    def template(self, text: str, *, secrets: bool = True) -> Template:
        texts, names, end = [""], [], 0
        for mark in _MARK.finditer(text):
            texts[-1] += text[end : mark.start()]
            end = mark.end()
            if mark["name"]:
                names.append(self._known(mark["name"]))
                texts.append("")
            elif mark["secret"] in self.parameters and not secrets:
                raise SetupError(f"write the parameter as {mark[0][1:]}, or text as \\{mark[0]}.")
            elif mark["secret"] and not secrets:
                raise SetupError(
                    f"{mark[0]} is in an argument, where anyone on the machine could read it. "
                    f"Pass it under environment. If it is meant as text, write \\{mark[0]}."
                )
            elif mark["secret"]:
                value = self.secrets.read(mark["secret"])
                # A base URL is as often saved with its last slash as without.
                joins = text.startswith("/", end) and value.startswith(("http://", "https://"))
                texts[-1] += value.rstrip("/") if joins else value
            else:
                texts[-1] += mark["escaped"] or mark[0]
        texts[-1] += text[end:]
        return Template(tuple(texts), tuple(names))

    def fixed(self, text: str, what: str) -> str:
        """Text that may hold secrets, but no placeholder."""
        template = self.template(text)
        if template.names:
            raise SetupError(f"{what} can't hold a placeholder. Write it out.")
        return template.texts[0]

    def repeated(self, *templates: Template) -> str | None:
        """The set for whose every member these templates are filled once."""
        names = {name for template in templates for name in template.names}
        sets = sorted(name for name in names if self.parameters[name].repeats)
        if len(sets) > 1:
            raise SetupError(f"the sets {' and '.join(sets)} share one place. Give each its own.")
        return sets[0] if sets else None

    def values(self, loaded: Mapping[str, Any]) -> Values:
        return {name: _as_sent(self.parameters[name], value) for name, value in loaded.items()}

    def _known(self, name: str) -> str:
        if name not in self.parameters:
            fix = did_you_mean(name, self.parameters) or f" Describe it as parameters.{name}."
            raise SetupError(
                f"{{{name}}} is no parameter.{fix} "
                f"If the braces are meant as text, write \\{{{name}}}."
            )
        self.used.add(name)
        return name


def spread(values: Values, name: str | None) -> list[Values]:
    """The values once for each member of the named set."""
    if name and isinstance(members := values[name], list):
        return [{**values, name: member} for member in members]
    return [values]


def _as_sent(spec: ParameterSpec, value: Any) -> JsonValue:
    match value:
        case bool() if spec.flag:
            return spec.flag if value else None
        case list() if spec.join:
            return spec.join.join(map(as_text, value)) or None
        case ChatUser():
            return value.account
        case timedelta():
            return _as_sent(spec, value.total_seconds())
        case float() if value.is_integer():
            return int(value)
    sent: JsonValue = to_jsonable_python(value)
    return sent


def as_text(value: JsonValue) -> str:
    match value:
        case bool():
            return "true" if value else "false"
        case float():
            return format(Decimal(repr(value)), "f")
        case list():
            return ",".join(map(as_text, value))
    return str(value)
