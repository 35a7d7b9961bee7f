import pytest

from routing import action
from routing.calls import Request
from routing.interpretation.reading import Doubt, Reading
from routing.people import Origin
from routing.pipeline import DispatchPipeline
from routing.policy.clicks import choice_runs
from routing.testing import MockClassifier, gate_for


@action(effect="read")
def look():
    """Look."""


@action(effect="write")
def touch():
    """Touch."""


async def needs_click(reading):
    pipeline = DispatchPipeline(gate_for(look, touch), MockClassifier())
    request = Request(Origin("cli:root", "cli", "cli:"), dry_run=True)
    return (await pipeline.dispatch(request, reading)).needs_confirmation


@pytest.mark.parametrize("doubt", Doubt)
async def test_any_doubt_holds_a_write(doubt):
    assert not await needs_click(Reading("touch"))
    assert await needs_click(Reading("touch").doubted(doubt))


@pytest.mark.parametrize("doubt", Doubt)
async def test_only_an_alerts_values_are_good_enough_for_a_read(doubt):
    assert await needs_click(Reading("look").doubted(doubt)) == (doubt is not Doubt.FROM_ALERT)


async def test_a_format_1_draft_that_needed_a_click_still_does():
    assert await needs_click(Reading("look", needs_click=True))


def test_no_card_promises_that_a_choice_runs_one_of_several_calls():
    gate = gate_for(touch)
    alone, among_several = Reading("touch"), Reading("touch", then=(Reading("touch"),))
    assert choice_runs(gate.policy, gate.catalog["touch"], alone)
    assert not choice_runs(gate.policy, gate.catalog["touch"], among_several)
