"""Whether a request comes from someone who has the secret. The body is only ever hashed."""

import base64
import hmac
from collections.abc import Mapping

_SIGNATURES = {
    "X-Grafana-Alerting-Signature": "",
    "X-Hub-Signature-256": "sha256=",
    "X-PagerDuty-Signature": "v1=",
    "Sentry-Hook-Signature": "",
}
"""Each header, and what it puts before the body's HMAC-SHA256 in hex."""


def has_token(headers: Mapping[str, str], secret: str) -> bool:
    """As a bearer token, or as the password of any user."""
    scheme, _, credentials = headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return _same(credentials.strip(), secret)
    if scheme.lower() != "basic":
        return False
    try:
        login = base64.b64decode(credentials.strip(), validate=True).decode()
    except ValueError:
        return False
    return _same(login.partition(":")[2], secret)


def is_signed(headers: Mapping[str, str]) -> bool:
    return any(header in headers for header in _SIGNATURES)


def has_signature(headers: Mapping[str, str], body: bytes, secret: str) -> bool:
    digest = hmac.digest(_bytes(secret), body, "sha256").hex()
    # PagerDuty sends several while a secret rotates.
    return any(
        _same(signature.strip().lower(), prefix + digest)
        for header, prefix in _SIGNATURES.items()
        for signature in headers.get(header, "").split(",")
    )


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(_bytes(given), _bytes(expected))


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
