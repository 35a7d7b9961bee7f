"""The local classifier's face: typed questions in, answers out, the work on its own thread."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from routing import limits
from routing.actions.model import Action
from routing.actions.parameters import Kind
from routing.classifiers.local.base import WEIGHTS
from routing.classifiers.local.install import install, version
from routing.errors import ClassifierError
from routing.interpretation.questions import NO, NONE, TOOL, WHY, YES, Answers, Question

if TYPE_CHECKING:
    from routing.classifiers.local.engine import ArgumentAnswers, Engine

T = TypeVar("T")


class LocalClassifier:
    auto_confidence = 1.0
    """Only a message that follows an example: "refund half of 7" can score as "refund 7" does."""

    def __init__(
        self, cache_dir: Path, model_folder: Path | None = None, weights: Path = WEIGHTS
    ) -> None:
        self._cache_dir = cache_dir
        self._model_folder = model_folder
        self._weights = weights
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="classifier")
        self._waiting = 0
        self._read_ahead: dict[tuple[str, Action], ArgumentAnswers] = {}

    @property
    def model(self) -> str:
        return f"local-{version(self._weights)}"

    def takes_at_once(self, message: str, questions: Iterator[Question]) -> bool:
        return False

    async def warm(self, actions: Sequence[Action]) -> None:
        """Fetch, prepare and load the model and encode these actions now, not at first use."""
        await self._work(lambda: self._engine.warm(tuple(actions)))

    async def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def classify(self, message: str, questions: Sequence[Question]) -> Answers:
        answers = {}
        if tool := next((question for question in questions if question.key == TOOL), None):
            routed = await self._work(lambda: self._engine.route(message, tool.actions))
            answers = {TOOL: routed.actions, WHY: routed.kinds}
            self._read_ahead[message, routed.best] = routed.arguments
            if len(self._read_ahead) > limits.IN_FLIGHT:
                del self._read_ahead[next(iter(self._read_ahead))]
        read: dict[Action, ArgumentAnswers] = {}
        for question in questions:
            if question.parameter:
                (action,) = question.actions
                if action not in read:
                    read[action] = await self._arguments(message, action)
                answers[question.key] = _answer(question, read[action])
        return {q.key: answers[q.key] for q in questions if q.key in answers}

    async def _arguments(self, message: str, action: Action) -> ArgumentAnswers:
        ready = self._read_ahead.pop((message, action), None)
        return ready or await self._work(lambda: self._engine.read(message, action))

    @cached_property
    def _engine(self) -> Engine:
        from routing.classifiers.local.engine import Engine

        installed = install(self._cache_dir, self._model_folder, self._weights)
        try:
            return Engine(installed, self._weights)
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise ClassifierError(
                f"The model in {installed} can't be loaded ({type(error).__name__}). "
                "Delete that folder, and it will be made again."
            ) from None

    async def _work(self, job: Callable[[], T]) -> T:
        if self._waiting >= limits.IN_FLIGHT:
            raise ClassifierError("Too many messages are waiting. Try again in a moment.")
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, job)
        finally:
            self._waiting -= 1


def _answer(question: Question, arguments: ArgumentAnswers) -> dict[str, float]:
    assert question.parameter
    value = arguments.values.get(question.parameter.name)
    if question.key.endswith("?") and question.member is None:
        option = NO if value is None else YES
    elif question.parameter.kind is Kind.SET:
        option = YES if isinstance(value, tuple) and question.member in value else NO
    elif question.options is None:
        option = YES if value else NO
        if value is None and question.parameter.required:
            return {option: 0.5}  # Silence is no answer to a flag that has no default.
    else:
        option = NONE if value is None else str(value)
        if option not in question.options:
            return {NONE: 0.0}
    return {option: arguments.probability}
