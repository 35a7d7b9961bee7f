"""Exact commands, beside two frameworks that only echo."""

import sys
from functools import partial
from pathlib import Path

from benchmarks.measuring import Figure, in_turns, medians, seconds
from tests.fakes.processes import Valkey
from tests.fakes.slack import FakeSlack
from tests.fakes.slack_workspace import BOT, TEAM

MACHINE_PYTHON = Path(sys.prefix).with_name(".venv-baseline") / "bin" / "python"
"""`make bench` puts it beside the environment that runs this."""
IN_FLIGHT, BURST, ROUNDS = 100, 1000, 3


class _ListingSlack(FakeSlack):
    """With the lists that slack-machine loads as it starts."""

    def _bots_info(self, _):
        return {"bot": {"user_id": BOT, "name": "sayso"}}

    def _conversations_list(self, _):
        rest = {"created": 0, "is_archived": False, "is_org_shared": False}
        return {"channels": [{"id": id, **rest} for id in self.channels]}

    def _users_list(self, _):
        names = ("real_name", "display_name", "real_name_normalized", "display_name_normalized")
        profile = {"avatar_hash": "", "team": TEAM, **dict.fromkeys(names, "")}
        rest = {"profile": profile, "is_bot": False, "is_app_user": False, "updated": 0}
        return {"members": [rest | user for user in self.users.values()]}


async def _burst(bot, turn, action="find-pass", expect="All done.", **event):
    """Replies a second, and the CPU time for each: the bot's, and its embedded server's."""
    texts = [f"{action} {turn * BURST + number}" for number in range(BURST)]
    before = bot.cpu_seconds
    took = await seconds(partial(bot.flood, texts, IN_FLIGHT, expect, **event))
    used = [(now - then) / BURST for now, then in zip(bot.cpu_seconds, before, strict=True)]
    return BURST / took, *used


async def commands(bench):
    if not MACHINE_PYTHON.exists():
        raise RuntimeError("slack-machine isn't installed. Run this row with `make bench`.")
    redis = await bench.enter_async_context(Valkey(bench.folder() / "redis"))
    ours = {
        "sayso": await bench.sayso(),
        "external": await bench.sayso(REDIS_URL=redis.url),
        "threads": await bench.sayso(bench.config(source="def")),
    }
    bolt = await bench.baseline(sys.executable, "bolt_echo.py", FakeSlack())
    machine = await bench.baseline(MACHINE_PYTHON, "machine_echo.py", _ListingSlack())
    contenders = {name: partial(_burst, bot) for name, bot in ours.items()}
    contenders["write"] = partial(_burst, await bench.sayso(), action="block-pass")
    contenders["bolt"] = partial(_burst, bolt, expect="find-pass")
    as_message = {"type": "message", "channel_type": "channel"}  # It ignores `app_mention`.
    contenders["machine"] = partial(_burst, machine, expect="find-pass", **as_message)
    results = await in_turns(range(ROUNDS + 1), contenders)
    rate, cpu, redis_cpu = (
        medians({name: [turn[n] for turn in turns] for name, turns in results.items()})
        for n in range(3)
    )
    what = "Exact commands, 100 in flight"
    yield Figure(what, rate["sayso"], "/s", "Bolt echo", rate["bolt"], at_least=1.2)
    yield Figure("The same", rate["sayso"], "/s", "slack-machine", rate["machine"], at_least=2)
    yield Figure("The same, a write", rate["write"], "/s", "a read", rate["sayso"])
    yield Figure("The same, Redis over TCP", rate["external"], "/s", "embedded", rate["sayso"])
    yield Figure("The same, a plain `def`", rate["threads"], "/s", "`async def`", rate["sayso"])
    yield Figure("The bot's CPU time for each", cpu["sayso"], "µs", "Bolt echo", cpu["bolt"])
    yield Figure("The same", cpu["sayso"], "µs", "slack-machine", cpu["machine"])
    yield Figure("The embedded Redis's CPU time for each", redis_cpu["sayso"], "µs")
