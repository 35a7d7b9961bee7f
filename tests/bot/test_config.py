import os
from pathlib import Path

import pytest

from bot.config import load, variable
from bot.storage import secret_keys
from routing.errors import SetupError

APPROVED = '[access]\nallow = ["slack:members", "discord:server:1"]\n[actions.ping]\n'


def test_files_as_windows_saves_them_read_the_same(project):
    path = project() / "sayso.toml"
    clean = load(None).settings
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b" \r\n"))
    lines = [
        "\ufeffA_1=one",
        "",
        "# note",
        'export A_2 = "t wo" # note',
        "A_3='${HOME}#'",
        "A_4=",
        "A_5=file",
    ]
    Path(".env").write_bytes("\r\n".join(lines).encode())
    os.environ["A_5"] = "set"
    assert load(None).settings == clean
    assert [variable(f"A_{n}") for n in range(1, 6)] == ["one", "t wo", "${HOME}#", None, "set"]


@pytest.mark.parametrize(
    "line",
    [
        "TOKEN xoxb-secret",
        "xoxb-secret",
        'TOKEN="xoxb-secret',
        "TOKEN=“xoxb-secret”",
        "TOKEN=xoxb${secret}",
        "URL=https://${B_UNSET}/secret",
    ],
)
def test_a_bad_env_line_is_named_and_not_repeated(project, line):
    (project() / ".env").write_text(f"A=1\n\n{line}\n")
    with pytest.raises(SetupError, match=r"\.env, line 3") as raised:
        load(None)
    assert "secret" not in str(raised.value)


def test_env_values_may_use_other_variables(project):
    lines = [
        *("B_HOST=ci.example", "B_URL=https://${B_HOST}/api", 'B_QUOTED="${B_HOST}:${B_PORT:-80}"'),
        *("B_SET=file", "B_WINS=${B_SET}", "B_GIVEN=${B_UNSET}", "B_PASSWORD=a$b$"),
    ]
    (project() / ".env").write_text("\n".join(lines))
    os.environ.update(B_SET="set", B_GIVEN="given")
    load(None)
    assert [variable(f"B_{name}") for name in ("URL", "QUOTED", "WINS", "GIVEN", "PASSWORD")] == [
        *("https://ci.example/api", "ci.example:80", "set", "given", "a$b$")
    ]


def test_actions_may_be_split_over_files_and_mistakes_name_theirs(project):
    path = project("[actions.up]\ntimeout-seconds = 5\n") / "sayso.toml"
    path.write_text(path.read_text().replace('"bot.py"', '"bot.py", "more.toml"'))
    up = '[actions.up]\ndescription = "Show the uptime."\ncommand = ["uptime"]\n'
    Path("more.toml").write_text(up)
    merged = load(None).settings.actions["up"]
    assert (merged.timeout_seconds, merged.description) == (5, "Show the uptime.")
    for line, words in [
        ("timeout-seconds = 6", r"more.toml, line 4: .* also set in sayso.toml, line 5"),
        ("approvls = 1", r"more.toml, line 4: actions.up.approvls isn't a setting"),
        ("[access]", r"more.toml: \[access\] belongs in sayso.toml"),
    ]:
        Path("more.toml").write_text(up + line)
        with pytest.raises(SetupError, match=words):
            load(None)


def test_another_encoding_is_named(project):
    (project() / "sayso.toml").write_text("[routing]\n", encoding="utf-16")
    with pytest.raises(SetupError, match=r"line 1: .*UTF-8"):
        load(None)


def test_paths_are_relative_to_the_settings_file(project, sayso, monkeypatch):
    folder = project()
    monkeypatch.chdir("/")
    assert "pong" in sayso("run", "ping", "--config", str(folder / "sayso.toml")).out


