"""Follows references and merges schemas, never leaving the document and never for long."""

import re
from typing import Any
from urllib.parse import unquote

Schema = dict[str, Any]

DEEPEST = 16  # References can form a circle.
_MOST_STEPS = 50_000
_MOST_STEPS_IN_ALL = 3_000_000


class UnaskableError(Exception):
    """A definition needs what no person can give. The message says what."""


class TooInvolvedError(UnaskableError):
    """Reading on would take too long."""


def table(value: Any) -> Schema:
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def is_true(value: Any) -> bool:
    """Also in the words that older YAML reads as true."""
    return value is True or (isinstance(value, str) and value.lower() in ("true", "yes", "on"))


def without(schema: Schema, key: str) -> Schema:
    return {name: value for name, value in schema.items() if name != key}


class SchemaReader:
    """Reads the schemas of one document, in a bounded number of steps."""

    def __init__(self, root: Schema) -> None:
        self._root = root
        self._steps = 0
        self._last_step = _MOST_STEPS

    def begin(self) -> None:
        """Start on another definition, which gets its own share of the steps."""
        self._last_step = min(self._steps + _MOST_STEPS, _MOST_STEPS_IN_ALL)

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > self._last_step:
            raise TooInvolvedError("its definition is too large to read.")

    def follow(self, node: Any) -> Schema:
        """What a `$ref` leads to in this document, or the node itself."""
        for _ in range(DEEPEST):
            if "$ref" not in table(node):
                return table(node)
            node = self._referred(node["$ref"])
        raise UnaskableError("its references form a circle.")

    def _referred(self, reference: Any) -> Any:
        start, *path = str(reference)[:1_000].split("/")
        if start != "#":
            raise UnaskableError("it refers to something outside the document.")
        found: Any = self._root
        for step in path:
            key = unquote(step).replace("~1", "/").replace("~0", "~")
            if isinstance(found, list) and re.fullmatch("[0-9]+", key) and int(key) < len(found):
                found = found[int(key)]
            elif key in table(found):
                found = found[key]
            else:
                raise UnaskableError("it refers to something that the document lacks.")
        return found

    def forms(self, schema: Any, depth: int = 0) -> list[Schema]:
        """Each alternative but null, with references followed and `allOf` merged."""
        if schema is True:
            return [{}]
        if not isinstance(schema, dict) or depth > DEEPEST:
            return []
        self.spend(1 + len(schema) // 10)
        if "$ref" in schema:
            key, arms = "$ref", [self._referred(schema["$ref"])]
        elif isinstance(schema.get("type"), list):
            key, arms = "type", [{"type": str(name)} for name in schema["type"][:10]]
        elif "allOf" in schema:
            return self._all_of([*listed(schema["allOf"]), without(schema, "allOf")], depth)
        elif "anyOf" in schema or "oneOf" in schema:
            key = "anyOf" if "anyOf" in schema else "oneOf"
            self.spend(len(listed(schema[key])))
            # Alternatives that only say which fields are required are the server's to check.
            arms = [arm for arm in listed(schema[key]) if set(table(arm)) != {"required"}] or [{}]
        else:
            return [] if schema.get("type") == "null" else [schema]
        besides = self.forms(without(schema, key), depth)
        found = [form for arm in arms for form in self.forms(arm, depth + 1)]
        return [self._merged(form, beside) for form in found for beside in besides]

    def _all_of(self, parts: list[Any], depth: int) -> list[Schema]:
        merged: list[Schema] = [{}]
        for part in parts:
            forms = self.forms(part, depth + 1)
            merged = [self._merged(so_far, form) for so_far in merged for form in forms]
        return merged

    def _merged(self, first: Schema, second: Schema) -> Schema:
        merged = first | second
        if "properties" in first and "properties" in second:
            ours, theirs = table(first["properties"]), table(second["properties"])
            both = {key: {"allOf": [ours[key], theirs[key]]} for key in ours.keys() & theirs.keys()}
            merged["properties"] = ours | theirs | both
            self.spend(len(merged["properties"]) // 10)
        if "required" in first and "required" in second:
            merged["required"] = listed(first["required"]) + listed(second["required"])
            self.spend(len(merged["required"]) // 10)
        self.spend(1 + len(merged) // 10)
        return merged
