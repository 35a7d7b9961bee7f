import json

import pytest

from bot.cli import execute


@pytest.fixture
def sayso_import(tmp_path, capfd):
    """Runs the command on a document, and gives its exit code, output and messages."""

    def run(document, *arguments):
        content = json.dumps(document).encode() if isinstance(document, dict) else document
        (tmp_path / "shop.spec").write_bytes(content)
        capfd.readouterr()
        code = execute(["import", str(tmp_path / "shop.spec"), *arguments])
        return code, *capfd.readouterr()

    return run


@pytest.fixture
def load_as_reads(bench):
    """Loads imported settings so that each action runs without a click."""

    async def load(printed, **environment):
        bare = printed.replace('\neffect = "read"', "")
        reads = bare.replace("\ndescription = ", '\neffect = "read"\ndescription = ')
        await bench.load(reads, **environment)

    return load
