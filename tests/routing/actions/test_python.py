import asyncio
import contextlib
import functools
import sys
import threading
from typing import Annotated

import pytest
from pydantic import Field
from typing_extensions import TypeAliasType

from routing import Choices, Context, Resource, action
from routing.actions.python import PythonSource
from routing.actions.workers import Workers
from routing.errors import SetupError
from routing.testing import gate_for
from tests.fakes.office import until, words

Described = Field(description="A value.")


def test_the_function_stays_callable_and_its_signature_is_the_schema():
    @action(effect="read")
    def add_up(context: Context, a: Annotated[int, Described], b: int = Field(2, description="B.")):
        """Add two
        numbers.

        Exactly.
        """
        return a + b

    made = gate_for(add_up).catalog["add-up"]
    assert add_up(None, 1, 2) == 3
    assert made.description == "Add two numbers. Exactly."
    assert [(p.name, p.required, p.default) for p in made.parameters] == [
        ("a", True, None),
        ("b", False, 2),
    ]


def undescribed(name: str): ...
def untyped(name): ...
def starred(*names: Annotated[str, Described]): ...
def mapping(name: Annotated[dict[str, str], Described]): ...
def nested(names: Annotated[list[list[str]], Described]): ...
def unknown_type(name: "Missing"): ...  # noqa: F821
def misspelt_type(name: "sys.Text"): ...
def listed(name: Annotated[str, Described, Choices(["a"])]): ...
def as_default(name: Annotated[str, Described] = Choices(list)): ...
def bad_default(count: Annotated[int, Described, Field(ge=1)] = 0): ...
def live_number(count: Annotated[int, Described, Choices(list)]): ...
def made_default(name: Annotated[str, Described, Field(default_factory=str.upper)]): ...
async def yields():
    yield


def help(): ...
def fine(): ...


@pytest.mark.parametrize(
    ("function", "options", "fix"),
    [
        (undescribed, {}, "parameter name has no description"),
        (untyped, {}, "Annotate it"),
        (starred, {}, "can't be passed by name"),
        (mapping, {}, "can't be asked for"),
        (nested, {}, "can't be asked for"),
        (unknown_type, {}, "Import it"),
        (misspelt_type, {}, "can't be read"),
        (listed, {}, "use Literal"),
        (as_default, {}, "with no default"),
        (bad_default, {}, "default of parameter count"),
        (live_number, {}, "must be a string"),
        (made_default, {}, "default_factory"),
        (yields, {}, "yields"),
        (help, {}, "reserved"),
        (fine, {"examples": ["do {it}"]}, "no parameter"),
        (fine, {"examples": "do it"}, "list of strings"),
        (fine, {"modes": []}, "modes"),
        (fine, {"effect": "safe"}, "read, write or destructive"),
    ],
)
def test_an_unroutable_action_is_named_with_its_fix(function, options, fix):
    function.__doc__ = "Does something."
    with pytest.raises(SetupError, match=f"Action {function.__name__.replace('_', '-')}: .*{fix}"):
        gate_for(action(**{"effect": "read", **options})(function))


@pytest.mark.parametrize("values", [(), (fine,), ("read",)])
def test_a_decorator_without_its_effect_says_how_to_write_it(values):
    with pytest.raises(TypeError, match='effect="read"'):
        action(*values)


async def test_the_type_of_the_result_need_not_be_importable(chat):
    @action(effect="read")
    def look() -> "Missing":  # noqa: F821
        """Look."""
        return "seen"

    assert (await chat(look).say("look")).output == "seen"


async def test_live_values_hold_inside_a_type_alias(chat):
    Service = TypeAliasType("Service", Annotated[str, Described, Choices(lambda: ["api"])])

    @action(effect="read")
    def look(name: Service):
        """Look."""
        return name

    bot = chat(look)
    assert (await bot.say("look name=api")).output == "api"
    assert "There is no" in words(await bot.say("look name=zzz"))


@pytest.mark.parametrize("answer", ["api\nweb", [("api",)], [{"name": "api", "key": "s3cret"}]])
async def test_live_values_that_are_no_names_are_never_offered(chat, answer):
    @action(effect="read")
    def look(name: Annotated[str, Described, Choices(lambda: answer)]):
        """Look."""

    assert "couldn't be looked up" in words(await chat(look).say("look name=api"))


def plain_generator():
    yield "opened"


async def returns():
    return "opened"


@pytest.mark.parametrize(
    ("opener", "shown"),
    [
        (plain_generator, "opened"),
        (lambda: contextlib.contextmanager(plain_generator)(), "opened"),
        (returns, "should yield"),
        (lambda: "opened", "should yield"),
    ],
)
async def test_a_resource_may_be_plain_but_must_be_closable(chat, opener, shown):
    @action(effect="read")
    def look(it: Annotated[str, Resource(opener)]):
        """Look."""
        return it

    assert shown in (await chat(look).say("look")).output


def test_two_actions_cannot_share_a_name(office):
    with pytest.raises(SetupError, match="defined twice"):
        gate_for(*office.actions, office.actions[0])


@pytest.mark.parametrize("own_loop", [False, True])
async def test_a_resource_is_opened_once_shared_and_closed(own_loop):
    events = []

    async def open_pool():
        events.append("opened")
        yield events
        events.append("closed")

    @action(effect="read")
    async def query(pool: Annotated[list, Resource(open_pool)]):
        """Query."""
        pool.append(threading.current_thread() is threading.main_thread())

    workers = Workers(own_loop=own_loop)
    made = PythonSource(workers).action(query)
    await workers.start()
    for _ in range(2):
        await made.run({}, Context("cli:me", "id"))
    await workers.close()
    assert (made.parameters, events) == ((), ["opened", not own_loop, not own_loop, "closed"])


async def test_a_blocked_coroutine_counts_as_running_until_it_stops():
    started, release = threading.Event(), threading.Event()

    @action(effect="write")
    async def block():
        """Block."""
        started.set()
        return release.wait(20)

    workers = Workers(own_loop=True)
    run = asyncio.create_task(PythonSource(workers).action(block).run({}, Context("cli:me", "id")))
    await until(started.is_set)
    run.cancel()
    await asyncio.sleep(0.05)
    assert not run.done()
    release.set()
    assert await run is True
    await workers.close()


async def test_a_wrapped_coroutine_is_awaited_and_an_exit_is_a_failure(chat):
    def logged(function):
        return functools.wraps(function)(lambda: function())

    @action(effect="read")
    @logged
    async def wrapped():
        """Wrapped."""
        return "awaited"

    @action(effect="read")
    def quits():
        """Quits."""
        sys.exit(1)

    bot = chat(wrapped, quits)
    assert (await bot.say("wrapped")).output == "awaited"
    assert "Failed" in words(await bot.say("quits"))


async def test_nothing_runs_while_live_values_cannot_be_looked_up(chat):
    async def broken():
        raise OSError

    @action(effect="read")
    def look(name: Annotated[str, Described, Choices(broken)]):
        """Look."""
        pytest.fail("ran")

    assert "couldn't be looked up" in words(await chat(look).say("look name=x"))
