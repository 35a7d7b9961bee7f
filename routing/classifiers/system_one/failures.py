"""Why a request failed. A server's own words are never shown: they can echo the message."""

import contextlib
import math
import ssl
import time
from email.utils import parsedate_to_datetime

import httpx

from routing.errors import ClassifierError

_MESSAGES = {
    "key": "System One doesn't accept the key. Check TYPESAFE_API_KEY.",
    "no_key": "System One needs a key. Set TYPESAFE_API_KEY.",
    "forbidden": "System One doesn't let this key use this model or endpoint.",
    "billing": "The System One account is out of credit.",
    "firewall": (
        "System One's firewall blocked the request, as it does text that looks like a shell "
        "command or a system path. The key isn't at fault. Reword it, or use an exact command."
    ),
    "model": "System One doesn't know the model or a question type. Check [typesafe] model.",
    "too_large": "The request is too large for System One. Shorten the message or descriptions.",
    "limits": (
        "System One refused the request as invalid or past a limit. If the server has lower caps, "
        "set [typesafe] max-options and max-questions."
    ),
    "schema": "System One says that the request doesn't fit its schema.",
    "endpoint": "No System One API is at that address. [typesafe] endpoint takes the full URL.",
    "media_type": "The server at [typesafe] endpoint doesn't take JSON.",
    "rate_limit": "System One's rate limit has been reached. Try again shortly.",
    "overloaded": "System One is overloaded. Try again shortly.",
    "server": "System One has a fault on its side. Try again shortly.",
    "connection": "System One can't be reached. Check the network and [typesafe] endpoint.",
    "certificate": "System One's TLS certificate couldn't be verified.",
    "deadline": "System One didn't answer within [typesafe] deadline-seconds.",
    "malformed": "The reply isn't a System One answer. Check [typesafe] endpoint.",
}
_PASSING = frozenset({"rate_limit", "overloaded", "server", "connection"})
_BY_STATUS = {
    400: "limits",
    401: "key",
    402: "billing",
    408: "connection",
    413: "too_large",
    415: "media_type",
    422: "schema",
    429: "rate_limit",
    501: "model",  # llama.cpp, when its model can't make decisions.
    503: "overloaded",
    529: "overloaded",
}
_BY_ERROR_TYPE = {"api_usage_error": "model", "max_tokens_exceeded": "too_large"}


class SystemOneError(ClassifierError):
    def __init__(self, cause: str, status: int | None = None, wait: float = 0.0) -> None:
        super().__init__(_MESSAGES[cause] + (f" (HTTP {status})" if status else ""))
        self.cause = cause
        self.wait = wait


def backoff(error: BaseException) -> bool | float:
    """For stamina: whether to try again, or the seconds that the server asked us to wait."""
    return isinstance(error, SystemOneError) and error.cause in _PASSING and (error.wait or True)


def from_fault(fault: BaseException | None) -> SystemOneError:
    if isinstance(fault, httpx.DecodingError):
        return SystemOneError("malformed")
    while fault and not isinstance(fault, ssl.SSLCertVerificationError):
        fault = fault.__cause__ or fault.__context__
    return SystemOneError("certificate" if fault else "connection")


def from_response(response: httpx.Response) -> SystemOneError:
    return SystemOneError(_cause(response), response.status_code, _wait(response.headers))


def _cause(response: httpx.Response) -> str:
    status = response.status_code
    if status == 403:
        if "json" not in response.headers.get("content-type", ""):
            return "firewall"
        return "forbidden" if "authorization" in response.request.headers else "no_key"
    if status == 401 and "authorization" not in response.request.headers:
        return "no_key"
    if status == 400:
        with contextlib.suppress(ValueError, LookupError, TypeError):
            return _BY_ERROR_TYPE[response.json()["detail"]["error_type"]]
    return _BY_STATUS.get(status, "server" if status >= 500 else "endpoint")


def _wait(headers: httpx.Headers) -> float:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with contextlib.suppress(KeyError, ValueError):
            if 0 <= (seconds := float(headers[name]) / per_second) < math.inf:
                return seconds
    with contextlib.suppress(KeyError, ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return 0.0
