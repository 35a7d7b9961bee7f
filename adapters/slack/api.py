"""Slack's Web API: slack_sdk's client over one pooled session, with errors that are safe to log."""

import logging
import re
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from pydantic_core import to_json
from slack_sdk.errors import SlackApiError, SlackRequestError
from slack_sdk.http_retry.builtin_async_handlers import AsyncRateLimitErrorRetryHandler
from slack_sdk.http_retry.state import RetryState
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from slack_sdk.webhook.async_client import AsyncWebhookClient

from adapters.platform import DeliveryError

Json = dict[str, Any]
T = TypeVar("T")

SILENT = logging.Logger("slack_sdk", logging.CRITICAL)
"""For slack_sdk and Bolt, which log whole payloads."""
SILENT.disabled = True
PATIENCE_SECONDS = 30
"""The most that one call waits for rate limits."""
BAD_TOKEN = {
    "account_inactive",
    "invalid_auth",
    "not_allowed_token_type",
    "not_authed",
    "token_expired",
    "token_revoked",
}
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
# Slack's own words and the place. What follows a colon or a quote may be someone's text.
_EXPLANATION = re.compile(r"\[ERROR\] ([\w ]*\w).*\[json-pointer:([\w/]+)\]", re.DOTALL)


class ApiError(DeliveryError):
    """Slack answered with an error code."""

    def __init__(self, what: str, code: str, explanation: str = "") -> None:
        # A card outlasts a bad token: it is sent once the bot restarts with a good one.
        passing = code in _PASSING or code in BAD_TOKEN
        super().__init__(f"Slack refused {what}: {code}.{explanation}", permanent=not passing)
        self.code = code


class _WaitOutRateLimits(AsyncRateLimitErrorRetryHandler):
    """Only a 429 is sent again: after any other failure, Slack may have acted."""

    async def can_retry_async(
        self, *, state: RetryState, error: Exception | None = None, **_: Any
    ) -> bool:
        if not (isinstance(error, aiohttp.ClientResponseError) and error.status == 429):
            return False
        after = error.headers.get("Retry-After", "1") if error.headers else "1"
        if not after.isdecimal():
            return False
        # The handler adds up to a second to each wait.
        waited = (state.custom_values or {}).get("waited", 0) + int(after) + 1
        state.custom_values = {"waited": waited}
        return bool(waited <= PATIENCE_SECONDS)


class Api(AsyncWebClient):
    """Every failure is a `DeliveryError`."""

    def __init__(self, token: str, url: str | None) -> None:
        super().__init__(
            token, url or self.BASE_URL, logger=SILENT, retry_handlers=[_WaitOutRateLimits()]
        )
        # In place of slack_sdk's choice, which ignores NO_PROXY.
        self.proxy = _proxy_for(self.base_url)

    def pool(self) -> aiohttp.ClientSession:
        """The session, opened on first use. Without one, slack_sdk connects anew for each call."""
        if self.session is None:
            self.session = aiohttp.ClientSession(
                timeout=aiohttp.ClientTimeout(total=30, sock_connect=5),
                cookie_jar=aiohttp.DummyCookieJar(),
                proxy=self.proxy,
                json_serialize_bytes=to_json,
                raise_for_status=_raise_if_slack_failed,
            )
        return self.session

    async def api_call(self, api_method: str, **request: Any) -> AsyncSlackResponse:
        self.pool()
        return await _attempt(api_method, super().api_call(api_method, **request))

    async def respond(self, response_url: str, body: Json) -> None:
        webhook = AsyncWebhookClient(
            response_url, session=self.pool(), logger=SILENT, retry_handlers=self.retry_handlers
        )
        webhook.proxy = self.proxy
        status = (await _attempt("a reply", webhook.send_dict(body))).status_code
        if status != 200:
            raise ApiError("a reply", "ratelimited" if status == 429 else f"HTTP {status}")

    async def upload(self, channel: str, thread: str, name: str, content: bytes) -> None:
        uploading = self.files_upload_v2(
            filename=name, content=content, channel=channel, thread_ts=thread or None
        )
        await _attempt("a file", uploading)

    async def close(self) -> None:
        if self.session:
            await self.session.close()


async def every(
    key: str, method: Callable[..., Awaitable[AsyncSlackResponse]], **arguments: str
) -> list[Any]:
    """What a method lists under `key`, on all its pages."""
    items: list[Any] = []
    cursor = None
    while True:
        page = await method(cursor=cursor, limit=999, **arguments)
        items += page[key]
        cursor = page.get("response_metadata", Json()).get("next_cursor")
        if not cursor:
            return items


async def _raise_if_slack_failed(response: aiohttp.ClientResponse) -> None:
    if response.status >= 500:
        response.raise_for_status()


async def _attempt(what: str, request: Awaitable[T]) -> T:
    """Raise our own errors: the libraries' hold payloads and URLs, which may be secrets."""
    try:
        return await request
    except aiohttp.ClientResponseError as error:
        raise DeliveryError(f"Slack failed on {what} (HTTP {error.status}).") from None
    except (aiohttp.ClientError, TimeoutError) as error:
        raise DeliveryError(f"No answer from Slack to {what} ({type(error).__name__}).") from None
    except SlackRequestError:
        raise ApiError(what, "not accepted") from None
    except (SlackApiError, AttributeError, UnicodeError) as error:
        # slack_sdk raises the last two for some answers that aren't JSON.
        raise _refusal(what, getattr(error, "response", None)) from None


def _refusal(what: str, response: object) -> DeliveryError:
    if isinstance(response, AsyncSlackResponse) and isinstance(response.data, dict):
        if "error" in response.data:
            return ApiError(what, response.data["error"], _explanation(response))
        if response.status_code == 429:
            return ApiError(what, "ratelimited")
    return DeliveryError(f"The answer to {what} isn't from Slack's API.")


def remarks(response: AsyncSlackResponse) -> list[str]:
    """The warnings and errors that Slack adds to an answer."""
    return list(response.get("response_metadata", Json()).get("messages", ()))


def _explanation(response: AsyncSlackResponse) -> str:
    """What Slack found wrong with a card's or a form's blocks, and where."""
    matches = map(_EXPLANATION.fullmatch, remarks(response)[:5])
    return "".join(f" At {match[2]}: {match[1]}." for match in matches if match)


def _proxy_for(url: str) -> str | None:
    """Read once: aiohttp's `trust_env` would take a thread for every request."""
    parts = urlsplit(url)
    if parts.scheme != "https" or proxy_bypass(parts.hostname or ""):
        return None
    return getproxies().get("https")
