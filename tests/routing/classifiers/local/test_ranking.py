"""The features that order a shortlist."""

import numpy as np
import pytest

from routing.classifiers.local.network import EncodedAction, EncodedMessage
from routing.classifiers.local.ranking import MOST_TEXTS, ranking_features, shares, votes

COMMON, FIRST, SECOND = np.eye(3)


def test_what_actions_have_in_common_counts_for_less_than_in_a_cosine():
    texts = [np.tile(0.8 * COMMON + 0.6 * own, (7, 1)) for own in (FIRST, SECOND)]
    meant, other = shares(texts[0][0], texts)
    assert texts[0][0] @ texts[1][0] == pytest.approx(0.64)
    assert other / meant < 0.1


def test_one_telling_word_outvotes_many_shared_ones():
    twins = [np.array([COMMON, FIRST]), np.array([COMMON] * 9 + [SECOND])]
    assert np.ptp(votes(np.array([COMMON] * 8), twins)) == 0
    meant, other = votes(np.array([COMMON] * 8 + [FIRST]), twins)
    assert meant > other + 0.5


def test_no_single_word_rules_an_action_out():
    actions = [np.array([COMMON]), np.array([FIRST])]
    meant, other = votes(np.array([0.3 * COMMON + SECOND] * 3 + [FIRST]), actions)
    assert meant > other


@pytest.mark.parametrize(("examples", "weight"), [([0, 0], 0), ([4, 1], 0.5), ([50, 50], 1)])
def test_examples_count_by_the_shortlists_mean_up_to_five(examples, weight):
    actions = [EncodedAction(*[own[None]] * len(EncodedAction._fields)) for own in (FIRST, SECOND)]
    message = EncodedMessage("", None, FIRST[None], FIRST[None])
    features = ranking_features(message, actions, [2, 2], [1, 0], examples)
    assert [each["rank_by_examples"] for each in features] == [2 * weight] * 2


def test_the_regression_takes_only_an_actions_first_texts():
    first = [FIRST] * MOST_TEXTS
    assert shares(SECOND, [np.array([*first, SECOND])]) == shares(SECOND, [np.array(first)])
