"""Makes an action of each tool that can be asked for. A server's hints decide nothing."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import docstring_parser
from mcp.types import Tool
from pydantic_core import to_jsonable_python

from routing.actions.catalog import build_catalog
from routing.actions.model import Action, Context
from routing.actions.parameters import Parameter
from routing.errors import SetupError, did_you_mean
from routing.people import ChatUser
from routing.sources.assembly import ActionBuilder, blaming, described, digest
from routing.sources.json_schema import settings_for
from routing.sources.mcp.server import Server, definition
from routing.sources.parameters import declare
from routing.sources.settings import ActionSpec, ParameterSpec

_DESCRIPTION_CHARACTERS = 500


class _UnaskableError(Exception):
    """The server's definition is at fault, not the settings, so the bot starts without the tool."""


def tool_actions(
    servers: Sequence[Server], specs: Mapping[str, ActionSpec], builder: ActionBuilder
) -> tuple[list[Action], dict[str, str]]:
    actions, skipped = [], {}
    owners = {name: f"[actions.{name}]" for name, spec in specs.items() if spec.defines}
    for server in servers:
        names = [_action_name(f"{server.spec.prefix} {tool.name}") for tool in server.tools]
        for name, tool in zip(names, server.tools, strict=True):
            section = f"[mcp.{server.name}]"
            if owners.setdefault(name, section) != section:
                raise SetupError(
                    f"{section} and {owners[name]} both define {name}. "
                    f'Add prefix = "{server.name}" to {section}.'
                )
            try:
                if names.count(name) > 1:
                    raise _UnaskableError("two of the server's tools would have this name.")
                with blaming(f"Action {name}"):
                    spec = specs.get(name) or ActionSpec()
                    actions.append(_action(name, server, tool, spec, builder))
            except _UnaskableError as error:
                skipped[name] = str(error)
    return actions, skipped


def _action_name(text: str) -> str:
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", text)
    return "-".join(re.findall(r"[^\W_]+", spaced.lower()))


def _action(
    name: str, server: Server, tool: Tool, spec: ActionSpec, builder: ActionBuilder
) -> Action:
    async def run(arguments: Mapping[str, Any], context: Context) -> Any:
        given = {key: _as_json(value) for key, value in arguments.items() if value is not None}
        return await server.call(tool, given, context)

    # Servers written in Python send a whole docstring, its parameters included.
    docstring = docstring_parser.parse(tool.description or tool.title or "")
    notes = {note.arg_name: note.description or "" for note in docstring.params}
    if not spec.description:
        spec = spec.model_copy(update={"description": _brief(docstring.description or "")})
    where = server.spec.model_dump(mode="json", include={"command", "environment", "folder", "url"})
    action = described(
        name,
        spec,
        parameters=_parameters(tool.input_schema, notes, spec.parameters, builder),
        run=run,
        target=f"{server.name} {tool.name} #{digest(where, definition(tool))}",
    )
    try:
        return build_catalog([action])[name]
    except SetupError as error:
        raise _UnaskableError(str(error).removeprefix(f"Action {name}: ")) from None


def _as_json(value: Any) -> Any:
    return value.account if isinstance(value, ChatUser) else to_jsonable_python(value)


def _brief(text: str) -> str:
    return textwrap.shorten(text, _DESCRIPTION_CHARACTERS, placeholder="…")


def _parameters(
    schema: dict[str, Any],
    notes: Mapping[str, str],
    given: Mapping[str, ParameterSpec],
    builder: ActionBuilder,
) -> tuple[Parameter, ...]:
    required = schema.get("required") or []
    properties = dict.fromkeys(required) | (schema.get("properties") or {})
    if unknown := sorted(given.keys() - properties.keys()):
        nearest = did_you_mean(unknown[0], properties)
        raise SetupError(f"the tool has no parameter {unknown[0]}.{nearest}")
    parameters = []
    for name in [*required, *(name for name in properties if name not in required)]:
        spec = _offered(name, properties[name], schema, notes.get(name) or name.replace("_", " "))
        if name in given:
            spec = _overridden(name, spec, given[name], required=name in required)
        if spec:
            parameters.append(declare(name, spec, builder.live(name, spec)))
        elif name in required:
            raise _UnaskableError(_why(name))
    return tuple(parameters)


def _why(name: str) -> str:
    return f"parameter {name} is no text, number, date, yes or no, choice or list of choices."


def _offered(name: str, schema: Any, root: dict[str, Any], note: str) -> ParameterSpec | None:
    """The parameter as the server declares it, less a pattern or default that we can't use."""
    for without in ((), ("pattern",), ("default",), ("pattern", "default")):
        # A malformed schema costs the bot one parameter, not its start.
        with suppress(SetupError, ValueError, TypeError, AttributeError):
            keys = settings_for(schema, root)
            if "type" not in keys:
                break
            keys["description"] = _brief(keys["description"] or note)
            keys["optional"] = name not in (root.get("required") or [])
            spec = ParameterSpec.model_validate({k: keys[k] for k in keys.keys() - without})
            declare(name, spec)
            return spec
    return None


def _overridden(
    name: str, offered: ParameterSpec | None, given: ParameterSpec, *, required: bool
) -> ParameterSpec:
    if given.flag or given.join:
        raise SetupError(f"parameter {name}: flag and join are for commands and HTTP requests.")
    if offered is None and "type" not in given.model_fields_set:
        raise SetupError(f"{_why(name)} Give it a type, or remove it from the settings.")
    base = offered or ParameterSpec(description=name.replace("_", " "), optional=not required)
    return base.model_copy(update={key: getattr(given, key) for key in given.model_fields_set})
