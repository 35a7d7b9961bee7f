"""The embedded server's append-only file, after a power cut or a full disk has torn a write."""

import os
import re
import subprocess
from pathlib import Path

import structlog

from routing.errors import SetupError

log = structlog.get_logger()
_COMPLAINT = re.compile(rb"Bad file format reading the append only file ([\w.]+\.incr\.aof)")
_NEXT_COMMAND = re.compile(rb"\*\d+\r\n\$\d+\r\n")
_MULTI = b"*1\r\n$5\r\nMULTI\r\n"
_EXEC = b"\r\nEXEC\r\n"


def cut_torn_write(folder: Path, server: Path) -> None:
    """If the last start failed on a torn last write, cut that off. The server must be stopped.

    Every write is synced before it is answered, so nothing was done on the strength of that one.
    """
    last_log = folder / "server.log"
    complaint = _COMPLAINT.search(last_log.read_bytes()) if last_log.exists() else None
    if not complaint:
        return
    path = folder / "appendonlydir" / complaint[1].decode()
    whole = _whole_bytes(path, server)
    if whole is None:
        return
    with path.open("r+b") as file:
        file.seek(whole)
        rest = file.read()
        if _holds_later_writes(rest) or _has_successor(path):
            raise SetupError(
                f"{path} is damaged at byte {whole}, and later steps follow. Restore the folder "
                f"from a backup, or drop those steps with `truncate -s {whole}` on that file. "
                "Calls that ran since will then look open, so run `sayso pause` first thing."
            )
        file.truncate(whole)
        os.fsync(file.fileno())
    log.warning("redis.torn_write_dropped", file=str(path), bytes=len(rest))


def _whole_bytes(path: Path, server: Path) -> int | None:
    """How far a damaged file can be read. Under this name, the server is the checker."""
    checked = subprocess.run(["valkey-check-aof", path], executable=server, capture_output=True)
    found = re.search(rb"ok_up_to=(\d+)", checked.stdout)
    return int(found[1]) if found and checked.returncode else None


def _holds_later_writes(rest: bytes) -> bool:
    if rest.startswith(_MULTI):  # A script's writes, which count only once they are all there.
        return _EXEC in rest or _MULTI in rest[1:]
    return bool(_NEXT_COMMAND.search(rest, 1))


def _has_successor(path: Path) -> bool:
    """While the server rewrites its data, it appends to a second file."""
    manifest = path.with_name("appendonly.aof.manifest").read_text()
    return path.name not in manifest.strip().splitlines()[-1]
