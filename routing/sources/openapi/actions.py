"""From an operation to the keys of its `[actions.NAME]` table."""

import re
from dataclasses import dataclass, replace
from typing import Any, get_args
from urllib.parse import parse_qsl

from routing.schemas.inputs import InputPath, SchemaInput, SchemaInputs, dotted, place, with_lists
from routing.schemas.reader import Schema, SchemaReader, UnaskableError, is_true
from routing.schemas.values import ParameterKeys
from routing.sources.choosing import choose, with_lines
from routing.sources.naming import kebab
from routing.sources.openapi import services
from routing.sources.openapi.inputs import PLACEHOLDER, read_operation
from routing.sources.openapi.operations import Operation, summary
from routing.sources.openapi.services import Credential
from routing.sources.specs.targets import Method
from routing.sources.templates import escape

_LONGEST_PATH = 2_000
_WIDEST = (2**31 - 1, 2**32 - 1, 2**53 - 1, 2**63 - 1, 2**64 - 1, -(2**31), -(2**63))


@dataclass(frozen=True)
class ImportedAction:
    operation: Operation
    credentials: tuple[Credential, ...]
    http: dict[str, Any]
    """Without `service`."""
    parameters: dict[str, ParameterKeys]
    notes: list[str]


def import_operation(
    document: Schema, reader: SchemaReader, operation: Operation
) -> ImportedAction:
    """Raises `UnaskableError` with the reason, if no action can be made of it."""
    reader.begin()
    if operation.method not in get_args(Method):
        raise UnaskableError(f"the bot sends no {operation.method} requests.")
    if len(operation.path) > _LONGEST_PATH:
        raise UnaskableError(f"its path is over {_LONGEST_PATH:,} characters long.")
    services.check_server(document, operation)
    credentials = services.credentials(document, reader, operation)
    # Some documents tell operations apart by a fragment, or give them a fixed query.
    path, _, query = operation.path.partition("#")[0].partition("?")
    taken = read_operation(document, reader, replace(operation, path=path))
    fixed = {key: text for key, text in parse_qsl(query, True) if not PLACEHOLDER.search(text)}
    supplied = {("query", key) for key in fixed}
    supplied |= {(each.place.removesuffix("s"), each.key.lower()) for each in credentials}
    chosen = choose(_unique(taken.inputs, supplied))
    inputs = _as_placeholders(chosen.inputs)
    http: dict[str, Any] = {"method": operation.method, "url": _url(path, inputs)}
    http |= _places(inputs, taken.inputs.objects, fixed)
    if "body" in http and taken.media_type != "application/json":
        http.setdefault("headers", {})["Content-Type"] = taken.media_type
    notes = ["Deprecated."] if is_true(operation.definition.get("deprecated")) else []
    if chosen.left_out:
        notes.append(f"Left out: {', '.join(dict.fromkeys(map(dotted, chosen.left_out)))}.")
    reader.spend(sum(map(len, notes)) // 100)
    parameters = {name: _parameter(each) for name, each in inputs.items()}
    return ImportedAction(operation, credentials, http, parameters, notes)


def _unique(found: SchemaInputs, supplied: set[tuple[str, str]]) -> SchemaInputs:
    """One input for each place, and none for a place that the settings fill."""
    seen: set[InputPath] = set(supplied)

    def is_new(each: SchemaInput) -> bool:
        path = each.path
        is_old = path in seen or (path[0], str(path[-1]).lower()) in supplied
        seen.add(path)
        return not is_old

    required = list(filter(is_new, found.required))
    optional = [list(filter(is_new, group)) for group in found.optional]
    return replace(found, required=required, optional=list(filter(None, optional)))


def _as_placeholders(inputs: dict[str, SchemaInput]) -> dict[str, SchemaInput]:
    """`name=value` starts with a letter or `_`, and `{now}` and `{requester}` should stay ours."""
    named: dict[str, SchemaInput] = {}
    for name, each in inputs.items():
        if not re.match("[A-Za-z_]", name) or re.match(r"(now|requester)\b", name):
            name = f"_{name[:56]}"
            while name in inputs or name in named:
                name = f"_{len(named)}{name[:56]}"
        named[name] = each
    return named


def _url(path: str, inputs: dict[str, SchemaInput]) -> str:
    names = {each.path: name for name, each in inputs.items()}
    pieces = PLACEHOLDER.split(path if path.startswith("/") else f"/{path}")
    pieces[::2] = map(services.literal_path, pieces[::2])
    pieces[1::2] = (f"{{{names['path', key]}}}" for key in pieces[1::2])
    url = "".join(pieces)
    if services.climbs(url):
        raise UnaskableError("its path leads out of the service's address.")
    return url


def _places(
    inputs: dict[str, SchemaInput], objects: list[InputPath], query: dict[str, str]
) -> dict[str, Any]:
    """The query, headers, form and body, with the document's keys as plain text."""
    tree: dict[Any, Any] = {}
    cookies = []
    for key, text in query.items():
        place(tree, ("query", escape(key)), escape(text))
    for path in objects:
        place(tree, _escaped(path), {})
    for name, each in inputs.items():
        where, *keys = each.path
        if where in ("header", "cookie") and not services.is_header(str(keys[0])):
            raise UnaskableError(f"it requires the {where} {keys[0]}, which the bot won't set.")
        if where == "body":
            place(tree, _escaped(each.path), f"{{{name}}}")
        elif where == "cookie":
            cookies.append(f"{keys[0]}={{{name}}}")
        elif where != "path":
            key = str(keys[0]) + "".join(f"[{inner}]" for inner in keys[1:])
            table = "headers" if where == "header" else where
            if escape(key) in tree.get(table, ()):
                raise UnaskableError(f"two of its inputs are sent as {key}.")
            place(tree, (table, escape(key)), f"{{{name}}}")
    if cookies:
        tree.setdefault("headers", {})["Cookie"] = "; ".join(cookies)
    built: dict[str, Any] = with_lists(tree)
    return built


def _escaped(path: InputPath) -> InputPath:
    return tuple(escape(key) if isinstance(key, str) else key for key in path)


def _parameter(found: SchemaInput) -> ParameterKeys:
    """Without the keys that say nothing."""
    keys = dict(with_lines(found) if found.path[0] in ("body", "form") else found.keys)
    words = kebab(dotted(found.path)).replace("-", " ") or "a value"
    keys["description"] = summary(keys["description"]) or f"{summary(words).capitalize()}."
    if keys["type"] == "duration":
        # The schema means ISO 8601, and a request would carry ours in seconds.
        keys |= {"type": "string", "pattern": "P[0-9YMWDTHS.]+"}
        keys.pop("default", None)
    if keys["type"] == "string":
        del keys["type"]
    if "default" in keys:
        keys.pop("optional", None)
    for bound in ("minimum", "maximum"):
        if keys.get(bound) in _WIDEST:
            del keys[bound]
    return keys
