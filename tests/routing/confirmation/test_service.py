import asyncio

import pytest

from routing.actions.model import Effect
from routing.calls import Call
from routing.confirmation.service import RedisConfirmationService
from routing.people import Origin
from routing.testing import ConfirmationServiceContract


class TestOnRedis(ConfirmationServiceContract):
    @pytest.fixture
    def service(self, store):
        return RedisConfirmationService(store)


async def test_the_contract_catches_a_service_that_skips_a_rule(store):
    class Careless(RedisConfirmationService):
        async def confirm(self, id, principal):
            return await super().confirm(id, (await self.get(id)).call.origin.principal)

    with pytest.raises(AssertionError):
        await ConfirmationServiceContract().test_only_the_requester_settles(Careless(store))


async def test_calls_from_any_platform_are_listed_and_expire(store):
    call = Call("id", Origin("matrix:ann"), "erase", Effect.DESTRUCTIVE, "f")
    await RedisConfirmationService(store).open(call, 0.5)
    other_replica = RedisConfirmationService(store)
    assert len(await other_replica.pending()) == 1
    await asyncio.sleep(0.5)
    assert [held.call.id for held in await other_replica.expire()] == ["id"]
