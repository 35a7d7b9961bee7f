"""The shipped weights, on a suite that they were neither trained nor calibrated on."""

from pathlib import Path

from bot.evaluation.measures import measures
from bot.evaluation.run import evaluate
from bot.evaluation.suite import load_cases, load_catalog
from routing.classifiers.local import LocalClassifier
from routing.policy.rules import Policy
from tests.fakes.model import model_cache

SUITE = Path(__file__).with_name("studio")


async def test_accuracy_has_not_fallen():
    catalog = load_catalog(SUITE / "catalog.json")
    classifier = LocalClassifier(model_cache())
    running = evaluate(
        load_cases(SUITE / "cases.jsonl"), catalog, Policy(frozenset(catalog)), classifier
    )
    found = measures([result async for result in running])
    await classifier.close()

    assert found["action"].value >= 0.98
    assert found["exact"].value >= 0.98
    assert found["reach"].value >= 0.98
    assert found["settled"].value >= 0.87
    assert found["wrong proposals"].value <= 0.04
    assert found["wrong runs"].count == 0
