"""What an action returned, as a bounded amount of JSON. Nothing past the bound is ever read."""

import asyncio
import dataclasses
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set, ValuesView
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, cast

from pydantic import BaseModel, JsonValue, RootModel
from pydantic_core import to_jsonable_python

from routing import limits

MOST_VALUES = 100_000
_DEEPEST = 32  # A structure can hold itself.
_LONGEST_SECRET = 20_000
_SHORT_TEXT = 10_000
# Not the loop's own threads: a result can be a generator that waits for a database.
_threads = ThreadPoolExecutor(limits.IN_FLIGHT, thread_name_prefix="result")


class Bounded(NamedTuple):
    value: JsonValue
    cut: bool
    """Whether this is only the result's start."""


async def bounded(result: Any, mask: Callable[[str], str] = str) -> Bounded:
    """Every text passes through `mask` before it is cut. Raises what a generator raises."""
    reader = _Reader(mask)
    is_short = isinstance(result, str) and len(result) < _SHORT_TEXT
    if is_short or result is None or isinstance(result, int | float):
        return Bounded(reader.read(result), reader.cut)
    try:
        value = await asyncio.get_running_loop().run_in_executor(_threads, reader.read, result)
    except asyncio.CancelledError:
        reader.cut = True  # Ends the thread at the generator's next item.
        raise
    return Bounded(value, reader.cut)


class _Reader:
    def __init__(self, mask: Callable[[str], str]) -> None:
        self._mask = mask
        self._bytes_left = limits.OUTPUT_BYTES
        self._values_left = MOST_VALUES
        self.cut = False

    def read(self, value: Any, depth: int = 0) -> JsonValue:
        self._values_left -= 1
        if depth > _DEEPEST:
            return "…"
        if type(value) is str:
            return self._text(value)
        if value is None or type(value) in (bool, int):
            self._bytes_left -= len(str(value))
            return cast(int | None, value)
        if isinstance(value, bytes | bytearray | memoryview):
            start = bytes(value[: limits.OUTPUT_BYTES + _LONGEST_SECRET + 1])
            return self._text(start.decode(errors="backslashreplace"))
        if (fields := _fields(value)) is not None:
            return self._record(fields, depth + 1)
        if isinstance(value, Sequence | Set | ValuesView | Iterator) and not isinstance(value, str):
            return self._list(value, depth + 1)
        simple = _simple(value)
        if isinstance(simple, float):
            self._bytes_left -= len(str(simple))
            return simple if math.isfinite(simple) else json.dumps(simple)
        return self.read(simple, depth + 1)

    def _text(self, text: str) -> str:
        room = max(self._bytes_left, 0)
        if len(text) > room + _LONGEST_SECRET:
            # A secret that the slice went through isn't masked, so the end is dropped.
            masked = self._mask(text[: room + _LONGEST_SECRET])[:-_LONGEST_SECRET]
            self.cut = True
        else:
            masked = self._mask(text)
        encoded = masked.encode(errors="replace")
        self._bytes_left -= len(encoded)
        if len(encoded) > room:
            self.cut = True
        return encoded[:room].decode(errors="ignore")

    def _is_full(self) -> bool:
        """Asked when there is another item to read."""
        if self._bytes_left <= 0 or self._values_left <= 0:
            self.cut = True
        return self.cut

    def _list(self, items: Iterable[Any], depth: int) -> list[JsonValue]:
        kept: list[JsonValue] = []
        for item in items:
            if self._is_full():
                break
            read = self.read(item, depth)
            # Half a row would look like a row with other values.
            if not self.cut or not kept:
                kept.append(read)
        return kept

    def _record(self, fields: Iterable[tuple[Any, Any]], depth: int) -> dict[str, JsonValue]:
        kept: dict[str, JsonValue] = {}
        for key, item in fields:
            if self._is_full():
                break
            name = self._text(key if type(key) is str else _key(key))
            kept[name] = self.read(item, depth)
        return kept


def _fields(value: Any) -> Iterable[tuple[Any, Any]] | None:
    if isinstance(value, Mapping):
        return value.items()
    if isinstance(value, type):
        return None
    if hasattr(value, "_asdict"):
        return dict(value._asdict()).items()
    if dataclasses.is_dataclass(value) and not hasattr(value, "__pydantic_serializer__"):
        return [(field.name, getattr(value, field.name)) for field in dataclasses.fields(value)]
    return None


def _simple(value: Any) -> Any:
    """Pydantic's form of a value, since a model's serializers may hide things; or else its text."""
    try:
        return to_jsonable_python(
            value, include=_start(value), fallback=str, inf_nan_mode="strings"
        )
    except (ValueError, RecursionError):
        return str(value)


def _start(value: Any) -> Any:
    """Pydantic's `include` for the start of each long list in a model. `None` is everything."""
    if isinstance(value, RootModel):
        return _start(value.root)
    if isinstance(value, BaseModel):
        starts = {name: _start(field) for name, field in value}
        if any(starts.values()):
            everything = dict.fromkeys([*starts, *type(value).model_computed_fields], True)
            return everything | {name: start for name, start in starts.items() if start}
    elif isinstance(value, list | tuple) and len(value) > MOST_VALUES:
        return set(range(MOST_VALUES))
    return None


def _key(key: Any) -> str:
    try:
        return str(next(iter(to_jsonable_python({key: None}, fallback=str))))
    except (ValueError, TypeError):
        return str(key)
