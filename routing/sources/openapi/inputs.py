"""What an operation takes, read alike from OpenAPI 3 and Swagger 2."""

import re
from dataclasses import dataclass, replace
from typing import Any

from routing.schemas.inputs import LONGEST_KEY, SchemaInput, SchemaInputs, read_inputs
from routing.schemas.reader import (
    Schema,
    SchemaReader,
    TooInvolvedError,
    UnaskableError,
    is_true,
    listed,
    table,
    without,
)
from routing.sources.openapi.operations import Operation

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_FORM = "application/x-www-form-urlencoded"
_JSON = re.compile(r"(application|text)/([\w.+-]+\+)?json", re.ASCII)
_JSON_PATCH = "application/json-patch+json"
_SEPARATORS = {"ssv": " ", "tsv": "\t", "pipes": "|", "spaceDelimited": " ", "pipeDelimited": "|"}
_OUR_HEADERS = ("accept", "content-type", "content-length", "authorization")
# RFC 6902 gives the shape that documents such as Kubernetes' leave open.
_PATCH = {
    "type": "array",
    "items": {
        "required": ["op", "path"],
        "properties": {
            "op": {"description": "The kind of change.", "enum": ["add", "replace", "remove"]},
            "path": {"description": "The field to change, as a JSON Pointer.", "type": "string"},
            "value": {"description": "The new value, as text.", "type": "string"},
        },
    },
}


@dataclass(frozen=True)
class OperationInputs:
    inputs: SchemaInputs
    """Each path starts with `path`, `query`, `header`, `cookie`, `form` or `body`."""
    media_type: str


def read_operation(document: Schema, reader: SchemaReader, operation: Operation) -> OperationInputs:
    parameters = _parameters(reader, operation)
    consumes = operation.definition.get("consumes") or document.get("consumes")
    media_types = [str(each) for each in listed(consumes)[:20]]
    found = SchemaInputs()
    for name in dict.fromkeys(PLACEHOLDER.findall(operation.path)):
        declared = parameters.get(("path", name), {"name": name})
        found.add(_parameter(reader, declared | {"required": True}, "path"))
    body = reader.follow(operation.definition.get("requestBody"))
    for (place, name), declared in parameters.items():
        if place == "body":
            content = dict.fromkeys(media_types or ["application/json"], declared)
            body = declared | {"content": content}
        elif place == "formData":
            _check_form(declared, media_types)
            found.add(_parameter(reader, declared, "form"))
        elif place in ("query", "cookie") or (
            place == "header" and name.lower() not in _OUR_HEADERS
        ):
            found.add(_parameter(reader, declared, place))
    media_type = ""
    if operation.method in ("GET", "HEAD"):
        has_form = any(place == "formData" for place, _ in parameters)
        if has_form or is_true(body.get("required")):
            raise UnaskableError(f"it needs a body, which a {operation.method} request can't have.")
    elif table(body.get("content")):
        media_type, fields = _body(reader, body, operation.method)
        found.add(fields)
    return OperationInputs(found, media_type)


def _parameters(reader: SchemaReader, operation: Operation) -> dict[tuple[str, str], Schema]:
    found = {}
    for owner in (operation.shared, operation.definition):
        for each in listed(owner.get("parameters")):
            reader.spend(1)
            declared = reader.follow(each)
            name, place = declared.get("name"), declared.get("in")
            if not isinstance(name, str) or not isinstance(place, str) or len(name) > LONGEST_KEY:
                raise UnaskableError("one of its parameters has no usable name or place.")
            found[place, name] = declared
    return found


def _check_form(declared: Schema, media_types: list[str]) -> None:
    if declared.get("type") == "file":
        raise UnaskableError("it takes a file.")
    if "multipart/form-data" in media_types and _FORM not in media_types:
        raise UnaskableError("it takes multipart/form-data, and the bot sends JSON or a form.")


