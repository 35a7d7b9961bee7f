"""Whole commands, from the shell's prompt to the next."""

import json
from functools import partial

from benchmarks.bots import PEOPLE, finish, python
from benchmarks.catalogs import CASES, RESORT, name_of
from benchmarks.measuring import Figure, median_seconds, seconds
from routing.store.audit import AUDIT_FUNCTION, ENTRY, STREAM, Audit, Entry

ENTRIES = 1_000_000
_RARE, _RARE_ACTION = "slack:U0ONCE", "retire-snowcat"
_APPEND = AUDIT_FUNCTION + "for entry in string.gmatch(args.entries, '[^\\n]+') do audit(entry) end"


async def _race(rounds, **processes):
    runs = {name: partial(lambda p, _: finish(p), process) for name, process in processes.items()}
    return await median_seconds(range(rounds + 1), runs)


async def cli(bench):
    config = bench.config()
    took = await _race(
        3,
        imports=python(config.parent, "-c", "import slack_bolt.async_app, discord"),
        help=python(config.parent, "-m", "bot", "--help"),
        run=bench.command(config, "run", "find-pass", "7"),
        ask=bench.command(config, "ask", "--dry-run", "who has pass 7"),
    )
    beside = ("importing Bolt and discord.py", took["imports"])
    yield Figure("`sayso --help`", took["help"], "ms", *beside, at_most=1)
    yield Figure("`sayso run`", took["run"], "ms", *beside, at_most=2)
    yield Figure("`sayso ask`", took["ask"], "ms", *beside)


async def _fill_trail(store, count):
    common = sorted({name_of(action["name"]) for action in RESORT} - {_RARE_ACTION})

    def entry(number):
        person, action = PEOPLE[number % len(PEOPLE)], common[number % len(common)]
        if number == 0:
            person, action = _RARE, _RARE_ACTION
        link = f"https://acme.slack.example/p{number}"
        place = {"channel": "slack:C0OPS", "readers": "slack:C0OPS", "link": link}
        return Entry("finished", f"{number:020x}", person, action, **place)

    for first in range(0, count, 1000):
        entries = (ENTRY.dump_json(entry(number)) for number in range(first, first + 1000))
        await store.lua(_APPEND, {"audit": STREAM}, {"entries": b"\n".join(entries)})
    await Audit(store).index()  # As a running bot does, a few seconds behind.


async def _bytes_of(store, pattern):
    keys = await store.redis.keys(store.key(pattern))
    return sum([await store.redis.memory_usage(key, samples=0) for key in keys])


async def audit(bench):
    short, long = bench.config(), bench.config()
    bots = {}
    for config, count in ((short, 1000), (long, ENTRIES)):
        bots[config] = await bench.sayso(config)
        await _fill_trail(bench.store(config), count)
    for text in ("history", f"history {_RARE_ACTION}"):
        asks = {config: partial(bot.ask, expect=" ran ") for config, bot in bots.items()}
        took = await median_seconds([text] * 20, asks)
        what = f"`{text}` in Slack, a million entries"
        yield Figure(what, took[long], "ms", "1,000 entries", took[short], at_most=2)
    searches = {
        "newest 50": (),
        "the oldest request": ("--request", f"{0:020x}"),
        "a person with one old entry": ("--principal", _RARE),
        "an action with one old entry": ("--action", _RARE_ACTION),
    }
    for what, words in searches.items():
        runs = {"short": short, "long": long}
        runs = {name: bench.command(config, "audit", *words) for name, config in runs.items()}
        took = await _race(2, **runs)
        assert "finished" in runs["long"].output
        what = f"`audit`, a million entries: {what}"
        yield Figure(what, took["long"], "s", "1,000 entries", took["short"], at_most=2)
    store = bench.store(long)
    index, trail = await _bytes_of(store, "audit-index:*"), await _bytes_of(store, STREAM)
    await bots[long].stop()
    took = await seconds(finish, bench.command(long, "audit"))
    yield Figure("The same: newest 50, with no bot running", took, "s")
    yield Figure("The index of a million entries", index, "MB", "the entries", trail)


async def evaluation(bench):
    config, runs = bench.config(), {}
    cases = [json.dumps(case | {"action": name_of(case["action"])}) for case in CASES]
    for name, chosen in (("one", cases[:1]), ("many", cases * 2)):
        (suite := config.with_name(f"{name}.jsonl")).write_text("\n".join(chosen))
        runs[name] = bench.command(config, "eval", suite)
    took = await _race(2, **runs)
    yield Figure(f"`eval`, {len(cases) * 2} cases", took["many"], "s", "one case", took["one"])
