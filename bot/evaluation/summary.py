"""A suite's results, for people."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence

from pydantic import JsonValue
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from bot.evaluation.measures import (
    Result,
    Share,
    by_kind,
    calibration,
    confusions,
    measures,
    near_misses,
    supported_threshold,
    worst,
)
from routing.text import visible

ROWS = 10
NEAR_MISSES = 100
PRECISIONS = {"min-confidence": 0.95, "auto-confidence": 0.99}


def thresholds(results: Sequence[Result]) -> dict[str, float | None]:
    calls = [(result.confidence, result.exact) for result in results if result.is_call]
    levels = {name: supported_threshold(calls, share) for name, share in PRECISIONS.items()}
    # A classifier is as sure of "refund half of 7" as of "refund 7"; ordinary cases can't show it.
    if levels["auto-confidence"] and near_misses(results) < NEAR_MISSES:
        levels["auto-confidence"] = None
    return levels


def summary(results: Sequence[Result]) -> Iterator[RenderableType]:
    rows = [(name, *_cells(share)) for name, share in measures(results).items()]
    yield _table("Measures", ("measure", "share", "cases"), rows)
    if kinds := by_kind(results):
        rows = [(kind, *_cells(share)) for kind, share in kinds.items()]
        yield _table("Kinds", ("kind", "right", "cases"), rows)
    if pairs := confusions(results).most_common(ROWS):
        rows = [(*pair, str(count)) for pair, count in pairs]
        yield _table("Confused actions", ("meant", "understood", "cases"), rows)
    if misses := worst(results)[:ROWS]:
        yield _table("Worst misses", ("message", "meant", "understood"), map(_miss, misses))
    rows = [
        (f"{low:.2f} to {high:.2f}", *_cells(share))
        for (low, high), share in calibration(results).items()
        if share.total
    ]
    yield _table("Calibration", ("confidence", "exact", "calls"), rows)
    rows = [
        (name, f"{level:g}" if level else "none", f"{PRECISIONS[name]:.0%}")
        for name, level in thresholds(results).items()
    ]
    yield _table("Thresholds that these cases support", ("setting", "from", "exact"), rows)
    if (found := near_misses(results)) < NEAR_MISSES:
        yield Text(
            f"An auto-confidence needs {NEAR_MISSES} near misses: cases that may run nothing, yet "
            f"are a few words from another that does. These cases have {found}."
        )


def _cells(share: Share) -> tuple[str, str]:
    return "-" if share.value is None else f"{share.value:.1%}", f"{share.count} of {share.total}"


def _call(action: str, arguments: Mapping[str, JsonValue]) -> str:
    stated = {name: value for name, value in arguments.items() if value not in (None, [])}
    values = (f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in stated.items())
    return " ".join([action, *values])


def _miss(result: Result) -> tuple[str, str, str]:
    case, prediction = result.case, result.prediction
    meant = "; ".join(
        _call(call.action, {name: values[0] for name, values in call.arguments.items()})
        for call in case.calls
    )
    understood = "; ".join(_call(call["action"], call["arguments"]) for call in prediction.calls)
    sureness = f"({prediction.status}, {result.confidence:.2f})"
    return case.text, meant or "nothing", f"{understood or 'nothing'} {sureness}"


def _table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    table = Table(*headings, title=title, title_justify="left", min_width=len(title))
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*(Text(visible(cell)) for cell in row))
    return table
