import random

from training.episodes import own_catalogs
from training.narrowing import narrowed


def test_what_an_action_loses_becomes_stray_words_and_no_label_is_left_without_a_place():
    rng, strays = random.Random(0), 0
    for source in own_catalogs()[::25]:
        for action in source.actions.values():
            narrow, samples = narrowed(action, source.samples, rng)
            for before, after in zip(source.samples, samples, strict=True):
                lost = [mark[2:] for mark in before.marks if mark not in after.marks]
                assert (after.text, list(after.strays)) == (before.text, lost)
                strays += len(lost)
                for name, value in after.values.items() if after.about == action.name else ():
                    members = narrow.by_name[name].members
                    assert not (members and isinstance(value, str)) or value in members
    assert strays > 200
