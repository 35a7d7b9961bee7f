import io
import json
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from routing.actions.parameters import Kind
from routing.actions.python import functions_in
from routing.testing import gate_for

SAYSO = [sys.executable, "-P", "-m", "bot"]


def held(sayso, name="John"):
    result = sayso("run", "delete-user", name, "--json")
    assert (result.code, result.json["status"]) == (3, "needs_confirmation")
    return result.json["pending_id"]


def test_with_no_settings_the_demo_understands_and_holds(sayso, monkeypatch):
    monkeypatch.setenv("REDIS_URL", "redis://127.0.0.1:1")
    asked = sayso("ask", "create an admin account for John", "--dry-run", "--json")
    assert (asked.json["action"], asked.json["arguments"]) == (
        "create-user",
        {"name": "John", "role": "admin"},
    )
    assert "demo" in asked.err
    assert "John" not in sayso("run", "list-users").out
    sayso("run", "create-user", "John")
    id = sayso("ask", "delete user John", "--json").json["pending_id"]
    assert "John" in sayso("run", "list-users").out
    subprocess.run([*SAYSO, "confirm", id], check=True)
    assert "John" not in sayso("run", "list-users").out


def test_the_demo_uses_every_kind_of_parameter_and_each_action_works(sayso, monkeypatch):
    import bot.demo

    monkeypatch.setattr("bot.demo.deployments.sleep", abs)
    catalog = gate_for(*functions_in(bot.demo)).catalog
    assert {p.kind for a in catalog.values() for p in a.parameters} == set(Kind)
    commands = [
        *("open-ticket Broken high", "assign-ticket 43 @ann 2031-01-02", "label-ticket 43 network"),
        *(
            "watch-ticket 43 a@example.com,b@example.com",
            "close-ticket 41",
            "delete-ticket 42",
            "list-tickets",
            "create-user Ann",
            "suspend-user ann",
        ),
        *(
            "delete-user guest",
            "list-users",
            "deploy-service web 2.0 staging",
            "roll-back web staging",
        ),
        *(
            "restart-service web",
            "scale-service web 3",
            "shift-traffic web 2.5",
            "mute-alerts web 1h",
        ),
        *(
            "plan-maintenance web 2031-01-02T03:00",
            "set-backup-time web 03:30",
            "service-status web",
        ),
    ]
    results = {}
    for name, *values in map(str.split, commands):
        report = sayso("run", name, *values, "--json").json
        if report["pending_id"]:
            report = sayso("confirm", report["pending_id"], "--json").json
        assert report["status"] == "executed", report
        results[name] = report["result"]
    assert results.keys() == catalog.keys()
    assert [(t["id"], t["labels"]) for t in results["list-tickets"]] == [("43", ["network"])]
    assert results["service-status"][0]["version"] == "1.4.0"
    assert sayso("run", "close-ticket", "42").code == 1


def test_json_is_one_object_and_the_exit_code_tells_the_outcome(sayso, project):
    project()
    id = held(sayso)
    assert sayso("pending", "--json").json["pending"][0]["arguments"] == {"name": "John"}
    done = sayso("confirm", id, "--json")
    assert (done.code, done.json["result"], "chatter" in done.err) == (0, "Deleted.", True)
    again = sayso("confirm", id, "--json")
    assert (again.code, again.json["status"]) == (1, "rejected")
    assert sayso("run", "delete-user").code == 3
    assert sayso("run", "delete-user", "a", "b").code == 1
    assert "Did you mean ping?" in sayso("run", "pong").out
    assert (
        sayso("frobnicate").code
        == sayso("ask").code
        == sayso("--config", "no.toml", "pending").code
        == 2
    )


def test_a_rejected_call_cannot_be_confirmed(sayso, project):
    folder = project()
    id = held(sayso)
    assert id in sayso("pending").out
    assert (sayso("reject", id).code, sayso("confirm", id).code, sayso("reject", id).code) == (
        0,
        1,
        1,
    )
    assert not (folder / "ran").exists()


def test_the_principal_does_not_come_from_the_environment(sayso, project, monkeypatch):
    project()
    for name in ("USER", "LOGNAME", "SUDO_USER"):
        monkeypatch.setenv(name, "somebody-else")
    held(sayso)
    assert "somebody-else" not in sayso("pending").out


