import json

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
