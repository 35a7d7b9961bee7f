"""Deploying by moving a link."""

import hashlib
import os
import shutil
from pathlib import Path

import pytest

SETTINGS = """
[routing]
allowed-actions = ["{0}"]
[actions.{0}]
description = "Say so."
command = ["echo", "it ran"]
effect = "read"
"""


@pytest.fixture(autouse=True)
def root(home, monkeypatch):
    monkeypatch.delenv("SAYSO_STATE_DIR")
    monkeypatch.setattr("platformdirs.user_state_path", lambda _: home / "states")
    return home / "states"


def release(folder, action="pay"):
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, "sayso.toml").write_text(SETTINGS.format(action))


def deploy(folder, link="current"):
    release(folder)
    Path(link).unlink(missing_ok=True)
    Path(link).symlink_to(folder)


@pytest.fixture
def paused(sayso):
    def paused(config):
        result = sayso("run", "pay", "--config", str(config))
        assert "paused" in result.out or "it ran" in result.out, result
        return "paused" in result.out

    return paused


@pytest.fixture
def pause_as_version_0_1(sayso, root, monkeypatch):
    """It named the folder after the resolved path, and kept nothing else about it."""

    def pause(folder, action="pay"):
        digest = hashlib.sha256(os.fsencode(Path(folder, "sayso.toml").resolve())).hexdigest()
        with monkeypatch.context() as patch:
            patch.setenv("SAYSO_STATE_DIR", str(root / f"bot-{digest[:12]}"))
            assert sayso("pause", action, "--config", folder).code == 0

    return pause


@pytest.mark.parametrize("link", ["current", "live"])
def test_the_same_path_means_the_same_state_and_so_does_where_it_leads(sayso, paused, link):
    deploy("releases/one", link)
    sayso("pause", "--config", f"{link}/sayso.toml")
    deploy("releases/two", link)
    shutil.rmtree("releases/one")
    assert paused(f"{link}/sayso.toml")
    assert paused("releases/two/sayso.toml")


def test_a_release_has_the_state_before_the_link_moves_and_as_a_working_folder(
    sayso, paused, monkeypatch
):
    deploy("releases/1")
    sayso("pause", "--config", "current")
    release("releases/2")
    assert paused("releases/2")
    deploy("releases/3")
    monkeypatch.chdir("current")
    assert paused("sayso.toml")


@pytest.mark.parametrize("link", ["current", "live"])
@pytest.mark.parametrize("now", ["releases/2", "releases/3"])
def test_the_last_state_of_version_0_1_is_found_whether_or_not_the_link_has_moved(
    paused, pause_as_version_0_1, link, now
):
    release("releases/1", "older")
    pause_as_version_0_1("releases/1", "older")
    deploy("releases/2", link)
    pause_as_version_0_1(link)
    deploy(now, link)
    assert paused(link)
    deploy("releases/4", link)
    assert paused(link)


def test_state_whose_release_is_gone_is_pointed_out(sayso, paused, pause_as_version_0_1, root):
    deploy("releases/1")
    pause_as_version_0_1("current")
    (left,) = root.iterdir()
    deploy("releases/2")
    shutil.rmtree("releases/1")
    refused = sayso("run", "pay", "--config", "current")
    assert (refused.code, str(left) in refused.err) == (2, True)
    left.rename(refused.err.partition("rename it to ")[2].partition(". To start")[0])
    assert paused("current")


def test_a_neighbouring_bot_keeps_its_state_to_itself(paused, pause_as_version_0_1):
    release("bots/prod")
    pause_as_version_0_1("bots/prod")
    deploy("bots/staging", "mine")
    assert (paused("mine"), paused("bots/prod")) == (False, True)


def test_a_state_folder_inside_the_release_is_not_left_behind(sayso, monkeypatch):
    for folder, code in (("releases/1", 0), ("releases/2", 2)):
        deploy(folder)
        Path("current/.env").write_text("SAYSO_STATE_DIR=state")
        monkeypatch.delenv("SAYSO_STATE_DIR", raising=False)
        result = sayso("pause", "--config", "current")
        assert result.code == code
    assert "stayed in" in result.err
