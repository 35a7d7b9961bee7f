"""Starting with a large catalog, and importing one."""

import json
import statistics
import time
import tomllib
from functools import partial

import yaml

from benchmarks.bots import finish, python
from benchmarks.catalogs import catalog
from benchmarks.measuring import Figure, in_turns, seconds
from benchmarks.specification import specification

LARGE, IMPORTED, ROUNDS = 1000, 400, 3


async def _start(bot):
    """The seconds until an exact command is answered."""
    began = time.perf_counter()
    await bot.start()
    await bot.ask("find-pass 7", "Done: find-pass")
    return time.perf_counter() - began


async def _restarts(bots):
    async def restart(bot, _):
        took = await _start(bot)
        await bot.warmed()
        await bot.stop()
        return took

    for bot in bots.values():
        await bot.stop()
    turns = {name: partial(restart, bot) for name, bot in bots.items()}
    results = await in_turns(range(ROUNDS), turns)
    return {name: statistics.median(taken) for name, taken in results.items()}


async def start(bench):
    bots = {
        "small": await bench.sayso(),
        "Python": await bench.sayso(bench.config(LARGE)),
        "TOML": await bench.sayso(bench.config(LARGE, source="toml")),
    }
    took = await _restarts(bots)
    for source in ("Python", "TOML"):
        what = f"`serve` until a command is answered, {LARGE:,} {source} actions"
        yield Figure(what, took[source], "s", "22", took["small"])
    for encoded in bench.cache.glob("*/*.action"):
        encoded.unlink()
    first = await _start(bots["Python"])
    what = "The same, the first time that the model sees the Python actions"
    yield Figure(what, first, "s", "later", took["Python"], at_most=1.2)
    rest = await seconds(bots["Python"].warmed)
    yield Figure("The same, until plain language works", first + rest, "s")


async def importing(bench):
    folder, document = bench.folder(), specification(catalog(22 + IMPORTED)[22:])
    (folder / "api.json").write_text(json.dumps(document, indent=1), "utf-8")
    (folder / "api.yaml").write_text(yaml.dump(document, Dumper=yaml.CSafeDumper), "utf-8")
    for path in (folder / "api.yaml", folder / "api.json"):
        words = ("import", path, "--all", "--url", "http://127.0.0.1", "--name", "api")
        process = python(folder, "-m", "bot", *words)
        took = await seconds(finish, process)
        what = f"{path.stat().st_size / 1e6:.1f} MB of {path.suffix[1:].upper()}"
        yield Figure(f"`sayso import`, {IMPORTED} operations in {what}", took, "s")
    settings, _, summary = process.output.rpartition("Imported ")
    assert summary.startswith(f"{IMPORTED} of {IMPORTED} "), process.output[-2000:]
    config = bench.config(more=settings, also_allowed=tomllib.loads(settings)["actions"])
    took = await _restarts({"small": await bench.sayso(), "large": await bench.sayso(config)})
    what = f"`serve` until a command is answered, with those {IMPORTED} actions"
    yield Figure(what, took["large"], "s", "without", took["small"])
