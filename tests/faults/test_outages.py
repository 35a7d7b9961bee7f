"""The classifier, a platform or an action misbehaves, and the rest carries on."""

import pytest
from aiohttp import web

from tests.adapters.discord.wire import TOKEN, serving
from tests.fakes.processes import until
from tests.fakes.slack_workspace import LEE


@pytest.fixture
async def discord(site, monkeypatch):
    """Discord's address is no setting, so a file of actions points the library at loopback."""
    from discord.http import Route

    async with serving(None, monkeypatch) as wire:
        code = f"from discord.http import Route\nRoute.BASE = {Route.BASE!r}\n"
        (site.folder / "loopback.py").write_text(code)
        site.settings["routing.actions"].append("loopback.py")
        site.settings["access.allow"].append("discord:2")
        site.environment["DISCORD_TOKEN"] = TOKEN
        yield wire
        for bot in site.bots:
            await bot.kill()


async def test_without_the_classifier_commands_forms_and_buttons_work(site):
    site.settings["typesafe.retry-max"] = 0
    site.classifier.script.extend(web.Response(status=503) for _ in range(20))
    await site.serve()
    await site.ask("please jot something down", "Exact commands, forms and buttons still work")
    card = await site.card(sent := site.slack.mention("drop-note x"), button="Edit")
    form = await site.slack.form(site.slack.click(card, "Edit"))
    await site.slack.submit(form, tag="b")
    edited = await site.card(sent, "tag: b", button="Confirm")
    await site.slack.click(edited, "Confirm")
    await site.card(edited, "dropped b")
    assert site.ran == {"b": 1}


async def test_slack_down_does_not_stop_discord_where_every_replica_hears_everything(site, discord):
    site.slack.fail("auth.test", status=503, times=1000)
    bot = await site.serve(2)
    await until(lambda: len(discord.sockets) == 2)
    assert await bot.get("/readyz") == (200, '{"redis": true, "slack": false, "discord": true}')
    for n in range(10):
        await discord.direct_message(f"add-note d{n}")
    await until(lambda: len(discord.messages) == 10)
    site.slack.recover()
    await site.slack.connected(timeout=60)
    await site.ask("add-note s", "Done")
    assert site.ran == {"s": 1} | {f"d{n}": 1 for n in range(10)}


async def test_discord_down_does_not_stop_slack(site, discord):
    discord.outage = 10_000
    bot = await site.serve()
    await site.ask("add-note x", "Done")
    assert await bot.metric('sayso_connected{platform="discord"}') == 0
    discord.outage = 0
    await until(lambda: discord.sockets)


async def test_a_restart_spends_none_of_discords_last_logins(site, discord):
    discord.limit["remaining"] = 60
    bot = await site.serve()
    await until(lambda: bot.events("discord.login_delayed"))
    assert discord.logins == 0


async def test_blocking_actions_delay_no_ack_and_nobody_else(site):
    await site.serve()
    await site.ask("hang-thread x", "Running")
    await site.ask("block-loop b", "Running")
    others = [site.slack.mention(words, user=LEE) for words in ("add-note c", "read-log 3")]
    for sent in others:
        await site.card(sent, "Done")
        assert (await sent).attempts == 1


async def test_a_result_that_slack_refused_is_retried_until_it_is_shown(site):
    await site.serve()
    site.slack.fail("chat.postMessage", status=503, times=3)
    sent = site.slack.mention("add-note x")
    await until(lambda: site.slack.calls["chat.postMessage"] > 1)
    await site.recovered(lambda: site.slack.replies(sent))
    await site.quiet()
    assert ["added x" in card.text for card in site.slack.replies(sent)] == [True]
    assert site.ran == {"x": 1}


async def test_a_retried_edit_never_lands_over_a_newer_one(site):
    bot = await site.serve()
    card = await site.ask("overrun-limit x", "Running")
    site.slack.fail("chat.update", status=503, times=2)  # The edit at the limit, and its retry.
    await until(lambda: bot.events("request.unanswered"))
    site.release("x")
    await site.card(card, "released x")
    await site.lapse()
    await site.quiet()
    assert "released x" in card.text


async def test_a_result_outlasts_slack_and_redis_being_down_together(site):
    bot = await site.serve()
    card = await site.ask("hang-thread x", "Running")
    await site.redis.kill()
    site.slack.fail("chat.update", status=503)
    site.release("x")
    await until(lambda: bot.events("card.undelivered"))
    await site.redis.start()
    await site.serve()
    await site.card(card, "released x")