def test_fifty_confirms_from_five_processes_run_it_once(sayso, project):
    folder = project()
    script = """
import asyncio, sys
from adapters.terminal.operator import operator
from bot.app import open_bot
from bot.config import load
from routing.calls import Request

async def confirm(bot, number):
    outcome = await bot.shell.confirm(Request(operator()), sys.argv[1])
    return type(outcome).__name__

async def main():
    async with open_bot(load(None)) as bot:
        print("ready", flush=True)
        sys.stdin.read()
        print(*await asyncio.gather(*(confirm(bot, n) for n in range(10))))

asyncio.run(main())
"""
    command = [sys.executable, "-P", "-c", script, held(sayso)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen(command, **pipes) for _ in range(5)]
    assert [process.stdout.readline() for process in processes] == ["ready\n"] * 5
    for process in processes:
        process.stdin.close()
    outcomes = [word for process in processes for word in process.stdout.read().split()]
    assert [process.wait() for process in processes] == [0] * 5
    assert (outcomes.count("Executed"), outcomes.count("Refused")) == (1, 49)
    assert (folder / "ran").read_text() == "x"


def test_no_argument_is_in_the_state_folder_or_the_logs(sayso, project):
    project('[logging]\nlevel = "debug"\n[cache]\nprovider = "redis"\n')
    asked = sayso("ask", "please delete the user Zebulon", "--json")
    failed = sayso("confirm", held(sayso, "Zebulonboom"))
    assert "ValueError" in failed.err
    assert "Zebulon" not in asked.err + failed.err
    state = Path(os.environ["SAYSO_STATE_DIR"])
    assert stat.S_IMODE(state.stat().st_mode) == 0o700
    stored = b"".join(path.read_bytes() for path in state.rglob("*") if path.is_file())
    assert (b"delete-user" in stored, b"Zebulon" in stored) == (True, False)


def test_log_arguments_shows_them_but_never_a_secret(sayso, project, monkeypatch):
    monkeypatch.setenv("DISCORD_TOKEN", "hunter2hunter2")
    project('[logging]\nlevel = "info"\nlog-arguments = true\n')
    failed = sayso("confirm", held(sayso, "Zebulon hunter2hunter2 boom"))
    events = [json.loads(line) for line in failed.err.splitlines()]
    assert events[1]["arguments"] == {"name": "Zebulon ${DISCORD_TOKEN} boom"}
    assert "hunter2" not in failed.err


def test_the_audit_trail_is_filtered_and_shows_arguments_only_when_asked(sayso, project):
    project()
    sayso("confirm", held(sayso))
    sayso("run", "ping")
    assert "John" not in sayso("audit").out + sayso("audit", "--json").out
    entry = sayso(
        "audit", "--action", "delete-user", "--outcome", "started", "--arguments", "--json"
    ).json
    assert (entry["arguments"], entry["principal"][:4]) == ({"name": "John"}, "cli:")
    assert len(sayso("audit", "--since", "1h", "--json").out.splitlines()) == 6
    assert len(sayso("audit", "--limit", "2", "--json").out.splitlines()) == 2
    for nothing in (["--until", "2020-01-01"], ["--principal", "slack:U1"]):
        assert "No entry" in sayso("audit", *nothing).out
    assert sayso("audit", "--since", "03/04").code == sayso("audit", "--outcome", "done").code == 2


def test_the_audit_trail_can_keep_no_arguments_and_reading_never_trims(sayso, project):
    project("[audit]\narguments = false\n")
    held(sayso)
    assert sayso("audit", "--arguments", "--json").json["arguments"] is None
    project("[audit]\nretention-days = 0.00000001\n")
    assert "delete-user" in sayso("audit").out


def test_pausing_works_even_when_the_actions_are_broken(sayso, project):
    (project() / "bot.py").write_text("def broken(:")
    assert "bot.py can't be loaded" in sayso("run", "ping").err
    assert sayso("pause", "ping", "--json").json == {"paused": ["ping"]}
    assert (
        sayso("resume", "").code
        == sayso("pause", "pong").code
        == sayso("resume", "delete-user").code
        == 2
    )
    project()
    assert "paused" in sayso("run", "ping").out
    assert "everything" in sayso("pause").out
    assert "nothing" in sayso("resume").out
    assert sayso("run", "ping").code == 0
    assert sayso("audit", "--outcome", "paused", "--action", "ping", "--json").json["principal"]


