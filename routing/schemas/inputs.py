"""Takes a schema apart into the inputs that a person can be asked for."""

from dataclasses import dataclass, field, replace
from typing import Any

from routing.schemas.reader import (
    DEEPEST,
    Schema,
    SchemaReader,
    TooInvolvedError,
    UnaskableError,
    is_true,
    listed,
    table,
    without,
)
from routing.schemas.values import ParameterKeys, as_text_if_open, is_text_or_number, keys_for

InputPath = tuple[str | int, ...]
"""A place, such as `body`, and the keys that lead to a value there. `0` is a list's only item."""

LONGEST_KEY = 200


@dataclass(frozen=True)
class SchemaInput:
    path: InputPath
    keys: ParameterKeys
    takes_integer: bool = False
    """Text that is a whole number may be sent as one."""


@dataclass
class SchemaInputs:
    required: list[SchemaInput] = field(default_factory=list)
    optional: list[list[SchemaInput]] = field(default_factory=list)
    """In groups that are only of use together."""
    left_out: list[InputPath] = field(default_factory=list)
    """What is optional, and can't be asked for."""
    objects: list[InputPath] = field(default_factory=list)
    """What must be sent even with nothing in it."""

    def add(self, other: "SchemaInputs") -> None:
        self.required += other.required
        self.optional += other.optional
        self.left_out += other.left_out
        self.objects += other.objects


def dotted(path: InputPath) -> str:
    return ".".join(key for key in path[1:] if isinstance(key, str)) or str(path[0])


def place(tree: dict[Any, Any], path: InputPath, value: Any) -> None:
    """Put a value into nested tables. One that is there already stays."""
    for key in path[:-1]:
        tree = tree.setdefault(key, {})
    tree.setdefault(path[-1], value)


def with_lists(tree: Any) -> Any:
    """What `place` built, with each table whose key is `0` as a list of that one item."""
    if not isinstance(tree, dict):
        return tree
    if 0 in tree:
        return [with_lists(tree[0])]
    return {key: with_lists(value) for key, value in tree.items()}


def read_inputs(
    reader: SchemaReader, schema: Any, path: InputPath, *, required: bool, opens: bool = True
) -> SchemaInputs:
    """A value as one input, or else the fields of its object or of its list's one item.

    Of objects that are optional, only the outermost are opened.
    """
    if required:
        return _required(reader, schema, path, opens)
    try:
        forms = reader.forms(schema)
        if found := _input(reader, forms, path):
            return SchemaInputs(optional=[[found]])
        if opens and any("properties" in form for form in forms):
            return _as_optional(_required(reader, schema, path, opens=False))
    except TooInvolvedError:
        raise
    except UnaskableError:
        pass
    return SchemaInputs(left_out=[path])


def read_fields(
    reader: SchemaReader, form: Schema, path: InputPath, opens: bool = True
) -> SchemaInputs:
    required = {name: True for name in listed(form.get("required")) if isinstance(name, str)}
    found = SchemaInputs(objects=[path])
    for name, schema in (required | table(form.get("properties"))).items():
        reader.spend(1)
        if len(name) > LONGEST_KEY:
            raise UnaskableError(f"a field's name is over {LONGEST_KEY} characters long.")
        if not _is_read_only(reader, schema):
            is_required = name in required
            found.add(read_inputs(reader, schema, (*path, name), required=is_required, opens=opens))
    return found


def _required(reader: SchemaReader, schema: Any, path: InputPath, opens: bool) -> SchemaInputs:
    forms = reader.forms(schema) if len(path) < DEEPEST else []
    if len(path) > 1:
        forms = [as_text_if_open(form) for form in forms]
    if found := _input(reader, forms, path):
        return SchemaInputs(required=[found])
    refusal = UnaskableError(
        f"{dotted(path)} is required, and is no text, number, date, yes or no, choice, "
        "or list or table of those."
    )
    for form in forms:
        try:
            if form.get("type") == "array":
                if form.get("minItems", 0) in (0, 1):
                    return _required(reader, form.get("items", True), (*path, 0), opens)
            elif "properties" in form or "required" in form or _is_empty_object(form):
                return read_fields(reader, form, path, opens)
        except TooInvolvedError:
            raise
        except UnaskableError as error:
            refusal = error
    raise refusal


def _input(reader: SchemaReader, forms: list[Schema], path: InputPath) -> SchemaInput | None:
    keys = keys_for(forms, reader)
    if keys is None:
        return None
    return SchemaInput(
        path, keys, takes_integer=keys["type"] == "string" and is_text_or_number(forms)
    )


def _is_empty_object(form: Schema) -> bool:
    return form.get("additionalProperties") is False


def _is_read_only(reader: SchemaReader, schema: Any) -> bool:
    try:
        return any(is_true(node.get("readOnly")) for node in (table(schema), reader.follow(schema)))
    except UnaskableError:
        return False


def _as_optional(inner: SchemaInputs) -> SchemaInputs:
    """The fields of an object that may be left out. A default would always send the object."""
    groups = inner.optional
    if inner.required:
        groups = [[*inner.required, *(each for group in groups for each in group)]]
    bare = [[replace(each, keys=without(each.keys, "default")) for each in g] for g in groups]
    return SchemaInputs(optional=bare, left_out=inner.left_out)
