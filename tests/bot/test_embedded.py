import asyncio
import os
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.config import load
from bot.storage import open_store
from tests.fakes.office import until


def test_overlapping_users_share_one_server_and_one_key(project):
    config = load(project())

    async def use():
        async with open_store(config) as store:
            await store.put("shared", b"value", 60)
            assert await store.get("shared") == b"value"
            return await store.call("INCR", "count")

    with ThreadPoolExecutor(10) as pool:
        counts = pool.map(lambda _: asyncio.run(use()), range(40))
    assert sorted(counts) == [*range(1, 41)]


async def test_a_killed_server_comes_back_with_its_data_and_stops_when_unused(project):
    config = load(project())
    async with open_store(config) as store:
        await store.put("kept", b"value", 60)
        info = await store.redis.info()
        assert info["tcp_port"] == 0
        os.kill(info["process_id"], signal.SIGKILL)
        await asyncio.sleep(0.05)
        assert await store.get("kept") == b"value"
    await until(lambda: not (config.state / "redis.sock").exists())


@pytest.fixture
def stopped(project, sayso):
    """The state folder of a bot that has paused `ping` and run something, once it is at rest."""
    folder = load(project()).state
    sayso("pause", "ping")
    sayso("run", "delete-user", "John")
    while (folder / "redis.sock").exists():
        time.sleep(0.01)
    return folder


def test_a_lost_key_is_not_made_anew_and_a_new_one_must_be_meant(stopped, sayso):
    key = stopped / "secret.key"
    key.unlink()
    result = sayso("run", "ping")
    assert (result.code, "secret.key is missing" in result.err, key.exists()) == (2, True, False)
    key.write_text("n" * 64)
    assert "another secret key" in sayso("run", "ping").err
    sayso("take-over")
    assert "paused" in sayso("run", "ping").out


@pytest.mark.parametrize("content", [b"", b"short", bytes(range(128, 192)), bytes(64)])
def test_a_damaged_key_is_named(stopped, sayso, content):
    (stopped / "secret.key").write_bytes(content)
    result = sayso("pending")
    assert (result.code, "secret.key is damaged" in result.err) == (2, True)


@pytest.mark.parametrize(
    "tail",
    [
        bytes(4096),
        b"garbage\r\n",
        b"*3\r\n$3\r\nSET\r\n" + bytes(100),
        b"*1\r\n$5\r\nMULTI\r\n*2\r\n$3\r\nDEL\r\n$12\r\nsayso:paused\r\n" + bytes(100),
        b"*3\r\n$3\r\nSET\r\n$5\r\nab",
    ],
    ids=["zeros", "garbage", "in a command", "in a script", "cut short"],
)
def test_a_torn_last_write_is_dropped_and_the_rest_kept(stopped, sayso, tail):
    (file,) = stopped.glob("appendonlydir/*.incr.aof")
    file.write_bytes(file.read_bytes() + tail)
    assert "paused" in sayso("run", "ping").out
    assert len(sayso("pending", "--json").json["pending"]) == 1


def test_damage_before_later_writes_is_refused_with_a_fix_that_works(stopped, sayso):
    (file,) = stopped.glob("appendonlydir/*.incr.aof")
    whole = file.read_bytes()
    at = whole.rindex(b"*", 0, whole.index(b"sayso:held:"))
    file.write_bytes(damaged := whole[:at] + bytes(4) + whole[at + 4 :])
    refused = sayso("pending")
    assert (refused.code, file.read_bytes()) == (2, damaged)
    os.truncate(file, int(refused.err.partition("truncate -s ")[2].partition("`")[0]))
    assert "paused" in sayso("run", "ping").out


@pytest.mark.parametrize("room", [0, 80], ids=["for the key", "for the server"])
def test_a_disk_with_no_room_at_the_first_start_is_named(project, room):
    done = subprocess.run(
        [sys.executable, "-BP", "-m", "bot", "pending"],
        cwd=project(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.startswith("The state folder")) == (2, True), done.stderr
