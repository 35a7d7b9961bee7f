"""The manual is held to the code."""

import inspect
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import routing
from adapters.webhooks.settings import AlertSettings
from bot.cli import app
from bot.rules import ExceptionSettings
from bot.secrets import own_variables
from bot.settings import ActionSettings, Settings
from routing.classifiers.system_one import SystemOneClassifier
from routing.sources.specs.actions import ActionSpec, ServiceSpec
from routing.sources.specs.parameters import ChoicesSpec, ParameterSpec
from routing.sources.specs.targets import HttpSpec, McpSpec
from tests.fakes.alerts import SECRET, post
from tests.fakes.processes import Serve, until
from tests.fakes.slack import FakeSlack
from tests.fakes.slack_workspace import LEE, OPS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PROMPT = "you › "


def page(name):
    return (ROOT / name).read_text()


def save_samples(text, folder):
    """Write each block marked `file=NAME` to that file, or with `append` to its end."""
    for name, append, body in re.findall(r"```\w+ file=(\S+)( append)?\n(.*?)```", text, re.DOTALL):
        with (folder / name).open("a" if append else "w") as file:
            file.write(body)


def run_module(folder, *command, typed=""):
    environment = {key: value for key, value in os.environ.items() if key not in own_variables()}
    environment["SAYSO_STATE_DIR"] = str(folder / "state")
    arguments = [sys.executable, "-m", *command]
    return subprocess.run(
        arguments, cwd=folder, env=environment, input=typed, text=True, capture_output=True
    )


@pytest.fixture
def samples(tmp_path):
    """Save a page's samples, and run a module beside them."""

    def run(name, *command):
        save_samples(page(name), tmp_path)
        return run_module(tmp_path, *command)

    return run


@pytest.mark.parametrize("name", ["docs/actions.md", "docs/extending.md"])
def test_sample_tests_pass(samples, name):
    done = samples(name, "pytest", "-o", "asyncio_mode=auto")
    assert done.returncode == 0, done.stdout
    assert "skipped" not in done.stdout


@pytest.mark.parametrize(
    "name", ["README.md", "docs/extending.md", "docs/security.md", "docs/alerts.md"]
)
def test_sample_settings_are_accepted(samples, name):
    done = samples(name, "bot", "schedules" if "extending" in name else "actions")
    assert (done.returncode, done.stderr) == (0, "")


def test_the_sample_action_runs_and_refuses_as_written(samples, tmp_path):
    (tmp_path / "sayso.toml").write_text(
        '[routing]\nactions = ["actions.py"]\nallowed-actions = ["delete-user"]'
    )

    def delete(name):
        held = samples("docs/actions.md", "bot", "run", "delete-user", name, "--json")
        return run_module(tmp_path, "bot", "confirm", json.loads(held.stdout)["pending_id"]).stdout

    assert "deleted dana." in delete("dana")
    assert "root can't be deleted." in delete("root")


def test_the_tutorials_chats_go_as_printed(tmp_path):
    run_module(tmp_path, "bot", "init")
    *steps, _ = re.split(r"```chat\n(.*?)```", page("docs/tutorial.md"), flags=re.DOTALL)
    assert steps
    for text, chat in zip(steps[::2], steps[1::2], strict=True):
        save_samples(text, tmp_path)
        turns = [turn.splitlines() for turn in chat.split(PROMPT)[1:]]
        done = run_module(tmp_path, "bot", "chat", typed="".join(f"{t[0]}\n" for t in turns))
        for turn, answer in zip(turns, done.stdout.split(PROMPT)[1:], strict=True):
            assert [line for line in turn if line not in answer] == [], answer


async def test_the_tutorials_alert_ends_in_an_approved_restart_in_slack(tmp_path):
    run_module(tmp_path, "bot", "init")
    save_samples(page("docs/tutorial.md"), tmp_path)
    config = tmp_path / "sayso.toml"
    config.write_text(config.read_text() + "[monitoring]\nport = 0\n[webhooks]\nport = 0\n")
    alert = (tmp_path / "alert.json").read_bytes()
    async with (
        FakeSlack() as slack,
        Serve(config, slack.environment | {"ALERT_TOKEN": SECRET}) as bot,
    ):
        await bot.ready()
        port = bot.events("webhooks.listening")[0]["port"]
        await post(port, alert)
        [card] = await until(lambda: slack.threads[OPS, ""])
        await slack.click(card, "restart-service")
        [held] = await until(lambda: slack.threads[OPS, card.ts])
        await slack.click(held, "Confirm")
        [asking] = await until(
            lambda: [c for c in slack.threads[OPS, card.ts] if "Approve" in c.buttons]
        )
        await slack.click(asking, "Approve", user=LEE)
        await slack.card(card, "@dana ran restart-service")
        await post(port, alert.replace(b"firing", b"resolved"))
        await slack.card(card, "Resolved: HighErrorRate")
        await until(lambda: bot.events("classifier.ready"))
        await slack.card(slack.mention("how is web doing in staging?"), "web is up in staging.")
        await slack.card(slack.mention("bounce web in staging"), "Restarted web in staging.")


def test_the_readme_lists_every_page():
    assert [p.name for p in PAGES[1:] if f"(docs/{p.name})" not in page("README.md")] == []


def as_json(value):
    return json.loads(json.dumps(value))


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
    for name, parameter in inspect.signature(SystemOneClassifier).parameters.items():
        key = f"typesafe.{name.replace('_', '-')}"
        if key in defaults:
            defaults[key] = parameter.default
    rows = dict(re.findall(r"^\| `([a-z]+\.[\w.-]+)` \| (.*?) \|", page("docs/settings.md"), re.M))
    assert rows.keys() == defaults.keys()
    for key, default in defaults.items():
        assert default is None or json.loads(rows[key].strip("`")) == as_json(default), key


@pytest.mark.parametrize(
    ("table", "name"),
    [
        (ActionSpec, "sources"),
        (ParameterSpec, "sources"),
        (ChoicesSpec, "sources"),
        (HttpSpec, "sources"),
        (ServiceSpec, "sources"),
        (McpSpec, "sources"),
        (AlertSettings, "alerts"),
        (ExceptionSettings, "security"),
    ],
)
def test_every_key_of_a_named_table_is_documented(table, name):
    text = page(f"docs/{name}.md")
    keys = [field.replace("_", "-") for field in table.model_fields]
    assert [key for key in keys if not re.search(rf"`(choices\.)?{key}[` ]", text)] == []


def test_every_public_name_is_documented():
    text = page("docs/actions.md")
    assert [name for name in routing.__all__ if not re.search(rf"`[^`\n]*{name}\b", text)] == []


def test_every_page_that_the_source_names_exists():
    packages = ("bot", "adapters", "routing", "benchmarks", "training")
    source = "".join(path.read_text() for name in packages for path in (ROOT / name).rglob("*.py"))
    named = re.findall(r"`(docs/[\w-]+\.md)`", source)
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_every_command_and_secret_is_documented():
    for command in (name for name in app if not name.startswith("-")):
        assert re.search(rf"`{command}\b", page("docs/operations.md")), command
    for name in own_variables():
        assert name in page("docs/settings.md")
        assert name in page(".env.example")


@pytest.mark.parametrize("path", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda path: path.name)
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
