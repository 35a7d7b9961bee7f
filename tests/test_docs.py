"""The manual is held to the code."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from bot.cli import app
from bot.secrets import own_variables
from bot.settings import ActionSettings, Settings
from routing.sources.settings import ActionSpec

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def page(name):
    return (ROOT / name).read_text()


@pytest.fixture
def samples(tmp_path):
    """Write a page's samples to the files that they name, and run a module beside them."""

    def run(name, *command):
        for file, body in re.findall(r"```\w+ file=(\S+)\n(.*?)```", page(name), re.DOTALL):
            (tmp_path / file).write_text(body)
        environment = {
            key: value for key, value in os.environ.items() if key not in own_variables()
        }
        environment["SAYSO_STATE_DIR"] = str(tmp_path / "state")
        arguments = [sys.executable, "-m", *command]
        return subprocess.run(
            arguments, cwd=tmp_path, env=environment, text=True, capture_output=True
        )

    return run


@pytest.mark.parametrize("name", ["docs/actions.md", "docs/extending.md"])
def test_sample_tests_pass(samples, name):
    done = samples(name, "pytest", "-o", "asyncio_mode=auto")
    assert done.returncode == 0, done.stdout
    assert "skipped" not in done.stdout


@pytest.mark.parametrize(
    "name", ["README.md", "docs/settings.md", "docs/extending.md", "docs/security.md"]
)
def test_sample_settings_are_accepted(samples, name):
    done = samples(name, "bot", "schedules" if "extending" in name else "actions")
    assert (done.returncode, done.stderr) == (0, "")


def test_sample_actions_run(samples, tmp_path):
    (tmp_path / "sayso.toml").write_text(
        '[routing]\nactions = ["services.py", "tickets.py"]\n'
        'allowed-actions = ["restart-service", "count-tickets"]'
    )
    assert (
        "restarted search"
        in samples("docs/actions.md", "bot", "run", "restart-service", "search").stdout
    )
    assert (
        json.loads(samples("docs/actions.md", "bot", "run", "count-tickets", "--json").stdout)[
            "result"
        ]
        == 0
    )


def test_every_setting_is_documented_with_its_default():
    sections = {
        n: f.annotation for n, f in Settings.model_fields.items() if f.default_factory is None
    }
    defaults = {
        f"{section}.{field.alias}": field.default
        for section, model in {**sections, "actions.NAME": ActionSettings}.items()
        for name, field in model.model_fields.items()
        if not (model is ActionSettings and name in ActionSpec.model_fields)
    }
    rows = dict(re.findall(r"^\| `([a-z]+\.[\w.-]+)` \| (.*?) \|", page("docs/settings.md"), re.M))
    assert rows.keys() == defaults.keys()
    for key, default in defaults.items():
        assert default is None or rows[key] == f"`{json.dumps(default)}`", key


def test_every_command_and_secret_is_documented():
    for command in (name for name in app if not name.startswith("-")):
        assert re.search(rf"`{command}\b", page("docs/using.md")), command
    for name in own_variables():
        assert name in page("docs/settings.md")
        assert name in page(".env.example")


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "code", path.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_guarantee_names_a_test_that_exists():
    sources = "".join(path.read_text() for path in ROOT.glob("tests/**/*.py")) + page(
        "routing/testing.py"
    )
    named = re.findall(r"`(test_\w+)`", page("docs/security.md"))
    assert named
    assert [name for name in named if f"def {name}(" not in sources] == []
