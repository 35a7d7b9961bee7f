"""Which folder holds a bot's embedded state, when deploying moves a link such as `current`.

A folder is named after a path to the settings. Further paths to them get a link to that folder.
"""

import hashlib
import mmap
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from routing.errors import SetupError

_CURRENT = "current"
_REGISTERED = "settings-paths"
"""Missing from the folders of version 0.1, which named them only after the resolved path."""


@contextmanager
def using(folder: Path) -> Iterator[None]:
    """Explain what the system refuses, such as a write to a full disk."""
    try:
        yield
    except OSError as error:
        reason = f"The state folder {folder} can't be used: {error.strerror}."
        raise SetupError(f"{reason} Put that right, or set SAYSO_STATE_DIR to another.") from None


def data_files(folder: Path) -> list[Path]:
    """The embedded server's files that hold anything."""
    files = (path for path in folder.glob("appendonlydir/*") if path.suffix in (".aof", ".rdb"))
    # A server writes its first base file, which is empty of keys, as soon as it starts.
    return [path for path in files if ".1.base." not in path.name and path.stat().st_size]


def aliases_of(given: Path, real: Path) -> tuple[Path, ...]:
    # The system reports the working folder with its links resolved; a shell remembers them.
    here = Path(os.environ.get("PWD", ""))
    aliases = list(_through_current(real))
    for path in ((here / given).absolute(), given.absolute()):
        spelled = Path(os.path.normpath(path))
        if spelled.parent.resolve() == real.parent and spelled not in (real, *aliases):
            aliases.append(spelled)
    return tuple(aliases)


def _through_current(real: Path) -> Iterator[Path]:
    """The path that a release has, had or will have through a `current` link above it."""
    for link in (folder / _CURRENT for folder in real.parents):
        if not os.path.islink(link):  # noqa: PTH114, as `Path`'s raises in a closed folder.
            continue
        target = link.resolve()
        for release in real.parents:
            beside = release.parent == target.parent and target.parent.name == "releases"
            if release == target or beside:
                yield link / real.relative_to(release)


def find(root: Path, real: Path, aliases: Sequence[Path], actions: Sequence[str]) -> Path:
    for alias in aliases:
        if _folder(root, alias).exists():
            return _folder(root, alias).resolve()
    own = _folder(root, real).resolve()
    if not aliases or data_files(own):
        return own
    earlier = [_folder(root, path) for path in _other_releases(aliases)]
    if unregistered := [folder for folder in earlier if _is_unregistered(folder)]:
        return max(unregistered, key=_last_written)
    # The name of a folder doesn't say whose it was, once that release has been deleted.
    if any(_CURRENT in alias.parts for alias in aliases):
        left = [f for f in root.glob("bot-*") if _is_unregistered(f) and _mentions(f, actions)]
        if left:
            raise SetupError(
                f"{max(left, key=_last_written)} looks like this bot's state, from a release that "
                f"is gone. If it is, rename it to {_folder(root, aliases[0])}. To start with no "
                "schedules or pauses, make an empty folder of that name."
            )
    return own


def register(root: Path, folder: Path, paths: Sequence[Path]) -> None:
    for link in (_folder(root, path) for path in paths):
        if not link.exists():
            link.unlink(missing_ok=True)  # It led to a folder that has been deleted.
            with suppress(FileExistsError):
                link.symlink_to(os.path.relpath(folder, root.resolve()))
    if not (folder / _REGISTERED).exists():
        (folder / _REGISTERED).write_bytes(b"".join(os.fsencode(path) + b"\n" for path in paths))


def check_not_left_behind(chosen: Path, real: Path, aliases: Sequence[Path]) -> None:
    """Refuse a new, empty state folder inside a release, if another release has one in use."""
    if not aliases or data_files(chosen):
        return
    beside_settings = os.path.relpath(chosen.resolve(), real.parent)
    earlier = [(path.parent / beside_settings).resolve() for path in _other_releases(aliases)]
    if used := [folder for folder in earlier if data_files(folder)]:
        raise SetupError(
            f"SAYSO_STATE_DIR is inside the release, so the bot's state stayed in "
            f"{max(used, key=_last_written)}. Move that folder out of the releases, and set "
            "SAYSO_STATE_DIR to its new place."
        )


def _folder(root: Path, settings: Path) -> Path:
    return root / f"bot-{hashlib.sha256(os.fsencode(settings)).hexdigest()[:12]}"


def _other_releases(aliases: Sequence[Path]) -> Iterator[Path]:
    """Where the settings were while a link led to a neighbour of its present target."""
    for alias in aliases:
        for link in filter(os.path.islink, alias.parents):
            target = link.resolve()
            for release in target.parent.glob("*"):
                # Under any other link, `prod` beside `staging` is a second bot, not a version.
                numbered = all(re.search(r"\d", folder.name) for folder in (release, target))
                if link.name == _CURRENT or numbered:
                    yield (release / alias.parent.relative_to(link)).resolve() / alias.name


def _is_unregistered(folder: Path) -> bool:
    return bool(data_files(folder)) and not (folder / _REGISTERED).exists()


def _last_written(folder: Path) -> float:
    return max(path.stat().st_mtime for path in data_files(folder))


def _mentions(folder: Path, actions: Sequence[str]) -> bool:
    """Whether the audit trail in a folder names any of the actions."""
    for path in data_files(folder):
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if any(data.find(f'"action":"{action}"'.encode()) >= 0 for action in actions):
                return True
    return False
