"""Each decision, told once to the log, the counters and the audit trail."""

from functools import partial

import structlog

from routing.actions.model import Effect
from routing.calls import Call, Request
from routing.errors import StoreError
from routing.metrics import Metrics
from routing.store.audit import Audit, Entry

log = structlog.get_logger()


class Recorder:
    def __init__(
        self,
        audit: Audit | None = None,
        metrics: Metrics | None = None,
        *,
        log_arguments: bool = False,
    ) -> None:
        self._audit = audit
        self.metrics = metrics or Metrics()
        self.log_arguments = log_arguments

    def entry(self, outcome: str, about: Call | Request, *, by: str = "", cause: str = "") -> Entry:
        origin = about.origin
        entry = partial(
            Entry,
            outcome,
            about.id,
            origin.principal,
            by=by,
            channel=origin.channel,
            link=origin.link,
            cause=cause,
        )
        if isinstance(about, Request):
            return entry()
        changes = about.effect is not Effect.READ
        return entry(
            action=about.action,
            approvers=tuple(approver.principal for approver in about.approvers),
            confidence=round(about.confidence, 4),
            model=about.model,
            sealed=self._audit.seal(about.id, about.arguments) if self._audit and changes else "",
        )

    def tell(self, entry: Entry, call: Call | None = None) -> None:
        """Log and count an entry that reaches the audit trail some other way."""
        self.metrics.count("calls", action=entry.action, outcome=entry.outcome)
        details = {
            name: value for name in ("action", "by", "cause") if (value := getattr(entry, name))
        }
        if call and self.log_arguments:
            details["arguments"] = dict(call.arguments)
        log.info(entry.outcome, request=entry.request, principal=entry.principal, **details)

    async def write(self, entry: Entry, call: Call | None = None) -> None:
        """Record a step that has happened, and stands even if the trail can't take it."""
        self.tell(entry, call)
        try:
            if self._audit:
                await self._audit.append(entry)
        except StoreError:
            self.metrics.count("audit_failures")
            log.error("audit.unwritten", request=entry.request, outcome=entry.outcome)

    async def record(self, outcome: str, call: Call, *, by: str = "", cause: str = "") -> None:
        await self.write(self.entry(outcome, call, by=by, cause=cause), call)