def _parameter(reader: SchemaReader, declared: Schema, place: str) -> SchemaInputs:
    name, required = declared["name"], is_true(declared.get("required"))
    if not required and (place in ("header", "cookie") or is_true(declared.get("deprecated"))):
        return SchemaInputs(left_out=[(place, name)])
    schema = declared.get("schema")
    if "content" in declared:  # The value would have to be JSON.
        schema = False
    elif not isinstance(schema, dict):
        schema = {"type": "string"} | without(declared, "required")
    elif not schema.keys() - {"description", "title", "default"}:
        schema = schema | {"type": "string"}
    if isinstance(schema, dict) and declared.get("description"):
        schema = schema | {"description": declared["description"]}
    found = read_inputs(reader, schema, (place, name), required=required)
    if place in ("query", "form") and declared.get("style") != "deepObject":
        return _as_text(found, _separator(declared), spreads=True)
    return _as_text(found, "," if place != "query" else None)


def _separator(declared: Schema) -> str | None:
    """What a list's members are joined with, unless the key is repeated for each."""
    if "schema" in declared:
        style = str(declared.get("style", "form"))
        repeats = is_true(declared.get("explode", style == "form"))
    else:
        style = str(declared.get("collectionFormat"))
        repeats = style == "multi"
    return None if repeats else _SEPARATORS.get(style, ",")


def _as_text(found: SchemaInputs, separator: str | None, *, spreads: bool = False) -> SchemaInputs:
    """Outside JSON there are no tables. With `spreads`, an object's fields are keys themselves."""

    def fits(each: SchemaInput) -> bool:
        nests = each.path[0] in ("query", "form") and not (spreads and len(each.path) > 3)
        if "pairs" in each.keys or (spreads and 0 in each.path):
            return False
        return len(each.path) == 2 or (nests and len(each.path) > 2)

    def as_text(each: SchemaInput) -> SchemaInput:
        if separator and each.keys["type"] in ("list", "set"):
            each = replace(each, keys=each.keys | {"join": separator})
        return replace(each, path=(each.path[0], each.path[-1])) if spreads else each

    if not all(map(fits, found.required)):
        raise UnaskableError("it requires an object outside a JSON body.")
    kept = SchemaInputs([as_text(each) for each in found.required], left_out=found.left_out)
    for group in found.optional:
        if all(map(fits, group)):
            kept.optional.append([as_text(each) for each in group])
        else:
            kept.left_out += [each.path for each in group]
    return kept


def _body(reader: SchemaReader, body: Schema, method: str) -> tuple[str, SchemaInputs]:
    reader.spend(len(body["content"]))
    schemas = {
        media_type.partition(";")[0].strip().lower(): table(media).get("schema")
        for media_type, media in body["content"].items()
    }
    media_type = _best(schemas)
    schema = schemas[media_type]
    if media_type == _FORM:
        return "", _as_text(read_inputs(reader, schema, ("form",), required=True), None)
    if _JSON_PATCH in schemas and not any(map(_has_shape, reader.forms(schemas[_JSON_PATCH]))):
        media_type, schema = _JSON_PATCH, _PATCH
    try:
        # Documents often forget to call a body required, even one with required fields.
        found = read_inputs(reader, schema, ("body",), required=True)
    except UnaskableError as error:
        has_shape = any(map(_has_shape, reader.forms(schema)))
        if is_true(body.get("required")) or has_shape or isinstance(error, TooInvolvedError):
            raise
        return "", SchemaInputs(left_out=[("body",)])
    if [each.path for each in found.required] == [("body",)] and "pairs" in found.required[0].keys:
        # An object of which nothing is said may well be an empty one.
        found.required[0].keys["default"] = []
    if method == "PATCH":
        # A default would overwrite a field that nobody asked to change.
        for group in found.optional:
            for each in group:
                each.keys.pop("default", None)
    return media_type if _JSON.fullmatch(media_type) else "application/json", found


def _has_shape(form: Schema) -> bool:
    return bool(form.get("properties") or form.get("items"))


def _best(schemas: dict[str, Any]) -> str:
    for media_type in ("application/json", *filter(_JSON.fullmatch, schemas), "*/*", _FORM):
        if media_type in schemas:
            return media_type
    raise UnaskableError(f"it takes {next(iter(schemas))[:80]}, and the bot sends JSON or a form.")
