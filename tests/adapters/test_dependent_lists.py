from typing import Annotated

import pytest

from routing import Choices, action

TAGS = {"billing": ["v1", "v2"], "shop": ["v2", "v7"]}


@pytest.fixture
def bot(chat):
    def tags(repo):
        return TAGS[repo]

    @action(effect="destructive")
    def deploy(
        repo: Annotated[str, Choices(lambda: list(TAGS))], tag: Annotated[str, Choices(tags)]
    ):
        """Deploy a tag.

        Args:
            repo: The repository.
            tag: The tag.
        """

    return chat(deploy)


@pytest.mark.parametrize(("said", "offered"), [("deploy", ()), ("deploy repo=shop", ("v2", "v7"))])
async def test_a_form_offers_a_dependent_list_once_it_can_be_looked_up(bot, said, offered):
    await bot.say(said)
    await bot.click("Fill in")
    assert bot.board.form.inputs[1].options == offered


async def test_an_edit_picks_from_the_dependent_list(bot):
    await bot.say("deploy repo=billing tag=v1")
    await bot.click("Edit")
    assert (await bot.submit(tag="v2")).fields == (("repo", "billing"), ("tag", "v2"))


@pytest.mark.parametrize("tag", ["v1", "v2"])
async def test_changing_what_a_list_depends_on_asks_again_from_the_new_list(bot, tag):
    await bot.say(f"deploy repo=billing tag={tag}")
    await bot.click("Edit")
    question = await bot.submit(repo="shop")
    assert not bot.board.errors
    assert [*question.controls][:2] == ["v2", "v7"]
    assert (await bot.click("v7")).fields == (("repo", "shop"), ("tag", "v7"))
