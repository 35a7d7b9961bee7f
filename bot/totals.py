"""The counters of all of a bot's processes, added up in Redis for `sayso metrics`."""

import asyncio
from collections import Counter

from routing.metrics import Metrics, Series
from routing.store.connection import Store

_KEPT_SECONDS = 30 * 86_400


def _name(series: Series) -> str:
    name, labels = series
    return " ".join([name, *(f"{label}={value}" for label, value in labels if value)])


class Totals:
    def __init__(self, store: Store, metrics: Metrics) -> None:
        self._store = store
        self._metrics = metrics
        self._sent: Counter[Series] = Counter()

    async def flush(self) -> None:
        key, counts = self._store.key("metrics"), self._metrics.counts.copy()
        if gained := counts - self._sent:
            adds = (self._store.call("HINCRBY", key, _name(s), n) for s, n in gained.items())
            await asyncio.gather(*adds, self._store.call("EXPIRE", key, _KEPT_SECONDS))
            self._sent = counts

    async def read(self) -> dict[str, int]:
        totals = await self._store.call("HGETALL", self._store.key("metrics"))
        return {
            name.decode(): int(count)
            for name, count in sorted(zip(totals[::2], totals[1::2], strict=True))
        }
