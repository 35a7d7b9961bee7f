from datetime import UTC, datetime
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from routing.interpretation.exact import is_literal, read_exact
from routing.interpretation.interpreter import Interpreter
from routing.testing import gate_for
from routing.text import normalise
from tests.fakes.office import Office

CATALOG = gate_for(*Office().actions).catalog


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("close-ticket 42", {"ticket_id": "42"}),
        ("Close_Ticket  #42", {"ticket_id": "#42"}),
        ("close-ticket ticket-id=42", {"ticket_id": "42"}),
        ("close-ticket\u00a0--ticket_id=42", {"ticket_id": "42"}),
        ("close-ticket", {}),
        ("create-user role=admin a/b", {"name": "a/b", "role": "admin"}),
        ("create-user “Ann O’Neil” ADMIN", {"name": "Ann O'Neil", "role": "ADMIN"}),
        ("create-user name='Ann O'Neil'", {"name": "Ann O'Neil"}),
        ("create-user `a=b`", {"name": "a=b"}),
        ("create-user https://x.example/?a=b", {"name": "https://x.example/?a=b"}),
        (r"create-user CORP\ann", {"name": r"CORP\ann"}),
        ("echo text=hello", {"text": "hello"}),
        ('echo "is broken"', {"text": "is broken"}),
        ("echo v1.2", {"text": "v1.2"}),
    ],
)
def test_values_bind_as_typed(text, typed):
    assert read_exact(CATALOG, normalise(text)).typed == typed


@pytest.mark.parametrize(
    "text",
    [
        *("echo broken", "echo is broken", "close-ticket soon", "close-ticket 42 please"),
        *("create-user --role admin", "create-user --help", "create-user not admin"),
        *("create-user role: admin", "create-user = admin", "create-user create-user"),
        *("create-user is broken", "create-user broken?", "create-user John.", 'create-user "John'),
        *(
            "close-ticket id=42",
            "close-ticket ticket_id=1 ticket_id=2",
            "please close-ticket 42",
            "",
        ),
    ],
)
def test_prose_does_not_pass_for_a_command(text):
    assert read_exact(CATALOG, text) is None


@given(st.text(st.characters(exclude_characters='"')), st.booleans())
def test_a_quoted_value_is_taken_whole(value, named):
    text = f'create-user {"name=" * named}"{value}" admin'
    assert read_exact(CATALOG, text).typed == {"name": value, "role": "admin"}


@given(st.text("ab= \"'`-1"))
def test_a_value_is_always_words_of_the_message(tail):
    reading = read_exact(CATALOG, f"assign-ticket {tail}")
    assert reading is None or all(value in tail for value in reading.typed.values())


async def test_every_reader_leaves_a_literal_command_as_it_is():
    interpreter = Interpreter(CATALOG, list(CATALOG.values()), classifier=None)
    names = ("create-user", "close-ticket", "echo")
    words = ("", "42", "ann", "them", "name=it", '"a and b"', "tomorrow", "5pm", "role=admin")
    literal = set()
    for text in map(normalise, map(" ".join, product(names, words, words))):
        if (command := read_exact(CATALOG, text)) and is_literal(text, command):
            assert await interpreter.interpret(text, datetime.now(UTC)) == command, text
            literal.add(text)
    assert {"close-ticket 42", "create-user ann role=admin"} <= literal
