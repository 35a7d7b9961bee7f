"""Requests in plain language."""

import asyncio
import statistics
import time
from functools import partial
from itertools import cycle, islice

from benchmarks.catalogs import CASES, RESORT, cabins, lengthened, name_of, with_enum
from benchmarks.conversations import CLEANING, FOLLOW_UPS, THREE_CALLS
from benchmarks.measuring import Figure, in_turns, median_seconds, p99, seconds

TEXTS = [case["text"] for case in CASES]
TURNS = 3 * len(CASES)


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
    yield Figure(what, took["local"], "ms", "System One", took["remote"], at_most=0.1)
    yield Figure("The same, 1,000 actions", took["large"], "ms", "22", took["local"], at_most=1.5)
    what = "The same, a message 10 times as long"
    yield Figure(what, took["long"], "ms", "usual length", took["local"], at_most=10)
    await large.stop()
    async for figure in _kinds_of_request(small, took["remote"]):
        yield figure


async def _timed(bot, text, wanted, **event):
    """The seconds until the reply, and whether that shows what is wanted."""
    await asyncio.sleep(0.005)  # The bot is still noting the card before.
    began = time.perf_counter()
    card = await bot.ask(text, **event)
    return time.perf_counter() - began, wanted in card.text


async def _kinds_of_request(bot, remote_seconds):
    async def message(turn):
        case = CASES[turn % len(CASES)]
        return await _timed(bot, case["text"], name_of(case["action"]))

    async def follow_up(turn):
        command, text, value = FOLLOW_UPS[turn % len(FOLLOW_UPS)]
        person = next(bot.people)
        card = await bot.ask(command, "All done.", user=person)
        return await _timed(bot, text, value, user=person, thread=card.thread)

    async def three_calls(turn):
        return await _timed(bot, THREE_CALLS[turn % len(THREE_CALLS)], "3 calls")

    kinds = {"A message": message, "A follow-up": follow_up, "Three calls": three_calls}
    results, median = await in_turns(range(TURNS), kinds), {}
    _check_answered(bot)
    beside = ("System One", remote_seconds)
    for kind, turns in results.items():
        taken, understood = zip(*turns, strict=True)
        median[kind] = statistics.median(taken)
        what = f"{kind} ({statistics.mean(understood):.0%} understood), median"
        yield Figure(what, median[kind], "ms", *beside, at_most=0.1)
        yield Figure("The same, p99", p99(taken), "ms", *beside, at_most=0.2)
    what = "Three calls, median"
    yield Figure(what, median["Three calls"], "ms", "one", median["A message"], at_most=2.5)


async def enum(bench):
    bots = {n: await bench.sayso(bench.config(actions=with_enum(n))) for n in (20, 1800)}
    wordings = cycle(CLEANING)
    naming = [next(wordings).format(cabin, cabin.replace("-", " ")) for cabin in cabins(20)]
    for what, texts in (("a message that names one", naming), ("other messages", TEXTS[::2])):
        took = await median_seconds(texts, {members: bot.ask for members, bot in bots.items()})
        what = f"An enum of 1,800 members: {what}"
        yield Figure(what, took[1800], "ms", "20 members", took[20], at_most=2)
    _check_answered(*bots.values())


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
    await bot.flood(islice(cycle(TEXTS), 400), in_flight=200)
    _check_answered(bot)
    assert len(bot.slack.ack_latencies) == 400
    what = "Ack, p99, with 200 messages waiting for the classifier"
    yield Figure(what, p99(bot.slack.ack_latencies), "ms", "the deadline", 3, at_most=0.1)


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
