import asyncio
from dataclasses import replace

import pytest
from redis.asyncio import Redis

from routing.classifiers.cache import CachedClassifier, MemoryCache, RedisCache
from routing.interpretation.questions import NONE, WHY_QUESTION, Question
from routing.metrics import Metrics
from routing.store.connection import Store
from routing.store.sealing import Sealer

MESSAGE = "delete user zebediah"
NAME = Question("delete-user.name", "Who?", {"zebediah": None, NONE: "Not given."})
ANSWERS = {NAME.key: {"zebediah": 0.9, NONE: 0.1}}


class Counting:
    auto_confidence = 0.9

    def __init__(self, model="one", answers=ANSWERS):
        self.model, self.answers, self.calls = model, answers, 0

    def takes_at_once(self, message, questions):
        return message == MESSAGE

    async def classify(self, message, questions):
        self.calls += 1
        return self.answers


async def is_hit(cache, message=MESSAGE, questions=(NAME, WHY_QUESTION), **changes):
    inner, metrics = Counting(**changes), Metrics()
    answers = await CachedClassifier(inner, cache, metrics).classify(message, questions)
    assert answers == inner.answers
    assert metrics.counts == {("cache_misses" if inner.calls else "cache_hits", ()): 1}
    return not inner.calls


@pytest.fixture(params=["memory", "redis"])
def make_cache(request, store):
    return MemoryCache if request.param == "memory" else lambda ttl: RedisCache(store, ttl)


async def test_only_the_same_model_message_and_questions_hit(make_cache):
    cache = make_cache(60)
    assert [await is_hit(cache), await is_hit(cache)] == [False, True]
    assert not await is_hit(cache, model="two")
    assert not await is_hit(cache, MESSAGE.upper())
    assert not await is_hit(cache, questions=[NAME])
    assert not await is_hit(cache, questions=[replace(NAME, instructions="Whom?"), WHY_QUESTION])


async def test_an_entry_expires(make_cache):
    cache = make_cache(0.01)
    await is_hit(cache)
    await asyncio.sleep(0.03)
    assert not await is_hit(cache)


@pytest.mark.parametrize("answers", [{}, {NAME.key: {"someone else": 1.0}}])
async def test_a_faulty_answer_is_not_kept(answers):
    cache = MemoryCache(60)
    await is_hit(cache, answers=answers)
    assert not await is_hit(cache)


async def test_memory_drops_the_least_recently_used():
    cache = MemoryCache(60, 2)
    hits = [await is_hit(cache, message) for message in "abacab"]
    assert hits == [False, False, True, False, True, False]


async def test_redis_holds_nothing_to_read_or_guess(store):
    await is_hit(RedisCache(store, 60))
    [name] = await store.call("KEYS", store.key("*"))
    assert b"zebediah" not in name + await store.call("GET", name)

    stranger = Store(store.redis, Sealer(["another secret " * 3]), namespace=store.key("")[:-1])
    assert not await is_hit(RedisCache(stranger, 60))
    assert len(await store.call("KEYS", store.key("*"))) == 2


async def test_a_damaged_entry_is_a_miss_and_is_replaced(store):
    cache = RedisCache(store, 60)
    await is_hit(cache)
    [name] = await store.call("KEYS", store.key("*"))
    await store.call("APPEND", name, "x")
    assert [await is_hit(cache), await is_hit(cache)] == [False, True]


async def test_redis_being_down_is_a_miss(tmp_path):
    store = Store(Redis(unix_socket_path=str(tmp_path / "none"), retry=None), Sealer(["k" * 32]))
    assert not await is_hit(RedisCache(store, 60))
    await store.aclose()


def test_it_stands_in_for_its_classifier():
    cached = CachedClassifier(Counting(), MemoryCache(60), Metrics())
    assert (cached.model, cached.auto_confidence) == ("one", 0.9)
    assert [cached.takes_at_once(text, iter([])) for text in (MESSAGE, "")] == [True, False]
