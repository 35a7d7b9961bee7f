"""Asks a System One server, in as few round trips as its limits allow."""

import asyncio
import re
from collections.abc import Coroutine, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import httpx
import stamina
from pydantic import ValidationError

from routing.actions.model import Action
from routing.classifiers.system_one import failures, narrowing, wire
from routing.classifiers.system_one.failures import SystemOneError
from routing.errors import SetupError
from routing.interpretation.questions import Answers, Question
from routing.metrics import Metrics

ENDPOINT = "https://api.typesafe.ai/v1/systemone"
MODEL = "jev-1.14.0"
_CONNECT_SECONDS = 3.0
_KEEP_ALIVE_SECONDS = 120.0


class SystemOneClassifier:
    auto_confidence = 0.95

    def __init__(
        self,
        *,
        api_key: str | None = None,
        model: str = MODEL,
        endpoint: str = ENDPOINT,
        retry_max: int = 2,
        retry_backoff_ms: int = 250,
        deadline_seconds: float = 10.0,
        max_options: int = 255,
        max_questions: int | None = None,
        metrics: Metrics | None = None,
    ) -> None:
        self._key = (api_key or "").strip()
        if not re.fullmatch(r"[!-~]*", self._key):
            raise SetupError("TYPESAFE_API_KEY holds a character that no key has. Copy it again.")
        if max_options < 3 or (max_questions is not None and max_questions < 1):
            raise SetupError("[typesafe] max-options must be 3 or more, max-questions 1 or more.")
        self._url = _url(endpoint)
        self._model = model
        self._retry_max = retry_max
        self._backoff = retry_backoff_ms / 1000
        self._deadline = deadline_seconds
        self._max_options = max_options
        self._max_questions = max_questions
        self._metrics = metrics or Metrics()

    @property
    def model(self) -> str:
        """With the host if it isn't TypeSafe's, since some servers answer to any model's name."""
        elsewhere = f"{self._model}@{self._url.netloc.decode()}"
        return self._model if self._url == ENDPOINT else elsewhere

    @cached_property
    def _client(self) -> httpx.AsyncClient:
        bearer = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        return httpx.AsyncClient(
            headers={"Content-Type": "application/json", "User-Agent": "sayso", **bearer},
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
            limits=httpx.Limits(max_connections=100, keepalive_expiry=_KEEP_ALIVE_SECONDS),
        )

    async def warm(self, actions: Sequence[Action]) -> None:
        """Load the certificates now, not during the first request. Sends nothing."""
        _ = self._client

    async def close(self) -> None:
        if client := vars(self).pop("_client", None):
            await client.aclose()

    def takes_at_once(self, message: str, questions: Iterator[Question]) -> bool:
        room = wire.room_beside(message)
        for count, question in enumerate(questions, 1):
            room -= wire.weight(question)
            too_many = count > (self._max_questions or count)
            if room < 0 or too_many or len(question.options or ()) > self._max_options:
                return False
        return True

    async def classify(self, message: str, questions: Sequence[Question]) -> Answers:
        # Some servers refuse a choice of one, and it needs no model.
        foregone = {q.key: dict.fromkeys(q.options, 1.0) for q in questions if q.options}
        foregone = {key: only for key, only in foregone.items() if len(only) == 1}
        open_questions = [question for question in questions if question.key not in foregone]
        try:
            async with asyncio.timeout(self._deadline) as deadline:
                return {**foregone, **await self._rounds(message, open_questions, deadline)}
        except TimeoutError:
            raise self._counted(SystemOneError("deadline")) from None

    async def _rounds(
        self, message: str, questions: Sequence[Question], deadline: asyncio.Timeout
    ) -> Answers:
        """Ask everything at once, then the finals of the choices that had to be split."""
        if not questions:
            return {}
        room = wire.room_beside(message)
        heats = {q: narrowing.heats(q, room, self._max_options) for q in questions}
        asked = (heat for parts in heats.values() for heat in parts)
        batches = wire.batches(asked, room, self._max_questions)
        heard = await _together(self._ask(message, batch, deadline) for batch in batches)

        answers, split = {}, {}
        for question, parts in heats.items():
            if all(part.key in heard for part in parts):
                results = [heard[part.key] for part in parts]
                if whole := results[0] if len(parts) == 1 else narrowing.stray(parts, results):
                    answers[question.key] = whole
                else:
                    split[question] = results
        finals = {q: narrowing.final(q, results, self._max_options) for q, results in split.items()}
        last = await self._rounds(message, [q for q in finals.values() if q], deadline)
        for question, results in split.items():
            if question.key in last or not finals[question]:
                answers[question.key] = narrowing.combined(results, last.get(question.key))
        return answers

    async def _ask(self, message: str, batch: list[Question], deadline: asyncio.Timeout) -> Answers:
        try:
            reply = await self._send(wire.request(self._model, message, batch), deadline)
        except SystemOneError as error:
            if error.cause != "too_large" or len(batch) == 1:
                raise
            # Tokens can only be estimated, and other servers have other caps on a body.
            halves = batch[: len(batch) // 2], batch[len(batch) // 2 :]
            return await _together(self._ask(message, half, deadline) for half in halves)
        return wire.answers(reply, batch)

    async def _send(self, body: bytes, deadline: asyncio.Timeout) -> wire.Response:
        # With the time that is left, a wait that would outlast it fails now, under its own cause.
        async for attempt in stamina.retry_context(
            on=failures.backoff,
            attempts=self._retry_max + 1,
            timeout=max(0.001, (deadline.when() or 0) - asyncio.get_running_loop().time()),
            wait_initial=self._backoff,
            wait_jitter=self._backoff / 2,
            wait_max=self._deadline,
        ):
            with attempt:
                reply = await self._post(body)
        if usage := reply.usage:
            self._metrics.count("classifier_tokens", usage.input_tokens or 0, direction="input")
            self._metrics.count("classifier_tokens", usage.output_tokens or 0, direction="output")
        return reply

    async def _post(self, body: bytes) -> wire.Response:
        self._metrics.count("classifier_calls")
        self._metrics.count("classifier_bytes_sent", len(body))
        try:
            response = await self._client.post(self._url, content=body)
            if response.is_success:
                return wire.Response.model_validate_json(response.content)
            error = failures.from_response(response)
        except httpx.RequestError as fault:
            error = failures.from_fault(fault)
        except ValidationError:
            error = SystemOneError("malformed")
        # Raised out here so that it carries no other exception, which could quote the reply.
        raise self._counted(error)

    def _counted(self, error: SystemOneError) -> SystemOneError:
        self._metrics.count("classifier_failures", cause=error.cause)
        return error


def _url(endpoint: str) -> httpx.URL:
    try:
        url = httpx.URL(endpoint)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise SetupError(f"[typesafe] endpoint must be a full URL, like {ENDPOINT}")
    return url


async def _together(requests: Iterable[Coroutine[Any, Any, Answers]]) -> Answers:
    """Run the requests at once. The first failure ends the rest."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(request) for request in requests]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return {key: answer for task in tasks for key, answer in task.result().items()}
