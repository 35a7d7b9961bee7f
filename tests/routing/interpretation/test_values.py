from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from ipaddress import IPv4Address
from pathlib import Path
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic_core import to_jsonable_python

from routing.actions.parameters import parameter
from routing.errors import InvalidValueError
from routing.interpretation.values import Situation, parse, retype
from routing.text import is_hidden, visible

NOW = Situation(datetime(2027, 1, 2, tzinfo=UTC), "slack:UME")


class Level(Enum):
    HIGH = "p1"
    LOW = 2


def read(annotation, typed):
    made = parameter("value", "A value.", annotation)
    return made.load(parse(made, typed, NOW))


@pytest.mark.parametrize(
    ("annotation", "typed", "value"),
    [
        (Level, "high", Level.HIGH),
        (Level, "P1", Level.HIGH),
        (Level, "low", Level.LOW),
        (Literal[1, 2], "2", 2),
        (Literal["a", "A"], "A", "A"),
        (list[Level], "low, p1", [Level.HIGH, Level.LOW]),
        (bool, "Off", False),
        (float, "2.5", 2.5),
        (Decimal, "1.000000000000000001", Decimal("1.000000000000000001")),
        (int | None, "four", 4),
        (time, "5pm", time(17)),
        (date, "tomorrow", date(2027, 1, 3)),
        (Path, "/var/log", Path("/var/log")),
        (IPv4Address, "127.0.0.1", IPv4Address("127.0.0.1")),
    ],
)
def test_words_become_the_annotated_type(annotation, typed, value):
    assert read(annotation, typed) == value


@pytest.mark.parametrize(("annotation", "typed"), [(bool, "maybe"), (IPv4Address, "zebra")])
def test_a_problem_does_not_repeat_the_value(annotation, typed):
    with pytest.raises(InvalidValueError) as raised:
        read(annotation, typed)
    assert typed not in str(raised.value)


@given(
    st.integers()
    | st.floats(-1e100, 1e100).filter(lambda number: abs(number) > 1e-100)
    | st.booleans()
    | st.dates(date(1971, 1, 1))
    | st.times()
    | st.datetimes(datetime(1971, 1, 1), datetime(2999, 1, 1), timezones=st.just(UTC))
    | st.integers(1, 10**8).map(lambda seconds: timedelta(seconds=seconds))
)
def test_editing_without_a_change_keeps_the_value(value):
    made = parameter("value", "A value.", type(value))
    assert read(type(value), retype(made, to_jsonable_python(value))) == value


@given(st.text())
def test_shown_text_hides_nothing(text):
    assert not any(is_hidden(character) for character in visible(text) if character not in "\n\t")
