"""Makes an action of each tool that can be asked for. A server's hints decide nothing."""

from collections.abc import Mapping
from typing import Any

import docstring_parser
from mcp.types import Tool

from routing.actions.catalog import build_catalog
from routing.actions.model import Action, Context
from routing.errors import SetupError, did_you_mean
from routing.schemas.reader import UnaskableError
from routing.sources.building import ActionBuilder, SourcedActions, blaming, described, digest
from routing.sources.mcp.arguments import DESCRIPTION_CHARACTERS, read_arguments
from routing.sources.mcp.server import McpServer, definition
from routing.sources.naming import brief, kebab
from routing.sources.specs.actions import ActionSpec


def tool_actions(
    server: McpServer, builder: ActionBuilder, owners: dict[str, str]
) -> SourcedActions:
    """`owners` has the section that defines each name so far, and gains the server's."""
    made = SourcedActions()
    section = f"[mcp.{server.name}]"
    names = [kebab(f"{server.spec.prefix} {tool.name}") for tool in server.tools]
    for name, tool in zip(names, server.tools, strict=True):
        if owners.setdefault(name, section) != section:
            raise SetupError(
                f"{section} and {owners[name]} both define {name}. "
                f'Add prefix = "{server.name}" to {section}.'
            )
        try:
            if names.count(name) > 1:
                raise UnaskableError("two of the server's tools would have this name.")
            with blaming(f"Action {name}"):
                made.actions.append(_action(name, server, tool, builder))
        except UnaskableError as error:
            # The server's definition is at fault, not the settings, so the bot starts without it.
            made.skipped[name] = str(error)
    return made


def _action(name: str, server: McpServer, tool: Tool, builder: ActionBuilder) -> Action:
    spec = builder.specs.get(name) or ActionSpec()
    # Servers written in Python send a whole docstring, its parameters included.
    docstring = docstring_parser.parse(tool.description or tool.title or "")
    notes = {note.arg_name: note.description or "" for note in docstring.params}
    if not spec.description:
        description = brief(docstring.description, DESCRIPTION_CHARACTERS)
        spec = spec.model_copy(update={"description": description})
    arguments = read_arguments(tool.input_schema, notes, spec.parameters)
    inputs = builder.inputs(arguments.specs)
    if unknown := sorted(arguments.specs.keys() - arguments.inputs.keys() - inputs.used):
        nearest = did_you_mean(unknown[0], arguments.inputs)
        raise SetupError(f"the tool has no parameter {unknown[0]}.{nearest}")

    async def run(values: Mapping[str, Any], context: Context) -> Any:
        built = arguments.build({**values, **inputs.fixed(values, context)})
        return await server.call(tool, built, context)

    where = server.spec.model_dump(mode="json", include={"command", "environment", "folder", "url"})
    # The tool's own definition covers whatever the settings don't add to it.
    is_extended = any(arguments.specs[each].definition() for each in spec.parameters)
    added = inputs.definition if is_extended else []
    target = f"{server.name} {tool.name} #{digest(where, definition(tool), *added)}"
    action = described(
        name,
        spec,
        parameters=inputs.parameters,
        run=run,
        target=target,
        run_target=digest(where, tool.name, _without_prose(tool.input_schema), *added),
        newer=arguments.newer,
        requester_logins=inputs.scope.requester_logins,
    )
    try:
        return build_catalog([action])[name]
    except SetupError as error:
        raise UnaskableError(str(error).removeprefix(f"Action {name}: ")) from None


def _without_prose(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_without_prose(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: _without_prose(item)
        for key, item in schema.items()
        if not (key in ("description", "title") and isinstance(item, str))
    }
