"""Finding `sayso.toml`, and reading the `.env` beside it."""

import io
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import platformdirs
from dotenv.parser import Binding, parse_stream
from dotenv.variables import Variable, parse_variables

from bot.embedded import state
from bot.settings import Settings
from bot.settings_file import read_settings, read_text
from routing.errors import SetupError

FILE = "sayso.toml"
DEMO = Path(__file__).with_name("demo") / FILE


def variable(name: str) -> str | None:
    """An environment variable. Blank is unset, and a secret file's last line break is dropped."""
    return os.environ.get(name, "").strip() or None


def state_folder(name: str = "") -> Path:
    chosen = variable("SAYSO_STATE_DIR")
    return Path(chosen or platformdirs.user_state_path("sayso")).expanduser().absolute() / name


@dataclass(frozen=True)
class Config:
    path: Path
    settings: Settings
    aliases: tuple[Path, ...] = ()
    """Paths that lead to the settings through a link, which a deployment may move."""

    @property
    def is_demo(self) -> bool:
        return self.path == DEMO

    @property
    def folder(self) -> Path:
        return self.path.parent

    @cached_property
    def state(self) -> Path:
        """The embedded server's folder."""
        if self.is_demo:
            return state_folder("demo")
        root = state_folder()
        with state.using(root):
            if variable("SAYSO_STATE_DIR"):
                state.check_not_left_behind(root, self.path, self.aliases)
                return root
            return state.find(root, self.path, self.aliases, self.settings.routing.allowed_actions)

    def keep_state(self) -> None:
        """Have every path to these settings lead to `state` from now on."""
        if not self.is_demo and not variable("SAYSO_STATE_DIR"):
            with state.using(self.state):
                state.register(state_folder(), self.state, [*self.aliases, self.path])

    @property
    def redis_url(self) -> str | None:
        return None if self.is_demo else variable("REDIS_URL")

    @property
    def store_name(self) -> str:
        """Which state a command acts on, without any password."""
        if url := self.redis_url:
            return f"Redis at {url.partition('?')[0].rpartition('@')[2]}"
        return "the demo" if self.is_demo else f"the embedded server in {self.state}"


def load(chosen: Path | None) -> Config:
    """Read the settings, or else the demo's, and add the `.env` beside them to the environment."""
    path = chosen or Path(FILE)
    if path.is_dir():
        path /= FILE
    if chosen is None and not os.path.lexists(path):
        return Config(DEMO, read_settings(DEMO))
    # The folder is resolved but not the file, which Kubernetes mounts as a changing link.
    real = path.parent.resolve() / path.name
    config = Config(real, read_settings(path), state.aliases_of(path, real))
    if (dotenv := config.folder / ".env").exists():
        for name, value in _variables(dotenv).items():
            if name in ("SAYSO_STATE_DIR", "SAYSO_CACHE_DIR"):  # The same from any folder.
                value = str(config.folder / Path(value).expanduser())
            os.environ[name] = variable(name) or value
    return config


def _variables(path: Path) -> dict[str, str]:
    values: dict[str, str] = {}
    for binding in parse_stream(io.StringIO(read_text(path))):
        written = binding.original.string
        line = binding.original.line + written.count("\n", 0, len(written) - len(written.lstrip()))
        try:
            value = _value(binding, values)
        except ValueError as error:
            raise SetupError(f"{path}, line {line}: {error}.") from None
        if binding.key and value:
            values[binding.key] = value
    return values


def _value(binding: Binding, above: dict[str, str]) -> str | None:
    if binding.error or (binding.key and binding.value is None):
        raise ValueError("write it as NAME=value, with matching quotes")
    if not binding.key or not binding.value:
        return None
    if binding.value.startswith(("“", "”", "‘", "’")):
        raise ValueError("replace the curly quotes with straight ones")
    single_quoted = binding.original.string.partition("=")[2].lstrip().startswith("'")
    if single_quoted:
        return binding.value
    return variable(binding.key) or _expand(binding.value, above)


def _expand(text: str, above: dict[str, str]) -> str:
    expanded = ""
    for part in parse_variables(text):
        if not isinstance(part, Variable):
            expanded += part.resolve({})
            continue
        value = variable(part.name) or above.get(part.name) or part.default
        if value is None:
            # Anything that doesn't look like a variable's name may be a piece of a password.
            name = part.name if part.name.isidentifier() and part.name.isupper() else "…"
            raise ValueError(
                f"${{{name}}} isn't set, above or in the environment. "
                "To keep it as text, put the value in single quotes"
            )
        expanded += value
    return expanded
