import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from adapters.slack.manifest import create_link, manifest
from tests.fakes.slack_api import METHOD_SCOPES

ROOT = Path(__file__).parents[3]
EVENT_SCOPES = {"app_mention": "app_mentions:read", "message.im": "im:history"}
NEEDS = {method: {scope} for method, scope in METHOD_SCOPES.items()} | {
    "apps.connections.open": set(),
    "auth.test": set(),
    "views.open": set(),
    "conversations.info": {"channels:read", "groups:read"},
    "conversations.members": {"groups:read"},
}


@pytest.mark.parametrize(
    ("name", "url"), [("socket-mode", None), ("http", "https://sayso.example.com/slack/events")]
)
def test_the_shipped_manifests_are_the_code_s(name, url):
    assert json.loads((ROOT / f"manifests/slack-{name}.json").read_text()) == manifest(url)


def test_the_scopes_are_exactly_those_that_the_code_needs():
    source = "".join(path.read_text() for path in (ROOT / "adapters/slack").glob("*.py"))
    methods = re.findall(r'\.(?:call|send|exchange)\(\s*"([\w.]+)"', source)
    events = manifest()["settings"]["event_subscriptions"]["bot_events"]
    needed = {"commands", *map(EVENT_SCOPES.get, events)}.union(*(NEEDS[m] for m in methods))
    assert set(manifest()["oauth_config"]["scopes"]["bot"]) == needed


def test_the_link_carries_the_manifest():
    assert json.loads(parse_qs(urlsplit(create_link()).query)["manifest_json"][0]) == manifest()


def test_the_manifest_loads_without_bolt():
    code = "import sys, adapters.slack.manifest; print({'slack_bolt', 'aiohttp'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT).strip() == b"set()"
