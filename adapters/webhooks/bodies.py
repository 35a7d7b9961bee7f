"""From a webhook's body to alerts. Only what a card or a button needs is kept, cut to size."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from urllib.parse import quote, urlsplit, urlunsplit

from pydantic import JsonValue, TypeAdapter, ValidationError
from pydantic_core import from_json

from adapters.webhooks.settings import AlertSettings
from routing.alerts import Alert, AlertValue
from routing.errors import SaysoError
from routing.masking import Masker
from routing.sources.paths import pick
from routing.text import clip

BODY_BYTES = 4_000_000
ALERTS_PER_BODY = 5_000
NESTING = 200
"""The parser's own limit."""
VALUE_CHARACTERS = 500
LINK_CHARACTERS = 1_000
_LABELS = 12
_FIRST_LABELS = ("severity", "priority", "cluster", "namespace", "job", "instance")
_LINKS = {"Source": "generatorURL", "Runbook": "annotations.runbook_url", "Graph": "panelURL"}
_SUMMARIES = ("annotations.summary", "annotations.description", "annotations.message")
_HOST = re.compile(r"(?:[a-z0-9_.-]{1,253}|\[[0-9a-f:.]+\])(?::\d{1,5})?")
_MOMENT = TypeAdapter(datetime)


class BodyError(SaysoError):
    """A body that yields no alerts. The message never quotes it."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


def too_large() -> BodyError:
    return BodyError(f"The body is over {BODY_BYTES:,} bytes.", 413)


def read_alerts(body: bytes, source: AlertSettings, masker: Masker) -> list[Alert]:
    """An event whose state neither fires nor resolves yields none."""
    if len(body) > BODY_BYTES:
        raise too_large()
    try:
        document = masker.mask_all(from_json(body))
    except ValueError as error:
        if "recursion limit" in str(error):
            raise BodyError(f"The body is nested more than {NESTING} deep.") from None
        raise BodyError("The body isn't JSON.") from None
    if source.format == "json":
        return _from_json(document, source)
    items = document.get("alerts") if isinstance(document, dict) else None
    if not isinstance(items, list):
        raise BodyError('The body has no list of alerts. For another sender, set format = "json".')
    if len(items) > ALERTS_PER_BODY:
        raise BodyError(f"The body has over {ALERTS_PER_BODY:,} alerts.", 413)
    return [_from_alertmanager(item, source) for item in items]


def _from_alertmanager(item: JsonValue, source: AlertSettings) -> Alert:
    labels = item.get("labels") if isinstance(item, dict) else None
    if not isinstance(labels, dict):
        raise BodyError("An alert in the body has no labels.")
    firing = pick(item, "status") != "resolved"
    summaries = (source.summary,) if source.summary else _SUMMARIES
    return Alert(
        key=_key(labels),
        title=_title(item, source.title or ("labels.alertname",)),
        firing=firing,
        since=_moment(pick(item, "startsAt")),
        ended=None if firing else _moment(pick(item, "endsAt")),
        summary=next(filter(None, (_text(pick(item, path), 500) for path in summaries)), ""),
        labels=_labels(item, source, labels),
        links=_links(item, _LINKS | ({"Source": source.link} if source.link else {})),
        values=_values(item, source),
    )


def _from_json(document: JsonValue, source: AlertSettings) -> list[Alert]:
    state = _text(_at(document, source.state), 100).casefold()
    resolved = state in map(str.casefold, source.resolved)
    if source.firing and not resolved and state not in map(str.casefold, source.firing):
        return []
    key = [pick(document, path) for path in source.key]
    if all(part in (None, "") for part in key):
        raise BodyError(f"The body has nothing at {', '.join(source.key)}, the source's key.")
    alert = Alert(
        key=_key(key),
        title=_title(document, source.title),
        firing=not resolved,
        since=_moment(_at(document, source.since)),
        summary=_text(_at(document, source.summary), 500),
        labels=_labels(document, source, {}),
        links=_links(document, {"Source": source.link} if source.link else {}),
        values=_values(document, source),
    )
    return [alert]


def _at(item: JsonValue, path: str | None) -> JsonValue:
    return None if path is None else pick(item, path)


def _key(identity: JsonValue) -> str:
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()


def _scalar(value: JsonValue) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value) if isinstance(value, int | float) else ""


def _text(value: JsonValue, limit: int) -> str:
    """On one line, so that it can't pass for more of the card."""
    return clip(" ".join(_scalar(value)[: limit * 4].split()), limit)


def _title(item: JsonValue, paths: Iterable[str]) -> str:
    parts = filter(None, (_text(pick(item, path), 150) for path in paths))
    return clip(" · ".join(parts), 150) or "(no title)"


def _moment(value: JsonValue) -> float | None:
    """From ISO 8601 or a Unix time. Go writes the year 1 for no time at all."""
    try:
        moment = _MOMENT.validate_python(value)
    except ValidationError:
        return None
    if not 2000 <= moment.year < 2100:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _labels(
    item: JsonValue, source: AlertSettings, own: Mapping[str, JsonValue]
) -> tuple[tuple[str, str], ...]:
    """Those that the settings pick; or else the alert's own, less what the card already shows."""
    if source.labels is not None:
        picked = {name: pick(item, path) for name, path in source.labels.items()}
    else:
        shown = {"labels.alertname", *source.values.values()}
        names = [name for name in _FIRST_LABELS if name in own] + [*own][: _LABELS * 4]
        picked = {n: own[n] for n in names if f"labels.{n}" not in shown and n[:2] != "__"}
    pairs = [(_text(name, 40), _text(value, 100)) for name, value in picked.items()]
    return tuple((name, value) for name, value in pairs if value)[:_LABELS]


def _values(item: JsonValue, source: AlertSettings) -> dict[str, AlertValue]:
    """Never cut, since part of a name may be another's: one that is too long counts as missing."""
    values: dict[str, AlertValue] = {}
    for name, path in source.values.items():
        found = pick(item, path)
        value = tuple(map(_scalar, found)) if isinstance(found, list) else _scalar(found)
        if all(value) and 0 < len("".join(value)) <= VALUE_CHARACTERS:
            values[name] = value
    return values


def _links(item: JsonValue, paths: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    links = ((name, safe_url(_scalar(pick(item, path)))) for name, path in paths.items())
    return tuple((name, url) for name, url in links if url)


def safe_url(text: str) -> str:
    """An address that a browser reads as we do, with its host in ASCII; or else nothing."""
    try:
        parts = urlsplit(text[: LINK_CHARACTERS + 1].strip())
        host = parts.netloc.encode("idna").decode().lower()
    except ValueError:
        return ""
    if parts.scheme not in ("http", "https") or not _HOST.fullmatch(host):
        return ""
    path, query, fragment = (quote(part, safe="%/?=&+,:;@!$~") for part in parts[2:])
    whole = urlunsplit((parts.scheme, host, path, query, fragment))
    if max(len(whole), len(text)) <= LINK_CHARACTERS:
        return whole
    # A query that has been cut short would show something else, so it goes altogether.
    is_path_whole = bool(query or fragment) and len(path) < LINK_CHARACTERS // 2
    return urlunsplit((parts.scheme, host, path if is_path_whole else "", "", ""))
