"""Events over signed HTTP requests."""

import asyncio
from functools import partial

from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.async_app import AsyncApp
from slack_sdk.signature import SignatureVerifier

from routing.errors import SetupError
from routing.limits import HTTP_BODY_BYTES

PATH = "/slack/events"


class EventEndpoint:
    def __init__(self, signing_secret: str, host: str, port: int) -> None:
        self._verifier = SignatureVerifier(signing_secret)
        self._host = host
        self._port = port
        self.ready = False

    async def serve(self, app: AsyncApp) -> None:
        server = web.Application(client_max_size=HTTP_BODY_BYTES)
        server.router.add_post(PATH, partial(self._handle, app))
        runner = web.AppRunner(server, access_log=None, shutdown_timeout=3, auto_decompress=False)
        await runner.setup()
        try:
            await web.TCPSite(runner, self._host, self._port).start()
            self.ready = True
            await asyncio.Event().wait()
        except OSError as error:
            raise SetupError(
                f"Can't listen for Slack on {self._host}:{self._port}: {error.strerror}. "
                "Choose another host or port."
            ) from None
        finally:
            self.ready = False
            await runner.cleanup()

    async def _handle(self, app: AsyncApp, request: web.Request) -> web.Response:
        body = await request.read()
        # Slack checks a command's certificate with this form, which it doesn't sign.
        if request.content_type != "application/json" and b"ssl_check=1" in body.split(b"&"):
            return web.Response()
        if not self._verifier.is_valid_request(body, request.headers):
            return web.Response(status=401, text="The signature is wrong, or over 5 minutes old.")
        try:
            parsed = await to_bolt_request(request)
        except ValueError:
            return web.Response(status=400, text="The body isn't a Slack payload.")
        return await to_aiohttp_response(await app.async_dispatch(parsed))
