"""The parts of a bot, built in this one place for the product and for tests alike."""

from collections.abc import Mapping

from adapters.conversation.alert_cards import AlertCards
from adapters.conversation.alert_notes import AlertNotes
from adapters.conversation.alerts import Alerts
from adapters.conversation.answers import Answers
from adapters.conversation.confirmations import Confirmations
from adapters.conversation.context import ThreadContext
from adapters.conversation.controls import Controls
from adapters.conversation.corrections import Corrections
from adapters.conversation.events import Conversation
from adapters.conversation.forms import Forms
from adapters.conversation.handlers import Handlers
from adapters.conversation.held_cards import HeldCards
from adapters.conversation.help import Help
from adapters.conversation.history import HistoryAnswers
from adapters.conversation.messages import Messages
from adapters.conversation.outbox import Outbox
from adapters.conversation.pending import Pending
from adapters.conversation.presenter import Presenter
from adapters.conversation.schedule_cards import ScheduleCards
from adapters.conversation.shell import ShellRequests
from adapters.conversation.sweeps import Sweeps
from adapters.conversation.team_view import TeamView
from adapters.platform import Platform
from routing.confirmation.draft_store import DraftStore
from routing.confirmation.service import ConfirmationService, RedisConfirmationService
from routing.held_calls import HeldCalls
from routing.interpretation.questions import Classifier
from routing.interpretation.requests.classifying import Strategy
from routing.masking import Masker
from routing.metrics import Metrics
from routing.pipeline import DispatchPipeline
from routing.policy.gate import Gate
from routing.recorder import Recorder
from routing.runner import Runner
from routing.scheduler import Scheduler
from routing.store.alerts import AlertStore
from routing.store.audit import Audit
from routing.store.claims import Claims
from routing.store.connection import Store
from routing.store.owed import OwedWrites
from routing.store.runs import Runs
from routing.store.schedules import Schedules
from routing.store.threads import Threads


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
        masker: Masker | None = None,
        log_arguments: bool = False,
        requests_per_minute: int = 600,
        has_alerts: bool = False,
    ) -> None:
        if confirmations is None:
            confirmations = RedisConfirmationService(store)
        self.gate = gate
        self.store = store
        self.confirmations = confirmations
        self.audit = audit or Audit(store)
        self.metrics = metrics or Metrics()
        self.recorder = Recorder(self.audit, self.metrics, log_arguments=log_arguments)
        self._owed = OwedWrites(store)
        self.claims = Claims(store, self._owed)
        self.runs = Runs(store, self._owed)
        self.schedules = Schedules(store)
        self.threads = Threads(store)
        self.runner = Runner(gate, self.recorder, self.runs, masker)
        self.scheduler = Scheduler(self.schedules, gate, self.runner, self.recorder)
        self.held_calls = HeldCalls(
            confirmations, gate, self.runs, self.runner, self.scheduler, self.recorder
        )
        self.pipeline = DispatchPipeline(
            gate,
            classifier,
            strategy=strategy,
            recorder=self.recorder,
            runner=self.runner,
            held_calls=self.held_calls,
        )
        self._wire_conversation(platforms, requests_per_minute, has_alerts)
        self.shell = ShellRequests(
            gate=gate,
            claims=self.claims,
            pipeline=self.pipeline,
            held_calls=self.held_calls,
            recorder=self.recorder,
        )
        self.controls = Controls(
            held_calls=self.held_calls,
            held_cards=self.held_cards,
            schedules=self.schedules,
            schedule_cards=self.schedule_cards,
            runs=self.runs,
            recorder=self.recorder,
        )

    def _wire_conversation(
        self, platforms: Mapping[str, Platform], requests_per_minute: int, has_alerts: bool
    ) -> None:
        outbox = Outbox(platforms, self.claims)
        drafts = DraftStore(self.store)
        self.held_cards = HeldCards(
            service=self.confirmations, store=self.store, threads=self.threads, outbox=outbox
        )
        self.context = ThreadContext(
            gate=self.gate, threads=self.threads, drafts=drafts, held=self.confirmations
        )
        alert_store = AlertStore(self.store)
        self.alert_cards = AlertCards(
            alert_store=alert_store,
            store=self.store,
            threads=self.threads,
            outbox=outbox,
            platforms=platforms,
        )
        alert_notes = AlertNotes(
            gate=self.gate,
            store=self.store,
            alert_store=alert_store,
            cards=self.alert_cards,
            threads=self.threads,
        )
        presenter = Presenter(
            gate=self.gate,
            store=self.store,
            drafts=drafts,
            held_cards=self.held_cards,
            context=self.context,
            platforms=platforms,
            alert_notes=alert_notes if has_alerts else None,
        )
        help = Help(self.gate)
        answers = Answers(
            gate=self.gate,
            pipeline=self.pipeline,
            drafts=drafts,
            context=self.context,
            presenter=presenter,
            outbox=outbox,
        )
        self.schedule_cards = ScheduleCards(
            scheduler=self.scheduler,
            schedules=self.schedules,
            claims=self.claims,
            presenter=presenter,
            outbox=outbox,
            platforms=platforms,
        )
        confirmations = Confirmations(
            gate=self.gate,
            held_calls=self.held_calls,
            held_cards=self.held_cards,
            presenter=presenter,
            outbox=outbox,
            platforms=platforms,
            runs=self.runs,
            schedules=self.schedules,
            recorder=self.recorder,
        )
        forms = Forms(
            gate=self.gate,
            pipeline=self.pipeline,
            held_calls=self.held_calls,
            held_cards=self.held_cards,
            drafts=drafts,
            presenter=presenter,
            store=self.store,
            platforms=platforms,
        )
        corrections = Corrections(
            held_calls=self.held_calls, held_cards=self.held_cards, drafts=drafts, answers=answers
        )
        team_view = TeamView(
            gate=self.gate,
            pending=Pending(
                gate=self.gate,
                service=self.confirmations,
                confirmations=confirmations,
                platforms=platforms,
            ),
            history=HistoryAnswers(
                gate=self.gate, pipeline=self.pipeline, audit=self.audit, store=self.store
            ),
            schedule_cards=self.schedule_cards,
        )
        messages = Messages(
            gate=self.gate,
            pipeline=self.pipeline,
            presenter=presenter,
            help=help,
            team_view=team_view,
            answers=answers,
            corrections=corrections,
            context=self.context,
            recorder=self.recorder,
        )
        self.alerts = Alerts(
            gate=self.gate,
            alert_store=alert_store,
            cards=self.alert_cards,
            pipeline=self.pipeline,
            presenter=presenter,
        )
        handlers = Handlers(
            alerts=self.alerts,
            messages=messages,
            answers=answers,
            confirmations=confirmations,
            forms=forms,
            help=help,
            team_view=team_view,
            schedule_cards=self.schedule_cards,
            presenter=presenter,
        )
        self.conversation = Conversation(
            gate=self.gate,
            handlers=handlers,
            presenter=presenter,
            outbox=outbox,
            claims=self.claims,
            recorder=self.recorder,
            store=self.store,
            requests_per_minute=requests_per_minute,
        )
        self.sweeps = Sweeps(
            conversation=self.conversation,
            confirmations=confirmations,
            held_calls=self.held_calls,
            held_cards=self.held_cards,
            scheduler=self.scheduler,
            schedules=self.schedules,
            schedule_cards=self.schedule_cards,
            claims=self.claims,
            runs=self.runs,
            owed=self._owed,
            recorder=self.recorder,
            outbox=outbox,
            platforms=platforms,
        )
