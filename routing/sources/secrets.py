"""What settings take from the environment, and which values are secrets."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from routing.errors import SetupError, did_you_mean
from routing.masking import Masker
from routing.sources.templates import MARK

_INHERITED = ("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR")
_SECRET_NAME = re.compile(
    r"(?:token|secret|passw(?:or)?d|passphrase|[_-]pass|[_-]pwd|credentials|authorization|cookie"
    r"|(?P<key>(?:api|[_-])key(?:_base)?))s?(?:_\d+)?$",
    re.IGNORECASE,
)
_PLACE_NAME = re.compile(
    r"(?:\w+_)?(?:PROFILE|REGION|ZONE|NAMESPACE|CLUSTER|PROJECT|ENV(?:IRONMENT)?)"
)
_SHORTEST_KEY = 12  # PROJECT_KEY=PLATFORM is no secret.


class Secrets(Masker):
    """The environment, and a masker for every secret that is in it or was read from it."""

    def __init__(self, environment: Mapping[str, str], own: Collection[str] = ()) -> None:
        """`own` names the bot's own variables, which are never passed on."""
        super().__init__()
        self._environment = environment
        self._own = own
        # An action can print a secret without being given it: they all lie in `.env`.
        for name, value in environment.items():
            if name in own or _is_named_as_secret(name, value):
                self.hide(value, f"${{{name}}}")
            else:
                self.hide_passwords(value)

    def hide_written(self, settings: Any, table: str = "", key: str = "") -> None:
        """Hide each variable that the settings name, and the secrets written out in them."""
        if isinstance(settings, dict):
            for name, item in settings.items():
                self.hide_written(item, key, name)
        elif isinstance(settings, list | tuple):
            for item in settings:
                self.hide_written(item, table, key)
        elif isinstance(settings, str) and MARK.search(settings):
            for mark in MARK.finditer(settings):
                self._hide_variable(mark["secret"] or "")
            self.hide_passwords(MARK.sub(" ", settings))
        elif isinstance(settings, str) and key not in ("description", "examples"):
            self.hide_passwords(settings)
            can_hold_one = table in ("headers", "query", "environment") or key in (
                "password",
                "secret",
            )
            if can_hold_one and _is_named_as_secret(key, settings):
                self.hide(re.sub(r"^\w+ (?=\S+$)", "", settings), f"({key})")  # Less "Bearer".

    def inherited(self) -> dict[str, str]:
        """What every child gets."""
        return {name: self._environment[name] for name in _INHERITED if name in self._environment}

    def check_braces(self, text: str) -> None:
        """Refuse `$NAME` where no shell will expand it."""
        for name in self._environment.keys() & re.findall(r"\$([A-Z_]\w+)", text):
            raise SetupError(f"${name} would be sent as it stands. Write ${{{name}}}.")

    def read(self, name: str) -> str:
        if name in self._own:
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
        self._hide_variable(name)
        return value

    def _hide_variable(self, name: str) -> None:
        value = self._environment.get(name, "")
        # With AWS_PROFILE=production masked, no action could say that word.
        names_a_place = _PLACE_NAME.fullmatch(name) and re.fullmatch(r"[\w.-]+", value)
        if name not in _INHERITED and not names_a_place:
            self.hide(value, f"${{{name}}}")


def _is_named_as_secret(name: str, value: str) -> bool:
    match = _SECRET_NAME.search(name)
    return match is not None and (not match["key"] or len(value) >= _SHORTEST_KEY)
