"""Limits, lifetimes, and what stays out of logs and Redis."""

import asyncio

from routing import limits
from tests.fakes.processes import KEY, Valkey, until
from tests.fakes.slack_workspace import GUEST, LEE, SAM

DAY = 86_400
LIFETIMES = {
    **{
        "claim": 25 * 3600,
        "rate": 60,
        "told": 60,
        "probe": 60,
        "editor": 7 * DAY,
        "carried": 7 * DAY,
    },
    **{"work": 7 * DAY, "leases": 7 * DAY, "metrics": 30 * DAY},
    **dict.fromkeys(("held", "held-due", "held-of"), 25 * 3600 + 300),
    **dict.fromkeys(("draft", "latest", "taken", "edit", "form"), 900),
    **dict.fromkeys(("thread", "thread-result"), DAY),
}
KEPT = {
    "audit",
    "audit-index",
    "audit-progress",
    "owner",
    "schedule",
    "schedule-due",
    "schedule-of",
}


async def test_each_limit_has_a_clear_refusal(site):
    site.settings["access.requests-per-minute"] = 1000
    bot = await site.serve()
    await site.ask("x" * (limits.MESSAGE_CHARACTERS + 1), "over 2,000 characters")
    await site.ask(f"read-log {limits.OUTPUT_BYTES + 1}", "The output is too long")
    assert len((await site.slack.file()).content) == limits.OUTPUT_BYTES

    holds = (site.ask(f"drop-note h{n}", "Confirm") for n in range(limits.PENDING_PER_PERSON))
    await asyncio.gather(*holds)
    await site.ask("drop-note more", "already have 25 calls waiting")

    await site.quiet()
    for start in range(0, limits.IN_FLIGHT, 50):
        tags = [f"r{n}" for n in range(start, start + 50)]
        await asyncio.gather(*(site.slack.mention(f"add-note {t} 200", user=LEE) for t in tags))
        await site.started(*tags)
    await site.ask("add-note extra", "too much running", user=SAM)
    assert await bot.metric("sayso_in_flight") >= limits.IN_FLIGHT
    assert "extra" not in site.ran


async def test_nothing_typed_and_no_secret_is_logged_or_stored_and_every_key_expires(site):
    password, typed = "redis-password-for-tests", "typed-by-someone"
    await site.use(Valkey(site.folder / "redis", password=password))
    site.settings["logging.level"] = "debug"
    bot = await site.serve()
    await site.ask(f"add-note {typed}", "Done")
    await site.ask(f"crash-badly {typed}", "failed unexpectedly")
    await site.ask(f"is {typed} a thing?")
    await site.ask(f"add-note {typed}", "aren't allowed", user=GUEST)
    await site.card(site.slack.command(f"add-note {typed}"), "Done")
    draft = await site.ask("add-note seconds=1", "or use the form")
    await site.slack.form(site.slack.click(draft, "Fill in"))
    await site.hold(f"drop-note {typed}")
    for words, outcome in [("", "Done"), ("every day at 09:00", "Scheduled")]:
        card = await site.hold(f"drop-note {typed} {words}")
        await site.slack.click(card, "Confirm")
        await site.card(card, outcome)
    site.slack.fail("chat.postMessage", status=503, times=100)
    site.slack.mention(f"add-note {typed}")
    await until(lambda: bot.events("card.undelivered"))
    metrics = (await bot.get("/metrics"))[1]
    assert await bot.terminate() == 0

    stored = b"".join(path.read_bytes() for path in site.folder.glob("redis/appendonlydir/*"))
    assert b"sayso:held:" in stored
    tokens = (site.slack.bot_token, site.slack.app_token, site.classifier.key)
    for secret in (typed, password, KEY, "/respond/", "ticket=", *tokens):
        assert secret not in bot.output + metrics + stored.decode(errors="replace")
    assert "U0" not in metrics
    for key in await site.redis.call("KEYS", "*"):
        if (kind := key.decode().split(":")[1]) not in KEPT:
            assert 0 <= await site.redis.call("TTL", key) <= LIFETIMES[kind], key
