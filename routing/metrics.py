"""Counters. Label values come from fixed sets or the catalog, never from a message."""

from collections import Counter

Series = tuple[str, tuple[tuple[str, str], ...]]


class Metrics:
    def __init__(self) -> None:
        self.counts: Counter[Series] = Counter()

    def count(self, name: str, amount: int = 1, /, **labels: str) -> None:
        self.counts[name, tuple(labels.items())] += amount
