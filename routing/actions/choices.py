"""Live lists of valid values."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any

import structlog

from routing.errors import ActionError, InvalidValueError

log = structlog.get_logger()
LOOKUP_SECONDS = 10


@dataclass(frozen=True)
class Choices:
    """`Annotated[str, Choices(list_services)]` limits a parameter to what the function returns."""

    source: Callable[..., Iterable[str] | Awaitable[Iterable[str]]]
    cache_seconds: float = 30


class ValueList:
    """One reading of a live list."""

    def __init__(self, values: Iterable[Any]) -> None:
        names = list(values)
        # A record's text would be offered to people whole, and a string's letters one by one.
        if isinstance(values, str | bytes) or not all(isinstance(v, str | int) for v in names):
            raise ActionError("The function should return a list of names, each a string.")
        self.values = tuple(dict.fromkeys(map(str, names)))
        self._members = frozenset(self.values)
        self._words = [_words(value) for value in self.values]

    def __contains__(self, value: object) -> bool:
        return value in self._members

    def nearest(self, text: str, limit: int = 5) -> list[tuple[str, float]]:
        """The values most like the text, best first, each with a likeness from 0 to 100."""
        from rapidfuzz import fuzz, process

        words = _words(text)
        found = process.extract(words, self._words, scorer=fuzz.WRatio, limit=limit * 4)
        scored = [(self.values[i], (score + fuzz.ratio(words, v)) / 2) for v, score, i in found]
        return sorted(scored, key=lambda pair: -pair[1])[:limit]


def _words(text: str) -> str:
    return "".join(c if c.isalnum() else " " for c in text.casefold())


class LiveValues:
    """A list that is looked up when needed; concurrent readers share one look-up."""

    def __init__(self, fetch: Callable[[], Awaitable[Iterable[Any]]], cache_seconds: float) -> None:
        self._fetch = fetch
        self._cache_seconds = cache_seconds
        self._lookup: asyncio.Task[ValueList | None] | None = None
        self._good_until = 0.0

    async def get(self, *, fresh: bool = False) -> ValueList:
        stale = fresh or time.monotonic() >= self._good_until
        if self._lookup is None or (self._lookup.done() and stale):
            self._lookup = asyncio.create_task(self._look_up())
        listed = await asyncio.shield(self._lookup)
        if listed is None:
            raise InvalidValueError("its valid values couldn't be looked up; try again")
        return listed

    async def close(self) -> None:
        """End a look-up that nobody waits for any more, and any process that it started."""
        if self._lookup:
            self._lookup.cancel()
            await asyncio.wait([self._lookup])

    async def _look_up(self) -> ValueList | None:
        self._good_until = 0.0
        try:
            async with asyncio.timeout(LOOKUP_SECONDS):
                listed = await asyncio.to_thread(ValueList, await self._fetch())
        except ActionError as error:
            log.warning("choices.failed", reason=str(error))
            return None
        except Exception:
            log.exception("choices.failed")
            return None
        self._good_until = time.monotonic() + self._cache_seconds
        return listed
