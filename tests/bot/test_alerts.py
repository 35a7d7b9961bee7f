"""Alert sources in the settings and in the terminal."""

import io
import json
import sys
from pathlib import Path

import pytest

from tests.fakes.alerts import body, firing
from tests.fakes.slack_workspace import OPS

SOURCE = {
    "secret": "${ALERT_TOKEN}",
    "channel": f"slack:{OPS}",
    "values.name": "labels.user",
    "buttons": ["delete-user", "ping"],
}


def settings(**changes):
    given = {key: value for key, value in (SOURCE | changes).items() if value is not None}
    return "[alerts.prometheus]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in given.items())


@pytest.mark.parametrize(
    ("more", "fault"),
    [
        (settings(secret=None), "alerts.prometheus.secret: Field required"),
        (settings(channel="#ops"), "isn't a channel's id"),
        (settings(format="json"), "needs title and key"),
        (settings(buttons="pong"), "names pong, which is no action. Did you mean ping?"),
        (settings(**{"values.nam": "labels.x"}), "only a secret one. Did you mean name?"),
        (settings() + '[actions.ping]\nchannels = ["dm"]', f"can't be asked for in slack:{OPS}"),
        (settings() + "[webhooks]\nport = 9464", "is the monitoring port"),
    ],
    ids=range(7),
)
def test_a_source_that_cannot_work_is_refused_by_its_cause(project, sayso, more, fault):
    project(more)
    done = sayso("alert", "prometheus", "body.json")
    assert (done.code, fault in done.err) == (2, True), done.err


def test_a_saved_body_shows_its_cards_and_runs_nothing(project, sayso):
    project(settings())
    Path("body.json").write_bytes(body(firing(user="john"), firing("Nameless")))
    done = sayso("alert", "prometheus", "body.json")
    assert "[delete-user] asks to confirm name=john" in done.out
    assert "Nothing usable at labels.user, for name." in done.out
    assert (done.code, Path("ran").exists()) == (0, False)


def test_an_alert_is_fired_in_the_terminal_and_its_buttons_work(project, sayso, monkeypatch):
    project(settings(sample="body.json"))
    Path("body.json").write_bytes(body(firing(user="john")))
    monkeypatch.setattr(sys, "stdin", io.StringIO("/alert\n/delete-user\n/confirm\nping\n"))
    done = sayso("chat")
    assert Path("ran").read_text() == "x"
    assert "ran delete-user name=john" in done.out
    assert "ran ping" not in done.out
