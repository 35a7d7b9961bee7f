"""A loopback Discord for what simcord replaces: sockets, tokens, logins and nonces."""

import asyncio
import json
from contextlib import asynccontextmanager
from itertools import count

import discord
from aiohttp import web
from aiohttp.test_utils import TestServer

from adapters.discord.connection import Discord

TOKEN = "wire.token"
BOT = {"id": "1", "username": "sayso", "discriminator": "0", "avatar": None, "bot": True}
PERSON = {"id": "2", "username": "alice", "discriminator": "0", "avatar": None}


def _json(body, status=200):
    response = web.json_response(body, status=status)
    response.headers["Content-Type"] = "application/json"  # discord.py accepts no charset.
    return response


def _message(id, author, **fields):
    blank = {"type": 0, "content": "", "embeds": [], "attachments": [], "mentions": []}
    blank |= {"mention_roles": []}
    return blank | {"id": str(id), "channel_id": "5", "author": author} | fields


class Wire:
    def __init__(self, store):
        self.store = store
        self.application = {
            **{"id": "1", "name": "sayso", "description": "", "icon": None, "owner": PERSON},
            **{"bot_public": False, "bot_require_code_grant": False, "verify_key": ""},
        }
        self.limit = {"total": 1000, "remaining": 1000, "reset_after": 86_400_000}
        self.outage = 0
        """How many requests are yet to fail."""
        self.lose_replies = 0
        """How many posts are yet to be made and then reported as failed."""
        self.close_with = None
        self.posts = self.logins = self.resumes = self.limit_checks = 0
        self.intents = None
        self.sockets, self.messages, self.adapters, self.listeners = [], {}, [], []
        self.files = []
        self._ids = count(100)
        self.app = web.Application(middlewares=[self._guard])
        self.app.add_routes(
            [
                web.get("/socket", self._socket),
                web.get("/api/gateway/bot", self._gateway),
                web.post("/api/channels/5/messages", self._post),
                web.patch("/api/webhooks/1/abc/messages/@original", self._fill_placeholder),
                web.route("*", "/api/{path:.*}", self._describe),
            ]
        )

    def adapter(self, token=TOKEN):
        self.adapters.append(Discord(token=token, store=self.store, groups=[]))
        return self.adapters[-1]

    def listen(self, adapter, receive=None):
        self.listeners.append(asyncio.create_task(adapter.listen(receive)))
        return self.listeners[-1]

    async def direct_message(self, text):
        """Discord gives every event to every connection."""
        id = discord.utils.time_snowflake(discord.utils.utcnow()) + next(self._ids)
        event = {"op": 0, "s": 2, "t": "MESSAGE_CREATE", "d": _message(id, PERSON, content=text)}
        for socket in self.sockets:
            await socket.send_json(event)

    @web.middleware
    async def _guard(self, request, handler):
        if self.outage:
            self.outage -= 1
            return _json({"message": "unavailable", "code": 0}, 503)
        tokenless = request.path.startswith(("/socket", "/api/webhooks/"))
        if not tokenless and request.headers.get("Authorization") != f"Bot {TOKEN}":
            return _json({"message": "401: Unauthorized", "code": 0}, 401)
        return await handler(request)

    async def _describe(self, request):
        known = {
            "users/@me": BOT,
            "oauth2/applications/@me": self.application,
            "users/@me/guilds": [],
            "applications/1/commands": [],
        }
        path = request.match_info["path"]
        return _json(known[path]) if path in known else _json({"code": 0}, 404)

    async def _gateway(self, request):
        self.limit_checks += 1
        return _json({"url": f"ws://{request.host}/socket", "session_start_limit": self.limit})

    async def _post(self, request):
        self.posts += 1
        files = []
        if request.content_type == "multipart/form-data":
            form = await request.post()
            body, files = json.loads(form["payload_json"]), [form["files[0]"].file.read()]
        else:
            body = await request.json()
        if len(body["nonce"]) > 25:
            return _json({"message": "Invalid Form Body", "code": 50035}, 400)
        key = body["nonce"] if body.get("enforce_nonce") else object()
        if key not in self.messages:
            self.messages[key] = _message(next(self._ids), BOT, embeds=body["embeds"])
            self.files += files
        if self.lose_replies:
            self.lose_replies -= 1
            return _json({"message": "unavailable", "code": 0}, 503)
        return _json(self.messages[key])

    async def _fill_placeholder(self, request):
        file = (await request.post())["files[0]"].file.read().decode()
        self.messages["@original"] = _message(99, BOT, content=file)
        return _json(self.messages["@original"])

    async def _socket(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 45_000}})
        async for frame in socket:
            match frame.json():
                case {"op": 1}:
                    await socket.send_json({"op": 11})
                case {"op": 2, "d": login}:
                    await self._log_in(socket, login, f"ws://{request.host}/socket")
                case {"op": 6}:
                    self.resumes += 1
                    await socket.send_json({"op": 0, "s": 3, "t": "RESUMED", "d": {}})
                    self.sockets.append(socket)
        self.sockets = [other for other in self.sockets if other is not socket]
        return socket

    async def _log_in(self, socket, login, url):
        self.logins += 1
        self.limit["remaining"] -= 1
        self.intents = login["intents"]
        if self.close_with:
            await socket.close(code=self.close_with)
            return
        ready = {"user": BOT, "guilds": [], "session_id": "s", "resume_gateway_url": url}
        await socket.send_json({"op": 0, "s": 1, "t": "READY", "d": ready})
        self.sockets.append(socket)


@asynccontextmanager
async def serving(store, monkeypatch):
    wire = Wire(store)
    async with TestServer(wire.app, host="127.0.0.1") as server:
        monkeypatch.setattr(discord.http.Route, "BASE", str(server.make_url("/api")))
        yield wire
        for listener in wire.listeners:
            listener.cancel()
        await asyncio.gather(*wire.listeners, return_exceptions=True)
        for adapter in wire.adapters:
            await adapter.close()
