import itertools
from collections import namedtuple
from datetime import date

import pytest
from pydantic import BaseModel, SecretStr

from adapters.cards.results import lay_out
from routing import action, limits
from routing.results import bounded
from tests.fakes.office import words


class Host(BaseModel):
    name: str
    up: bool
    password: SecretStr = SecretStr("hunter2")


@pytest.mark.parametrize(
    ("result", "text"),
    [
        (None, ""),
        (0, "0"),
        ([namedtuple("Disk", "used free")(1, 2)], "USED  FREE\n1     2"),
        ({"a": 1}.keys(), "• a"),
        ("a,b\r\n1,2\r\n", "a,b\n1,2\n"),
        ([], "(nothing)"),
        (["a", 2], "• a\n• 2"),
        ({"day": date(2027, 1, 2), "tags": ["a", "b"]}, "day   2027-01-02\ntags  a, b"),
        ([{"id": 1}, {"id": 22, "by": "ann"}], "ID  BY\n1   -\n22  ann"),
        ([Host(name="db", up=True)], "NAME  UP   PASSWORD\ndb    yes  **********"),
    ],
)
async def test_results_are_laid_out(result, text):
    assert lay_out((await bounded(result)).value)[0] == text


async def test_output_past_the_limit_is_cut_and_says_so(chat):
    @action(effect="read")
    def flood():
        """Flood."""
        return "é" * limits.OUTPUT_BYTES

    card = await chat(flood).say("flood")
    assert card.output == "é" * (limits.OUTPUT_BYTES // 2)
    assert "this is its start" in words(card)[:200]


async def test_a_result_with_no_plain_form_still_reports_success(chat):
    @action(effect="write")
    def odd():
        """Return what JSON can't hold."""
        loop = [b"\xff"]
        loop.append(loop)
        return loop

    assert (await chat(odd).say("odd")).title == "Done: odd"


async def test_an_endless_result_shows_its_first_rows(chat):
    @action(effect="read")
    def rows():
        """List rows."""
        return ({"id": number} for number in itertools.count())

    card = await chat(rows).say("rows")
    assert card.output.startswith("ID\n0\n1\n")
    assert "this is its start" in words(card)[:200]


async def test_a_result_that_fails_while_it_is_read_is_a_failure(chat):
    @action(effect="read")
    def rows():
        """List rows."""
        return (1 / number for number in (1, 0))

    assert (await chat(rows).say("rows")).title == "Failed: rows"
