import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = {
    "__init__.py": "",
    "words.py": "ANSWER = 'pong'",
    "pings.py": """
from routing import action
from .words import ANSWER

@action(effect="read")
def ping():
    "Check that the bot is there."
    return ANSWER
""",
    "more.py": "from ops.pings import ping",
}


@pytest.fixture
def run(home, sayso):
    (home / "ops").mkdir()
    for name, text in PACKAGE.items():
        (home / "ops" / name).write_text(text)

    def run(*files):
        settings = f'[routing]\nactions = {json.dumps(files)}\nallowed-actions = ["ping"]'
        (home / "sayso.toml").write_text(settings)
        return sayso("run", "ping")

    return run


@pytest.mark.parametrize("first", ["ops/pings.py", "./ops/pings.py", "ops.pings"])
def test_a_file_in_a_package_is_loaded_once_as_part_of_it(run, first):
    assert "pong" in run(first, "ops/more.py").out


@pytest.mark.parametrize(
    ("listed", "cause"),
    [("ops", "__init__.py has no top-level function with @action"), ("ops/", "List each file")],
)
def test_naming_a_folder_says_to_list_its_files(run, listed, cause):
    result = run(listed)
    assert result.code == 2
    assert cause in result.err


@pytest.mark.parametrize("name", ["bot", "adapters", "routing"])
def test_importing_a_namesake_of_our_packages_names_the_clash(run, home, name):
    (home / f"{name}.py").write_text("helper = 1")
    (home / "uses.py").write_text(f"from {name} import helper")
    (home / "reaches.py").write_text(f"import {name}\n{name}.helper")
    for listed in (name, "uses.py", "reaches.py"):
        assert f"finds Sayso's own package, not {home / name}.py" in run(listed).err


@pytest.mark.parametrize(
    ("name", "module"), [("routing", "bot"), ("adapters", "bot"), ("routing", "adapters.testing")]
)
def test_a_file_that_hides_one_of_our_packages_is_named(home, name, module):
    (home / f"{name}.py").touch()
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    done = subprocess.run([sys.executable, "-m", module], env=environment, capture_output=True)
    assert f"{name}.py hides Sayso's own package".encode() in done.stderr
