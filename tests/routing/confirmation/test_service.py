import pytest

from routing.confirmation.service import RedisConfirmationService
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
