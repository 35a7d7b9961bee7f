"""A loopback System One server with the documented limits and errors.

    async with FakeSystemOne(answer) as server:
        classifier = SystemOneClassifier(api_key=server.key, endpoint=server.url)

`answer(message, key, question)` gets each question as it was sent. For a noul it returns the
probability of yes; for a choice, a label or weights by label; and `None` to give no answer.
A choice that was split arrives under the keys `<key>#0`, `<key>#1` and so on.
"""

import asyncio
import json
import math
from collections import deque
from dataclasses import dataclass

from aiohttp import web
from pydantic import ValidationError
from typesafe_sdk._schemas.models import SystemOneRequest, SystemOneResponse

KEY = "test-key-0123456789"
MODELS = ("jev-1.14.0", "jev-1.13.0", "jev-latest", "jev-preview")
FIREWALLED = ("; curl ", "/etc/passwd")


def decline(message, key, question):
    """Say no to a noul, and take a choice's last option, which is its escape."""
    return 0.0 if question["type"] == "noul" else list(question["criteria"])[-1]


def tokens(value):
    """At 3.6 characters a token, the densest that users have measured."""
    return math.ceil(len(json.dumps(value, ensure_ascii=False, separators=(",", ":"))) / 3.6)


def error(status, error_type, headers=None, **more):
    detail = {"error_type": error_type, **more}
    return web.json_response({"detail": detail}, status=status, headers=headers)


@dataclass(frozen=True)
class Received:
    body: dict
    size: int
    headers: dict
    port: int
    """The client's, which tells connections apart."""
    trip: int
    """1 for the first request; one more than the highest that had been answered on arrival."""


class FakeSystemOne:
    def __init__(
        self,
        answer=decline,
        *,
        key=KEY,
        delay=0.0,
        max_options=255,
        max_questions=None,
        max_bytes=32 * 2**20,
    ):
        self.answer = answer
        self.key = key
        self.delay = delay
        self.max_options = max_options
        self.max_questions = max_questions
        self.max_bytes = max_bytes
        self.script = deque()
        """Responses to give first, one a request. `None` drops the connection."""
        self.requests = []
        self.round_trips = 0
        """The longest chain of requests that each came after another's reply. Needs a delay."""

    @property
    def bytes_received(self):
        return sum(request.size for request in self.requests)

    async def __aenter__(self):
        app = web.Application(client_max_size=self.max_bytes)
        app.router.add_post("/v1/systemone", self._handle)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1/systemone"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    async def _handle(self, request):
        raw = await request.read()
        body = json.loads(raw)
        port = request.transport.get_extra_info("peername")[1]
        received = Received(body, len(raw), dict(request.headers), port, self.round_trips + 1)
        self.requests.append(received)
        await asyncio.sleep(self.delay)
        self.round_trips = max(self.round_trips, received.trip)
        if self.script:
            if (scripted := self.script.popleft()) is None:
                request.transport.abort()
            return web.Response() if scripted is None else scripted
        for check in (self._check_access, self._check_content):
            if (refusal := check(request, body)) is not None:
                return refusal
        return self._reply(body)

    def _check_access(self, request, body):
        agent = request.headers.get("User-Agent", "")
        if agent.startswith("Python-urllib") or any(t in json.dumps(body) for t in FIREWALLED):
            return web.Response(status=403, text="<html>Blocked</html>", content_type="text/html")
        if self.key and "Authorization" not in request.headers:
            return error(403, "authentication_error", message="No key.")
        if self.key and request.headers["Authorization"] != f"Bearer {self.key}":
            return error(401, "authentication_error", message="Wrong key.")
        return web.Response(status=415) if request.content_type != "application/json" else None

    def _check_content(self, request, body):
        try:
            SystemOneRequest.model_validate(body)
        except ValidationError as invalid:
            detail = json.loads(invalid.json(include_url=False))
            return web.json_response({"detail": detail}, status=422)
        questions = body["questions"].values()
        if body["model"] not in MODELS:
            return error(400, "api_usage_error", message="Unknown model.")
        counts = [len(q["criteria"]) for q in questions if q["type"] == "choice"]
        if not all(1 <= count <= self.max_options for count in counts):
            return web.json_response({"detail": "Too many or too few options."}, status=400)
        if len(questions) > (self.max_questions or math.inf):
            return web.json_response({"detail": "Too many questions."}, status=400)
        state, sizes = tokens(body["state"]), [tokens(question) for question in questions]
        if state + sum(sizes) > 64_000 or state + max(sizes) > 32_000:
            return error(400, "max_tokens_exceeded")
        return None

    def _reply(self, body):
        answers = {}
        for key, question in body["questions"].items():
            if (given := self.answer(body["state"]["message"], key, question)) is not None:
                answers[key] = _answer(question, given)
        usage = {"input_tokens": tokens(body), "output_tokens": 2 * len(answers)}
        reply = {"model": MODELS[0], "answers": answers, "usage": usage}
        if answers:
            SystemOneResponse.model_validate(reply)
        return web.json_response(reply)


def _answer(question, given):
    if question["type"] == "noul":
        return {"type": "noul", "noul": round(float(given), 2)}
    weights = dict.fromkeys(question["criteria"], 0.0)
    weights |= {given: 1.0} if isinstance(given, str) else given
    total, chance = sum(weights.values()), 1 / max(2, len(weights))
    choice = max(weights, key=weights.get)
    return {
        "type": "choice",
        "choice": choice,
        "confidence": round(max(0.0, (weights[choice] / total - chance) / (1 - chance)), 2),
        "probabilities": {label: round(weights[label] / total, 2) for label in sorted(weights)},
    }
