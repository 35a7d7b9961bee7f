"""Each decision, told once to the log, the counters and the audit trail."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import structlog

from routing.actions.model import Action, Effect
from routing.calls import Call, Request
from routing.errors import StoreError
from routing.interpretation.reading import Reading
from routing.metrics import Metrics
from routing.outcomes import Refusal, Refused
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
        self._metrics = metrics or Metrics()
        self._log_arguments = log_arguments

    def count(self, name: str, **labels: str) -> None:
        self._metrics.count(name, **labels)

    def entry(self, outcome: str, about: Call | Request, *, by: str = "", cause: str = "") -> Entry:
        origin = about.origin
        return Entry(
            outcome=outcome,
            request=about.id,
            principal=origin.principal,
            by=by,
            channel=origin.channel,
            link=origin.link,
            readers=origin.readers,
            cause=cause,
            **(self._call_fields(about) if isinstance(about, Call) else {}),
        )

    def _call_fields(self, call: Call) -> dict[str, Any]:
        sealed = ""
        if self._audit and call.effect is not Effect.READ:
            sealed = self._audit.seal(call.id, call.public_arguments)
        return {
            "action": call.action,
            "approvers": tuple(approver.principal for approver in call.approvers),
            "confidence": round(call.confidence, 4),
            "model": call.model,
            "sealed": sealed,
        }

    def message(self, request: Request, reading: Reading, catalog: Mapping[str, Action]) -> None:
        """Count how a message was read, and log it if that is wanted."""
        if reading.model:
            self.count("confidence", bucket=f"{min(int(reading.confidence * 10), 9) / 10:.1f}")
        # A message that was misread may still hold a secret, so any action that takes one counts.
        if self._log_arguments and not any(action.secret_names for action in catalog.values()):
            log.info("message", request=request.id, text=request.text)

    def tell(self, entry: Entry, call: Call | None = None) -> None:
        """Log and count an entry that reaches the audit trail some other way."""
        self.count("calls", action=entry.action, outcome=entry.outcome)
        given = {"action": entry.action, "by": entry.by, "cause": str(entry.cause)}
        details: dict[str, object] = {name: value for name, value in given.items() if value}
        if call and self._log_arguments:
            details["arguments"] = call.public_arguments
        log.info(entry.outcome, request=entry.request, principal=entry.principal, **details)

    async def write(self, entry: Entry, call: Call | None = None) -> None:
        """Record a step that has happened, and stands even if the trail can't take it."""
        self.tell(entry, call)
        try:
            if self._audit:
                await self._audit.append(entry)
        except StoreError:
            self.count("audit_failures")
            log.error("audit.unwritten", request=entry.request, outcome=entry.outcome)

    async def record(self, outcome: str, call: Call, *, by: str = "", cause: str = "") -> None:
        for each in call.each:
            await self.write(self.entry(outcome, each, by=by, cause=cause), each)

    async def refuse(
        self, error: Refusal, about: Call | Request, reading: Reading | None = None
    ) -> Refused:
        """Record what a check raised, and return it as an outcome."""
        if isinstance(about, Call):
            refused = Refused.of(error, about)
            await self.record("refused", about, cause=refused.cause)
        else:
            refused = Refused.of(error)
            await self.record_refusal(
                refused, replace(about, id=error.call_id or about.id), reading
            )
        return refused

    async def record_refusal(
        self, refused: Refused, request: Request, reading: Reading | None
    ) -> None:
        """For a request that never became a call."""
        entry = replace(
            self.entry("refused", request, cause=refused.cause), action=refused.action or ""
        )
        if reading:
            entry = replace(entry, confidence=round(reading.confidence, 4), model=reading.model)
        if not request.dry_run:
            await self.write(entry)
