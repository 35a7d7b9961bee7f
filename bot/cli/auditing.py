"""`sayso audit`."""

from collections.abc import Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from bot.app import open_bot
from bot.cli.session import Session
from routing.errors import (
    InvalidValueError,
    SetupError,
    StoreError,
    UnreadableRecordError,
    did_you_mean,
)
from routing.store.audit import OUTCOMES, Audit, Entry
from routing.times.durations import parse_duration

_COLUMNS = (
    "time",
    "request",
    "outcome",
    "action",
    "principal",
    "by",
    "approvers",
    "cause",
    "arguments",
)


@dataclass(frozen=True)
class Query:
    equal: Mapping[str, str | None]
    since: str | None
    until: str | None
    limit: int
    arguments: bool


async def show(session: Session, query: Query) -> None:
    if (outcome := query.equal["outcome"]) and outcome not in OUTCOMES:
        raise SetupError(
            f"An outcome is one of {', '.join(OUTCOMES)}.{did_you_mean(outcome, OUTCOMES)}"
        )
    zone = ZoneInfo(session.config.settings.routing.timezone)
    since, until = _moment(query.since, zone), _moment(query.until, zone)
    rows, count = [], 0
    async with open_bot(session.config, with_actions=False) as bot:
        with suppress(StoreError):  # A Redis that is full can still be read.
            await bot.tidy()
            if any(query.equal.values()):
                await bot.audit.index()
        found = bot.audit.search(since=since, until=until, seconds=None, **query.equal)
        async with aclosing(found):
            async for at, entry in found:
                row = _row(datetime.fromtimestamp(at, zone), entry)
                if query.arguments:
                    row["arguments"] = _arguments(bot.audit, entry)
                if session.as_json:
                    session.emit(row)
                else:
                    rows.append({name: row[name] or None for name in _COLUMNS if name in row})
                if (count := count + 1) == query.limit:
                    break
    if not session.as_json:
        session.table("entries", rows, "No entry matches.")
        if count == query.limit > 0:
            session.say(f"These are the newest {count}. --limit 0 shows all.")


def _row(time: datetime, entry: Entry) -> dict[str, Any]:
    row = {"time": time.isoformat(timespec="seconds"), **vars(entry)}
    del row["sealed"], row["version"]
    return row


def _arguments(audit: Audit, entry: Entry) -> object:
    try:
        return audit.arguments(entry)
    except UnreadableRecordError as error:
        return str(error)


def _moment(text: str | None, zone: ZoneInfo) -> float | None:
    if text is None:
        return None
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
    with suppress(InvalidValueError, OverflowError):
        return (datetime.now(UTC) - parse_duration(text.removesuffix(" ago"))).timestamp()
    raise SetupError(
        f"{text!r} isn't a time. Write it like 2h, 7d, 2027-03-04 or 2027-03-04T09:00."
    )
