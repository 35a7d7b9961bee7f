"""Paths into JSON, such as `data.result[0].value[1] | round 3`."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache, partial

from pydantic import JsonValue

Step = str | int
Format = Callable[[float], str]

_STEP = re.compile(r'\[(?P<index>-?\d+)\]|\["(?P<quoted>[^"]*)"\]|(?P<key>[^.\[\]]+)')
_LAST_SECOND = 10**11  # In the year 5138. A later time is in milliseconds, or in smaller units.


@lru_cache(maxsize=4096)
def parse(path: str) -> tuple[tuple[Step, ...], Format | None]:
    """The steps, and how to write the number at their end. Raises `ValueError`."""
    keys, bar, name = f" {path}".partition(" | ")
    return _steps(keys.strip()), _format(name.strip()) if bar else None


def _steps(keys: str) -> tuple[Step, ...]:
    steps: list[Step] = []
    rest = keys
    while rest:
        match = _STEP.match(rest)
        if match is None or keys.startswith("$."):
            raise ValueError("it should be keys and indexes, such as data.items[0].name")
        steps.append(int(match["index"]) if match["index"] else match["key"] or match["quoted"])
        rest = rest[match.end() :].removeprefix(".")
    return tuple(steps)


def _format(name: str) -> Format:
    if name == "time":
        return _unix_time
    match = re.fullmatch(r"round(?: +(\d))?", name)
    if match is None:
        raise ValueError("after | write time, or round and a number of decimals such as round 2")
    return partial(_rounded, int(match[1] or 0))


def _rounded(decimals: int, number: float) -> str:
    return f"{number:z.{decimals}f}"


def _unix_time(number: float) -> str:
    while abs(number) > _LAST_SECOND:
        number /= 1000
    return f"{datetime.fromtimestamp(number, UTC):%Y-%m-%d %H:%M:%S} UTC"


def pick(value: JsonValue, path: str) -> JsonValue:
    """What the path leads to, or `None`. At a list, a key is followed in every item."""
    steps, write = parse(path)
    found = _follow(value, steps)
    return _written(found, write) if write else found


def meets(entry: JsonValue, conditions: Mapping[str, Sequence[JsonValue]]) -> bool:
    """Whether each path leads to one of its values, or to a list that holds one."""
    for path, wanted in conditions.items():
        found = pick(entry, path)
        if not any(each in wanted for each in (found if isinstance(found, list) else [found])):
            return False
    return True


def columns(value: JsonValue, fields: Mapping[str, str]) -> JsonValue:
    """A record, or each of a list of them, with only these paths, under their labels."""
    if isinstance(value, list) and not _is_row(value, fields):
        return [columns(item, fields) for item in value]
    return {label: pick(value, path) for label, path in fields.items()}


def _is_row(items: list[JsonValue], fields: Mapping[str, str]) -> bool:
    """Whether the list is itself a record, whose fields go by index."""
    by_index = any(path.startswith("[") and path[1] != '"' for path in fields.values())
    return by_index and bool(items) and not all(isinstance(item, list) for item in items)


def _follow(value: JsonValue, steps: Sequence[Step]) -> JsonValue:
    if not steps:
        return value
    step, rest = steps[0], steps[1:]
    if isinstance(value, dict):
        return _follow(value.get(step), rest) if isinstance(step, str) else None
    if not isinstance(value, list):
        return None
    if isinstance(step, int):
        return _follow(value[step], rest) if -len(value) <= step < len(value) else None
    found = [_follow(item, steps) for item in value]
    if found and all(item is None for item in found):
        return None
    return [each for item in found for each in (item if isinstance(item, list) else [item])]


def _written(value: JsonValue, write: Format) -> JsonValue:
    """Numbers are often sent as text. Anything that is no number stays as it is."""
    if isinstance(value, list):
        return [_written(item, write) for item in value]
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return value
    try:
        number = float(value)
        return write(number) if math.isfinite(number) else value
    except (ValueError, OverflowError):
        return value
