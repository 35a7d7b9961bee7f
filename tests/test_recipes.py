"""Saves the files of each recipe in `docs/recipes.md`, and types its commands.

Only the port is changed, to one that is free. Alertmanager is the real one where it is installed.
"""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.fakes import alertmanager

DOCS = Path(__file__).parents[1] / "docs"
PAGE = (DOCS / "recipes.md").read_text()
RECIPES = PAGE.split("\n## ")[1:]
FILE = re.compile(r"^`([\w.]+)`[^\n]*:\n\n```\w+\n(.*?)^```", re.MULTILINE | re.DOTALL)
STAND_IN = re.compile(r"Copy \[`([\w.]+)`\]\((\S+)\)")
STEP = re.compile(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)
PORTS = re.compile("8080|9093")
HELD = 3


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(service, port):
    while service.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    pytest.fail("The recipe's service ended.")


def alertmanager_command(folder, port):
    (folder / "alertmanager.yaml").write_text(alertmanager.DOCUMENT)
    program = shutil.which("prometheus-alertmanager") or shutil.which("alertmanager")
    if program is None:
        return [sys.executable, alertmanager.__file__, str(port)]
    (folder / "routes.yml").write_text("route: {receiver: nobody}\nreceivers: [{name: nobody}]")
    listen = [f"--web.listen-address=127.0.0.1:{port}", "--cluster.listen-address="]
    return [program, "--config.file=routes.yml", "--storage.path=data", *listen]


def test_there_are_four_recipes():
    assert [len(STEP.findall(recipe)) > 2 for recipe in RECIPES] == [True] * 4


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.partition("\n")[0])
def test_a_recipe_works_as_written(recipe, tmp_path):
    port = free_port()
    stand_ins = [(name, (DOCS / path).read_text()) for name, path in STAND_IN.findall(recipe)]
    for name, text in FILE.findall(recipe) + stand_ins:
        (tmp_path / name).write_text(PORTS.sub(str(port), text))
    environment = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "HOME": str(tmp_path),
        "SAYSO_STATE_DIR": str(tmp_path / "state"),
    }
    place = {"cwd": tmp_path, "env": environment, "text": True, "stdin": subprocess.DEVNULL}
    steps, held = STEP.findall(PORTS.sub(str(port), recipe)), ""
    with ExitStack() as stack:

        def serve(command):
            service = stack.enter_context(subprocess.Popen(command, **place))
            stack.callback(service.terminate)
            wait_for(service, port)

        if recipe.startswith("Alertmanager"):
            serve(alertmanager_command(tmp_path, port))
        for (line, shown), (following, _) in zip(steps, [*steps[1:], ("", "")], strict=True):
            words = [held if word == "ID" else word for word in shlex.split(line)]
            if words[-1] == "&":
                serve(words[:-1])
                continue
            if ">" in words:
                with (tmp_path / words[-1]).open("w") as file:
                    subprocess.run(words[:-2], stdout=file, check=True, **place)
                continue
            done = subprocess.run(words, capture_output=True, **place)
            waits = following == "sayso confirm ID"
            assert done.returncode == (HELD if waits else 0), done.stdout + done.stderr
            for expected in shown.splitlines():
                assert expected in done.stdout
            if waits:
                held = re.search(r"sayso confirm ([\w-]+)", done.stdout)[1]
