"""The parts of a bot, built in this one place for the product and for tests alike."""

from collections.abc import Mapping

from adapters.conversation.events import Conversation
from adapters.conversation.sweeps import Sweeps
from adapters.platform import Platform
from routing.confirmation.service import ConfirmationService, RedisConfirmationService
from routing.interpretation.interpreter import Strategy
from routing.interpretation.questions import Classifier
from routing.metrics import Metrics
from routing.pipeline import DispatchPipeline
from routing.policy.gate import Gate
from routing.recorder import Recorder
from routing.store.audit import Audit
from routing.store.connection import Store
from routing.store.runs import Runs
from routing.store.schedules import Schedules


class Wiring:
    """Hands each part the others that it uses. `platforms` may be filled in later."""

    def __init__(
        self,
        gate: Gate,
        classifier: Classifier,
        store: Store,
        platforms: Mapping[str, Platform],
        *,
        strategy: Strategy = "auto",
        confirmations: ConfirmationService | None = None,
        audit: Audit | None = None,
        metrics: Metrics | None = None,
        log_arguments: bool = False,
        requests_per_minute: int = 600,
    ) -> None:
        if confirmations is None:
            confirmations = RedisConfirmationService(store)
        self.gate = gate
        self.store = store
        self.confirmations = confirmations
        self.audit = audit or Audit(store)
        self.metrics = metrics or Metrics()
        self.recorder = Recorder(self.audit, self.metrics, log_arguments=log_arguments)
        self.runs = Runs(store)
        self.schedules = Schedules(store)
        self.pipeline = DispatchPipeline(
            gate,
            classifier,
            strategy=strategy,
            confirmations=confirmations,
            schedules=self.schedules,
            runs=self.runs,
            recorder=self.recorder,
        )
        self.scheduler = self.pipeline.scheduler
        self.conversation = Conversation(
            self.pipeline, store, platforms, requests_per_minute=requests_per_minute
        )
        self.claims = self.conversation.claims
        self.sweeps = Sweeps(self.conversation, self.runs)
