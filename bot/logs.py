"""Logs: JSON unless on a terminal, with no secrets and, by default, nothing that people typed."""

import logging
import re
import sys
import traceback
from collections.abc import Collection
from typing import Any

import structlog
from structlog.typing import EventDict

from bot import platforms
from routing.masking import Masker

_SOCKET_ADDRESS = r"wss?://[^\s\"]+"
_QUOTE_PAYLOADS = (
    *("aiohttp", "httpx", "httpx2", "httpcore", "httpcore2", "mcp", "asyncio"),
    *("apscheduler", "redis", "huggingface_hub", "filelock", "stamina"),
)


def configure(level: str, masker: Masker, *, log_arguments: bool, final: bool) -> None:
    """A `final` configuration makes each line cheaper, and can't be replaced."""
    declared = platforms.declared()
    forms = [form for platform in declared for form in platform.secret_forms]
    hidden = re.compile("|".join([*forms, _SOCKET_ADDRESS]))
    quoting = [*_QUOTE_PAYLOADS, *(name for platform in declared for name in platform.libraries)]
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
            lambda _, __, line: hidden.sub("[secret]", masker.mask(str(line))),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(threshold),
        logger_factory=lambda *_: structlog.WriteLogger(sys.stderr),
        cache_logger_on_first_use=final,
    )
    logging.basicConfig(
        level=threshold, handlers=[_Forward([] if log_arguments else quoting)], force=True
    )
    for name in quoting:
        logging.getLogger(name).setLevel(max(threshold, logging.WARNING))


def _trace(error: BaseException | None, with_text: bool) -> list[str]:
    """An exception's text often repeats an argument, so by default only its type and place show."""
    if error is None:
        return []
    if with_text:
        return traceback.format_exception(error)
    return [*traceback.format_tb(error.__traceback__), type(error).__qualname__]


class _Forward(logging.Handler):
    """Sends the standard library's records the same way as ours."""

    def __init__(self, shortened: Collection[str]) -> None:
        super().__init__()
        self._shortened = shortened

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        if record.name.partition(".")[0] in self._shortened:
            # These libraries say what went wrong first, and then quote the payload or the URL.
            text = re.split(r"""[:({\["'<\n]""", str(record.msg), maxsplit=1)[0].strip()
        level = min(max(record.levelno // 10 * 10, logging.DEBUG), logging.CRITICAL)
        structlog.get_logger().log(level, text, logger=record.name, exc_info=record.exc_info)
