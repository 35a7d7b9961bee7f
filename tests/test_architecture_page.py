"""The pages for developers against the tree."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PATHS = [
    path
    for package in ("bot", "adapters", "routing", "tests")
    for path in (ROOT / package).rglob("*")
]


@pytest.mark.parametrize("page", ["architecture.md", "extending.md"])
def test_every_file_and_folder_that_it_names_exists(page):
    named = re.findall(r"`([\w/]+(?:\.py|/))`", (ROOT / "docs" / page).read_text())
    assert named
    assert [name for name in named if not any(path.match(name) for path in PATHS)] == []


@pytest.mark.parametrize("package", ["bot", "adapters", "routing"])
def test_every_folder_has_its_job_described(package):
    page = (ROOT / "docs/architecture.md").read_text()
    folders = [path.parent.name for path in (ROOT / package).glob("*/__init__.py")]
    assert [name for name in folders if f"`{name}/`" not in page] == []


@pytest.mark.parametrize("package", ["bot", "adapters", "routing"])
def test_every_module_at_the_top_has_its_job_described(package):
    page = (ROOT / "docs/architecture.md").read_text()
    table = page.partition(f"| In `{package}` |")[2].partition("\n\n")[0]
    names = [path.name for path in (ROOT / package).glob("[a-z]*.py")]
    assert [name for name in names if f"`{name}`" not in table] == []