def test_the_operator_lists_cancels_and_revokes(sayso, project):
    project()
    for _ in range(2):
        id = sayso("ask", "ping every weekday at 9", "--json").json["pending_id"]
        assert "Scheduled" in sayso("confirm", id).out
    assert "every weekday at 09:00 (UTC)" in sayso("schedules").out
    assert sayso("schedules", "--cancel", id).code == 0
    held(sayso)
    (left,) = sayso("schedules", "--json").json["schedules"]
    assert sayso("revoke", "slack:U1", "--json").json == {"held": 0, "schedules": 0}
    assert sayso("revoke", left["principal"], "--json").json == {"held": 1, "schedules": 1}
    assert "Nothing" in sayso("pending").out + sayso("schedules").out


def test_metrics_are_those_of_the_other_processes(sayso, project):
    project()
    for _ in range(2):
        sayso("run", "ping")
    assert sayso("metrics", "--json").json["calls action=ping outcome=finished"] == 2


def test_actions_says_who_may_run_each(sayso, project):
    project('[access]\nallow = ["slack:members"]\n[actions.delete-user]\nallow = ["slack:U1"]\n')
    rows = sayso("actions", "--json").json["actions"]
    assert [(row["effect"], row["who"]) for row in rows] == [
        ("destructive", ["slack:U1"]),
        ("read", ["slack:members", "the terminal"]),
    ]


def test_the_service_and_the_resolver_can_be_replaced(sayso, project):
    folder = project(
        '[principal]\nresolver = "mine:Resolver"\n[confirmation]\nservice = "mine.py:Service"\n'
    )
    (folder / "mine.py").write_text("""
from routing.confirmation.service import ConfirmationService
from routing.errors import RefusedError

class Resolver:
    async def resolve(self, account):
        return "okta:ann"

class Service(ConfirmationService):
    async def open(self, call, *_):
        raise RefusedError("store", f"No room for {call.origin.principal}.")
""")
    assert "No room for okta:ann." in sayso("run", "delete-user", "John").out
    project('[confirmation]\nservice = "mine:Resolver"\n')
    assert "lacks open" in sayso("pending").err


def test_chat_has_cards_buttons_and_forms(sayso, project, monkeypatch):
    folder = project()
    typed = [
        "delete-user Jon",
        "delete-user [red]Ann",
        "yes",
        "/nope",
        "/help",
        "/reject",
        "/edit",
        "/2",
        "John",
        "/confirm",
    ]
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(typed)))
    out = sayso("chat").out
    assert "That button is on this older card" in out
    assert "What you can run here" in out
    assert "Rejected: delete-user\nname  [red]Ann" in out
    assert "Done: delete-user\nname  John" in out
    assert (folder / "ran").read_text() == "x"


def test_an_unknown_live_value_is_answered_with_the_nearest(sayso):
    result = sayso("run", "restart-service", "zzz")
    assert result.code == 3
    assert "checkout" in result.out.partition("For service, try: ")[2]


def test_a_value_written_as_an_option_gets_the_right_form(sayso):
    result = sayso("run", "delete-user", "--name", "John")
    assert result.code == 2
    assert "NAME=VALUE" in result.err


def test_init_writes_a_bot_that_works_and_overwrites_nothing(sayso, home):
    (home / ".gitignore").write_text("*.log")
    said = sayso("init").out
    assert "api.slack.com" in said
    assert "Added .env to .gitignore" in said
    assert stat.S_IMODE((home / ".env").stat().st_mode) == 0o600
    assert sayso("check").code == sayso("run", "disk-space").code == 0
    subprocess.run([sys.executable, "-m", "pytest", "-q"], check=True)
    (home / "actions.py").write_text("mine")
    sayso("init")
    assert (home / "actions.py").read_text() == "mine"
    assert (home / ".gitignore").read_text() == "*.log\n.env\n"


def test_check_warns_of_confused_actions_and_stray_examples(sayso, project):
    twins = "".join(
        f'[actions.{name}]\ndescription = "{text}"\ncommand = ["true"]\n'
        'examples = ["reboot the server"]\n'
        for name, text in [
            ("reboot-host", "Restart the server."),
            ("restart-host", "Restart the server."),
        ]
    )
    path = project(twins) / "sayso.toml"
    path.write_text(path.read_text().replace('"ping"]', '"ping", "reboot-host", "restart-host"]'))
    out = sayso("check").out
    assert "is confused with re" in out
    assert "example 'reboot the server' routes to re" in out


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (None, "sayso init"),
        ("", "[access]"),
        ('[access]\nallow = ["slack:members"]', "SLACK_BOT_TOKEN"),
    ],
)
def test_serve_stops_at_once_and_says_why(sayso, project, settings, cause):
    if settings is not None:
        project(settings)
    result = sayso("serve")
    assert (result.code, cause in result.err) == (2, True)
