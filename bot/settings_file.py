"""Reading `sayso.toml` and the files of actions that it lists, and explaining their mistakes."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from bot.settings import Settings
from routing.errors import SetupError, did_you_mean

_ACTION_TABLES = {"actions", "services", "parameters", "logins", "mcp"}


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SetupError(f"Can't read {path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SetupError(
            f"{path}, line {line}: this isn't UTF-8. Save the file as UTF-8."
        ) from None


def read_settings(path: Path) -> Settings:
    texts = {path: read_text(path)}
    tables = _parse(path, texts[path])
    routing = _validate({"routing": tables.get("routing", {})}, texts).routing
    for part in (path.parent / name for name in routing.actions if name.endswith(".toml")):
        texts[part] = read_text(part)
        more = _parse(part, texts[part])
        if misplaced := more.keys() - _ACTION_TABLES:
            raise SetupError(f"{part}: [{min(misplaced)}] belongs in {path.name}.")
        if twice := _merge(tables, more):
            first = _place({other: texts[other] for other in texts if other != part}, twice)
            second = _place({part: texts[part]}, twice)
            raise SetupError(f"{second}: {'.'.join(twice)} is also set in {first}. Keep one.")
    return _validate(tables, texts)


def _parse(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        at = re.search(r"line (\d+)", str(error))
        odd = at and re.search("[“”‘’\u00a0]", text.split("\n")[int(at[1]) - 1])
        hint = " That line has curly quotes or a non-breaking space; retype them." if odd else ""
        raise SetupError(f"{path}: {error}.{hint}") from None


def _merge(tables: dict[str, Any], more: dict[str, Any]) -> list[str]:
    """Add `more` to `tables`. Stops at a key that both set, and returns its names."""
    for name, value in more.items():
        if name not in tables:
            tables[name] = value
        elif not (isinstance(value, dict) and isinstance(tables[name], dict)):
            return [name]
        elif twice := _merge(tables[name], value):
            return [name, *twice]
    return []


def _validate(tables: dict[str, Any], texts: dict[Path, str]) -> Settings:
    try:
        return Settings.model_validate(tables)
    except ValidationError as error:
        faults = (f"{_place(texts, e['loc'])}: {_explain(e)}" for e in error.errors())
        raise SetupError("\n".join(faults)) from None


def _explain(error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] not in ("extra_forbidden", "model_type"):
        return f"{key}: {error['msg'].removeprefix('Value error, ').replace('tuple', 'list')}."
    schema = Settings.model_json_schema()
    if error["type"] == "model_type":
        keys = _keys_at(schema, schema["$defs"], error["loc"])
        return f"{key}: it should be a table, with keys among {', '.join(keys)}."
    name = str(error["loc"][-1])
    here = _keys_at(schema, schema["$defs"], error["loc"][:-1])
    homes = [s for s in schema["properties"] if name in _keys_at(schema, schema["$defs"], [s])]
    elsewhere = f" It belongs under [{homes[0]}]." if homes else ""
    fix = elsewhere or did_you_mean(name, here) or f" The keys there are {', '.join(here)}."
    return f"{key} isn't a setting.{fix}"


def _keys_at(schema: dict[str, Any], defs: dict[str, Any], path: Sequence[str | int]) -> list[str]:
    if "$ref" in schema:
        return _keys_at(defs[schema["$ref"].rpartition("/")[2]], defs, path)
    if "anyOf" in schema:
        return [key for arm in schema["anyOf"] for key in _keys_at(arm, defs, path)]
    if "items" in schema and path:
        return _keys_at(schema["items"], defs, path[1:])
    keys = schema.get("properties", {})
    if not path:
        return list(keys)
    return _keys_at(keys.get(path[0]) or schema.get("additionalProperties") or {}, defs, path[1:])


def _place(texts: dict[Path, str], key: Sequence[str | int]) -> str:
    """The file and line of a key: wherever most of its names are written."""
    traces = {path: _trace(text, key) for path, text in texts.items()}
    path = max(traces, key=lambda path: len(traces[path]))
    return f"{path}, line {traces[path][-1]}" if traces[path] else str(path)


def _trace(text: str, path: Sequence[str | int]) -> list[int]:
    """The lines of a key's names, found by following them down the file."""
    lines, start = [], 0
    for name in path:
        pattern = re.compile(rf"""^[^#\n]*?(?<![\w-])({re.escape(str(name))})["' ]*[.=\]]""", re.M)
        found = pattern.search(text, start)
        if found:
            start = found.start()
            lines.append(text.count("\n", 0, found.start(1)) + 1)
    return lines
