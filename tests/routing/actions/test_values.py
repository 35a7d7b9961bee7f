from typing import Annotated, Literal
from uuid import UUID

import pytest
from pydantic import Field, SecretStr

from routing import ActionError, Aliases, Choices, Context, Labelled, Multiline, action
from routing.actions import choices
from routing.actions.arguments import load_arguments
from routing.actions.choices import LiveValues, ValueList
from routing.actions.parameters import parameter
from routing.actions.python import PythonSource
from routing.errors import InvalidValueError, SetupError
from routing.testing import gate_for

Described = Field(description="A value.")


async def test_a_function_takes_lists_aliases_and_dependent_labelled_choices(chat):
    def tags(repo):
        return [Labelled("latest", f"{repo}-9f3")]

    @action(effect="read")
    def look(
        repo: Annotated[Literal["website"], Described, Aliases({"www": "website"})],
        tag: Annotated[str, Described, Choices(tags)],
        labels: Annotated[list[str], Described],
    ):
        """Look."""
        return f"{tag} {labels}"

    card = await chat(look).say("look repo=www tag=latest labels=a,b")
    assert card.output == "website-9f3 ['a', 'b']"


def test_a_list_can_depend_only_on_an_earlier_parameter():
    @action(effect="read")
    def look(tag: Annotated[str, Described, Choices(lambda repo: [])]):
        """Look."""

    with pytest.raises(SetupError, match="need repo"):
        gate_for(look)


async def test_a_label_that_came_to_name_two_values_runs_nothing():
    teams = [Labelled("web", 1)]

    @action(effect="write")
    def join(team: Annotated[str, Described, Choices(lambda: teams)]):
        """Join."""

    made = PythonSource().action(join)
    assert await load_arguments(made, {"team": "web"}) == {"team": 1}
    teams.append(Labelled("web", 2))
    with pytest.raises(InvalidValueError, match="no longer"):
        await load_arguments(made, {"team": "web"}, fresh=True)


def test_a_label_cannot_pose_as_another_entry():
    listed = ValueList([Labelled("web", 1), Labelled("web", 2), Labelled("web (1)", 3)])
    assert listed.sent == {"web (2)": 2}


async def test_only_the_latest_dependent_lists_are_kept(monkeypatch):
    monkeypatch.setattr(choices, "KEPT_LISTS", 2)
    asked = []

    async def fetch(given):
        asked.append(given["repo"])
        return []

    live = LiveValues(fetch, 60, ["repo"])
    for repo in "abacab":
        await live.get({"repo": repo})
    assert asked == list("abcb")


def test_line_breaks_need_multiline():
    assert parameter("x", "X.", Annotated[str, Multiline()]).load("a\n\tb") == "a\n\tb"
    with pytest.raises(InvalidValueError, match="one line"):
        parameter("x", "X.", list[str]).load(["a\nb"])


@pytest.mark.parametrize(
    ("annotation", "narrowed"),
    [
        (str, False),
        (SecretStr, False),
        (UUID | None, True),
        (Annotated[str, Field(pattern="a")], True),
    ],
)
def test_a_pattern_or_a_type_narrows_text(annotation, narrowed):
    assert parameter("x", "X.", annotation).has_pattern == narrowed


def test_a_secret_default_reaches_the_action_but_is_not_stored():
    made = parameter("key", "Key.", SecretStr, SecretStr("hunter22"))
    assert made.secret and "hunter22" not in made.default
    assert made.load(made.default).get_secret_value() == "hunter22"


async def test_a_function_can_ask_for_the_requesters_login():
    @action(effect="read")
    def who(context: Context):
        """Who."""
        return context.login("git")

    made = PythonSource(logins={"git": {"cli:ada": "lovelace"}}).action(who)
    assert await made.run({}, Context("cli:ada", "id")) == "lovelace"
    with pytest.raises(ActionError, match=r"\[logins.git\]"):
        await made.run({}, Context("cli:eve", "id"))


@pytest.mark.parametrize(
    ("asked", "now", "dropped"),
    [
        ("drop volume=tmp", 1, [1]),
        ("drop volume=tmp", 2, []),
        ("drop volume=logs and then drop volume=tmp", 2, [7]),
    ],
)
async def test_a_held_call_never_acts_on_an_entry_that_took_over_its_label(
    chat, asked, now, dropped
):
    volumes, ran = [Labelled("logs", 7), Labelled("tmp", 1)], []

    @action(effect="destructive", examples=["drop {volume}"])
    def drop(volume: Annotated[str, Described, Choices(lambda: volumes)]):
        """Drop a volume."""
        ran.append(volume)

    bot = chat(drop)
    await bot.say(asked)
    volumes[1] = Labelled("tmp", now)
    card = await bot.click("Confirm")
    assert ran == dropped
    assert ("has been replaced" in f"{card.lines} {card.output}") == (now != 1)
