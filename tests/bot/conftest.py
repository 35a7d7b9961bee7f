import json
import logging
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from bot.cli import execute
from bot.secrets import own_variables

ACTIONS = '''
from pathlib import Path
from routing import action

@action(effect="destructive")
def delete_user(name: str):
    """Delete a user account.

    Args:
        name: The user's name.
    """
    print("chatter")
    if name.endswith("boom"):
        raise ValueError(name)
    with Path(__file__).with_name("ran").open("a") as ran:
        ran.write("x")
    return "Deleted."

@action(effect="read")
async def ping():
    """Check that the bot is there."""
    return "pong"
'''
SETTINGS = '[routing]\nactions = ["bot.py"]\nallowed-actions = ["delete-user", "ping"]\n'


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty folder to work in, with a state folder whose path is long and has spaces."""
    secrets = own_variables()
    environment = {name: value for name, value in os.environ.items() if name not in secrets}
    before, handlers = dict(os.environ), logging.root.handlers[:]
    os.environ.clear()
    os.environ.update(environment, SAYSO_STATE_DIR=str(tmp_path / ("state folder " * 8).strip()))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield tmp_path
    os.environ.clear()
    os.environ.update(before)
    logging.root.handlers[:] = handlers
    for name, module in [*sys.modules.items()]:
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture
def project(home):
    """Write a bot whose actions are in a file called bot.py, and return its folder."""

    def write(more=""):
        Path("bot.py").write_text(ACTIONS)
        Path("sayso.toml").write_text(SETTINGS + more)
        return home

    return write


@pytest.fixture
def sayso(capsys):
    def sayso(*words):
        return Result(execute(words), *capsys.readouterr())

    return sayso
