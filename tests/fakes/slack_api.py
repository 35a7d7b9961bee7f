"""The Web API and response URLs of a fake Slack."""

import asyncio
import json
from collections import Counter, defaultdict, deque
from dataclasses import dataclass

from aiohttp import web

from tests.fakes.slack_blocks import RefusalError, require, validate_message, validate_view
from tests.fakes.slack_workspace import ORG, TEAM, File, Posted, Workspace

METHOD_SCOPES = {
    "chat.postEphemeral": "chat:write",
    "chat.postMessage": "chat:write",
    "chat.update": "chat:write",
    "conversations.open": "im:write",
    "files.completeUploadExternal": "files:write",
    "files.getUploadURLExternal": "files:write",
    "usergroups.list": "usergroups:read",
    "usergroups.users.list": "usergroups:read",
    "users.info": "users:read",
}
TAKES_JSON = ("apps.", "auth.", "chat.", "views.", "conversations.open", "files.complete")
POST_TYPES = ("application/json", "application/x-www-form", "multipart/form-data", "text/plain")
SCOPES = {
    *METHOD_SCOPES.values(),
    *("app_mentions:read", "channels:read", "commands", "groups:read", "im:history"),
}
PAGE = 200


@dataclass
class Fault:
    error: str | None = None
    status: int = 200
    retry_after: int = 0
    delay: float = 0
    drop: bool = False


@dataclass
class ResponseUrl:
    channel: str
    user: str
    clicked: Posted | None
    issued: float
    uses: int = 0


