import asyncio
import time

import pytest

from routing.alerts import Alert, Destination
from routing.store import alerts
from routing.store.alerts import AlertStore

OPS = Destination("prometheus", "slack:COPS", (), ())


async def seconds_to_store(store, count, bodies):
    alert_store, began = AlertStore(store), time.monotonic()
    storm = [Alert(str(number), "Down") for number in range(count)]
    adding = (alert_store.add(OPS, storm[first::bodies]) for first in range(bodies))
    assert sum(map(len, await asyncio.gather(*adding))) == count
    return time.monotonic() - began


async def test_a_few_alerts_wait_for_no_rest(store, monkeypatch):
    monkeypatch.setattr(alerts, "REST_SECONDS", 20)
    assert await seconds_to_store(store, 25, bodies=25) < 20


@pytest.mark.parametrize("bodies", [1, 100])
async def test_a_storm_is_stored_in_batches_with_rests_between(store, bodies):
    assert await seconds_to_store(store, 100, bodies) >= 3 * alerts.REST_SECONDS


@pytest.mark.parametrize("bodies", [1, 500])
async def test_alerts_that_have_waited_long_take_no_more_rests(store, monkeypatch, bodies):
    monkeypatch.setattr(alerts, "REST_SECONDS", 0.5)
    monkeypatch.setattr(alerts, "PATIENCE_SECONDS", 0.25)
    assert await seconds_to_store(store, 500, bodies) < 19 * 0.5 / 2


async def test_a_resolution_does_not_overtake_its_alert_in_a_storm(store):
    alert_store = AlertStore(store)
    storm = [Alert(str(number), "Down") for number in range(75)]
    resolution = Alert("74", "Down", firing=False)
    cards, _ = await asyncio.gather(alert_store.add(OPS, storm), alert_store.add(OPS, [resolution]))
    card = await alert_store.get(cards[-1])
    assert [alert.firing for alert in card.alerts if alert.key == "74"] == [False]
