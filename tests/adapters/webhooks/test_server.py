import asyncio
import hmac
from base64 import b64encode
from io import BytesIO

import pytest
from structlog.testing import capture_logs

from adapters.webhooks import bodies, server
from adapters.webhooks.server import Source, Webhooks
from adapters.webhooks.settings import AlertSettings
from routing.errors import SetupError, StoreError
from routing.masking import Masker
from routing.metrics import Metrics
from tests.fakes.alerts import SECRET, body, firing, post

BODY = body(firing(summary="private words"))
SIGNATURE = hmac.digest(SECRET.encode(), BODY, "sha256").hex()


class Receiver:
    def __init__(self):
        self.alerts, self.error = [], None
        settings = AlertSettings(secret="", channel="slack:C1")
        sources = {"prometheus": Source("prometheus", settings, SECRET)}
        self.webhooks = Webhooks(sources, self.accept, Masker(), Metrics())

    async def accept(self, _, alerts):
        if self.error:
            raise self.error
        self.alerts += alerts
        return len(alerts)


@pytest.fixture
async def receiver():
    receiver = Receiver()
    async with receiver.webhooks.listening("127.0.0.1", 0) as receiver.port:
        yield receiver


def basic(login):
    return {"Authorization": f"Basic {b64encode(login.encode()).decode()}"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Authorization": f"bearer {SECRET}"},
        basic(f"anyone:{SECRET}"),
        {"X-Grafana-Alerting-Signature": SIGNATURE},
        {"X-Hub-Signature-256": f"sha256={SIGNATURE}"},
        {"x-pagerduty-signature": f"v1={'0' * 64}, v1={SIGNATURE}"},
        {"Sentry-Hook-Signature": SIGNATURE},
    ],
    ids=["bearer", "basic", "grafana", "github", "pagerduty", "sentry"],
)
async def test_each_senders_proof_is_taken(receiver, headers):
    assert await post(receiver.port, BODY, headers) == (200, "Stored 1 of 1.\n")
    assert len(receiver.alerts) == 1


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Authorization": "Bearer "},
        {"Authorization": f"Bearer {SECRET[:-1]}é"},
        {"Authorization": "Basic é!"},
        basic(f"{SECRET}:"),
        {"X-Hub-Signature-256": "sha256="},
        {"Sentry-Hook-Signature": SECRET},
        {"Sentry-Hook-Signature": SIGNATURE},
    ],
    ids=range(8),
)
async def test_a_missing_or_wrong_proof_gets_401_before_the_body_is_parsed(receiver, headers):
    assert (await post(receiver.port, BODY + b"no longer JSON", headers))[0] == 401


async def test_an_unknown_source_gets_404(receiver):
    assert (await post(receiver.port, BODY, source="other"))[0] == 404


async def test_a_large_body_is_refused_with_or_without_its_length(receiver):
    async def chunks():
        for _ in range(5):
            yield b" " * 1_000_000

    assert (await post(receiver.port, BytesIO(b" " * (bodies.BODY_BYTES + 1))))[0] == 413
    assert (await post(receiver.port, chunks()))[0] == 413


async def test_bodies_in_memory_are_bounded_and_the_room_comes_back(receiver, monkeypatch):
    monkeypatch.setattr(server, "HELD_BYTES", len(BODY))
    assert (await post(receiver.port, BODY + b" "))[0] == 503
    assert (await post(receiver.port, BODY))[0] == 200


async def test_a_body_that_never_ends_is_given_up_on(receiver, monkeypatch):
    async def slowly():
        yield b"{"
        await asyncio.sleep(30)

    monkeypatch.setattr(server, "DEADLINE_SECONDS", 0.1)
    assert (await post(receiver.port, slowly()))[0] == 503


async def test_the_rate_counts_alerts_and_strangers_use_none_of_it(receiver, monkeypatch):
    monkeypatch.setattr(server, "ALERTS_PER_MINUTE", 3)
    for _ in range(5):
        await post(receiver.port, BODY, {"Sentry-Hook-Signature": "0"})
    assert (await post(receiver.port, body(*[firing()] * 4)))[0] == 200
    assert await post(receiver.port, BODY) == (429, "A source may send 3 alerts a minute.\n")


async def test_what_is_not_stored_gets_503_and_a_log_line_without_the_payload(receiver):
    receiver.error = StoreError("Redis can't be reached.")
    with capture_logs() as logs:
        assert (await post(receiver.port, BODY))[0] == 503
    assert [entry["event"] for entry in logs] == ["webhook.refused"]
    assert "private" not in str(logs)


async def test_a_port_that_is_taken_is_a_fault_of_the_setup(receiver):
    with pytest.raises(SetupError, match=r"Change \[webhooks\]"):
        async with Receiver().webhooks.listening("127.0.0.1", receiver.port):
            pass
