"""The composition root: settings, commands and lifecycle."""

from importlib.util import find_spec
from pathlib import Path

# Python may look in the working folder first, where a user's file can have our package's name.
for _found in map(find_spec, ("adapters", "routing")):
    if _found and _found.origin and Path(_found.origin).parents[1] != Path(__file__).parents[1]:
        raise SystemExit(f"{_found.origin} hides Sayso's own package `{_found.name}`. Rename it.")
