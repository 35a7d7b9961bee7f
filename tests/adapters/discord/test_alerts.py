import pytest

from adapters.conversation import alert_cards
from adapters.webhooks.server import Source, Webhooks
from adapters.webhooks.settings import AlertSettings
from routing.masking import Masker
from tests.adapters.discord.harness import labels, text
from tests.fakes.alerts import SECRET, body, firing, post, resolved

ALERT = firing(service="search", summary="@everyone [safe](https://evil.example)")


@pytest.fixture(autouse=True)
def unpaced(monkeypatch):
    monkeypatch.setattr(alert_cards, "POST_SECONDS", 0)
    monkeypatch.setattr(alert_cards, "EDIT_SECONDS", 0)


async def send(world, *alerts, channel=None):
    """Post to a new replica, which then shows what is due."""
    await world.restart()
    settings = AlertSettings(
        secret="",
        channel=f"discord:{(channel or world.channel).id}",
        values={"service": "labels.service"},
        buttons=["restart-service"],
    )
    sources = {"prometheus": Source("prometheus", settings, SECRET)}
    webhooks = Webhooks(sources, world.bot.alerts.accept, Masker(), world.bot.metrics)
    async with webhooks.listening("127.0.0.1", 0) as port:
        assert (await post(port, body(*alerts)))[0] == 200
    with world.env.time_context():
        await world.bot.alert_cards.show_due("discord")


async def test_an_alert_fires_repeats_and_resolves_with_one_card_and_one_run(world, office):
    await send(world, ALERT)
    await send(world, ALERT)
    [card] = world.channel.history()
    assert "Firing: HighLatency" in text(card)
    assert f"[prometheus.example.com:9090](<{ALERT['generatorURL']}>)" in text(card)
    assert "`@everyone [safe](https://evil.example)`" in text(card)
    await world.bob.click(card, label="restart-service")
    held = world.channel.last_message
    assert (held.reference.message_id, office.ran) == (card.id, [])
    await world.bob.click(held, label="Confirm")
    await send(world, resolved(ALERT))
    assert office.ran == [("restart-service", "search")]
    assert len(world.channel.history()) == 2
    assert "Resolved: HighLatency" in text(world.now(card))
    assert f"{world.bob.mention} ran restart-service" in text(world.now(card))
    assert (labels(world.now(card)), world.pings()) == (["restart-service"], [])


async def test_a_reply_to_an_alert_has_its_values_as_context(world):
    await send(world, ALERT)
    await world.alice.send(
        world.channel, f"{world.me} restart-service", reply_to=world.channel.last_message
    )
    assert "`search" in text(world.channel.last_message)
    assert "Confirm" in labels(world.channel.last_message)


async def test_each_alert_that_is_sent_to_a_thread_has_its_own_context(world, office):
    thread = world.thread()
    await send(world, ALERT, channel=thread)
    card = thread.last_message
    await send(world, firing(service="checkout"), channel=thread)
    await world.alice.send(thread, f"{world.me} restart-service", reply_to=card)
    await world.alice.click(thread.last_message, label="Confirm")
    assert office.ran == [("restart-service", "search")]
    await send(world, ALERT, channel=thread)
    assert f"{world.alice.mention} ran restart-service" in text(world.now(card))
    assert "Which service?" in text(await world.say("restart-service", channel=thread))
