"""Keeps secrets out of what people are shown, and out of the logs."""

import json
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from html import escape
from urllib.parse import quote, quote_plus, unquote

from pydantic import JsonValue

_SHORTEST = 6  # Masking "1" or "true" wherever it occurs would garble a result.
_NAMED = (
    r"(?:password|passwd|pwd|token|secret|(?:api|access|account|private|secret)[_-]?key|[?&]sig)"
)
_PASSWORDS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # A URL's login ends at its last @ if the password holds one, and otherwise at its first.
        # Masking a password that is also the user's name, as in postgres:postgres, would tell it.
        r"://([^:/@\s]*):(?!\1@)(?P<found>\S+)@",
        r"://([^:/@\s]*):(?!\1@)(?P<found>[^@\s]+)@",
        r"://(?P<found>[^:/@\s]{20,})@",
        r"^[\w.-]+:(?P<found>\S+)@\w*[(/]",  # user:password@tcp(host)/database
        rf"""{_NAMED}=(?P<quote>['"])(?P<found>.+?)(?P=quote)""",
        rf"""{_NAMED}=(?P<found>[^&;\s]+)""",
    )
]
_JSON_PASSWORD = re.compile(rf'{_NAMED}"\s*:\s*("(?:[^"\\]|\\.)*")', re.IGNORECASE)
_CREDENTIAL = re.compile(r"(?:(?i:bearer|basic|token) |[\w.@-]+:)([^/\s]\S{7,})")
"""A value such as `Bearer token` or `user:password`."""


class Masker:
    """Replaces each secret that it has been told of, in its common encodings too."""

    def __init__(self) -> None:
        self._masks: dict[str, str] = {}

    def hide(self, secret: str, mask: str) -> None:
        """Hide a value whole, and any password inside it."""
        self._hide_lines(secret, mask)
        self.hide_passwords(secret)
        if credential := _CREDENTIAL.fullmatch(secret.strip()):
            self._hide_lines(credential[1], mask)

    def hide_passwords(self, text: str) -> None:
        """Hide those in a URL, a connection string such as `host=db password=…`, or JSON."""
        for password in _passwords(text):
            self._hide_lines(password, "(password)")

    def _hide_lines(self, secret: str, mask: str) -> None:
        # Line by line, because progress shows lines as they come.
        for line in map(str.strip, secret.splitlines()):
            if len(line) >= _SHORTEST:
                for form in _encodings(line):
                    self._masks.setdefault(form, mask)

    def including(self, secrets: Mapping[str, str]) -> "Masker":
        """A masker that also hides these values, such as one call's secret arguments, by name."""
        if not secrets:
            return self
        wider = Masker()
        wider._masks = dict(self._masks)
        for name, secret in secrets.items():
            wider.hide(secret, f"({name})")
        return wider

    @property
    def longest(self) -> int:
        return max(map(len, self._masks), default=0)

    def mask(self, text: str) -> str:
        if len(text) < _SHORTEST:
            return text
        return self._replace(text, self._present(text))

    def mask_all(self, value: JsonValue) -> JsonValue:
        """Mask every text, key and number. A value that holds no secret comes back as it is."""
        present = self._present("\0".join(_texts(value))) if self._masks else []
        return self._replace_all(value, present) if present else value

    def _present(self, text: str) -> list[str]:
        return sorted((form for form in self._masks if form in text), key=len, reverse=True)

    def _replace(self, text: str, forms: Iterable[str]) -> str:
        for form in forms:
            text = text.replace(form, self._masks[form])
        return text

    def _replace_all(self, value: JsonValue, forms: list[str]) -> JsonValue:
        match value:
            case str():
                return self._replace(value, forms)
            case int() if str(value) in forms:
                return self._masks[str(value)]
            case list():
                return [self._replace_all(item, forms) for item in value]
            case dict():
                return {
                    self._replace(key, forms): self._replace_all(item, forms)
                    for key, item in value.items()
                }
        return value


def _passwords(text: str) -> Iterator[str]:
    for pattern in _PASSWORDS:
        for match in pattern.finditer(text):
            yield match["found"]
            yield unquote(match["found"])
    for quoted in _JSON_PASSWORD.findall(text):
        with suppress(ValueError):
            yield json.loads(quoted, strict=False)


def _texts(value: JsonValue) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _texts(item)
    else:
        yield str(value)


def _encodings(secret: str) -> set[str]:
    data = secret.encode(errors="surrogateescape")
    in_json = json.dumps(secret)[1:-1]
    return {
        secret,
        quote(data),
        quote(data, safe=""),
        quote_plus(data),
        in_json,
        in_json.replace("/", r"\/"),
        json.dumps(secret, ensure_ascii=False)[1:-1],
        repr(secret)[1:-1],
        escape(secret),
        data.hex(),
        *_in_base64(data),
    }


def _in_base64(data: bytes) -> Iterator[str]:
    """Alone, and at each of its three alignments inside a longer text such as `user:password`."""
    yield b64encode(data).decode()
    for skipped in range(3):
        whole_groups = data[skipped : len(data) - (len(data) - skipped) % 3]
        text = b64encode(whole_groups).decode()
        if len(text) >= _SHORTEST:
            yield text
            yield text.replace("+", "-").replace("/", "_")
