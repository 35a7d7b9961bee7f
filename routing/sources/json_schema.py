"""From a property of a JSON Schema to the settings that would declare the same parameter."""

import math
from collections.abc import Iterator
from typing import Any

_FORMATS = {"date": "date", "time": "time", "date-time": "datetime", "duration": "duration"}
_DEEPEST = 8  # References can form a circle.


def settings_for(schema: Any, root: dict[str, Any]) -> dict[str, Any]:
    """The keys of `parameters.NAME`. There is no `type` if the value can't be asked for."""
    forms = list(_forms(schema, root, _DEEPEST))
    first = forms[0] if forms else {}
    about = {"description": first.get("description", ""), "default": first.get("default")}
    if choices := _choices(forms):
        return about | {"type": "enum", "choices": choices}
    return about | next(filter(None, (_typed(form, root) for form in forms)), {})


def _forms(schema: Any, root: dict[str, Any], depth: int) -> Iterator[dict[str, Any]]:
    """Each alternative but null, with references followed."""
    if not isinstance(schema, dict) or not depth:
        return
    if "$ref" in schema:
        key, arms = "$ref", [_referred(schema["$ref"], root)]
    elif isinstance(schema.get("type"), list):
        key, arms = "type", [{"type": name} for name in schema["type"]]
    elif len(schema.get("allOf", ())) == 1:
        key, arms = "allOf", schema["allOf"]
    elif key := next((key for key in ("anyOf", "oneOf") if key in schema), ""):
        arms = schema[key]
    else:
        yield from [schema] if schema.get("type") != "null" else []
        return
    beside = {name: value for name, value in schema.items() if name != key}
    for arm in arms:
        yield from (form | beside for form in _forms(arm, root, depth - 1))


def _referred(reference: str, root: dict[str, Any]) -> Any:
    start, *path = reference.split("/")
    found: Any = root if start == "#" else None
    for key in path:
        found = found.get(key) if isinstance(found, dict) else None
    return found


def _choices(forms: list[dict[str, Any]]) -> list[Any]:
    if not all("enum" in form or "const" in form for form in forms):
        return []
    found = [v for form in forms for v in form.get("enum", [form.get("const")]) if v is not None]
    return found if set(map(type, found)) in ({str}, {int}) else []


def _typed(form: dict[str, Any], root: dict[str, Any]) -> dict[str, Any] | None:
    match form.get("type"):
        case "boolean":
            return {"type": "boolean"}
        case "string" if form.get("format") in _FORMATS:
            return {"type": _FORMATS[form["format"]]}
        case "string":
            # A schema's pattern may match anywhere in the value; ours must match all of it.
            pattern = form.get("pattern")
            if pattern and not (pattern[0] + pattern[-1] == "^$" and "|" not in pattern):
                pattern = f".*(?:{pattern}).*"
            return {"type": "string", "pattern": pattern, "max-length": form.get("maxLength")}
        case "number":
            low = form.get("minimum", form.get("exclusiveMinimum"))
            high = form.get("maximum", form.get("exclusiveMaximum"))
            return {"type": "number", "minimum": low, "maximum": high}
        case "integer":
            return {"type": "integer"} | _whole_bounds(form)
        case "array" if choices := _choices(list(_forms(form.get("items"), root, _DEEPEST))):
            return {"type": "set", "choices": choices}
    return None


def _whole_bounds(form: dict[str, Any]) -> dict[str, int]:
    bounds = {}
    if "minimum" in form:
        bounds["minimum"] = math.ceil(form["minimum"])
    elif "exclusiveMinimum" in form:
        bounds["minimum"] = math.floor(form["exclusiveMinimum"]) + 1
    if "maximum" in form:
        bounds["maximum"] = math.floor(form["maximum"])
    elif "exclusiveMaximum" in form:
        bounds["maximum"] = math.ceil(form["exclusiveMaximum"]) - 1
    return bounds
