"""Importing what the settings name: actions, a confirmation service, a principal resolver."""

import hashlib
import importlib
import importlib.util
import os
import re
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from routing.errors import SetupError

_OURS = ("bot", "adapters", "routing")


def load_module(reference: str, folder: Path) -> ModuleType:
    """A file, relative to the settings, or an importable module."""
    path = Path(os.path.normpath(folder / reference))
    root = _root(path, folder)
    # Last on the path, so that users' files can import each other and never shadow ours.
    for neighbours in (folder, root, path.parent):
        if str(neighbours) not in sys.path:
            sys.path.append(str(neighbours))
    if "/" in reference and not reference.endswith(".py"):
        raise SetupError(f"{reference} is no .py file. List each file, or a module's dotted name.")
    top = reference.partition(".")[0]
    if not reference.endswith(".py") and top in _namesakes(folder):
        raise SetupError(_clash(_namesakes(folder)[top]))
    try:
        return (
            _from_file(path, root)
            if reference.endswith(".py")
            else importlib.import_module(reference)
        )
    except SetupError:
        raise
    except (Exception, SystemExit) as error:
        own = [
            f
            for f in traceback.extract_tb(error.__traceback__)
            if f.filename.startswith(str(folder))
        ]
        where = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        reason = f"{reference} can't be loaded{where}: {type(error).__name__}: {error}"
        if isinstance(error, ImportError | AttributeError):
            for name, namesake in (_namesakes(folder) | _namesakes(path.parent)).items():
                if re.search(rf"'{name}[.']", str(error)):
                    reason += f"\n{_clash(namesake)}"
        raise SetupError(reason) from None


def shadowing_files(folder: Path) -> list[str]:
    """Warnings about the user's modules that have the name of one of our packages."""
    return [
        f"{path.name} has the name of a package of Sayso's, and will hide it from pytest and "
        "`python -m` in this folder. Rename it."
        for path in _namesakes(folder).values()
    ]


def _namesakes(folder: Path) -> dict[str, Path]:
    if folder.resolve() == Path(__file__).resolve().parents[1]:
        return {}
    found = {name: folder / name for name in _OURS if any((folder / name).glob("*.py"))}
    return found | {n: folder / f"{n}.py" for n in _OURS if (folder / f"{n}.py").exists()}


def _clash(path: Path) -> str:
    return f"`import {path.stem}` finds Sayso's own package, not {path}. Rename yours."


def _root(path: Path, folder: Path) -> Path:
    """The folder from which a file is imported: its own, or the one above its package."""
    tops = (up for up in path.parents if up == folder or not (up / "__init__.py").exists())
    return next(tops, path.parent)


def _from_file(path: Path, root: Path) -> ModuleType:
    if not path.is_file():
        raise SetupError(f"{path} doesn't exist. Paths are relative to the settings file.")
    # Under its own name where that finds this very file, so that importing it runs it only once.
    parts = path.relative_to(root).with_suffix("").parts
    for names, origin in ((parts, root / parts[0] / "__init__.py"), ((path.stem,), path)):
        found = importlib.util.find_spec(names[0]) if all(map(str.isidentifier, names)) else None
        if found and found.origin == str(origin):
            return importlib.import_module(".".join(names).removesuffix(".__init__"))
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
