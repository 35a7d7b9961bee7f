"""The conversation, written once, and its translation for each platform."""

from importlib.util import find_spec
from pathlib import Path

# Python may look in the working folder first, where a user's file can have our package's name.
_found = find_spec("routing")
if _found and _found.origin and Path(_found.origin).parents[1] != Path(__file__).parents[1]:
    raise ImportError(f"{_found.origin} hides Sayso's own package `routing`. Rename it.")
