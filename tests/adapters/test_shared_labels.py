from typing import Annotated

import pytest

from routing import Choices, Labelled, action
from routing.policy.conditions import OneOf
from routing.policy.rules import Rules

WHEN = {"cluster": OneOf(("main",))}


@action(effect="write")
def drain(cluster: Annotated[str, Choices(lambda: [Labelled("main", 1), Labelled("main", 2)])]):
    """Drain a cluster.

    Args:
        cluster: The cluster.
    """


@pytest.mark.parametrize("confirm", [True, False])
async def test_entries_that_share_a_label_get_the_stricter_rule(chat, confirm):
    rules = Rules(confirm=not confirm, exceptions=(Rules(confirm=confirm, when=WHEN),))
    card = await chat(drain, by_action={"drain": rules}).say("drain cluster=1")
    assert (card.title, card.fields) == ("Confirm: drain", (("cluster", "main (1)"),))
