"""Text with places for values (`{name}`) and for secrets (`${NAME}`)."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from pydantic import JsonValue

from routing.errors import InvalidValueError

Values = Mapping[str, JsonValue]
"""Each placeholder's value as it is sent; `None` for one that is left out."""

_NAME = r"[^\W\d][\w-]*"
NOW = re.compile(r"now(?: *([+-]) *([\w-]+))?(:unix)?")
_PLACEHOLDER = rf"(?:{_NAME}(?:\.{_NAME})?|{NOW.pattern})"
# Braces around anything else are text, and so is a Go template's `{{end}}`.
MARK = re.compile(
    rf"\\(?P<escaped>\$?\{{{_PLACEHOLDER}\}})|\$\{{(?P<secret>{_NAME})\}}"
    rf"|\{{\{{{_NAME}\}}\}}|\{{(?P<name>{_PLACEHOLDER})\}}"
)
_LEFT_OUT: Any = object()


def escape(text: str) -> str:
    """A template that stands for exactly this text."""
    return re.sub(rf"\$?\{{{_PLACEHOLDER}\}}", r"\\\g<0>", text)


def placeholders(text: str) -> Iterator[str]:
    """The names of the parameters that a template may mean."""
    for mark in MARK.finditer(text):
        if mark["name"]:
            yield mark["name"].partition(".")[0]
            offset = NOW.fullmatch(mark["name"])
            if offset and offset[2]:
                yield offset[2]


def strings_in(tree: Any) -> Iterator[str]:
    if isinstance(tree, str):
        yield tree
    elif isinstance(tree, dict | list | tuple):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from strings_in(branch)


@dataclass(frozen=True, repr=False)
class Template:
    texts: tuple[str, ...]
    """The fixed text before, between and after the placeholders, with secrets filled in."""
    names: tuple[str, ...]
    check: Callable[[Sequence[str]], None] = lambda filled: None
    """Raises `InvalidValueError` for values that would change what the text around them means."""

    @property
    def alone(self) -> str | None:
        """The placeholder's name, if there is nothing else."""
        return self.names[0] if self.texts == ("", "") else None

    def fill(self, values: Values, encode: Callable[[str], str] = str) -> str | None:
        """The text, or `None` if one of its values is left out."""
        given = [values[name] for name in self.names]
        if any(value in (None, []) for value in given):
            return None
        filled = [joined(v, ",") if isinstance(v, list) else as_text(v) for v in given]
        self.check(filled)
        return self.around([encode(text) for text in filled])

    def around(self, filled: Sequence[str]) -> str:
        pieces = [self.texts[0]]
        for value, text in zip(filled, self.texts[1:], strict=True):
            pieces += [value, text]
        return "".join(pieces)


def fill_tree(tree: Any, values: Values) -> JsonValue:
    """Fill JSON whose strings are templates. It is `None` if the whole is left out."""
    if isinstance(tree, dict):
        return _fill_table(tree, values)
    filled = _fill_branch(tree, values)
    return None if filled is _LEFT_OUT else filled


def _fill_branch(node: Any, values: Values) -> Any:
    match node:
        case Template():
            filled = values[node.alone] if node.alone else node.fill(values)
            return _LEFT_OUT if filled is None else filled
        case list():
            items = [_fill_branch(item, values) for item in node]
            return [item for item in items if item is not _LEFT_OUT]
        case dict() if node:
            return _fill_table(node, values) or _LEFT_OUT
    return node


def _fill_table(table: Mapping[str, Any], values: Values) -> dict[str, JsonValue]:
    fields = {key: _fill_branch(item, values) for key, item in table.items()}
    return {key: item for key, item in fields.items() if item is not _LEFT_OUT}


def spread(values: Values, name: str | None) -> list[Values]:
    """The values once for each member of the named set or list."""
    members = values[name] if name else None
    if name and isinstance(members, list):
        return [{**values, name: member} for member in members]
    return [values]


def joined(items: Sequence[JsonValue], separator: str) -> str:
    texts = [as_text(item) for item in items]
    if any(separator in text for text in texts):
        raise InvalidValueError(f'an item can\'t hold "{separator}", which goes between the items')
    return separator.join(texts)


def as_text(value: JsonValue) -> str:
    match value:
        case bool():
            return "true" if value else "false"
        case float():
            return format(Decimal(repr(value)), "f")
        case list():
            return ",".join(map(as_text, value))
        case dict():
            return json.dumps(value, ensure_ascii=False)
    return str(value)
