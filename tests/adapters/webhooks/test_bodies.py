import json
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.cards.alerts import alert_card
from adapters.discord.render import render
from adapters.slack import blocks
from adapters.webhooks import bodies
from adapters.webhooks.bodies import BodyError, safe_url
from adapters.webhooks.settings import AlertSettings
from routing.alerts import AlertCard
from routing.masking import Masker
from tests.fakes import slack_blocks
from tests.fakes.alerts import body, firing, resolved

BUILDS = {
    "format": "json",
    "title": ["repo", "run.name"],
    "key": ["repo", "run.workflow"],
    "state": "run.conclusion",
    "firing": "failure",
}


def source(**settings):
    return AlertSettings.model_validate({"secret": "", "channel": "slack:C1"} | settings)


def read(data, masker=None, **settings):
    data = data if isinstance(data, bytes) else json.dumps(data).encode()
    return bodies.read_alerts(data, source(**settings), masker or Masker())


def build(conclusion):
    return {"repo": "web", "run": {"name": "CI", "workflow": 7, "conclusion": conclusion}}


def test_an_alertmanager_alert_yields_what_its_card_shows():
    sent = firing(summary="Slow\nrequests", zone="b", service="search", severity="page")
    [alert] = read(body(sent), values={"service": "labels.service", "env": "labels.env"})
    assert (alert.title, alert.summary, alert.firing) == ("HighLatency", "Slow requests", True)
    assert int(alert.since) == datetime(2026, 1, 5, 10, tzinfo=UTC).timestamp()
    assert alert.ended is None
    assert alert.labels == (("severity", "page"), ("zone", "b"))
    assert alert.links == (("Source", sent["generatorURL"]),)
    assert alert.values == {"service": "search"}


def test_the_key_is_the_labels_in_any_order_and_nothing_else():
    one, other = firing(a="1", b="2"), firing(b="2", a="1", summary="changed")
    keys = [alert.key for alert in read(body(one, resolved(other), firing(a="1", b="3")))]
    assert keys[0] == keys[1] != keys[2]


def test_any_json_fires_resolves_or_is_ignored_by_its_state():
    [failed], [passed] = read(build("FAILURE"), **BUILDS), read(build("success"), **BUILDS)
    assert (failed.title, failed.firing, passed.firing) == ("web · CI", True, False)
    assert failed.key == passed.key
    assert read(build(None), **BUILDS) == read({"zen": "a ping"}, **BUILDS) == []


def test_a_value_that_is_too_long_is_missing_rather_than_cut():
    [alert] = read(body(firing(service="s" * 501)), values={"service": "labels.service"})
    assert alert.values == {}


def test_a_known_secret_in_a_body_is_masked():
    masker = Masker()
    masker.hide("hunter2-token", "${TOKEN}")
    [alert] = read(body(firing(summary="hunter2-token was refused")), masker)
    assert alert.summary == "${TOKEN} was refused"


@pytest.mark.parametrize(
    ("data", "settings", "reason"),
    [
        (b"payload=private", {}, "isn't JSON"),
        (b"[" * 100_000, {}, "nested more than 200"),
        ({"private": 1}, {}, "no list of alerts"),
        ({"alerts": ["private"]}, {}, "no labels"),
        ({"alerts": [0] * 5_001}, {}, "over 5,000 alerts"),
        ({"run": {"conclusion": "failure"}}, BUILDS, "nothing at repo, run.workflow"),
    ],
    ids=range(6),
)
def test_a_bad_body_is_refused_by_its_cause_and_never_quoted(data, settings, reason):
    with pytest.raises(BodyError, match=reason) as refusal:
        read(data, **settings)
    assert "private" not in str(refusal.value)


def test_nesting_up_to_the_stated_limit_is_read():
    deep = b"[" * (bodies.NESTING - 1) + b"]" * (bodies.NESTING - 1)
    masker = Masker()
    masker.hide("hunter2", "(hidden)")
    data = b'{"id": "hunter2", "deep": %s}' % deep
    assert read(data, masker, format="json", key="id", title="deep.name")


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("javascript:alert(1)", ""),
        ("https://grafana.example.com@evil.example/", ""),
        ("https://good.example\\.evil.example/", ""),
        ("//example.com", ""),
        ("https://\u0430pple.example/", "https://xn--pple-43d.example/"),
        ("https://a.example/x)>|[y z", "https://a.example/x%29%3E%7C%5By%20z"),
        ("https://a.example/graph?q=" + "x" * 2_000, "https://a.example/graph"),
    ],
    ids=range(7),
)
def test_a_link_goes_where_it_seems_to_or_is_left_out(written, kept):
    assert safe_url(written) == kept


@given(st.text(max_size=30))
def test_a_kept_link_is_plain_ascii_without_a_login(rest):
    url = safe_url(f"https://{rest}")
    assert url.isascii()
    assert not set(url) & set(' <>|()\\"\n')
    assert "@" not in urlsplit(url).netloc


_LOUD = st.sampled_from(["<!channel>", "@everyone", "<@U0DANA>", "[a](https://b.c)", "`" * 600])
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | _LOUD,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)
_LABELS = st.dictionaries(st.sampled_from(["alertname", "service", "<!here>"]), _JSON)


@given(_LABELS, _JSON, _JSON)
def test_whatever_an_alert_holds_both_platforms_take_its_card_and_ping_nobody(labels, a, b):
    sent = {"labels": labels, "annotations": {"summary": a}, "startsAt": b, "generatorURL": a}
    settings = {"values": {"service": "labels.service"}, "buttons": ["restart"]}
    [alert] = read({"alerts": [sent]}, **settings)
    destination = source(**settings).destination("prometheus")
    card = alert_card(AlertCard(id="1", destination=destination, alerts=[alert]))
    message = blocks.message(card, {})
    slack_blocks.validate_message(message)
    assert slack_blocks.pings(message) == set()
    posted = render(card).to_post()
    assert posted["content"] is None
    assert posted["allowed_mentions"].to_dict()["parse"] == []


@given(_JSON)
def test_any_document_is_read_or_refused(document):
    for settings in ({}, BUILDS, {"format": "json", "title": "a", "key": "[0]", "since": "[0]"}):
        with suppress(BodyError):
            assert all(alert.title for alert in read(document, **settings))
