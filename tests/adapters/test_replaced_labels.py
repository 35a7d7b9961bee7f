"""A press that runs a change is for the entry that its label named when it was shown."""

from typing import Annotated, Literal

import pytest

from routing import Choices, Labelled, action
from routing.testing import MockClassifier


@pytest.fixture
def ids():
    return {"main": 1, "spare": 5}


@pytest.fixture
def drained():
    return []


@pytest.fixture(params=[0, 30], ids=["uncached", "cached"])
def bot(request, chat, ids, drained):
    def clusters():
        return [Labelled(label, id) for label, id in ids.items()]

    @action(effect="write")
    def drain_cluster(cluster: Annotated[str, Choices(clusters, request.param)]):
        """Drain a cluster.

        Args:
            cluster: The cluster.
        """
        drained.append(cluster)

    unsure = MockClassifier().choose("__tool__", "drain-cluster", 0.6)
    return chat(drain_cluster, classifier=unsure.choose("drain-cluster.cluster", "main"))


async def did_you_mean(bot):
    await bot.say("empty main")
    return lambda: bot.click("Run")


async def question(bot):
    await bot.say("drain-cluster")
    return lambda: bot.click("main")


async def form(bot):
    await bot.say("drain-cluster")
    await bot.click("Fill in")
    return lambda: bot.submit(cluster="main")


@pytest.mark.parametrize("show", [did_you_mean, question, form])
async def test_it_is_refused_if_another_entry_has_taken_the_label(bot, ids, drained, show):
    press = await show(bot)
    ids["main"] = 2
    assert "has been replaced" in str((await press()).lines)
    assert drained == []


@pytest.mark.parametrize("show", [did_you_mean, question, form])
async def test_it_runs_if_only_other_entries_have_changed(bot, ids, drained, show):
    press = await show(bot)
    ids["spare"] = 6
    await press()
    assert drained == [1]


async def test_a_label_follows_the_argument_that_the_form_changed(chat, drained):
    def pools(region):
        return [Labelled("main", f"{region}-1")]

    @action(effect="write")
    def drain_pool(
        region: Literal["eu", "us"], nodes: int, pool: Annotated[str, Choices(pools)] = ""
    ):
        """Drain a pool.

        Args:
            region: The region.
            nodes: How many nodes.
            pool: The pool.
        """
        drained.append(pool)

    bot = chat(drain_pool)
    await bot.say("drain-pool region=eu pool=main")
    await bot.click("Fill in")
    await bot.submit(region="us", nodes="2")
    assert drained == ["us-1"]
