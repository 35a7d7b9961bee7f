"""Bots as their users run them: each a process, connected to a loopback Slack of its own."""

import asyncio
import json
import os
import sys
import tempfile
from contextlib import AsyncExitStack, suppress
from functools import partial
from itertools import cycle
from pathlib import Path

import psutil
from redis.asyncio import Redis

from benchmarks import catalogs
from routing.store.connection import Store
from routing.store.sealing import Sealer
from tests.fakes.processes import KEY, Process, Serve, until
from tests.fakes.slack import FakeSlack
from tests.fakes.slack_workspace import OPS
from tests.fakes.system_one import FakeSystemOne

PEOPLE = [f"U1P{number:03}" for number in range(100)]
"""Enough that nobody reaches the default limits on requests and held calls."""
SYSTEM_ONE_SECONDS = 0.25
_SETTINGS = """
[routing]
actions = {files}
allowed-actions = {names}
strategy = "{strategy}"
[access]
allow = ["slack:members"]
[cache]
provider = "none"
[monitoring]
port = 0
"""


class Bot:
    def __init__(self, slack, process):
        self.slack, self.process = slack, process
        self.people = cycle(PEOPLE)
        for person in PEOPLE:
            slack.add_user(person, person.lower())
            slack.channels[OPS].members.add(person)

    async def start(self):
        await self.process.start()
        await until(lambda: self.slack.sockets or not self.process.running, timeout=300)
        assert self.process.running, self.process.output

    async def warmed(self):
        """Wait until it understands plain language."""
        failed = partial(self.process.events, "classifier.unavailable")
        ready = partial(self.process.events, "classifier.ready")
        await until(lambda: ready() or failed() or not self.process.running, timeout=300)
        assert ready(), self.process.output[-2000:]

    async def stop(self):
        """Wait for its embedded server too, which would otherwise slow what comes next."""
        if self.process.running:
            children = self._family()[1:]
            await self.process.terminate()
            await until(lambda: not any(map(_is_alive, children)))

    async def ask(self, text, expect="", **event):
        """Mention the bot, and wait for its reply."""
        sent = self.slack.mention(text, **{"user": next(self.people)} | event)
        return await self.slack.card(sent, expect, timeout=60)

    async def flood(self, texts, in_flight, expect="", **event):
        waiting = iter(texts)

        async def keep_asking():
            for text in waiting:
                await self.ask(text, expect, **event)

        await asyncio.gather(*(keep_asking() for _ in range(in_flight)))

    @property
    def cpu_seconds(self):
        """Its own, then those of its embedded server and the keeper."""
        own, *others = (sum(process.cpu_times()[:2]) for process in self._family())
        return own, sum(others)

    @property
    def resident_bytes(self):
        """Its own, then those of its embedded server and the keeper."""
        own, *others = (process.memory_info().rss for process in self._family())
        return own, sum(others)

    def _family(self):
        own = psutil.Process(self.process.process.pid)
        return [own, *own.children(recursive=True)]


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


class Bench(AsyncExitStack):
    """Starts what one row needs, and stops it all when the row ends."""

    def __init__(self, scratch):
        super().__init__()
        self.cache = scratch / "cache"
        self._scratch = scratch

    def folder(self):
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def config(
        self,
        size=22,
        *,
        actions=None,
        source="async def",
        strategy="auto",
        system_one=None,
        more="",
        also_allowed=(),
    ):
        """Write a bot whose actions are defined by `async def`, `def` or `toml`."""
        folder, actions = self.folder(), actions or catalogs.catalog(size)
        names = json.dumps([*(catalogs.name_of(a["name"]) for a in actions), *also_allowed])
        files = [] if source == "toml" else ["actions.py"]
        settings = _SETTINGS.format(files=files, names=names, strategy=strategy) + more
        if system_one:
            settings += '[classifier]\nprovider = "typesafe"\n'
            settings += f'[typesafe]\nendpoint = "{system_one.url}"\n'
        if files:
            (folder / "actions.py").write_text(catalogs.as_python(actions, source), "utf-8")
        else:
            settings += catalogs.as_toml(actions)
        (folder / "sayso.toml").write_text(settings, "utf-8")
        return folder / "sayso.toml"

    def command(self, config, *words, **environment):
        """A `sayso` command, not yet started."""
        environment["SAYSO_CACHE_DIR"] = str(self.cache)
        return Serve(config, environment, name=words[0], command=words)

    async def sayso(self, config=None, **environment):
        slack = await self.enter_async_context(FakeSlack())
        serve = self.command(config or self.config(), "serve", **slack.environment, **environment)
        bot = await self._start(Bot(slack, serve))
        await bot.warmed()
        return bot

    async def baseline(self, python, script, slack):
        await self.enter_async_context(slack)
        command = [python, Path(__file__).with_name("baselines") / script]
        environment = {"PATH": os.environ["PATH"], **slack.environment}
        return await self._start(Bot(slack, Process(command, self.folder() / "log", environment)))

    async def system_one(self, delay=SYSTEM_ONE_SECONDS):
        return await self.enter_async_context(FakeSystemOne(catalogs.by_label, key="", delay=delay))

    def store(self, config):
        """The embedded server of a bot that is running, for filling it."""
        redis = Redis(unix_socket_path=str(config.parent / "state" / "redis.sock"), protocol=2)
        store = Store(redis, Sealer([KEY]))
        self.push_async_callback(store.aclose)
        return store

    async def _start(self, bot):
        self.push_async_callback(bot.stop)
        await bot.start()
        return bot


async def finish(process):
    """Run a process to its end, which must be a good one."""
    await process.start()
    if await asyncio.to_thread(process.process.wait):
        raise RuntimeError(f"{process.command} failed:\n{process.output[-2000:]}")


def python(folder, *arguments):
    return Process([sys.executable, *arguments], folder / "python.log")
