"""Warming a classifier in the background, since a new catalog can take the local one minutes."""

import asyncio
import time
from collections.abc import Iterator, Sequence

import structlog

from bot.classifiers import ManagedClassifier
from routing.actions.model import Action
from routing.errors import ClassifierError
from routing.interpretation.questions import Answers, Question

log = structlog.get_logger()
PATIENCE_SECONDS = 3.0
"""Longer than a start with nothing new to encode takes."""
WARMING_UP = "The model is still warming up. Try again in a moment."


class WarmingClassifier:
    """While `inner` warms up, a message waits briefly for it, and is then refused."""

    def __init__(self, inner: ManagedClassifier) -> None:
        self._inner = inner
        self._warming: asyncio.Task[None] | None = None

    @property
    def model(self) -> str:
        return self._inner.model

    @property
    def auto_confidence(self) -> float:
        return self._inner.auto_confidence

    def takes_at_once(self, message: str, questions: Iterator[Question]) -> bool:
        return self._inner.takes_at_once(message, questions)

    def start(self, actions: Sequence[Action]) -> asyncio.Task[None]:
        self._warming = asyncio.create_task(self._warm(actions))
        return self._warming

    async def classify(self, message: str, questions: Sequence[Question]) -> Answers:
        if self._warming and not self._warming.done():
            await asyncio.wait([self._warming], timeout=PATIENCE_SECONDS)
            if not self._warming.done():
                raise ClassifierError(WARMING_UP)
        return await self._inner.classify(message, questions)

    async def _warm(self, actions: Sequence[Action]) -> None:
        began = time.monotonic()
        try:
            await self._inner.warm(actions)
        except ClassifierError as error:
            log.error("classifier.unavailable", reason=str(error))
        except Exception:  # Nobody waits for this task, so nobody else would say.
            log.exception("classifier.unavailable")
        else:
            log.info("classifier.ready", seconds=round(time.monotonic() - began, 1))
