from typing import Annotated

import pytest
from pydantic import Field

from routing.actions.parameters import parameter
from routing.actions.samples import sample
from routing.errors import InvalidValueError


@pytest.mark.parametrize(
    ("pattern", "example"),
    [
        (r"^(?:v\d+\.\d+\.\d+|latest)$", "v1.2.3"),
        (r"^[A-Z]{2,10}-\d+$", "ABC-1"),
        (r"^[0-9a-f]{7,40}$", "abcabca"),
        (r"^[^/\s]+/[\w.-]+$", "abc/abc"),
        (r"(?i)^(?P<name>[a-z]+)(?:-\d+)?\.(eu|us)$", "abc.eu"),
        (r"^[]x]{2}\(é\)$", "]x(é)"),
    ],
)
def test_a_pattern_gives_an_example(pattern, example):
    assert sample(pattern) == example


@pytest.mark.parametrize(
    "pattern", [r"^\p{L}+$", r"^(?=.*\d)\w+$", r"^a{9999}$", r"^((a{60}){60}){60}$", r"a^b", r"\s"]
)
def test_a_pattern_that_is_too_hard_gives_none(pattern):
    assert sample(pattern) is None


@pytest.mark.parametrize(("examples", "shown"), [(None, "v1"), (["v2024"], "v2024")])
def test_a_mismatch_shows_an_example_and_not_the_pattern(examples, shown):
    tag = parameter("tag", "A tag.", Annotated[str, Field(pattern=r"^v\d+$", examples=examples)])
    with pytest.raises(InvalidValueError, match=f"^it should look like {shown}$"):
        tag.load("main")
