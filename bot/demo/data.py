"""The demo's state: JSON files, apart from the bot's own."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

from bot.config import state_folder
from routing import ActionError

Record = dict[str, Any]
_FIRST: dict[str, dict[str, Record]] = {
    "tickets": {
        "41": {"title": "VPN drops every hour", "priority": "high", "status": "open"},
        "42": {"title": "Printer on floor 2 is jammed", "priority": "low", "status": "open"},
    },
    "users": {
        "build-bot": {"name": "build-bot", "role": "editor", "status": "active"},
        "guest": {"name": "guest", "role": "viewer", "status": "active"},
    },
    "services": {
        f"{service} in {environment}": {"version": "1.4.0", "previous": "1.3.2", "replicas": 2}
        for service in ("checkout", "payments-api", "search", "web")
        for environment in ("staging", "production")
    },
}


@contextmanager
def table(name: str) -> Iterator[dict[str, Record]]:
    """One table, locked against other processes, and saved unless the block raises."""
    folder = state_folder("demo-data")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path, new = folder / f"{name}.json", folder / f"{name}.new"
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        rows = json.loads(path.read_bytes()) if path.exists() else deepcopy(_FIRST[name])
        yield rows
        new.write_text(json.dumps(rows, default=str))
        new.replace(path)


@contextmanager
def row(name: str, key: object) -> Iterator[Record]:
    with table(name) as rows:
        yield rows[_existing(name, rows, key)]


def remove(name: str, key: object) -> None:
    with table(name) as rows:
        del rows[_existing(name, rows, key)]


def _existing(name: str, rows: dict[str, Record], key: object) -> str:
    if str(key).lower() not in rows:
        raise ActionError(f"There is no {name.removesuffix('s')} {key}.")
    return str(key).lower()
