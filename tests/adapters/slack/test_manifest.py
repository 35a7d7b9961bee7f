import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from slack_sdk.web.async_client import AsyncWebClient

from adapters.slack.manifest import create_link, manifest
from tests.fakes.slack_api import METHOD_SCOPES

ROOT = Path(__file__).parents[3]
EVENT_SCOPES = {"app_mention": "app_mentions:read", "message.im": "im:history"}
NEEDS = {method: {scope} for method, scope in METHOD_SCOPES.items()} | {
    "apps.connections.open": set(),
    "auth.test": set(),
    "auth.teams.list": set(),
    "files.upload.v2": {"files:write"},
    "views.open": set(),
    "conversations.info": {"channels:read", "groups:read"},
    "conversations.members": {"channels:read", "groups:read"},
}


@pytest.mark.parametrize(
    ("name", "url"), [("socket-mode", None), ("http", "https://sayso.example.com/slack/events")]
)
def test_the_shipped_manifests_are_the_code_s(name, url):
    assert json.loads((ROOT / f"manifests/slack-{name}.json").read_text()) == manifest(url)


def test_the_scopes_are_exactly_those_that_the_code_needs():
    source = "".join(path.read_text() for path in (ROOT / "adapters/slack").glob("*.py"))
    names = re.findall(r"\b(?:_?api|self)\.([a-z]+_\w+)", source)
    methods = {name.replace("_", ".") for name in names if hasattr(AsyncWebClient, name)}
    methods = methods - {"api.call"} | set(re.findall(r'api_call\("([\w.]+)"', source))
    events = manifest()["settings"]["event_subscriptions"]["bot_events"]
    needed = {"commands", *map(EVENT_SCOPES.get, events)}.union(*(NEEDS[m] for m in methods))
    assert set(manifest()["oauth_config"]["scopes"]["bot"]) == needed


def test_the_link_carries_the_manifest():
    assert json.loads(parse_qs(urlsplit(create_link()).query)["manifest_json"][0]) == manifest()


def test_the_manifest_loads_without_bolt():
    code = "import sys, adapters.slack.manifest; print({'slack_bolt', 'aiohttp'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT).strip() == b"set()"


@pytest.mark.parametrize("request_url", [None, "https://sayso.example.com/slack/events"])
def test_the_manifest_lets_people_write_to_the_bot(request_url):
    home = manifest(request_url)["features"]["app_home"]
    assert home == {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False}
