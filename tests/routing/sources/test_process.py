import asyncio
import os
import signal
import subprocess
import sys

import pytest

from routing import limits
from routing.sources.command import process


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(process, "GRACE_SECONDS", 0.3)
    monkeypatch.setattr(process, "PROGRESS_SECONDS", 0.01)


def script(text):
    return f"""command = ["sh", "-c", '''{text} ''']\n"""


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")


async def test_a_failure_gives_the_status_and_the_end_of_the_output(bench):
    await bench.define(script("seq 5000; echo broken >&2; exit 3"))
    failure = await bench.failure()
    assert failure.startswith("sh exited with status 3.\n…")
    assert failure.endswith("4999\n5000\nbroken")


async def test_a_signal_is_a_failure(bench):
    await bench.define(script("kill -9 $$"))
    assert await bench.failure() == "sh was ended by signal 9."


async def test_a_program_that_reads_its_input_finds_none(bench):
    await bench.define(script("cat; echo done"))
    assert await bench.result() == "done"


async def test_output_reads_as_a_terminal_would_leave_it(bench):
    await bench.define(script(r"printf '\033[1;31mred\033[0m\r\n10%%\r100%%\n\033]0;t\007\377'"))
    assert await bench.result() == "red\n100%\n\ufffd"


async def test_a_flood_keeps_its_start_and_end(bench):
    await bench.define(script("echo first; yes | head -c 20000000; echo last"))
    result = await bench.result()
    assert len(result) < limits.OUTPUT_BYTES
    assert result.startswith("first\n") and result.endswith("\nlast")
    assert "[about 19,000,111 bytes left out]" in result


async def test_no_part_of_a_secret_shows_where_output_is_cut(bench):
    keys = script('printf .; yes "$KEY" | head -n 100000') + 'environment = ["KEY"]'
    await bench.define(keys, KEY="z" * 29)
    assert "z" not in await bench.result()


async def test_the_bots_own_token_is_masked_even_if_a_script_finds_it(bench):
    (bench.folder / ".env").write_text("DISCORD_TOKEN=abc.def.ghi")
    await bench.define(script("cat .env; exit 1"), DISCORD_TOKEN="abc.def.ghi")
    assert (await bench.failure()).endswith("DISCORD_TOKEN=${DISCORD_TOKEN}")


async def test_whole_lines_stream_as_progress(bench):
    await bench.define(script(r"printf 'one\ntw'; until [ -e go ]; do sleep 0.02; done; echo o"))
    call = asyncio.create_task(bench.result())
    await bench.until(lambda: bench.progress)
    assert bench.progress == ["one"]
    (bench.folder / "go").touch()
    assert await call == "one\ntwo"


async def test_cancelling_kills_the_whole_group_even_if_it_ignores_sigterm(bench):
    await bench.define(script("trap '' TERM; sleep 100 & echo $$ $!; wait"))
    call = asyncio.create_task(bench.call())
    await bench.until(lambda: bench.progress)
    call.cancel()
    pids = bench.progress[0].split()
    assert len(pids) == 2
    await bench.until(lambda: not any(map(alive, pids)))


async def test_a_cancelled_command_may_tidy_up_first(bench, monkeypatch):
    monkeypatch.setattr(process, "GRACE_SECONDS", 30)
    await bench.define(script("trap 'touch tidied; exit' TERM; sleep 100 & echo ready; wait"))
    call = asyncio.create_task(bench.call())
    await bench.until(lambda: bench.progress)
    call.cancel()
    await bench.until((bench.folder / "tidied").exists)
    assert call.cancelled()


async def test_a_grandchild_that_holds_the_output_is_ended_not_waited_for(bench, monkeypatch):
    monkeypatch.setattr(process, "LINGER_SECONDS", 0.1)
    await bench.define(script("sleep 1000 & echo $!"))
    pid = int(await bench.result())
    await bench.until(lambda: not alive(pid))


async def test_a_daemon_that_lets_go_of_the_output_lives_on(bench):
    await bench.define(script("sleep 100 >/dev/null 2>&1 & echo $!"))
    pid = int(await bench.result())
    assert alive(pid)
    os.kill(pid, signal.SIGKILL)


async def test_listed_exit_codes_count_as_success(bench):
    await bench.define(
        """command = ["sh", "-c", 'exit "$0"', "{x}"]\nexit-codes = [0, 1]\nparameters.x = p{}"""
    )
    assert await bench.result("1") == "No output (exit status 1)."
    assert await bench.failure("2") == "sh exited with status 2."


@pytest.mark.parametrize("name", ["KILL", "TERM"])
async def test_a_command_ends_with_the_bot_however_soon_that_dies(bench, name):
    text = f"trap '' TERM; sleep 100 & echo $$ $! > pids; kill -s {name} $PPID; wait"
    (bench.folder / "sayso.toml").write_text(
        '[routing]\nallowed-actions = ["do-it"]\n'
        f'[actions.do-it]\ndescription = "Do it."\neffect = "read"\n{script(text)}'
    )
    bot = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "bot", "run", "do-it", "--config", bench.folder),
        env=os.environ | {"SAYSO_STATE_DIR": str(bench.folder / "state"), "REDIS_URL": ""},
    )
    assert await bot.wait() < 0
    pids = (bench.folder / "pids").read_text().split()
    assert len(pids) == 2
    await bench.until(lambda: not any(map(alive, pids)))
