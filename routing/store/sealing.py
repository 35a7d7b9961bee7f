"""Authenticated encryption for everything that is stored.

A sealed value is a format version (1 byte), a key id (4), a nonce (12) and AES-256-GCM
ciphertext. It is bound to the name that it is stored under, so it opens nowhere else.
"""

import hmac
import os
from collections.abc import Sequence
from hashlib import sha256

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from routing.errors import SetupError, UnreadableRecordError

VERSION = 2
"""Raised when an older replica would misread a record, which it then leaves alone."""
MIN_KEY_CHARACTERS = 32


def digest(text: str) -> str:
    """A name for a key. It doesn't depend on a secret, so that it outlasts a change of keys."""
    return sha256(text.encode(errors="replace")).hexdigest()[:40]


def _derive(secret: str, purpose: str) -> bytes:
    return hmac.digest(secret.encode(), f"sayso {purpose}".encode(), "sha256")


class Sealer:
    """Seals with the first secret and opens with any."""

    def __init__(self, secrets: Sequence[str]) -> None:
        if not secrets or min(map(len, secrets)) < MIN_KEY_CHARACTERS:
            raise SetupError(
                f"Each key in SAYSO_SECRET_KEY needs {MIN_KEY_CHARACTERS} characters or more, "
                "and commas separate keys. Make one with: openssl rand -hex 32"
            )
        self._ciphers = {_derive(s, "id")[:4]: AESGCM(_derive(s, "seal")) for s in secrets}
        self._header = bytes([VERSION]) + next(iter(self._ciphers))
        self._blinding = _derive(secrets[0], "blind")

    @property
    def key_ids(self) -> frozenset[str]:
        """As in the headers of sealed values, so they are no secret."""
        return frozenset(key_id.hex() for key_id in self._ciphers)

    def seal(self, name: str, plain: bytes) -> bytes:
        nonce = os.urandom(12)
        cipher = self._ciphers[self._header[1:]]
        return self._header + nonce + cipher.encrypt(nonce, plain, self._header + name.encode())

    def open(self, name: str, sealed: bytes) -> bytes:
        header, nonce, body = sealed[:5], sealed[5:17], sealed[17:]
        if not header or not 1 <= header[0] <= VERSION:
            raise UnreadableRecordError("The record is in a format that this version can't read.")
        if header[1:] not in self._ciphers:
            raise UnreadableRecordError("The record's key isn't in SAYSO_SECRET_KEY.")
        try:
            return self._ciphers[header[1:]].decrypt(nonce, body, header + name.encode())
        except (InvalidTag, ValueError):
            raise UnreadableRecordError("The record was damaged or tampered with.") from None

    def blind(self, text: str) -> str:
        """A name for the text from which it can't be read or guessed."""
        return hmac.digest(self._blinding, text.encode(errors="replace"), "sha256").hex()[:40]
