"""Measure Sayso beside its baselines, and print a table."""

import argparse
import asyncio
import gc
import os
import platform
import re
import sys
import tempfile
import time
import traceback
from pathlib import Path

from benchmarks.bots import Bench
from benchmarks.measuring import HEADER
from benchmarks.rows import alerts, cards, commands, discord, language, starting, terminal

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
FAILED = "**The row failed to run.**"
ROWS = {
    "language": language.language,
    "enum": language.enum,
    "system-one": language.system_one,
    "commands": commands.commands,
    "confirm": cards.confirm,
    "acks": language.acks,
    "alerts": alerts.alerts,
    "cli": terminal.cli,
    "memory": language.memory,
    "discord": discord.discord,
    "forms": cards.forms,
    "help": cards.help,
    "audit": terminal.audit,
    "eval": terminal.evaluation,
    "import": starting.importing,
    "start": starting.start,
}


async def measure(names):
    lines, began, load = [], time.monotonic(), os.getloadavg()[0]

    def say(*more):
        lines.extend(more)
        print(*more, sep="\n", flush=True)

    say(*HEADER)
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        for name in names:
            gc.collect()
            try:
                async with Bench(Path(scratch)) as bench:
                    async for figure in ROWS[name](bench):
                        say(figure.line(name))
            except Exception:  # The other rows are still worth their minutes.
                traceback.print_exc()
                say(f"| `{name}` | {FAILED} | | | | |")
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    run = f"load average {load:.1f} at the start; {time.monotonic() - began:.0f} s in all"
    say("", f"{machine}, Python {platform.python_version()}; {run}.")
    return "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"some of {', '.join(ROWS)}; all by default")
    parser.add_argument("--write", action="store_true", help=f"put the table in docs/{PAGE.name}")
    options = parser.parse_args()
    if unknown := set(options.rows) - ROWS.keys():
        parser.error(f"there is no row {min(unknown)}; the rows are {', '.join(ROWS)}")
    if options.write and options.rows:
        parser.error("--write replaces the whole table, so it takes no rows")
    # This process plays Slack, and a pause of its own would be charged to whoever has the turn.
    gc.disable()
    table = asyncio.run(measure(options.rows or ROWS))
    if options.write:
        between = r"(?s)(?<=<!-- figures -->\n).*(?=\n<!-- end -->)"
        PAGE.write_text(re.sub(between, lambda _: table, PAGE.read_text("utf-8")), "utf-8")
    sys.exit(FAILED in table)


main()
