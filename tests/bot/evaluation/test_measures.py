import pytest

from bot.evaluation.measures import (
    Result,
    calibration,
    confusions,
    measures,
    supported_threshold,
    worst,
)
from bot.evaluation.run import evaluate
from bot.evaluation.suite import Case, ExpectedCall, suite_actions
from bot.evaluation.summary import thresholds
from routing.errors import ClassifierError
from routing.policy.rules import Policy, Rules
from routing.report import Report

CATALOG = suite_actions(
    {
        "actions": [
            {"name": "Get.Status", "effect": "read"},
            {
                "name": "resize",
                "parameters": [
                    {"name": "size", "type": "integer"},
                    {"name": "online", "type": "boolean", "required": False},
                    {"name": "zones", "type": "set", "choices": ["a", "b"], "required": False},
                ],
            },
        ]
    }
)
POLICY = Policy(frozenset(CATALOG))


class Scripted:
    """Gives one reading, and says no or none to every other question."""

    model = "scripted"
    auto_confidence = 0.95

    def __init__(self, tool, **answers):
        self.script = {f"resize.{key}": {option: 1.0} for key, option in answers.items()}
        self.script["__tool__"] = tool
        self.offered = []

    def takes_at_once(self, message, questions):
        return False

    async def classify(self, message, questions):
        self.offered += [[a.name for a in q.actions] for q in questions if q.key == "__tool__"]
        return {
            q.key: self.script.get(q.key, {"__none__" if q.options else "no": 1.0})
            for q in questions
            if q.key != "__why__"
        }


async def judged(
    classifier, action, policy=POLICY, offer=None, text="make it 4 or 1,000", **arguments
):
    calls = (ExpectedCall(action=action, arguments=arguments),) if action else ()
    case = Case(text, calls, offer and tuple(offer))
    (result,) = [result async for result in evaluate([case], CATALOG, policy, classifier)]
    return result


def counts(*results):
    return {name: share.count for name, share in measures(results).items() if share.count}


@pytest.mark.parametrize(("span", "label"), [("4", "four"), ("4", 4), ("1,000", "1000.0")])
async def test_numbers_compare_by_value(span, label):
    assert (await judged(Scripted({"resize": 1}, size=span), "resize", size=[label])).exact


async def test_any_acceptable_value_is_right():
    assert (await judged(Scripted({"resize": 1}, size="4"), "resize", size=["some", 4])).exact


async def test_an_argument_that_is_not_listed_must_be_left_out():
    classifier = Scripted({"resize": 1}, **{"size": "4", "online": "yes", "online?": "yes"})
    assert not (await judged(classifier, "resize", size=[4])).exact
    assert (await judged(classifier, "resize", size=[4], online=[True, None])).exact


async def test_a_set_compares_in_any_order():
    answers = {"size": "4", "zones?": "yes", "zones.a": "yes", "zones.b": "yes"}
    classifier = Scripted({"resize": 1}, **answers)
    assert (await judged(classifier, "resize", size=[4], zones=[["b", "a"]])).exact
    assert not (await judged(classifier, "resize", size=[4], zones=[["a"]])).exact


async def test_asking_for_a_value_that_is_not_given_is_exact_but_not_settled():
    result = await judged(Scripted({"resize": 1}), "resize")
    assert counts(result) == {"action": 1, "exact": 1, "reach": 1}


async def test_a_wrong_call_is_a_wrong_run_only_if_it_needs_no_click():
    held = await judged(Scripted({"resize": 0.9}, size="4"), None)
    run = await judged(Scripted({"Get.Status": 0.85}), None, text="status please")
    assert counts(held) == {"wrong proposals": 1}
    assert counts(run) == {"wrong proposals": 1, "wrong runs": 1}
    assert worst([held, run]) == [run, held]


async def test_the_second_candidate_is_within_reach_and_counts_as_confused():
    result = await judged(Scripted({"Get.Status": 0.6, "resize": 0.4}), "resize", text="resize it")
    assert counts(result) == {"reach": 1}
    assert confusions([result]) == {("resize", "Get.Status"): 1}


async def test_calibration_counts_calls_and_not_refusals():
    call = await judged(Scripted({"Get.Status": 1.0}), "Get.Status")
    refusal = await judged(Scripted({"__other__": 0.7, "resize": 0.3}), None)
    buckets = {at: s.value for at, s in calibration([call, refusal]).items() if s.total}
    assert buckets == {(0.98, 1.0): 1.0}


async def test_an_offer_is_the_allowlist_of_its_case():
    classifier = Scripted({"resize": 1})
    await judged(classifier, "resize", offer=["resize"])
    assert classifier.offered == [["resize"]]


async def test_access_rules_are_not_measured_but_approval_still_holds_a_call():
    rules = Rules(allow=("slack:U1",), channels=("slack:C1",), approvals=1, approvers=("slack:U2",))
    policy = Policy(frozenset(CATALOG), by_action={"Get.Status": rules})
    result = await judged(Scripted({"Get.Status": 1}), "Get.Status", policy)
    assert result.prediction.status == "needs_confirmation"


async def test_a_failing_classifier_stops_the_run_rather_than_scoring_as_a_refusal():
    with pytest.raises(ClassifierError):
        await judged(Scripted({"unheard-of": 1}), None)


def test_a_threshold_is_the_lowest_that_is_precise_enough():
    assert supported_threshold([(0.9, True)] * 100 + [(0.7, False)] * 10, 0.99) == 0.705


def test_a_few_right_calls_support_no_threshold():
    assert supported_threshold([(0.99, True)] * 50, 0.99) is None


@pytest.mark.parametrize(("other", "level"), [("resize {} down by 1", 0.5), ("lunch at {}?", None)])
def test_only_near_misses_support_an_auto_confidence(other, level):
    sure = Report("needs_confirmation", confidence=0.96)
    meant = (ExpectedCall(action="resize"),)
    requests = [Result(Case(f"resize {n} to 1", meant), sure, True, True) for n in range(120)]
    others = [
        Result(Case(other.format(n), ()), Report("rejected"), False, False) for n in range(120)
    ]
    assert thresholds(requests + others)["auto-confidence"] == level
