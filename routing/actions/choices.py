"""Live lists of valid values."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import structlog
from pydantic import JsonValue

from routing.errors import ActionError, InvalidValueError
from routing.text import visible

log = structlog.get_logger()
LOOKUP_SECONDS = 10
KEPT_LISTS = 100


@dataclass(frozen=True)
class Labelled:
    """A live value that people know by its label. The action gets the value."""

    label: str
    value: str | int


Listing = Iterable[str | Labelled]


@dataclass(frozen=True)
class Choices:
    """`Annotated[str, Choices(list_services)]` limits a parameter to what the function returns.

    The function gets those of the action's earlier arguments that it requires by name.
    """

    source: Callable[..., Listing | Awaitable[Listing]]
    cache_seconds: float = 30


class ValueList:
    """One reading of a live list. People type and see `values`, and a call stores one of them."""

    def __init__(self, listing: Iterable[Any]) -> None:
        entries = list(listing)
        # A record's text would be offered to people whole, and a string's letters one by one.
        plain = all(isinstance(entry, str | int | Labelled) for entry in entries)
        if isinstance(listing, str | bytes) or not plain:
            raise ActionError("The function should return a list of names, each a string.")
        self.sent = _by_label(entries)
        """What the action gets for each of `values`."""
        self.values = tuple(self.sent)
        self.labelled = any(isinstance(entry, Labelled) for entry in entries)
        self._labels = {str(value): label for label, value in self.sent.items()}
        self._words = [_words(value) for value in self.values]

    def __contains__(self, value: object) -> bool:
        return isinstance(value, str) and value in self.sent

    def find(self, text: str) -> str | None:
        """The entry that the text names exactly, by its label or else by the value behind it."""
        if text in self.sent:
            return text
        return self._labels.get(text)

    def entries(self, labels: Iterable[str]) -> dict[str, JsonValue]:
        """The values behind those of the labels that are listed; none if it has plain names."""
        return {label: self.sent[label] for label in labels if self.labelled and label in self}

    def nearest(self, text: str, limit: int = 5) -> list[tuple[str, float]]:
        """The values most like the text, best first, each with a likeness from 0 to 100."""
        from rapidfuzz import fuzz, process

        words = _words(text)
        found = process.extract(words, self._words, scorer=fuzz.WRatio, limit=limit * 4)
        scored = [(self.values[i], (score + fuzz.ratio(words, v)) / 2) for v, score, i in found]
        return sorted(scored, key=lambda pair: -pair[1])[:limit]


def _by_label(entries: Iterable[str | int | Labelled]) -> dict[str, str | int]:
    """A label that several values share names none of them: each gets its value as a suffix."""
    pairs = dict.fromkeys(map(_pair, entries))
    uses = Counter(label for label, _ in pairs)
    named = [(label if uses[label] == 1 else f"{label} ({value})", value) for label, value in pairs]
    # Whoever can name an entry could copy another's suffix, to be chosen in its place.
    uses = Counter(label for label, _ in named)
    return {label: value for label, value in named if uses[label] == 1}


def _pair(entry: str | int | Labelled) -> tuple[str, str | int]:
    if not isinstance(entry, Labelled):
        return str(entry), str(entry)
    label = visible(" ".join(str(entry.label).split()))
    return label or str(entry.value), entry.value


def _words(text: str) -> str:
    return "".join(c if c.isalnum() else " " for c in text.casefold())


Fetch = Callable[[Mapping[str, Any]], Awaitable[Iterable[Any]]]


class LiveValues:
    """A list that is looked up when needed; concurrent readers share one look-up.

    `needs` names the arguments that the list depends on. `fetch` gets their loaded values.
    """

    def __init__(
        self,
        fetch: Fetch,
        cache_seconds: float,
        needs: Iterable[str] = (),
        *,
        default_is_label: bool = False,
    ) -> None:
        self.needs = tuple(needs)
        self.default_is_label = default_is_label
        self._fetch = fetch
        self._cache_seconds = cache_seconds
        self._lookups: dict[str, _Lookup] = {}

    async def get(self, given: Mapping[str, Any] = {}, *, fresh: bool = False) -> ValueList:
        for name in self.needs:
            if name not in given:
                raise InvalidValueError(f"it depends on {name}, which is needed first")
        key = repr([given[name] for name in self.needs])
        lookup = self._lookups.pop(key, None)
        if lookup is None or lookup.is_stale(fresh):
            lookup = _Lookup(self._fetch, given, self._cache_seconds)
        self._lookups[key] = lookup
        self._forget_oldest()
        listed = await asyncio.shield(lookup.task)
        if listed is None:
            raise InvalidValueError("its valid values couldn't be looked up; try again")
        return listed

    async def close(self) -> None:
        """End look-ups that nobody waits for any more, and any process that they started."""
        tasks = [lookup.task for lookup in self._lookups.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _forget_oldest(self) -> None:
        for key in list(self._lookups)[:-KEPT_LISTS]:
            if self._lookups[key].task.done():
                del self._lookups[key]


class _Lookup:
    def __init__(self, fetch: Fetch, given: Mapping[str, Any], cache_seconds: float) -> None:
        self._good_until = 0.0
        self.task = asyncio.create_task(self._run(fetch, given, cache_seconds))

    def is_stale(self, fresh: bool) -> bool:
        return self.task.done() and (fresh or time.monotonic() >= self._good_until)

    async def _run(
        self, fetch: Fetch, given: Mapping[str, Any], cache_seconds: float
    ) -> ValueList | None:
        try:
            async with asyncio.timeout(LOOKUP_SECONDS):
                listed = await asyncio.to_thread(ValueList, await fetch(given))
        except (ActionError, InvalidValueError) as error:
            log.warning("choices.failed", reason=str(error))
            return None
        except Exception:
            log.exception("choices.failed")
            return None
        self._good_until = time.monotonic() + cache_seconds
        return listed
