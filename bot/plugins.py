"""Importing what the settings name: actions, a confirmation service, a principal resolver."""

import hashlib
import importlib
import importlib.util
import os
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from routing.errors import SetupError


def load_module(reference: str, folder: Path) -> ModuleType:
    """A file, relative to the settings, or an importable module."""
    path = folder / reference
    # Last on the path, so that users' files can import each other and never shadow ours.
    for neighbours in (folder, path.parent):
        if str(neighbours) not in sys.path:
            sys.path.append(str(neighbours))
    try:
        return _from_file(path) if reference.endswith(".py") else importlib.import_module(reference)
    except SetupError:
        raise
    except (Exception, SystemExit) as error:
        own = [
            f
            for f in traceback.extract_tb(error.__traceback__)
            if f.filename.startswith(str(folder))
        ]
        where = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        raise SetupError(
            f"{reference} can't be loaded{where}: {type(error).__name__}: {error}"
        ) from None


def _from_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise SetupError(f"{path} doesn't exist. Paths are relative to the settings file.")
    # Under its own name where that finds this very file, so that importing it runs it only once.
    found = importlib.util.find_spec(path.stem) if path.stem.isidentifier() else None
    if found and found.origin == str(path):
        return importlib.import_module(path.stem)
    name = f"sayso_file_{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec and spec.loader:
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    return sys.modules[name]


def load_instance(reference: str, folder: Path, protocol: type) -> Any:
    """Make `module:Class`, or `file.py:Class`, with no arguments."""
    source, _, name = reference.rpartition(":")
    if not source or not (made := getattr(load_module(source, folder), name, None)):
        raise SetupError(f"{reference} isn't a class. Write it like my.module:MyClass.")
    try:
        instance = made()
    except Exception as error:
        raise SetupError(f"{reference} can't be made without arguments: {error}") from None
    if missing := [m for m in vars(protocol) if not m.startswith("_") and not hasattr(instance, m)]:
        raise SetupError(f"{reference} isn't a {protocol.__name__}: it lacks {', '.join(missing)}.")
    return instance
