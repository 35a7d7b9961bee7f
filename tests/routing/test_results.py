import asyncio
import itertools
import threading
import time
import tracemalloc
from collections import deque, namedtuple
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum, IntEnum, StrEnum

import pytest
from pydantic import BaseModel, Field, RootModel, SecretStr

from routing import limits
from routing.results import MOST_VALUES, bounded

ROW = {"name": "db-1", "state": "up"}
Colour = Enum("Colour", {"RED": "red"})


@dataclass
class Disk:
    free: float


class Page(BaseModel):
    password: SecretStr = SecretStr("hunter2")
    internal: str = Field("hidden", exclude=True)
    rows: list[dict] = []


@pytest.mark.parametrize(
    ("result", "value"),
    [
        (float("inf"), "Infinity"),
        ((1, 2.5, None, True), [1, 2.5, None, True]),
        ({date(2027, 1, 2): Decimal("1.10"), 3: Colour.RED}, {"2027-01-02": "1.10", "3": "red"}),
        ([StrEnum("Size", "big").big, IntEnum("Level", "one").one], ["big", 1]),
        ({"disks": deque([Disk(0.5)])}, {"disks": [{"free": 0.5}]}),
        ({"top": namedtuple("Pair", "a b")(1, 2)}, {"top": {"a": 1, "b": 2}}),
        ([type("Name", (str,), {})("a"), type("Id", (int,), {})(7)], ["a", 7]),
        (Page(), {"password": "**********", "rows": []}),
        (map(str, range(2)), ["0", "1"]),
        (b"ok\xff", "ok\\xff"),
        (ValueError("no"), "no"),
    ],
)
async def test_a_result_within_the_bound_is_whole(result, value):
    assert await bounded(result) == (value, False)


@pytest.mark.parametrize(
    ("make", "rows"),
    [
        (lambda: [ROW] * 1_000_000, lambda value: value),
        (lambda: itertools.repeat(ROW), lambda value: value),
        (lambda: {"rows": itertools.repeat(ROW)}, lambda value: value["rows"]),
        (lambda: Page.model_construct(rows=[ROW] * 1_000_000), lambda value: value["rows"]),
        (lambda: RootModel[list].model_construct([ROW] * 1_000_000), lambda value: value),
    ],
)
async def test_many_rows_are_cut_to_whole_rows_in_little_memory(make, rows):
    result = make()
    tracemalloc.start()
    try:
        value, cut = await bounded(result)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert cut
    assert 10_000 < len(rows(value)) < MOST_VALUES
    assert all(row == ROW for row in rows(value))
    assert peak < 80_000_000


@pytest.mark.parametrize("item", ["", [], {}, None])
async def test_endless_empty_items_end_too(item):
    assert (await bounded(itertools.repeat(item))).cut


async def test_a_structure_that_holds_itself_ends():
    loop = []
    loop += [loop, loop]
    assert (await bounded(loop)).cut


async def test_text_is_cut_by_bytes_between_characters():
    assert await bounded("é" * limits.OUTPUT_BYTES) == ("é" * (limits.OUTPUT_BYTES // 2), True)
    assert not (await bounded("a" * limits.OUTPUT_BYTES)).cut


@pytest.mark.parametrize("shift", range(12))
async def test_no_cut_leaves_part_of_a_secret(shift):
    text = "." * shift + "SECRETSECRET" * 200_000
    value, cut = await bounded({text[:24]: text}, lambda text: text.replace("SECRETSECRET", "*"))
    assert cut
    assert "S" not in "".join(value.values())


async def test_a_slow_generator_leaves_the_loop_free_and_ends_when_cancelled():
    started, closed = threading.Event(), threading.Event()

    def rows():
        try:
            while True:
                started.set()
                time.sleep(0.01)
                yield ROW
        finally:
            closed.set()

    generator = rows()
    task = asyncio.create_task(bounded(row for row in generator))
    assert await asyncio.to_thread(started.wait, 30)
    task.cancel()
    await asyncio.wait([task])
    del task, generator
    assert await asyncio.to_thread(closed.wait, 30)
