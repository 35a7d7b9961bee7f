"""Reads a document from a file or an address, as JSON or YAML, in bounded time and memory."""

import json
import re
from pathlib import Path
from typing import Any

import httpx
import yaml

from routing.errors import SetupError
from routing.schemas.reader import Schema, listed, table

MOST_BYTES = 50_000_000
_DEEPEST = 100
_MOST_ALIASED = 20_000_000
_FETCH_SECONDS = 30
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_ESCAPE = re.compile(
    r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(?P<half>ud[89a-f][0-9a-f]{2}))", re.IGNORECASE
)
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,300}")
_DECIMAL = re.compile(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?")


def read(source: str) -> Schema:
    is_address = source.lower().startswith(("http://", "https://"))
    content = _fetch(source) if is_address else _open(Path(source))
    if len(content) > MOST_BYTES:
        raise SetupError(f"The document is over {MOST_BYTES:,} bytes.")
    document = table(parse(content))
    version = str(document.get("openapi") or document.get("swagger"))
    if not re.match(r"3\b" if "openapi" in document else r"2\b", version):
        raise SetupError(
            "This is no OpenAPI 3 or Swagger 2.0 document: it has neither `openapi: 3.x` nor "
            "`swagger: '2.0'` at its top."
        )
    return document


def _open(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MOST_BYTES + 1)
    except OSError as error:
        raise SetupError(f"{path} can't be read: {error.strerror}.") from None


def _fetch(address: str) -> bytes:
    content = bytearray()
    # Uncompressed, because httpx would expand each chunk whole, however large it became.
    headers = {"Accept-Encoding": "identity", "User-Agent": "sayso"}
    try:
        with httpx.stream("GET", address, headers=headers, timeout=_FETCH_SECONDS) as response:
            if response.is_redirect:
                raise SetupError(
                    f"The address redirects to {response.headers.get('Location')}. "
                    "If you trust that one, give it instead."
                )
            if not response.is_success:
                raise SetupError(
                    f"The address answered with HTTP {response.status_code}. If it needs a login, "
                    "save the document to a file and import that."
                )
            for chunk in response.iter_raw():
                content += chunk
                if len(content) > MOST_BYTES:
                    break
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise SetupError(f"The document couldn't be fetched: {error}") from None
    return bytes(content)


def parse(content: bytes) -> Any:
    try:
        text = content.decode(json.detect_encoding(content))  # Also drops a byte order mark.
    except UnicodeDecodeError as error:
        raise SetupError(f"The document isn't UTF-8, from byte {error.start:,}.") from None
    fault = ""
    if text.lstrip().startswith("{"):
        try:
            return json.loads(_ESCAPE.sub(_whole, text))
        except (ValueError, RecursionError) as error:
            fault = str(error)  # It may yet be YAML, which can start the same way.
    try:
        return _from_yaml(text)
    except yaml.YAMLError as error:
        fault = fault or " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise SetupError(f"The document is neither JSON nor YAML: {fault}") from None


def _whole(escape: re.Match[str]) -> str:
    """JSON can escape half a character, which no file can hold."""
    return "\ufffd" if escape["half"] else escape[0]


class _Decimal(float):
    """Keeps its spelling, for where `1.10` turns out to be a version."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __str__(self) -> str:
        return self._text


def _scalar(event: yaml.ScalarEvent) -> Any:
    """As YAML 1.2, which OpenAPI asks for: `on`, `no`, `12:30` and dates are text."""
    if event.style or event.tag == "tag:yaml.org,2002:str":
        return event.value
    if _INTEGER.fullmatch(event.value):
        return int(event.value)
    if _DECIMAL.fullmatch(event.value):
        return _Decimal(event.value)
    return _WORDS.get(event.value.lower(), event.value)


def _from_yaml(text: str) -> Any:
    """From the parser's events: PyYAML's loaders read YAML 1.1, and bound no nesting or alias."""
    events = yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    anchors: dict[str | None, tuple[Any, int]] = {}
    size = 0  # About what the text would take with each alias written out.

    def value(event: Any, depth: int, *, is_key: bool = False) -> Any:
        nonlocal size
        before = size
        if depth > _DEEPEST:
            raise SetupError(f"The document is nested more than {_DEEPEST} deep.")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise SetupError(f"The alias *{event.anchor} comes before the end of its anchor.")
            found, aliased = anchors[event.anchor]
            size += aliased
            if size > len(text) + _MOST_ALIASED:
                raise SetupError(f"The document's aliases add over {_MOST_ALIASED:,} bytes.")
            return found
        size += 1
        if isinstance(event, yaml.ScalarEvent):
            size += len(event.value)
            found = event.value if is_key else _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            found = []
            while not isinstance(item := next(events), yaml.SequenceEndEvent):
                found.append(value(item, depth + 1))
        else:
            found = {}
            while not isinstance(item := next(events), yaml.MappingEndEvent):
                key = str(value(item, depth + 1, is_key=True))
                found[key] = value(next(events), depth + 1)
            if "<<" in found:
                merged = found.pop("<<")
                for other in listed(merged) or [merged]:
                    found = table(other) | found
        if event.anchor:
            anchors[event.anchor] = (found, size - before)
        return found

    for event in events:
        if isinstance(event, yaml.NodeEvent):
            return value(event, 0)
    return None
