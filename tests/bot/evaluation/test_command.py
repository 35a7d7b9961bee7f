import json
import shutil
from pathlib import Path

import pytest

from bot.cli import execute
from tests.fakes.model import model_cache

STUDIO = Path(__file__).with_name("studio")
ACTIONS = '''
from pathlib import Path
from routing import action

@action(effect="read", modes=["slack"])
def ping(host: str):
    """Ping a host.

    Args:
        host: Its name.
    """
    Path("ran").touch()
'''


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SAYSO_CACHE_DIR", str(model_cache()))
    monkeypatch.setenv("SAYSO_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.setenv("COLUMNS", "200")
    return tmp_path


def write_cases(*lines):
    text = "\r\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
    Path("cases.jsonl").write_text(text, encoding="utf-8-sig")


def test_predictions_are_one_object_a_line_in_case_order(capsys):
    assert execute(["eval", str(STUDIO), "--predictions", "out.jsonl"]) == 0

    predictions = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert len(predictions) == len((STUDIO / "cases.jsonl").read_bytes().splitlines())
    assert predictions[0]["arguments"]["shot"] == "sq12_040"
    assert {"status", "action", "confidence", "candidates"} < set(predictions[0])
    shown = capsys.readouterr().out
    assert all(title in shown for title in ("wrong runs", "Calibration", "auto-confidence"))


def test_misses_are_shown_as_text_with_what_was_meant(capsys):
    shutil.copy(STUDIO / "catalog.json", ".")
    write_cases({"text": "[red]unlock dragon_rig", "action": "cancel-render"})
    assert execute(["eval", "."]) == 0
    shown = capsys.readouterr().out
    assert "[red]unlock dragon_rig" in shown
    assert "Confused actions" in shown


def test_cases_alone_measure_the_users_own_actions_and_run_none(capsys):
    Path("actions.py").write_text(ACTIONS)
    Path("sayso.toml").write_text('[routing]\nactions=["actions.py"]\nallowed-actions=["ping"]')
    write_cases({"text": "please ping db-7", "action": "ping", "arguments": {"host": ["db-7"]}}, "")

    assert execute(["eval", "cases.jsonl", "--json"]) == 0

    assert json.loads(capsys.readouterr().out)["measures"]["exact"] == 1
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("{not json", "cases.jsonl, line 1"),
        ("", "holds no cases"),
        ({"text": "x"}, "action: Field required"),
        ({"text": "x", "action": "lock-aset"}, "Did you mean lock-asset?"),
        ({"text": "x", "action": "lock-asset", "arguments": {"aset": ["a"]}}, "no parameter aset"),
        ({"text": "x", "action": "lock-asset", "argumnets": {}}, "Did you mean arguments?"),
        ({"text": "x", "action": None, "arguments": {"a": ["b"]}}, "but no action"),
        ({"text": "x", "action": "lock-asset", "arguments": {"asset": [""]}}, "can never be"),
        ({"text": "x", "action": "lock-asset", "offer": ["copy-shot"]}, "isn't among the allowed"),
    ],
)
def test_a_bad_case_is_named(line, complaint, capsys):
    shutil.copy(STUDIO / "catalog.json", ".")
    write_cases(line)
    assert execute(["eval", "."]) == 2
    assert complaint in capsys.readouterr().err


@pytest.mark.parametrize(
    ("actions", "complaint"),
    [
        ([{"name": "a"}, {"name": "a"}], "defined twice"),
        ([{"name": "a", "parameters": [{"name": "p", "type": "enum"}]}], "needs choices"),
    ],
)
def test_a_bad_catalog_is_named(actions, complaint, capsys):
    Path("catalog.json").write_text(json.dumps({"actions": actions}))
    write_cases({"text": "x", "action": None})
    assert execute(["eval", "."]) == 2
    assert complaint in capsys.readouterr().err


def test_a_missing_suite_is_named(capsys):
    assert execute(["eval", "nowhere"]) == 2
    assert "Can't read nowhere" in capsys.readouterr().err


@pytest.mark.parametrize("target", ["cases.jsonl", "no/such/folder.jsonl"])
def test_predictions_that_cannot_be_written_there_lose_nothing(target):
    write_cases({"text": "x", "action": None})
    before = Path("cases.jsonl").read_bytes()
    assert execute(["eval", ".", "--predictions", target]) == 2
    assert Path("cases.jsonl").read_bytes() == before
