"""A tool's parameters, and their values put back in the shape of its schema."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from pydantic_core import to_jsonable_python

from routing.actions.catalog import MAX_PARAMETERS
from routing.errors import SetupError
from routing.people import ChatUser
from routing.schemas.inputs import InputPath, SchemaInput, place, read_fields, with_lists
from routing.schemas.reader import Schema, SchemaReader, UnaskableError, table
from routing.schemas.values import keys_for
from routing.sources.choosing import choose, with_lines
from routing.sources.naming import brief
from routing.sources.specs.parameters import ParameterSpec

DESCRIPTION_CHARACTERS = 500
_ROOT = "arguments"
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,30}")


@dataclass(frozen=True)
class ToolArguments:
    specs: dict[str, ParameterSpec]
    inputs: dict[str, SchemaInput]
    objects: list[InputPath]

    @property
    def newer(self) -> frozenset[str]:
        """The optional parameters that calls stored in format 1 can't have."""
        return frozenset(
            name
            for name, found in self.inputs.items()
            if self.specs[name].optional and (len(found.path) > 2 or found.keys["type"] == "list")
        )

    def build(self, values: Mapping[str, Any]) -> dict[str, Any]:
        tree: dict[Any, Any] = {}
        for path in self.objects:
            place(tree, path, {})
        for name, found in self.inputs.items():
            value = values.get(name)
            if found.takes_integer and isinstance(value, str) and _INTEGER.fullmatch(value):
                value = int(value)
            if value is not None:
                place(tree, found.path, _as_json(value))
        built: dict[str, Any] = with_lists(tree[_ROOT])
        return built


def read_arguments(
    schema: Schema, notes: Mapping[str, str], given: Mapping[str, ParameterSpec]
) -> ToolArguments:
    """`notes` describe the parameters whose schema doesn't, and `given` are the settings' own."""
    reader = SchemaReader(schema)
    form = next(iter(reader.forms(schema)), {})
    properties = dict(table(form.get("properties")))
    for name, spec in given.items():
        if name in properties and _needs_own_schema(reader, properties[name], spec):
            description = table(properties[name]).get("description")
            properties[name] = {"type": "string", "description": description}
    found = read_fields(reader, form | {"properties": properties}, (_ROOT,))
    fixed = sum(spec.is_fixed for spec in given.values())
    chosen = choose(found, wanted=given, room=MAX_PARAMETERS + fixed)
    specs = {}
    for name, each in chosen.inputs.items():
        description = (
            brief(each.keys["description"], DESCRIPTION_CHARACTERS)
            or brief(notes.get(name), DESCRIPTION_CHARACTERS)
            or name.replace("_", " ").strip()
        )
        keys = with_lines(each) | {"description": description}
        if keys["type"] == "list" and keys.get("optional"):
            keys.pop("default", None)  # The server's to apply, so that a call may lack the list.
        specs[name] = ParameterSpec.model_validate(keys)
    for name in given.keys() - specs.keys():
        if name in properties:
            raise SetupError(
                f"parameter {name} can't be asked for as a whole. Give it a type or a value, "
                "or remove it from the settings."
            )
    for name, spec in given.items():
        specs[name] = _overridden(name, specs[name], spec) if name in specs else spec
    return ToolArguments(specs, chosen.inputs, found.objects)


def _needs_own_schema(reader: SchemaReader, schema: Any, spec: ParameterSpec) -> bool:
    """Whether the settings say what a value is, where the tool's schema is beyond us."""
    if not spec.model_fields_set & {"type", "value"}:
        return False
    try:
        keys = keys_for(reader.forms(schema), reader)
    except UnaskableError:
        return True
    return keys is None or (keys["type"] == "list" and spec.type != "list")


def _overridden(name: str, offered: ParameterSpec, given: ParameterSpec) -> ParameterSpec:
    if given.flag or given.join:
        raise SetupError(f"parameter {name}: flag and join are for commands and HTTP requests.")
    if given.is_fixed:
        return given
    keys = {key: getattr(offered, key) for key in offered.model_fields_set}
    if given.model_fields_set & {"type", "choices", "pattern"}:
        keys.pop("multiline", None)
    keys |= {key: getattr(given, key) for key in given.model_fields_set}
    return ParameterSpec().model_copy(update=keys)


def _as_json(value: Any) -> Any:
    if isinstance(value, ChatUser):
        return value.account
    if isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(UTC)  # Unless told otherwise, zod refuses any offset.
    return to_jsonable_python(value)
