"""The signs that order a shortlist."""

import numpy as np
import pytest

from routing.classifiers.local.ranking import MOST_TEXTS, ranking_signs

COMMON, FIRST, SECOND = np.eye(3)


def test_what_actions_have_in_common_counts_for_less_than_in_a_cosine():
    texts = [np.tile(0.8 * COMMON + 0.6 * own, (7, 1)) for own in (FIRST, SECOND)]
    meant, other = ranking_signs([0, 0], texts, texts[0][0], [5, 5])
    assert other["closest"] / meant["closest"] == pytest.approx(0.64)
    assert other["share"] / meant["share"] < 0.2


@pytest.mark.parametrize(("examples", "weight"), [([0, 0], 0), ([4, 1], 0.5), ([50, 50], 1)])
def test_examples_count_by_the_shortlists_mean_up_to_five(examples, weight):
    signs = ranking_signs([2, 2], [FIRST[None], SECOND[None]], FIRST, examples)
    assert [each["rank_by_examples"] for each in signs] == [2 * weight] * 2


def test_an_example_left_out_of_the_regression_can_still_be_the_closest():
    texts = np.array([FIRST] * MOST_TEXTS + [SECOND])
    (signs,) = ranking_signs([0], [texts], SECOND, [len(texts)])
    assert (signs["share"], signs["closest"]) == (0, 10)
