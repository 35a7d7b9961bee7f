"""Requests in plain language."""

import statistics
from functools import partial
from itertools import cycle, islice

from benchmarks.catalogs import CASES, RESORT, lengthened
from benchmarks.measuring import Figure, in_turns, median_seconds, seconds

TEXTS = [case["text"] for case in CASES]


def _check_answered(*bots):
    """A failure would be a quick reply too."""
    for bot in bots:
        assert not bot.process.events("classifier.failed"), bot.process.output[-2000:]
        assert bot.process.events("held") or bot.process.events("finished")


async def language(bench):
    small, large = await bench.sayso(), await bench.sayso(bench.config(1000))
    remote = await bench.sayso(bench.config(system_one=await bench.system_one()))
    contenders = {
        "local": small.ask,
        "remote": remote.ask,
        "large": large.ask,
        "long": lambda text: small.ask(lengthened(text, 10)),
    }
    took = await median_seconds(TEXTS, contenders)
    _check_answered(small, large, remote)
    what = "Mention to reply, local classifier, 22 actions"
    yield Figure(what, took["local"], "ms", "System One", took["remote"], at_most=1 / 8)
    yield Figure("The same, 1,000 actions", took["large"], "ms", "22", took["local"], at_most=1.5)
    what = "The same, a message 10 times as long"
    yield Figure(what, took["long"], "ms", "usual length", took["local"], at_most=10)


async def system_one(bench):
    async def ask(bot, server, text):
        server.requests.clear()
        server.round_trips = 0
        return await seconds(bot.ask, text), server.round_trips, server.bytes_received

    common = [action["name"] for action in RESORT[:10]]
    texts = [case["text"] for case in CASES if case["action"] in common][::4]
    for size, most_trips in ((10, 1), (100, 2), (1000, None)):
        bots, contenders = [], {}
        for strategy in ("auto", "single"):
            server = await bench.system_one()
            bots.append(await bench.sayso(bench.config(size, strategy=strategy, system_one=server)))
            contenders[strategy] = partial(ask, bots[-1], server)
        results = await in_turns(texts, contenders)
        _check_answered(*bots)
        (took, trips, sent), (took_single, _, sent_single) = (
            zip(*results[strategy], strict=True) for strategy in contenders
        )
        what, median = f"{size:,} actions:", statistics.median
        yield Figure(f"{what} round trips, at most", max(trips), "", at_most=most_trips)
        yield Figure(f"{what} sent", median(sent), "kB", "`single`", median(sent_single))
        yield Figure(
            f"{what} mention to reply", median(took), "ms", "`single`", median(took_single)
        )
        for bot in bots:
            await bot.stop()


async def acks(bench):
    bot = await bench.sayso()
    await bot.flood(islice(cycle(TEXTS), 600), in_flight=200)
    _check_answered(bot)
    assert len(bot.slack.ack_latencies) == 600
    p99 = statistics.quantiles(bot.slack.ack_latencies, n=100)[-1]
    what = "Ack, p99, with 200 messages waiting for the classifier"
    yield Figure(what, p99, "ms", "the deadline", 3, at_most=0.1)


async def memory(bench):
    for what, config, most in (
        ("local classifier, 22 actions", bench.config(), 300e6),
        ("local classifier, 1,000 actions", bench.config(1000), 300e6),
        ("System One, 22 actions", bench.config(system_one=await bench.system_one()), 130e6),
    ):
        bot = await bench.sayso(config)
        await bot.flood(TEXTS * 2, in_flight=20)
        _check_answered(bot)
        own, server = bot.resident_bytes
        yield Figure(f"`serve`, {what}", own, "MB", at_most=most)
        await bot.stop()
    yield Figure("The embedded Redis and its keeper", server, "MB")
