"""Fetching, preparing and keeping the model."""

import asyncio
import os
import shutil
import subprocess
import sys

import pytest

from routing import limits
from routing.actions.model import Action, Effect
from routing.classifiers.local import LocalClassifier
from routing.classifiers.local.base import GRAPH, TOKENIZER, WEIGHTS, base_folder
from routing.errors import ClassifierError
from routing.interpretation.questions import TOOL, tool_question
from tests.fakes.model import model_cache

ACTIONS = [Action("list-pumps", "List the pumps.", Effect.READ, (), None)]
QUESTIONS = [tool_question(ACTIONS)]
WARM = """
import asyncio, pathlib, sys
from routing.classifiers.local import LocalClassifier
classifier = LocalClassifier(*map(pathlib.Path, sys.argv[1:]))
classifier.model, classifier.auto_confidence
assert not {"onnxruntime", "numpy", "tokenizers"} & set(sys.modules)
asyncio.run(classifier.warm([]))
assert not {"onnx", "huggingface_hub", "torch"} & set(sys.modules)
"""


async def answer(classifier):
    try:
        return (await classifier.classify("which pumps are there", QUESTIONS))[TOOL]
    finally:
        await classifier.close()


@pytest.fixture
async def installed(tmp_path):
    """A cache of this test's own, in which the model is ready."""
    classifier = LocalClassifier(model_cache())
    await classifier.warm([])
    ignored = shutil.ignore_patterns("*.action")
    return shutil.copytree(
        model_cache() / classifier.model, tmp_path / classifier.model, ignore=ignored
    )


def test_processes_that_start_together_prepare_a_folders_model_and_keep_no_tools(tmp_path):
    command = [sys.executable, "-c", WARM, tmp_path, base_folder()]
    processes = [subprocess.Popen(command) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert {path.name for path in tmp_path.glob("*/*.onnx")} == {"encoder.onnx", "plain.onnx"}


def test_once_prepared_the_hub_is_not_even_imported(installed):
    assert subprocess.run([sys.executable, "-c", WARM, installed.parent]).returncode == 0


def test_a_failed_download_names_the_fix(tmp_path):
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    command = [sys.executable, "-c", WARM, tmp_path]
    failed = subprocess.run(command, env=offline, capture_output=True, text=True)
    assert "ClassifierError: Couldn't download" in failed.stderr
    assert "model-folder" in failed.stderr


async def test_a_folder_without_the_model_names_the_missing_file(tmp_path):
    with pytest.raises(ClassifierError, match=GRAPH):
        await answer(LocalClassifier(tmp_path / "cache", tmp_path))


async def test_a_damaged_base_model_is_named_and_leaves_nothing_in_use(tmp_path):
    (tmp_path / GRAPH).parent.mkdir()
    (tmp_path / GRAPH).write_text("version https://git-lfs")
    (tmp_path / TOKENIZER).write_text("{}")
    with pytest.raises(ClassifierError, match="Couldn't prepare"):
        await answer(LocalClassifier(tmp_path / "cache", tmp_path))
    assert not list(tmp_path.glob("cache/*/encoder.onnx"))


async def test_a_cache_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ClassifierError, match="Can't keep the model"):
        await answer(LocalClassifier(tmp_path / "file"))


async def test_a_damaged_merged_model_names_the_folder_to_delete(installed):
    (installed / "encoder.onnx").write_bytes(b"cut short")
    with pytest.raises(ClassifierError, match="Delete that folder"):
        await answer(LocalClassifier(installed.parent))


async def test_an_encoded_action_is_reused_by_the_next_start(installed):
    first = await answer(LocalClassifier(installed.parent))
    (kept,) = installed.glob("*.action")
    inode = kept.stat().st_ino
    assert await answer(LocalClassifier(installed.parent)) == first
    assert kept.stat().st_ino == inode


async def test_a_damaged_encoded_action_is_encoded_again(installed):
    first = await answer(LocalClassifier(installed.parent))
    (kept,) = installed.glob("*.action")
    kept.write_bytes(kept.read_bytes()[:2000])
    assert await answer(LocalClassifier(installed.parent)) == first


async def test_only_actions_unused_for_a_month_are_deleted(installed):
    await LocalClassifier(installed.parent).warm(ACTIONS)
    (kept,) = installed.glob("*.action")
    (installed / "gone.action").touch()
    for path in installed.glob("*.action"):
        os.utime(path, (0, 0))
    await LocalClassifier(installed.parent).warm(ACTIONS)
    assert list(installed.glob("*.action")) == [kept]


async def test_messages_past_the_queues_limit_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "IN_FLIGHT", 2)
    classifier = LocalClassifier(model_cache())
    asked = (classifier.classify(f"pumps {n}", QUESTIONS) for n in range(3))
    *answered, refused = await asyncio.gather(*asked, return_exceptions=True)
    assert all(TOOL in answers for answers in answered)
    assert isinstance(refused, ClassifierError)


def test_the_package_ships_at_most_eight_megabytes_of_weights():
    assert 0 < sum(path.stat().st_size for path in WEIGHTS.iterdir()) <= 8_000_000
