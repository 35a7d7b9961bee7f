"""What an action returned, laid out as text."""

import json
from collections.abc import Mapping, Sequence

from pydantic import JsonValue

_WIDEST_COLUMN = 60


def lay_out(value: JsonValue) -> tuple[str, bool]:
    """The text, and whether it needs a fixed-width font."""
    match value:
        case None:
            return "", False
        case str():
            return value.replace("\r\n", "\n"), "\n" in value.strip()
        case [] | {} if not value:
            return "(nothing)", False
        case dict():
            return _columns([(name, _cell(item)) for name, item in value.items()]), True
        case list() if len(records := [v for v in value if isinstance(v, dict)]) == len(value):
            return _table(records), True
        case list():
            return "\n".join(f"• {_cell(item)}" for item in value), False
    return _cell(value), False


def _cell(value: JsonValue) -> str:
    match value:
        case None:
            return "-"
        case bool():
            return "yes" if value else "no"
        case list():
            return ", ".join(map(_cell, value)) or "-"
        case dict():
            return json.dumps(value, ensure_ascii=False)
    return str(value)


def _table(records: Sequence[Mapping[str, JsonValue]]) -> str:
    names = list(dict.fromkeys(name for record in records for name in record))
    if not names or len(names) > 2 * max(map(len, records)):
        return "\n".join(_cell(dict(record)) for record in records)
    rows = [[_cell(record.get(name)).replace("\n", " ") for name in names] for record in records]
    return _columns([[name.upper() for name in names], *rows])


def _columns(rows: Sequence[Sequence[str]]) -> str:
    # One long cell runs past its column rather than pad every row to its length.
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def within_bytes(text: str, limit: int) -> tuple[str, bool]:
    """As much of a text as fits, and whether there was more."""
    encoded = text[: limit + 1].encode(errors="replace")
    return encoded[:limit].decode(errors="ignore"), len(encoded) > limit
