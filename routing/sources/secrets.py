"""What settings take from the environment, and keeping it out of what people are shown."""

import json
import re
from collections.abc import Mapping
from urllib.parse import quote

from pydantic import JsonValue

from routing.errors import SetupError, did_you_mean
from routing.sources.settings import SECRETS

_INHERITED = ("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR")
_SHORTEST = 6  # Masking "1" or "true" wherever it occurs would garble a result.


class Secrets:
    """The variables that one action or server reads."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._masks: dict[str, str] = {}
        # A script can print the bot's own keys without being given them: they lie in `.env`.
        for name in environment.keys() & SECRETS:
            self.hide(environment[name], f"${{{name}}}")

    def inherited(self) -> dict[str, str]:
        """What every child gets."""
        return {name: self._environment[name] for name in _INHERITED if name in self._environment}

    def check_braces(self, text: str) -> None:
        """Refuse `$NAME` where no shell will expand it."""
        for name in self._environment.keys() & re.findall(r"\$([A-Z_]\w+)", text):
            raise SetupError(f"${name} would be sent as it stands. Write ${{{name}}}.")

    def read(self, name: str) -> str:
        if name in SECRETS:
            raise SetupError(
                f"{name} is one of the bot's own secrets, which are never passed on. "
                "Make a credential for this purpose, under another name."
            )
        value = self._environment.get(name, "")
        if len(value.splitlines()) < 2:  # A secret that was read from a file ends in a line break.
            value = value.strip()
        if not value:
            nearest = did_you_mean(name, self._environment.keys() - {name})
            raise SetupError(f"the variable {name} is not set. Add it to .env.{nearest}")
        self.hide(value, f"${{{name}}}")
        return value

    def hide(self, value: str, mask: str) -> None:
        # Line by line, because progress shows lines as they come.
        for line in map(str.strip, value.splitlines()):
            if len(line) >= _SHORTEST:
                escaped = json.dumps(line)[1:-1]
                forms = (line, quote(line, safe=""), escaped, escaped.replace("/", r"\/"))
                self._masks.update(dict.fromkeys(forms, mask))

    @property
    def longest(self) -> int:
        return max(map(len, self._masks), default=0)

    def mask(self, text: str) -> str:
        for secret in sorted(self._masks, key=len, reverse=True):
            text = text.replace(secret, self._masks[secret])
        return text

    def mask_all(self, value: JsonValue) -> JsonValue:
        match value:
            case str():
                return self.mask(value)
            case list():
                return [self.mask_all(item) for item in value]
            case dict():
                return {self.mask(key): self.mask_all(item) for key, item in value.items()}
        return value
