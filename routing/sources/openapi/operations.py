"""The operations of a document, each under the name that its action gets."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from routing.actions.catalog import RESERVED
from routing.errors import SetupError, did_you_mean
from routing.schemas.reader import Schema, SchemaReader, UnaskableError, table
from routing.sources.naming import brief, kebab

MOST_OPERATIONS = 20_000
_METHODS = ("get", "head", "post", "put", "patch", "delete", "options", "trace", "query")
_NAME_CHARACTERS = 64
_DESCRIPTION_CHARACTERS = 200


@dataclass(frozen=True)
class Operation:
    name: str
    method: str
    path: str
    definition: Schema
    shared: Schema
    """What the document says of every operation on this path."""

    @property
    def description(self) -> str:
        said = summary(self.definition.get("summary")) or summary(
            self.definition.get("description")
        )
        return said or f"{self.name.replace('-', ' ').capitalize()}."


def summary(text: Any) -> str:
    """The first paragraph, without Markdown's links, and in whole sentences if it is too long."""
    if not isinstance(text, str):
        return ""
    paragraph = re.split(r"\n\s*\n", text[:2_000].strip())[0]
    line = brief(re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", paragraph), _DESCRIPTION_CHARACTERS)
    sentences, stop, _ = line.rpartition(". ")
    return f"{sentences}." if stop and line.endswith("…") else line


def operations(document: Schema) -> tuple[list[Operation], dict[str, str]]:
    """Every operation; and each path that can't be read, with the reason."""
    found: list[Operation] = []
    unread: dict[str, str] = {}
    used: Counter[str] = Counter()
    for path, shared in _paths(document, unread):
        for method in _METHODS:
            if isinstance(definition := shared.get(method), dict):
                name = stem = _name(definition.get("operationId"), method, path)
                while used[name]:
                    used[stem] += 1
                    name = f"{stem[: _NAME_CHARACTERS - 6].rstrip('-')}-{used[stem]}"
                used[name] += 1
                found.append(Operation(name, method.upper(), path, definition, shared))
        if len(found) > MOST_OPERATIONS:
            raise SetupError(f"The document has more than {MOST_OPERATIONS:,} operations.")
    return found, unread


def _paths(document: Schema, unread: dict[str, str]) -> Iterator[tuple[str, Schema]]:
    reader = SchemaReader(document)
    for path, shared in table(document.get("paths")).items():
        try:
            if not path.startswith("x-"):
                yield path, table(shared) | reader.follow(shared)
        except UnaskableError as error:
            unread[path] = str(error)


def _name(operation_id: Any, method: str, path: str) -> str:
    name = as_name(operation_id) if isinstance(operation_id, str) else ""
    name = name or as_name(f"{method} {path}")
    if name in RESERVED or name[0].isdigit():
        name = f"{method}-{name}"
    return name[:_NAME_CHARACTERS].rstrip("-")


def as_name(text: str) -> str:
    """`getHTTPStatus` is `get-http-status`, and `listIDs` is `list-ids`."""
    plain = unicodedata.normalize("NFKD", text[:1_000]).encode("ascii", "ignore").decode()
    return kebab(re.sub(r"(?<=[A-Z])(?=[A-Z](?!s(?![a-z]))[a-z])", " ", plain))


def select(found: Sequence[Operation], asked: Sequence[str]) -> list[Operation]:
    """Operations by their names or their `operationId`s."""
    by_name = {operation.name: operation for operation in found}
    by_id = {str(each.definition.get("operationId")): each for each in reversed(found)}
    chosen = {}
    for word in asked:
        operation = by_name.get(word) or by_id.get(word) or by_name.get(as_name(word))
        if operation is None:
            nearest = did_you_mean(as_name(word), by_name)
            raise SetupError(f"The document has no operation {word}.{nearest}")
        chosen[operation.name] = operation
    return list(chosen.values())
