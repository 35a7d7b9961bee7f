"""Runs the embedded server for as long as any process uses it.

Started detached, in the state folder, as `keeper.py LOCK_DESCRIPTOR SERVER_COMMAND...`.
"""

import fcntl
import os
import subprocess
import sys
import threading
from pathlib import Path


def keep(lock: int, command: list[str]) -> None:
    server = subprocess.Popen(command, pass_fds=[lock])
    os.close(lock)  # Only the server holds it, so its death lets another start.

    def stop_when_unused() -> None:
        with Path("users.lock").open("a") as users:
            fcntl.flock(users, fcntl.LOCK_EX)
            server.terminate()
            server.wait()  # Newcomers wait on the lock until the server has gone.

    threading.Thread(target=stop_when_unused, daemon=True).start()
    server.wait()


if __name__ == "__main__":
    keep(int(sys.argv[1]), sys.argv[2:])
