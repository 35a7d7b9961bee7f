"""Logs: JSON unless on a terminal, with no secrets and, by default, nothing that people typed."""

import logging
import re
import sys
import traceback
from collections.abc import Iterable
from typing import Any

import structlog
from structlog.typing import EventDict

_TOKENS = r"x(?:ox[a-z]|app)-[\w-]+|wss?://[^\s\"]+|https://hooks\.slack[^\s\"]+"
_QUOTE_PAYLOADS = (
    *("slack_bolt", "slack_sdk", "discord", "aiohttp", "httpx", "httpx2", "httpcore", "httpcore2"),
    *("mcp", "asyncio", "apscheduler", "redis", "huggingface_hub", "filelock", "stamina"),
)


def configure(level: str, secrets: Iterable[str], *, log_arguments: bool, final: bool) -> None:
    """A `final` configuration makes each line cheaper, and can't be replaced."""
    longest_first = sorted((s for s in secrets if len(s) >= 8), key=len, reverse=True)
    hidden = re.compile("|".join([*map(re.escape, longest_first), _TOKENS]))
    threshold = logging.getLevelNamesMapping()[level.upper()]

    def trace(_: Any, __: str, event: EventDict) -> EventDict:
        if info := event.pop("exc_info", None):
            error = sys.exception() if info is True else info[1]
            event["exception"] = "".join(_trace(error, log_arguments))
        return event

    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            trace,
            structlog.dev.ConsoleRenderer()
            if sys.stderr.isatty()
            else structlog.processors.JSONRenderer(),
            lambda _, __, line: hidden.sub("[secret]", str(line)),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(threshold),
        logger_factory=lambda *_: structlog.WriteLogger(sys.stderr),
        cache_logger_on_first_use=final,
    )
    logging.basicConfig(level=threshold, handlers=[_Forward(log_arguments)], force=True)
    for name in _QUOTE_PAYLOADS:
        logging.getLogger(name).setLevel(max(threshold, logging.WARNING))


def _trace(error: BaseException | None, with_text: bool) -> list[str]:
    """An exception's text often repeats an argument, so by default only its type and place show."""
    if error is None or with_text:
        return traceback.format_exception(error) if error else []
    return [*traceback.format_tb(error.__traceback__), type(error).__qualname__]


class _Forward(logging.Handler):
    """Sends the standard library's records the same way as ours."""

    def __init__(self, whole: bool) -> None:
        super().__init__()
        self._whole = whole

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        if record.name.partition(".")[0] in _QUOTE_PAYLOADS and not self._whole:
            # These libraries say what went wrong first, and then quote the payload or the URL.
            text = re.split(r"""[:({\["'<\n]""", str(record.msg), maxsplit=1)[0].strip()
        level = min(max(record.levelno // 10 * 10, logging.DEBUG), logging.CRITICAL)
        structlog.get_logger().log(level, text, logger=record.name, exc_info=record.exc_info)
