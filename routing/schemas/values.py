"""From the schema of one value to the keys of `parameters.NAME` that declare the same."""

import math
import re
from typing import Any

from routing.schemas.reader import Schema, SchemaReader, listed, table

ParameterKeys = dict[str, Any]
_FORMATS = {"date": "date", "time": "time", "date-time": "datetime", "duration": "duration"}
_ONLY_ANNOTATES = re.compile(r"description|title|default|examples?|nullable|deprecated|x-.*")


def keys_for(forms: list[Schema], reader: SchemaReader) -> ParameterKeys | None:
    """`None` unless one of the value's forms can be typed."""
    keys = _choice(forms, "enum", reader)
    if not keys and is_text_or_number(forms):
        keys = {"type": "string"}
    for form in forms:
        keys = keys or _scalar(form)
    for form in forms:
        keys = keys or _several(form, reader)
    if not keys:
        return None
    keys["default"] = _default(forms[0].get("default"), keys)
    reader.spend(len(str(keys)) // 100)
    keys["description"] = forms[0].get("description")
    return {key: value for key, value in keys.items() if value is not None}


def as_text_if_open(form: Schema) -> Schema:
    """Where any value will do, text does."""
    if all(map(_ONLY_ANNOTATES.fullmatch, form)):
        return form | {"type": "string"}
    return form


def is_text_or_number(forms: list[Schema]) -> bool:
    types = [form.get("type") for form in forms]
    return "string" in types and ("integer" in types or "number" in types)


def _choice(forms: list[Schema], kind: str, reader: SchemaReader) -> ParameterKeys | None:
    if not all("enum" in form or "const" in form for form in forms):
        return None
    members: list[Any] = []
    for form in forms:
        values = listed(form.get("enum", [form.get("const")]))
        reader.spend(len(values) // 10)
        values = [value for value in values if value is not None]
        members += map(_as_text, values) if form.get("type") == "string" else values
    if set(map(type, members)) not in ({str}, {int}):
        return None
    return {"type": kind, "choices": list(dict.fromkeys(members))}


def _as_text(value: Any) -> Any:
    """YAML's writers leave `1.10` and `true` unquoted even where they mean text."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(value) if isinstance(value, int | float) else value


def _default(value: Any, keys: ParameterKeys) -> Any:
    """A default of another type than its value's is left to the server."""
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    match keys["type"]:
        case "string":
            value = _as_text(value)
        case "enum":
            alike = [each for each in keys["choices"] if _as_text(each) == _as_text(value)]
            return alike[0] if alike else None
        case "boolean":
            return value if isinstance(value, bool) else None
        case "integer" | "number":
            return value if is_number else None
        case "list" | "set":
            is_plain = isinstance(value, list) and set(map(type, value)) <= {str, int}
            return value if is_plain and "pairs" not in keys else None
    return value if isinstance(value, str) else None


def _several(form: Schema, reader: SchemaReader) -> ParameterKeys | None:
    if form.get("type") == "array":
        items = [as_text_if_open(item) for item in reader.forms(form.get("items", True))]
        return _choice(items, "set", reader) or _list_of(items)
    is_table = form.get("type") == "object" or "additionalProperties" in form
    if is_table and not table(form.get("properties")) and not listed(form.get("required")):
        values = reader.forms(form.get("additionalProperties", True))
        if any(v.get("type", "string") == "string" and "properties" not in v for v in values):
            return {"type": "list", "pairs": True}
    return None


def _list_of(items: list[Schema]) -> ParameterKeys | None:
    types = [item.get("type") for item in items]
    if "string" in types:
        item = items[types.index("string")]
        return {"type": "list"} | _text_limits(item) if item.get("format") != "binary" else None
    if "integer" in types or "number" in types:
        return {"type": "list", "items": "integer"}
    return None


def _scalar(form: Schema) -> ParameterKeys | None:
    match form.get("type"), str(form.get("format")):
        case "boolean", _:
            return {"type": "boolean"}
        case "string", "binary":
            return None
        case "string", format if format in _FORMATS:
            return {"type": _FORMATS[format]}
        case "string", format:
            return {"type": "string", "secret": format == "password" or None} | _text_limits(form)
        case "number", _:
            return {"type": "number"} | _bounds(form, whole=False)
        case "integer", _:
            return {"type": "integer"} | _bounds(form, whole=True)
    return None


def _text_limits(form: Schema) -> ParameterKeys:
    pattern = form.get("pattern")
    if not isinstance(pattern, str) or not 0 < len(pattern) < 1_000:
        pattern = None
    # A schema's pattern may match anywhere in the value; ours must match all of it.
    elif pattern[0] + pattern[-1] != "^$" or "|" in pattern:
        pattern = f".*(?:{pattern}).*"
    longest = form.get("maxLength")
    return {"pattern": pattern, "max-length": longest if type(longest) is int else None}


def _bounds(form: Schema, *, whole: bool) -> ParameterKeys:
    bounds = {}
    for key, exclusive, sign in (
        ("minimum", "exclusiveMinimum", 1),
        ("maximum", "exclusiveMaximum", -1),
    ):
        # Older schemas give the number as `minimum`, and `exclusiveMinimum` as true.
        bound = form.get(key, form.get(exclusive))
        is_open = key not in form or form.get(exclusive) is True
        if isinstance(bound, bool) or not isinstance(bound, int | float) or not abs(bound) < 1e300:
            continue
        if whole:
            inward = math.floor(sign * bound) + 1 if is_open else math.ceil(sign * bound)
            bound = sign * inward
        bounds[key] = float(bound) if isinstance(bound, float) else bound
    return bounds