def test_each_settings_file_has_its_own_state(project, monkeypatch):
    monkeypatch.delenv("SAYSO_STATE_DIR")
    demo = load(None).state
    other = project() / "other.toml"
    other.touch()
    assert len({demo, load(None).state, load(other).state}) == 3


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (
            "min_confidence = 0.9",
            "line 4: routing.min_confidence isn't a setting. Did you mean min-confidence?",
        ),
        ("log-arguments = true", "belongs under [logging]"),
        ('[actions.ping]\nurl = "x"', "The keys there are command, "),
        ('[actions.ping]\nhttp = "x"', "it should be a table, with keys among url, query"),
        ('[actions.go]\ndescription = "Go."', "give [actions.go] a command or http"),
        ("[acess]", "Did you mean access?"),
        (
            "[actions.ping]\napprovls = 1",
            "line 5: actions.ping.approvls isn't a setting. Did you mean approvals?",
        ),
        (
            "min-confidence = 80",
            "line 4: routing.min-confidence: Input should be less than or equal to 1",
        ),
        ("auto-confidence = false", "should be a valid number"),
        ('[access]\nallow = ["slack:U2"]\n[actions.ping]\nallow = ["slack:U1"]', "only narrows"),
        (APPROVED + 'approvals = 1\napprovers = ["slack:U1"]\nchannels = ["dm"]', "could see"),
        ('timezone = "Mars"', "time zone"),
        ("timezone = “UTC”", "curly quotes"),
        ('confirm-actions = ["pinng"]', "Did you mean ping?"),
        ("[actions.delete_user]\nmin-confidence = 0.9", "Did you mean delete-user?"),
        ('[actions.delete-user]\neffect = "read"', "comes from its code"),
        ('[access]\nallow = ["@ann"]', "isn't an id"),
        ('[actions.ping]\nchannels = ["#ops"]', "isn't a channel's id"),
        ('[redis]\nnamespace = "a{}"', "at most one part in {braces}"),
        ("[[actions.ping.except]]\nwhen = { a = 1 }\napprovls = 1", "Did you mean approvals?"),
        ("[redis]\nmin-replicas = 1", "needs REDIS_URL"),
        ('[principal]\nresolver = "Nothing"', "isn't a class"),
        (APPROVED + "approvals = 1", "no approvers"),
        (APPROVED + 'approvers = ["slack:U1"]', "approvals is 0"),
        (APPROVED + 'approvals = 1\napprovers = ["cli:root"]', "can't approve"),
        (APPROVED + 'approvals = 1\napprovers = ["discord:server:2"]', "whole server"),
        (APPROVED + 'approvals = 1\napprovers = ["discord:role:1"]', "whole server"),
        (APPROVED + 'approvals = 2\napprovers = ["slack:U1", "discord:5"]', "never be given"),
        (
            APPROVED + 'approvals = 1\napprovers = ["slack:U1"]\nallow = ["slack:U1"]',
            "never be given",
        ),
        (
            '[access]\nallow = ["slack:U2"]\n'
            '[actions.ping]\napprovals = 1\napprovers = ["slack:U1"]',
            "never be given",
        ),
    ],
)
def test_bad_settings_stop_start_up_with_the_cause(project, sayso, settings, words):
    project(settings)
    result = sayso("run", "ping")
    assert result.code == 2
    assert words in result.err


@pytest.mark.parametrize(
    ("value", "keys"),
    [
        ("a" * 32 + ", " + "b" * 32, ["a" * 32, "b" * 32]),
        ("a," * 20, ["a," * 20]),
        ("b" * 32 + "\n" + "a," * 20 + "\n", ["b" * 32, "a," * 20]),
    ],
)
def test_several_keys_are_told_from_one_with_commas(monkeypatch, value, keys):
    monkeypatch.setenv("SAYSO_SECRET_KEY", value)
    assert secret_keys() == keys


def test_a_redis_of_ones_own_needs_a_key(project, sayso, redis_socket, monkeypatch):
    project('[redis]\nnamespace = "{own}"\nrequire-append-only = false\n')
    monkeypatch.setenv("REDIS_URL", f"unix://{redis_socket}")
    assert "SAYSO_SECRET_KEY" in sayso("run", "ping").err
    monkeypatch.setenv("SAYSO_SECRET_KEY", "k" * 32)
    assert sayso("run", "ping").code == 0
    assert not Path(os.environ["SAYSO_STATE_DIR"]).exists()
