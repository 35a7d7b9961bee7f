"""Slack's Web API over one pooled session.

slack_sdk's client is not used: it resends a post whose connection dropped, and puts payloads in
its logs and errors.
"""

import asyncio
import json
import random
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

from adapters.platform import DeliveryError

Json = dict[str, Any]

PATIENCE_SECONDS = 30
"""The most that one call waits for rate limits."""
_PASSING = {
    "fatal_error",
    "internal_error",
    "message_limit_exceeded",
    "org_login_required",
    "rate_limited",
    "ratelimited",
    "request_timeout",
    "service_unavailable",
    "team_added_to_org",
}
BAD_TOKEN = {
    "account_inactive",
    "invalid_auth",
    "not_allowed_token_type",
    "not_authed",
    "token_expired",
    "token_revoked",
}


class RefusedError(DeliveryError):
    """Slack answered with an error code."""

    def __init__(self, what: str, code: str) -> None:
        # A card outlasts a bad token: it is sent once the bot restarts with a good one.
        passing = code in _PASSING or code in BAD_TOKEN
        super().__init__(f"Slack refused {what}: {code}.", permanent=not passing)
        self.code = code


class Api:
    def __init__(self, token: str, url: str | None) -> None:
        self._token = token
        self._url = (url or "https://slack.com/api").rstrip("/")
        self._session: aiohttp.ClientSession | None = None

    @property
    def session(self) -> aiohttp.ClientSession:
        if self._session is None:
            self._session = aiohttp.ClientSession(
                timeout=aiohttp.ClientTimeout(total=30, sock_connect=5),
                cookie_jar=aiohttp.DummyCookieJar(),
                proxy=_proxy_for(self._url),
            )
        return self._session

    async def call(self, method: str, **arguments: str) -> Json:
        """Call a method with a form, which is all that the reading methods accept."""
        return (await self.exchange(method, self._token, data=arguments))[0]

    async def send(self, method: str, body: Json) -> Json:
        return (await self.exchange(method, self._token, json=body))[0]

    async def exchange(
        self, method: str, token: str, **body: Any
    ) -> tuple[Json, Mapping[str, str]]:
        """A method's answer and its headers.

        Give `data` or `json`, even if empty: aiohttp's default type is one that Slack refuses.
        """
        headers = {"Authorization": f"Bearer {token}"}
        response, content = await self._post(method, f"{self._url}/{method}", headers, **body)
        try:
            answer = json.loads(content)
            ok = answer["ok"]
        except (ValueError, KeyError, TypeError):
            raise DeliveryError(
                f"The answer to {method} (HTTP {response.status}) isn't from Slack's API."
            ) from None
        if not ok:
            raise RefusedError(method, answer.get("error", "unknown_error"))
        return answer, response.headers

    async def respond(self, response_url: str, body: Json) -> None:
        response, _ = await self._post("a reply", response_url, {}, json=body)
        if not response.ok:
            raise RefusedError("a reply", f"HTTP {response.status}")

    async def upload(self, channel: str, thread: str, name: str, content: bytes) -> None:
        slot = await self.call(
            "files.getUploadURLExternal", filename=name, length=f"{len(content)}"
        )
        response, _ = await self._post("a file", slot["upload_url"], {}, data=content)
        if not response.ok:
            raise RefusedError("a file", f"HTTP {response.status}")
        await self.call(
            "files.completeUploadExternal",
            files=json.dumps([{"id": slot["file_id"], "title": name}]),
            channel_id=channel,
            **({"thread_ts": thread} if thread else {}),
        )

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    async def _post(
        self, what: str, url: str, headers: dict[str, str], **body: Any
    ) -> tuple[aiohttp.ClientResponse, bytes]:
        """Only a 429 is sent again: after any other failure, Slack may have acted."""
        waited = 0.0
        while True:
            try:
                async with self.session.post(
                    url, headers=headers, allow_redirects=False, **body
                ) as response:
                    content = await response.read()
            except (aiohttp.ClientError, TimeoutError) as error:
                # aiohttp's own message can hold the URL, which may be a secret.
                raise DeliveryError(
                    f"No answer from Slack to {what} ({type(error).__name__})."
                ) from None
            if response.status >= 500:
                raise DeliveryError(f"Slack failed on {what} (HTTP {response.status}).")
            if response.status != 429:
                return response, content
            after = response.headers.get("Retry-After", "")
            delay = (int(after) if after.isdecimal() else 1) + random.uniform(0.1, 0.5)
            waited += delay
            if waited > PATIENCE_SECONDS:
                raise RefusedError(what, "ratelimited")
            await asyncio.sleep(delay)


def _proxy_for(url: str) -> str | None:
    """Read once: aiohttp's `trust_env` would take a thread for every request."""
    parts = urlsplit(url)
    if parts.scheme != "https" or proxy_bypass(parts.hostname or ""):
        return None
    return getproxies().get("https")
