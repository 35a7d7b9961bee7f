"""Finding and reading `sayso.toml` and `.env`."""

import hashlib
import io
import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs
from dotenv.parser import parse_stream
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from bot.settings import Settings
from routing.errors import SetupError, did_you_mean

FILE = "sayso.toml"
DEMO = Path(__file__).with_name("demo") / FILE


def variable(name: str) -> str | None:
    """An environment variable. Blank is unset, and a secret file's last line break is dropped."""
    return os.environ.get(name, "").strip() or None


def state_folder(name: str) -> Path:
    chosen = variable("SAYSO_STATE_DIR")
    return Path(chosen or platformdirs.user_state_path("sayso")).expanduser().absolute() / name


@dataclass(frozen=True)
class Config:
    path: Path
    settings: Settings

    @property
    def is_demo(self) -> bool:
        return self.path == DEMO

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def state(self) -> Path:
        """The embedded server's folder."""
        if self.is_demo:
            return state_folder("demo")
        digest = hashlib.sha256(os.fsencode(self.path)).hexdigest()[:12]
        return state_folder("" if variable("SAYSO_STATE_DIR") else f"bot-{digest}")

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
        return Config(DEMO, _settings(DEMO))
    # The folder is resolved but not the file, which Kubernetes mounts as a changing link.
    config = Config(path.parent.resolve() / path.name, _settings(path))
    if (dotenv := config.folder / ".env").exists():
        for name, value in dict(_variables(dotenv)).items():
            if name in ("SAYSO_STATE_DIR", "SAYSO_CACHE_DIR"):  # The same from any folder.
                value = str(config.folder / Path(value).expanduser())
            os.environ[name] = variable(name) or value
    return config


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SetupError(f"Can't read {path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SetupError(
            f"{path}, line {line}: this isn't UTF-8. Save the file as UTF-8."
        ) from None


def _variables(path: Path) -> Iterator[tuple[str, str]]:
    for binding in parse_stream(io.StringIO(read_text(path))):
        written = binding.original.string
        line = binding.original.line + written.count("\n", 0, len(written) - len(written.lstrip()))
        if binding.error or (binding.key and binding.value is None):
            raise SetupError(f"{path}, line {line}: write it as NAME=value, with matching quotes.")
        if (binding.value or "").startswith(("“", "”", "‘", "’")):
            raise SetupError(f"{path}, line {line}: replace the curly quotes with straight ones.")
        if binding.key and binding.value:
            yield binding.key, binding.value


def _settings(path: Path) -> Settings:
    text = read_text(path)
    try:
        return Settings.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        at = re.search(r"line (\d+)", str(error))
        odd = at and re.search("[“”‘’\u00a0]", text.split("\n")[int(at[1]) - 1])
        hint = " That line has curly quotes or a non-breaking space; retype them." if odd else ""
        raise SetupError(f"{path}: {error}.{hint}") from None
    except ValidationError as error:
        faults = (f"{path}{_line(text, e['loc'])}: {_explain(e)}" for e in error.errors())
        raise SetupError("\n".join(faults)) from None


def _explain(error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] not in ("extra_forbidden", "model_type"):
        return f"{key}: {error['msg'].removeprefix('Value error, ').replace('tuple', 'list')}."
    schema = Settings.model_json_schema()
    if error["type"] == "model_type":
        keys = _keys_at(schema, schema["$defs"], error["loc"])
        return f"{key}: it should be a table, with keys among {', '.join(keys)}."
    name = str(error["loc"][-1])
    here = _keys_at(schema, schema["$defs"], error["loc"][:-1])
    homes = [s for s in schema["properties"] if name in _keys_at(schema, schema["$defs"], [s])]
    elsewhere = f" It belongs under [{homes[0]}]." if homes else ""
    fix = elsewhere or did_you_mean(name, here) or f" The keys there are {', '.join(here)}."
    return f"{key} isn't a setting.{fix}"


def _keys_at(schema: dict[str, Any], defs: dict[str, Any], path: Sequence[str | int]) -> list[str]:
    if "$ref" in schema:
        return _keys_at(defs[schema["$ref"].rpartition("/")[2]], defs, path)
    if "anyOf" in schema:
        return [key for arm in schema["anyOf"] for key in _keys_at(arm, defs, path)]
    keys = schema.get("properties", {})
    if not path:
        return list(keys)
    return _keys_at(keys.get(path[0]) or schema.get("additionalProperties") or {}, defs, path[1:])


def _line(text: str, path: Sequence[str | int]) -> str:
    """Where a key is written, found by following its names down the file."""
    found = None
    for name in path:
        pattern = re.compile(rf"""^[^#\n]*?(?<![\w-])({re.escape(str(name))})["' ]*[.=\]]""", re.M)
        found = pattern.search(text, found.start() if found else 0) or found
    return f", line {text.count(chr(10), 0, found.start(1)) + 1}" if found else ""