class WebApi(Workspace):
    bot_token = "xoxb-fake-bot-token"
    app_token = "xapp-1-fake-app-token"
    user_token = "xoxp-fake-user-token"

    def __init__(self, bot, bot_token):
        super().__init__(bot)
        self.bot_token = bot_token
        self.url = ""
        self.scopes = set(SCOPES)
        self.socket_mode = True
        self.org_teams = None
        """Set it to the workspaces that the app is in, for an org-wide Enterprise Grid install."""
        self.calls = Counter()
        """By method; posts to a response URL count as "respond"."""
        self.refusals = []
        """(method, code, reason) for each call refused other than by `fail`."""
        self.views = {}
        """Open modals by the trigger that opened them."""
        self._faults = defaultdict(deque)
        self._triggers = {}
        self._response_urls = {}
        self._uploads = {}

    def fail(self, method, error=None, *, times=1, **how):
        """Make a method's next calls go wrong, in one of these ways.

        `error="code"`; `status=503`; `status=429, retry_after=1`; `delay=2` (seconds, then it
        works); `drop=True` (it works, but the connection closes before the answer).
        """
        self._faults[method].extend([Fault(error, **how)] * times)

    def recover(self):
        self._faults.clear()

    def routes(self):
        return [
            web.route("*", "/api/{method}", self._api),
            web.post("/respond/{id}", self._respond),
            web.post("/upload/{id}", self._upload),
        ]

    def new_trigger(self):
        trigger = self.new_id("trigger.")
        self._triggers[trigger] = self.now()
        return trigger

    def new_response_url(self, channel, user, clicked=None):
        id = self.new_id("secret")
        self._response_urls[id] = ResponseUrl(channel, user, clicked, self.now())
        return f"{self.url}/respond/{id}"

    def need(self, scope):
        require(scope in self.scopes, scope, "missing_scope")

    async def _with_faults(self, request, method, work, refusal_status=200):
        self.calls[method] += 1
        fault = self._faults[method].popleft() if self._faults.get(method) else Fault()
        if fault.delay:
            await asyncio.sleep(fault.delay)
        if fault.error or fault.status != 200:
            answer = {"ok": False, "error": fault.error or "ratelimited"}
            headers = {"Retry-After": str(fault.retry_after)}
            return web.json_response(answer, status=fault.status, headers=headers)
        try:
            answer, status = {"ok": True} | (work() or {}), 200
        except RefusalError as refusal:
            self.refusals.append((method, *refusal.args))
            answer, status = {"ok": False, "error": refusal.args[0]}, refusal_status
            answer["response_metadata"] = {"messages": [f"[ERROR] {refusal.args[1]}"]}
        if fault.drop:
            request.transport.abort()
        headers = {"x-oauth-scopes": ",".join(self.scopes)}
        return web.json_response(answer, status=status, headers=headers)

    async def _api(self, request):
        method = request.match_info["method"]
        if request.content_type != "application/json":
            arguments = {**request.query, **await request.post()}
        else:
            arguments = await request.json() if method.startswith(TAKES_JSON) else {}
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")

        def call():
            kind = request.headers.get("Content-Type", "text/plain")
            require(kind.startswith(POST_TYPES), kind, "invalid_post_type")
            return self._call(method, token, arguments)

        return await self._with_faults(request, method, call)

    def _call(self, method, token, arguments):
        require(token in {self.bot_token, self.app_token, self.user_token}, "token", "invalid_auth")
        wants_app_token = method == "apps.connections.open"
        if method != "auth.test":
            require((token == self.app_token) == wants_app_token, "token", "not_allowed_token_type")
        if method in METHOD_SCOPES:
            self.need(METHOD_SCOPES[method])
        handler = getattr(self, "_" + method.replace(".", "_"), None)
        require(handler, method, "unknown_method")
        try:
            return handler(arguments | {"token": token})
        except KeyError as missing:
            raise RefusalError("invalid_arguments", f"no {missing}") from None

    def _auth_test(self, arguments):
        identity = {"team_id": TEAM, "user_id": self.bot, "url": "https://acme.slack.example/"}
        if self.org_teams is not None:
            identity |= {"team_id": ORG, "enterprise_id": ORG, "is_enterprise_install": True}
        return identity | ({"bot_id": "B0BOT"} if arguments["token"] == self.bot_token else {})

    def _auth_teams_list(self, _):
        teams = [TEAM] if self.org_teams is None else self.org_teams
        return {"teams": [{"id": id} for id in teams]}

    def _apps_connections_open(self, _):
        url = f"{self.url.replace('http', 'ws', 1)}/socket?ticket={self.new_id('secret')}"
        warnings = [] if self.socket_mode else ["[WARN] Socket Mode is not turned on."]
        return {"url": url, "response_metadata": {"messages": warnings}}

    def _visible(self, id):
        channel = self.channels.get(id)
        visible = channel and (self.bot in channel.members or not channel.private)
        require(visible, id, "channel_not_found")
        return channel

    def _joined(self, id):
        channel = self._visible(id)
        require(self.bot in channel.members, id, "not_in_channel")
        require(not channel.archived, id, "is_archived")
        require(not channel.read_only, id, "restricted_action_read_only_channel")
        return id

    def _chat_postMessage(self, body):
        channel = self._joined(body["channel"])
        validate_message(body)
        posted = self.add_message(channel, body.get("thread_ts") or "", body)
        return {"channel": channel, "ts": posted.ts}

    def _chat_postEphemeral(self, body):
        channel, user = self._joined(body["channel"]), body["user"]
        require(user in self.channels[channel].members, user, "user_not_in_channel")
        validate_message(body)
        return {"message_ts": self.add_message(channel, body.get("thread_ts", ""), body, user).ts}

    def _chat_update(self, body):
        channel, posted = self._joined(body["channel"]), self.messages.get(body["ts"])
        found = posted and posted.channel == channel and not posted.only_for
        require(found, body["ts"], "message_not_found")
        validate_message(body, text_limit=4_000)
        self.replace_message(posted, body)
        return {"channel": channel, "ts": posted.ts}

    def _views_open(self, body):
        trigger = body["trigger_id"]
        require(trigger in self._triggers, trigger, "invalid_trigger_id")
        require(trigger not in self.views, trigger, "exchanged_trigger_id")
        require(self.now() - self._triggers[trigger] <= 3, trigger, "expired_trigger_id")
        validate_view(body["view"])
        self.views[trigger] = body["view"] | {"id": self.new_id("V")}
        self.changed(trigger)

    def _users_info(self, arguments):
        require(arguments["user"] in self.users, arguments["user"], "user_not_found")
        return {"user": self.users[arguments["user"]]}

    def _groups_of(self, arguments):
        """An organisation's token must name a workspace. For any other, `team_id` is ignored."""
        team = TEAM
        if self.org_teams is not None:
            team = arguments.get("team_id")
            require(team, "team_id", "missing_argument")
            require(team in self.org_teams, team, "team_access_not_granted")
        return {id: group for id, group in self.groups.items() if group["team"] == team}

    def _usergroups_list(self, arguments):
        groups = self._groups_of(arguments)
        return {"usergroups": [{"id": id, "handle": g["handle"]} for id, g in groups.items()]}

    def _usergroups_users_list(self, arguments):
        group = self._groups_of(arguments).get(arguments["usergroup"])
        require(group, arguments["usergroup"], "no_such_subteam")
        return {"users": group["users"]}

    def _readable(self, id):
        channel = self._visible(id)
        kind = "im" if id.startswith("D") else "groups" if channel.private else "channels"
        self.need(f"{kind}:read")
        return channel

    def _conversations_info(self, arguments):
        channel = self._readable(arguments["channel"])
        return {
            "channel": {
                "id": arguments["channel"],
                "name": channel.name,
                "is_member": self.bot in channel.members,
                "is_private": channel.private,
                "is_ext_shared": channel.shared,
                "is_archived": channel.archived,
                "is_read_only": channel.read_only,
            }
        }

    def _conversations_members(self, arguments):
        members = sorted(self._readable(arguments["channel"]).members)
        start = int(arguments.get("cursor") or 0)
        end = start + min(int(arguments.get("limit", 100)), PAGE)
        cursor = str(end) if end < len(members) else ""
        return {"members": members[start:end], "response_metadata": {"next_cursor": cursor}}

    def _conversations_open(self, arguments):
        require(arguments["users"] in self.users, arguments["users"], "user_not_found")
        return {"channel": {"id": self.dm_of(arguments["users"])}}

    def _files_getUploadURLExternal(self, arguments):
        id = self.new_id("F")
        self._uploads[id] = File(arguments["filename"], int(arguments["length"]))
        return {"file_id": id, "upload_url": f"{self.url}/upload/{id}"}

    def _files_completeUploadExternal(self, arguments):
        files = json.loads(arguments["files"])
        file = self._uploads.pop(files[0]["id"], None)
        require(file and file.content, "no upload", "file_not_found")
        file.channel = self._joined(arguments["channel_id"])
        file.thread = arguments.get("thread_ts", "")
        self.files.append(file)
        self.changed("files")
        return {"files": files}

    async def _upload(self, request):
        file, content = self._uploads[request.match_info["id"]], await request.read()

        def store():
            require(len(content) == file.length, "length", "invalid_arguments")
            file.content = content

        return await self._with_faults(request, "upload", store, 400)

    async def _respond(self, request):
        url, body = self._response_urls[request.match_info["id"]], await request.json()
        return await self._with_faults(request, "respond", lambda: self._use(url, body), 404)

    def _use(self, url, body):
        require(self.now() - url.issued <= 30 * 60, "30 minutes", "expired_url")
        require(url.uses < 5, "5 posts", "used_url")
        validate_message(body)
        url.uses += 1
        # After a click replacing is the default; after a command it doesn't work at all.
        if url.clicked and body.get("replace_original", True):
            self.replace_message(url.clicked, body)
        elif body.get("response_type") == "in_channel":
            self.add_message(url.channel, body.get("thread_ts", ""), body)
        else:
            # `thread_ts` is documented only together with `in_channel`.
            self.add_message(url.channel, "", body, url.user)
