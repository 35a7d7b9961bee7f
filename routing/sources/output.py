"""What a program wrote, in bounded memory and fit to show."""

import re

from routing.masking import Masker

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*\x07?|[ -/]*[0-~])")
_LATEST_BYTES = 4_000
_END_CHARACTERS = 1_500
_NOTE_BYTES = 100


def readable(written: bytes | bytearray) -> str:
    """The text as a terminal would leave it: no colours, and only a redrawn line's last state."""
    text = _ESCAPES.sub("", written.decode("utf-8-sig", errors="replace"))
    if "\r" not in text:
        return text
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))


class Output:
    """Keeps the start and the end of a stream."""

    def __init__(self, secrets: Masker, limit: int) -> None:
        self._secrets = secrets
        self._half = (limit - _NOTE_BYTES) // 2
        self.kept = bytearray()
        self.lost = 0

    def add(self, data: bytes) -> None:
        self.kept += data
        if (excess := len(self.kept) - 2 * self._half) > 0:
            del self.kept[self._half : self._half + excess]
            self.lost += excess

    def text(self) -> str:
        if not self.lost:
            return self._shown(self.kept).rstrip()
        start, end = self._shown(self.kept[: self._half]), self._shown(self.kept[self._half :])
        margin = self._secrets.longest  # A secret that the cut went through is no longer masked.
        note = f"\n[about {self.lost:,} bytes left out]\n"
        return start[: max(len(start) - margin, 0)] + note + end[margin:].rstrip()

    def end(self) -> str:
        """The last lines, to follow an error's first sentence."""
        text = self.text()
        cut = "…" if len(text) > _END_CHARACTERS else ""
        return f"\n{cut}{text[-_END_CHARACTERS:]}" if text else ""

    def latest(self) -> str:
        """The last few lines. Only whole ones, since a part of a secret wouldn't be masked."""
        recent = self.kept[-_LATEST_BYTES:]
        if len(self.kept) > _LATEST_BYTES:
            recent = bytearray(re.sub(rb"\A[^\r\n]*[\r\n]?", b"", recent))
        end = max(recent.rfind(b"\n"), recent.rfind(b"\r"), 0)
        return self._shown(recent[:end]).rstrip()

    def _shown(self, written: bytearray) -> str:
        return self._secrets.mask(readable(written))
