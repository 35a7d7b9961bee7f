"""An exclusive command and its successor, when the replica that started it is killed."""

import sys

import pytest

from routing.sources.command.process import GRACE_SECONDS
from tests.fakes.processes import until
from tests.faults.site import Site

LOCK = "sayso:lock:run-job"
# Ignores SIGTERM, and takes a lock of the system's that any living part of an earlier run holds.
JOB = """
import fcntl, os, signal, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
held = open("job.lock", "w")
try:
    fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
except BlockingIOError:
    sys.exit("overlapped")
with open("ledger", "a") as ledger:
    print(sys.argv[1], file=ledger)
if sys.argv[1] == "first":
    os.fork()
    time.sleep(100)
"""


@pytest.fixture
async def site(tmp_path):
    async with Site(tmp_path) as site:
        yield site


async def test_an_exclusive_command_does_not_overlap_the_next_after_kill_9(site):
    (site.folder / "job.py").write_text(JOB)
    site.settings |= {
        "routing.allowed-actions": ["run-job"],
        "actions.run-job.description": "Run the job.",
        "actions.run-job.effect": "write",
        "actions.run-job.exclusive": True,
        "actions.run-job.command": [sys.executable, "job.py", "{tag}"],
        "actions.run-job.parameters.tag.description": "Names this call.",
    }
    del site.settings["actions.overrun-limit.timeout-seconds"]
    first = await site.serve()
    site.slack.mention("run-job first")
    await site.started("first")
    await site.serve()
    await first.kill()

    await site.ask("run-job early", "one at a time")
    # The lock outlasts the command's grace. Shorten it, in place of waiting out the time limit.
    assert await site.redis.call("TTL", LOCK) > GRACE_SECONDS
    await site.redis.call("PEXPIRE", LOCK, int((GRACE_SECONDS + 1) * 1000))

    async def lapsed():
        return not await site.redis.call("EXISTS", LOCK)

    await until(lapsed)
    await site.ask("run-job next", "Done")
    assert site.ran == {"first": 1, "next": 1}
