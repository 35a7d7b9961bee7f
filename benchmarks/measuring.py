"""Taking turns, and the table of results."""

import statistics
import time
from dataclasses import dataclass
from functools import partial

UNITS = {"ms": 1e3, "s": 1, "µs": 1e6, "/s": 1, "MB": 1e-6, "kB": 1e-3, "": 1}
HEADER = ("| Row | What | Measured | Beside | Ratio | Target |", "|---|---|--:|---|--:|---|")


@dataclass(frozen=True)
class Figure:
    """Values are in seconds, bytes or counts. A target bounds the ratio, or else the value."""

    what: str
    value: float
    unit: str
    beside: str = ""
    baseline: float | None = None
    at_most: float | None = None
    at_least: float | None = None

    def line(self, row):
        ratio = self.value / self.baseline if self.baseline else None
        beside = f"{self.beside}: {self._show(self.baseline)}" if ratio else ""
        cells = (f"`{row}`", self.what, self._show(self.value), beside)
        return f"| {' | '.join(cells)} | {_times(ratio) if ratio else ''} | {self._target(ratio)} |"

    def _show(self, value):
        return f"{_number(value * UNITS[self.unit])} {self.unit}".replace(" /", "/").strip()

    def _target(self, ratio):
        judged, show = (ratio, _times) if ratio else (self.value, self._show)
        if self.at_most:
            return f"≤ {show(self.at_most)}, {_verdict(judged <= self.at_most)}"
        if self.at_least:
            return f"≥ {show(self.at_least)}, {_verdict(judged >= self.at_least)}"
        return ""


def _number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _times(ratio):
    return f"{_number(ratio)}x"


def _verdict(met):
    return "met" if met else "**missed**"


async def in_turns(inputs, contenders):
    """Give each input to every contender, a different one first each time. Results are by name."""
    names = list(contenders)
    results = {name: [] for name in names}
    for turn, given in enumerate(inputs):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            results[name].append(await contenders[name](given))
    return results


async def seconds(work, *arguments):
    began = time.perf_counter()
    await work(*arguments)
    return time.perf_counter() - began


def medians(results):
    """The first turn only warms up."""
    return {name: statistics.median(taken[1:]) for name, taken in results.items()}


def p99(taken):
    return statistics.quantiles(taken, n=100, method="inclusive")[-1]


async def median_seconds(inputs, contenders):
    timed = {name: partial(seconds, work) for name, work in contenders.items()}
    return medians(await in_turns(inputs, timed))
