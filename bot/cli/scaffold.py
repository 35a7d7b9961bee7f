"""`sayso init`."""

import os
import sys
from importlib.resources import files
from pathlib import Path

from bot import platforms

_FILES = {"sayso.toml": 0o644, "actions.py": 0o644, "test_actions.py": 0o644, ".env": 0o600}


def init(folder: Path) -> int:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, mode in _FILES.items():
            print(f"{'Wrote' if _write(folder / name, mode) else 'Kept '} {folder / name}")
        if _ignore_env(folder / ".gitignore"):
            print(f"Added .env to {folder / '.gitignore'}")
    except OSError as error:
        print(f"{error.filename} can't be written: {error.strerror}.", file=sys.stderr)
        return 2
    print("\nTry it now with `sayso chat`. To bring it into a chat platform:")
    for platform in platforms.declared():
        print(f"\n{platform.name.title()}")
        for number, step in enumerate(platform.steps(), 1):
            print(f"{number}. {step}")
    print("\nThen fill in [access] in sayso.toml, and run `sayso check` and `sayso serve`.")
    return 0


def _write(path: Path, mode: int) -> bool:
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    except FileExistsError:
        return False
    with os.fdopen(descriptor, "wb") as file:
        file.write((files("bot") / "starter" / f"{path.name.lstrip('.')}.txt").read_bytes())
    return True


def _ignore_env(path: Path) -> bool:
    ignored = path.read_bytes() if path.exists() else b""
    if b".env" in ignored.split():
        return False
    with path.open("ab") as file:
        file.write(b"\n.env\n" if ignored else b".env\n")
    return True
