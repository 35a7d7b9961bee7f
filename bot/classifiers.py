"""The classifier that the settings choose."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import platformdirs

from bot.config import Config, variable
from routing.actions.model import Action
from routing.classifiers.cache import CachedClassifier, MemoryCache, RedisCache
from routing.interpretation.questions import Classifier
from routing.metrics import Metrics
from routing.store.connection import Store


class ManagedClassifier(Classifier, Protocol):
    async def warm(self, actions: Sequence[Action]) -> None: ...

    async def close(self) -> None: ...


def make_classifier(config: Config, metrics: Metrics) -> ManagedClassifier:
    settings = config.settings
    if settings.classifier.provider == "typesafe":
        from routing.classifiers.system_one import SystemOneClassifier

        options = settings.typesafe.model_dump(exclude_none=True)
        return SystemOneClassifier(api_key=variable("TYPESAFE_API_KEY"), metrics=metrics, **options)
    from routing.classifiers.local import LocalClassifier

    cache = Path(variable("SAYSO_CACHE_DIR") or platformdirs.user_cache_path("sayso"))
    folder = settings.classifier.model_folder
    return LocalClassifier(cache, config.folder / Path(folder).expanduser() if folder else None)


def with_cache(
    config: Config, classifier: Classifier, store: Store, metrics: Metrics
) -> Classifier:
    cache = config.settings.cache
    if cache.provider == "none":
        return classifier
    kept = RedisCache(store, cache.ttl) if cache.provider == "redis" else MemoryCache(cache.ttl)
    return CachedClassifier(classifier, kept, metrics)
