import asyncio
import logging
from pathlib import Path

from bot import app
from bot.config import load
from bot.jobs import running
from routing.scheduler import Scheduler
from routing.store.audit import Audit


async def test_housekeeping_that_a_stop_cuts_short_is_no_error(project, monkeypatch, caplog):
    under_way = asyncio.Queue()

    async def never_ends(_):
        under_way.put_nowait(asyncio.current_task())
        await asyncio.Future()

    monkeypatch.setattr(Audit, "maintain", never_ends)
    monkeypatch.setattr(Scheduler, "upgrade", never_ends)
    project()
    async with app.open_bot(load(Path("sayso.toml"))) as bot:
        async with running(bot):
            jobs = [await under_way.get(), await under_way.get()]
        await asyncio.wait(jobs)
    assert [record.name for record in caplog.records if record.levelno >= logging.ERROR] == []
