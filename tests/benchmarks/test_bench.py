import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.bots import Bench
from benchmarks.measuring import Figure, in_turns
from bot.actions import open_actions
from bot.config import load


@pytest.mark.parametrize("source", ["async def", "toml"])
async def test_the_large_catalog_loads(tmp_path, source):
    async with open_actions(load(Bench(tmp_path).config(1000, source=source))) as loaded:
        assert len(loaded.catalog) == 1000


async def test_contenders_take_turns_at_going_first():
    order = []

    def contender(name):
        async def run(given):
            order.append(name)
            return given

        return run

    results = await in_turns([1, 2], {name: contender(name) for name in "ab"})
    assert (order, results) == (list("abba"), {"a": [1, 2], "b": [1, 2]})


def test_a_target_bounds_the_ratio_if_there_is_a_baseline():
    assert "| 1.5x | ≥ 2x, **missed** |" in Figure("", 30, "/s", "b", 20, at_least=2).line("r")
    assert "≤ 130 MB, met" in Figure("", 100e6, "MB", at_most=130e6).line("r")


def test_an_unknown_row_is_refused_with_the_known_ones():
    command = [sys.executable, "-m", "benchmarks", "speed"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 2
    assert "the rows are language" in done.stderr
