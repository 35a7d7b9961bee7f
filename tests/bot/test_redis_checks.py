import asyncio
import shutil

import pytest

from bot.config import load
from bot.redis_checks import check_writes
from bot.storage import open_store
from routing.errors import SaysoError
from routing.store.audit import Audit, Entry
from tests.fakes.processes import KEY, Valkey, free_port, until


@pytest.fixture
async def redis(project, monkeypatch):
    async with Valkey(project() / "redis") as redis:
        monkeypatch.setenv("REDIS_URL", redis.url)
        monkeypatch.setenv("SAYSO_SECRET_KEY", KEY)
        yield redis


async def refusal():
    with pytest.raises(SaysoError) as raised:
        async with open_store(load(None)) as store:
            await check_writes(store)
    return str(raised.value)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("CONFIG SET appendonly no", "Set appendonly yes"),
        ("CONFIG SET maxmemory 1", "Redis is full"),
        ("CONFIG SET min-replicas-to-write 1", "min-replicas-to-write"),
        ("REPLICAOF 127.0.0.1 {port}", "read-only replica"),
        ("ACL SETUSER default -@scripting", "may not run scripts"),
        ("ACL SETUSER default -evalsha", "may not run scripts"),
        ("ACL SETUSER default -@list", "lacks another command"),
        ("ACL SETUSER default -@stream", "lacks another command"),
        ("ACL SETUSER default resetkeys ~other:*", "lacks another command or key"),
        ("ACL SETUSER default -@dangerous", "add +info"),
    ],
)
async def test_a_redis_that_could_not_keep_a_claim_is_refused_by_name(redis, command, words):
    await redis.call(*command.format(port=free_port()).split())
    assert words in await refusal()


async def test_a_redis_that_cannot_write_to_its_disk_is_refused(redis, home):
    await redis.call("CONFIG", "SET", "save", "3600 1")
    shutil.rmtree(home / "redis")
    await redis.call("BGSAVE")

    async def failed():
        return (await redis.call("INFO"))["rdb_last_bgsave_status"] == "err"

    await until(failed)
    assert "can't write to its disk" in await refusal()


async def test_the_acl_in_the_manual_is_enough(redis, sayso):
    await redis.call(
        *["ACL", "SETUSER", "default", "resetkeys", "~sayso:*", "-@dangerous", "+info"]
    )
    for command in (["run", "ping"], ["audit", "--action", "ping"]):
        assert "ping" in (await asyncio.to_thread(sayso, *command)).out


async def test_a_full_redis_can_still_be_read(redis, sayso):
    async with open_store(load(None)) as store:
        await Audit(store).append(Entry("held", "1", "slack:U1", "ping"))
    await redis.call("CONFIG", "SET", "maxmemory", 1)
    assert "slack:U1" in (await asyncio.to_thread(sayso, "audit", "--action", "ping")).out
