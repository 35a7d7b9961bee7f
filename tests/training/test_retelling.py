import random

import pytest

from routing.interpretation.language.spans import candidate_spans
from training.episodes import own_catalogs
from training.pasted import with_pasted_value
from training.retelling import Material, retell, with_long_text
from training.samples import Sample

FIELDS = [("zone", "north-2"), ("owner", "team-blue"), ("build", "b-771")]
TEXTS = ["the disk is nearly full", "nobody has used it since May"]


@pytest.fixture(scope="module")
def catalogs():
    return own_catalogs()[::12]


def requests(catalogs):
    for source in catalogs:
        material = Material(source.samples, TEXTS, FIELDS)
        for sample in source.samples:
            if sample.kind == "request":
                yield sample, source.actions[sample.about], material


def marked(sample):
    return {(name, member): sample.text[start:end] for name, member, start, end in sample.marks}


def test_a_retold_request_keeps_its_values_under_their_marks(catalogs):
    rng, changed = random.Random(0), 0
    for sample, action, material in requests(catalogs):
        retold = retell(sample, action, material, rng)
        if retold.kind == "request":
            changed += retold.text != sample.text
            for key in marked(sample).keys() & marked(retold).keys():
                before, after = marked(sample)[key], marked(retold)[key]
                is_longer = " " in before and after.startswith(before.rstrip(".!?"))
                assert after == before or is_longer, retold
    assert changed > 300


def test_a_pasted_value_is_among_the_candidate_spans(catalogs):
    rng, offered = random.Random(0), []
    for sample, action, _ in requests(catalogs):
        pasted = with_pasted_value(sample, action, FIELDS, rng)
        if pasted != sample and len(pasted.marks) == len(sample.marks):
            spans = {(span.start, span.end) for span in candidate_spans(pasted.text)}
            offered.append(pasted.marks[-1][2:] in spans)
    assert sum(offered) > 0.98 * len(offered) > 300


def test_free_text_that_is_added_runs_to_the_end_of_the_message(catalogs):
    action, reason = next(
        (action, parameter)
        for source in catalogs
        for action in source.actions.values()
        for parameter in action.parameters
        if parameter.name == "reason"
    )
    bare = Sample("lock it.", action.name, "request")
    told = with_long_text(bare, reason, Material([], TEXTS, FIELDS), random.Random(0))
    assert told.text.startswith("lock it")
    assert told.text.endswith(told.values["reason"])
    assert marked(told) == {("reason", None): told.values["reason"]}
