"""Alerts through running replicas, from the port to Slack."""

import asyncio

import pytest

from tests.fakes.alerts import SECRET, body, firing, post, resolved
from tests.fakes.processes import until
from tests.fakes.slack_workspace import LEE, OPS, UNJOINED
from tests.faults.site import Site

ALERT = firing("NoteStuck", tag="t1", summary="private words <!channel>")


@pytest.fixture
async def site(tmp_path):
    async with Site(tmp_path) as site:
        site.environment["ALERT_TOKEN"] = SECRET
        site.settings |= {
            "serve.grace-seconds": 0,
            "webhooks.port": 0,
            "alerts.prometheus.secret": "${ALERT_TOKEN}",
            "alerts.prometheus.channel": f"slack:{OPS}",
            "alerts.prometheus.values.tag": "labels.tag",
            "alerts.prometheus.buttons": ["add-note"],
        }
        yield site
        for bot in site.bots:
            assert not any(text in bot.output for text in ("Traceback", "private words", SECRET))


async def send(bot, *alerts):
    return (await post(bot.events("webhooks.listening")[0]["port"], body(*alerts)))[0]


async def test_check_names_a_short_secret_and_a_channel_that_the_bot_is_not_in(site):
    assert "ok       alerts (prometheus)" in (await site.run("check"))[1]
    site.environment["ALERT_TOKEN"] = "short"
    site.settings["alerts.prometheus.channel"] = f"slack:{UNJOINED}"
    code, output = await site.run("check")
    assert code == 2
    assert f"The bot isn't in slack:{UNJOINED}" in output
    assert "alerts.prometheus.secret: it needs 16 characters" in output


async def test_an_alert_goes_through_two_replicas_with_one_card_and_one_run(site):
    await site.serve(2)
    one, other = site.bots
    assert await asyncio.gather(send(one, ALERT), send(other, ALERT)) == [200, 200]
    [card] = await until(lambda: site.slack.threads[OPS, ""])
    await site.slack.click(card, "add-note", user=LEE)
    [held] = await until(lambda: site.slack.threads[OPS, card.ts])
    assert site.ran == {}
    await site.slack.click(held, "Confirm", user=LEE)
    await site.card(card, "@lee ran add-note")
    await site.card(site.slack.mention("drop-note", thread=card.ts), "tag: t1", button="Confirm")
    assert await one.terminate() == 0
    assert await send(other, resolved(ALERT)) == 200
    await site.card(card, "Resolved: NoteStuck", button="add-note")
    assert (site.slack.threads[OPS, ""], card.pings, site.ran) == ([card], set(), {"t1": 1})


async def test_outages_of_slack_and_of_redis_lose_no_alert(site):
    bot = await site.serve()
    site.slack.fail("chat.postMessage", status=503, times=100)
    assert await send(bot, ALERT) == 200
    await until(lambda: bot.events("alert.undelivered"))
    await site.redis.terminate()
    assert await send(bot, firing("Second")) == 503
    await site.redis.start()
    site.slack.recover()
    assert await send(bot, firing("Second")) == 200
    await until(lambda: len(site.slack.threads[OPS, ""]) == 2)
    assert await bot.metric('sayso_webhooks_total{source="prometheus",status="503"}') == 1
