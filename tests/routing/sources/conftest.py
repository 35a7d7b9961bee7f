import asyncio
import os
import sys
import tomllib
from contextlib import AsyncExitStack

import pytest
from aiohttp import web

from bot.secrets import own_variables
from routing.calls import Request
from routing.errors import SetupError
from routing.outcomes import Executed, Failed, NeedsInput
from routing.people import Origin
from routing.pipeline import DispatchPipeline
from routing.recorder import Recorder
from routing.runner import Runner
from routing.sources.opening import open_sources
from routing.sources.secrets import Secrets
from routing.sources.specs.actions import ActionSpec, ServiceSpec
from routing.sources.specs.parameters import ParameterSpec
from routing.sources.specs.sharing import SharedSpecs
from routing.sources.specs.targets import McpSpec
from routing.testing import MockClassifier, gate_for


class Bench:
    """Loads settings, and calls their actions as `sayso run` does."""

    def __init__(self, folder, stack):
        self.folder = folder
        self.progress = []
        self._stack = stack

    async def load(self, text, **environment):
        tables = tomllib.loads(text.replace("PYTHON", sys.executable))

        def section(name, model):
            return {key: model.model_validate(t) for key, t in tables.get(name, {}).items()}

        services, parameters = (
            section("services", ServiceSpec),
            section("parameters", ParameterSpec),
        )
        secrets = Secrets({"PATH": os.environ["PATH"], **environment}, own_variables())
        sources = open_sources(
            section("actions", ActionSpec),
            section("mcp", McpSpec),
            folder=self.folder,
            secrets=secrets,
            shared=SharedSpecs(services, parameters, tables.get("logins", {})),
        )
        self.sourced = await self._stack.enter_async_context(sources)
        self.actions = {action.name: action for action in self.sourced.actions}
        gate = gate_for(*self.sourced.actions)
        runner = Runner(gate, Recorder(), masker=secrets)
        self._pipeline = DispatchPipeline(gate, MockClassifier(), runner=runner)

    async def define(self, keys, **environment):
        """One action, `do-it`, that runs without a click. `p{...}` is a described parameter."""
        head = '[actions.do-it]\ndescription = "Do it."\neffect = "read"\n'
        keys = keys.replace("p{}", "p{optional = false}").replace("p{", '{description = "It.", ')
        await self.load(head + keys, **environment)
        return self.actions["do-it"]

    async def fault(self, keys, **environment):
        with pytest.raises(SetupError, match=r"^Action do-it: ") as caught:
            await self.define(keys, **environment)
        return str(caught.value)

    async def call(self, *values, action="do-it"):
        request = Request(Origin("cli:ada"), on_progress=self.progress.append)
        return await self._pipeline.command(request, action, values)

    async def result(self, *values, **which):
        return (await self._expect(Executed, values, which)).result

    async def failure(self, *values, **which):
        return (await self._expect(Failed, values, which)).reason

    async def question(self, *values, **which):
        return (await self._expect(NeedsInput, values, which)).reason

    async def until(self, condition):
        async with asyncio.timeout(60):
            while not condition():
                await asyncio.sleep(0.01)

    async def _expect(self, kind, values, which):
        outcome = await self.call(*values, **which)
        assert isinstance(outcome, kind), getattr(outcome, "reason", outcome)
        return outcome


@pytest.fixture
async def bench(tmp_path):
    async with AsyncExitStack() as stack:
        yield Bench(tmp_path, stack)


class Service:
    """A web server on loopback that keeps each request, and answers with `answer(request)`."""

    def __init__(self):
        self.requests = []
        self.answer = lambda request: web.json_response({})

    async def handle(self, request):
        self.body = await request.read()
        self.requests.append(request)
        return self.answer(request)


@pytest.fixture
async def start_service():
    async def start(**options):
        service = Service()
        runner = web.ServerRunner(web.Server(service.handle, access_log=None, max_line_size=10**5))
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", 0, **options).start()
        service.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        service.stop = runner.cleanup
        return service

    async with AsyncExitStack() as stack:
        yield start


@pytest.fixture
async def service(start_service):
    return await start_service()
