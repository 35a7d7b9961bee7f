import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routing.errors import InvalidValueError
from routing.numbers import parse_number

seeded = settings(derandomize=True, deadline=None)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("42", 42),
        (" #42 ", 42),
        ("-3", -3),
        ("\u22123", -3),
        ("1,000", 1000),
        ("2.5", 2.5),
        (".5", 0.5),
        ("1e3", 1000),
        ("-1,200.50", -1200.5),
        ("9007199254740993.0", 9007199254740993),
        ("Four", 4),
        ("twenty-five", 25),
        ("a dozen", 12),
        ("half a dozen", 6),
        ("two hundred", 200),
        ("minus ten", -10),
        ("one thousand two hundred and five", 1205),
    ],
)
def test_reads_numbers_as_people_type_them(text, number):
    assert (parse_number(text), type(parse_number(text))) == (number, type(number))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        *[(text, "comma") for text in ("1,5", "0,500", "1.000,5", "12,34,567")],
        *[(text, "isn't a number") for text in ("5k", "2GB", "3 million", "50%", "$20")],
        *[(text, "digits") for text in ("1e999", "1e-999", "9" * 2000)],
        *[(text, "isn't a number") for text in ("", "nan", "inf", "a", "1_000", "1.2.3", "3-4")],
        *[(text, "isn't a number") for text in ("one two", "twenty twenty", "a dozen fifty")],
    ],
)
def test_refuses_with_the_reason(text, reason):
    with pytest.raises(InvalidValueError, match=reason):
        parse_number(text)


@seeded
@given(st.integers(-(10**60), 10**60))
def test_integers_are_exact_with_or_without_commas(number):
    assert parse_number(str(number)) == parse_number(f"{number:,}") == number


@seeded
@given(st.floats(1e-200, 1e15))
def test_floats_read_back(number):
    assert parse_number(repr(number)) == number
