"""Starting and stopping."""

import asyncio
import io

import aiohttp
import pytest

from routing import limits
from tests.fakes.processes import Valkey, free_port, until
from tests.fakes.slack import FakeSlack


async def test_sigterm_stops_intake_lets_an_action_finish_and_exits_0(site):
    site.settings["serve.grace-seconds"] = 60
    bot = await site.serve()
    card = await site.ask("hang-thread x", "Running")
    exit_code = asyncio.create_task(bot.terminate())
    await until(lambda: not site.slack.sockets)
    assert (await bot.get("/readyz"))[0] == 503
    site.release("x")
    assert await exit_code == 0
    assert "released x" in card.text
    assert not await site.leases()


async def test_sigterm_reports_what_outlasts_the_grace_period_and_exits_0(site):
    site.settings["serve.grace-seconds"] = 0.2
    bot = await site.serve()
    cards = [await site.ask(words, "Running") for words in ("hang-thread x", "block-loop b")]
    assert await bot.terminate() == 0
    assert all("Interrupted; outcome unknown" in card.text for card in cards)
    assert not await site.leases()


async def test_sigterm_exits_0_though_an_action_started_a_thread_and_redis_hangs(site):
    bot = await site.serve()
    await site.ask("hang-helper x", "Running")
    site.redis.freeze()
    assert await bot.terminate() == 0


async def test_sigterm_during_start_up_exits_0(site):
    site.slack.fail("auth.test", delay=30)
    bot = await site.launch()
    await until(lambda: site.slack.calls["auth.test"])
    assert await bot.terminate() == 0
    assert not bot.events("serving")


@pytest.mark.parametrize(
    ("environment", "settings", "code", "words"),
    [
        ({"SLACK_BOT_TOKEN": "xoxb-wrong-token"}, {}, 2, "SLACK_BOT_TOKEN"),
        ({"SLACK_BOT_TOKEN": "", "SLACK_APP_TOKEN": ""}, {}, 2, "no platform to connect to"),
        ({}, {"access.allow": []}, 2, "[access] allow is empty"),
        ({"SAYSO_SECRET_KEY": ""}, {}, 2, "needs SAYSO_SECRET_KEY"),
        ({"REDIS_URL": "redis+sentinel://127.0.0.1:{port}/a"}, {}, 2, "set redis.min-replicas"),
        (
            {"REDIS_URL": "redis+sentinel://:wrong-token@127.0.0.1:{port}/a"},
            {"redis.min-replicas": 1},
            1,
            "Redis can't be reached",
        ),
    ],
)
async def test_serve_names_what_it_cannot_start_with(site, environment, settings, code, words):
    redis = await site.use(Valkey(site.folder / "redis"))
    site.environment |= {name: value.format(port=redis.port) for name, value in environment.items()}
    site.settings |= settings
    exit_code, said = await site.run("serve")
    assert (exit_code, words in said, "wrong-token" in said) == (code, True, False), said


async def test_a_redis_that_could_evict_a_claim_is_refused_even_with_config_blocked(site):
    settings = ("maxmemory-policy volatile-lru", 'rename-command CONFIG ""')
    await site.use(Valkey(site.folder / "redis", *settings))
    for code, said in await asyncio.gather(site.run("check"), site.run("serve")):
        assert (code, "Set it to noeviction" in said) == (2, True)


@pytest.mark.parametrize(
    ("setting", "words"), [("appendonly no", "appendonly yes"), ("maxmemory 1", "Redis is full")]
)
async def test_neither_check_nor_serve_passes_a_redis_that_keeps_no_claim(site, setting, words):
    await site.use(Valkey(site.folder / "redis", setting))
    for code, said in await asyncio.gather(site.run("check"), site.run("serve")):
        assert (code > 0, words in said) == (True, True), said


async def test_a_second_app_is_refused_even_if_its_platform_was_away_at_start_up(site):
    await site.serve()
    async with FakeSlack(bot="U0OTHER", bot_token="xoxb-other") as other:
        site.environment |= other.environment
        other.fail("auth.test", status=503, times=1000)
        twin = await site.launch()
        await until(lambda: twin.events("serving"))
        other.recover()
        assert await twin.exit_code() == 2
        assert ("belongs to another bot" in twin.output, other.sockets) == (True, [])


async def test_check_says_which_schedules_new_settings_would_stop(site):
    await site.serve()
    for words in ("add-note x in 2 hours", "drop-note y in 2 hours"):
        await site.slack.click(card := await site.hold(words), "Confirm")
        await site.card(card, "Scheduled")
    site.settings["actions.drop-note.allow"] = ["slack:U0LEE"]
    _, said = await site.run("check")
    (warning,) = said.partition("ok       schedules\n")[2].splitlines()
    assert "drop-note" in warning


async def test_check_warns_of_a_redis_that_is_short_of_replicas(site):
    site.settings["redis.min-replicas"] = 1
    _, said = await site.run("check")
    assert "Redis has 0 replicas" in said


async def test_serve_exits_2_once_its_only_platform_has_revoked_the_token(site):
    bot = await site.serve()
    site.slack.app_token = "xapp-1-replaced"
    await site.slack.hang_up()
    assert await bot.exit_code() == 2
    assert "SLACK_APP_TOKEN" in bot.events("platform.stopped")[0]["reason"]


async def test_a_monitoring_port_that_is_taken_stops_start_up(site):
    site.settings["monitoring.port"] = (await site.use(Valkey(site.folder / "redis"))).port
    code, said = await site.run("serve")
    assert (code, "Change [monitoring]" in said) == (2, True)


async def test_monitoring_is_not_on_the_port_that_slack_calls(site):
    port = site.settings["slack.port"] = free_port()
    site.environment |= {"SLACK_APP_TOKEN": "", "SLACK_SIGNING_SECRET": site.slack.signing_secret}
    site.slack.request_url = f"http://127.0.0.1:{port}/slack/events"
    bot = await site.serve()
    await site.ask("add-note x", "Done")
    assert bot.events("monitoring.listening")[0]["host"] == "127.0.0.1"
    assert await bot.get("/readyz") == (200, '{"redis": true, "slack": true}')
    assert await bot.metric('sayso_calls_total{action="add-note",outcome="finished"}') == 1
    for path in ("/healthz", "/readyz", "/metrics"):
        async with aiohttp.request("GET", f"http://127.0.0.1:{port}{path}") as response:
            assert response.status == 404
    body = io.BytesIO(b"x" * (limits.HTTP_BODY_BYTES + 1))
    async with aiohttp.request("POST", site.slack.request_url, data=body) as response:
        assert response.status == 413
