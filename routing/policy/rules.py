"""The operator's rules, and the decisions that follow from them alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from routing.actions.model import Action, Effect
from routing.errors import RefusedError
from routing.interpretation.reading import Reading
from routing.people import Origin, platform_of
from routing.policy.conditions import Condition


def is_group(entry: str) -> bool:
    return entry.startswith(("slack:members", "slack:group:", "discord:server:", "discord:role:"))


@dataclass(frozen=True)
class Rules:
    """What applies to one action."""

    min_confidence: float = 0.8
    timeout_seconds: float = 300
    allow: tuple[str, ...] | None = None
    channels: tuple[str, ...] | None = None
    approvals: int = 0
    approvers: tuple[str, ...] = ()
    approval_channels: tuple[str, ...] = ()
    approval_seconds: float = 3600
    confirm: bool | None = None
    """Whether to confirm every call; `None` leaves it to `Policy.confirm_actions`."""
    exceptions: tuple["Rules", ...] = ()
    """Rules for some of its calls. The first whose `when` holds applies in place of these."""
    when: Mapping[str, Condition] = field(default_factory=dict)


@dataclass(frozen=True)
class Policy:
    allowed_actions: frozenset[str] = frozenset()
    confirm_actions: frozenset[str] = frozenset()
    allow: tuple[str, ...] = ()
    auto_confidence: float | None = None
    """`None` leaves it to the classifier."""
    confirm_seconds: float = 300
    timezone: str = "UTC"
    defaults: Rules = Rules()
    by_action: Mapping[str, Rules] = field(default_factory=dict)

    def rules(self, action: str) -> Rules:
        return self.by_action.get(action, self.defaults)

    def always_confirms(self, action: Action, rules: Rules | None = None) -> bool:
        """Under these rules, or else the action's own."""
        rules = rules or self.rules(action.name)
        if action.effect is Effect.DESTRUCTIVE or rules.approvals:
            return True
        return action.name in self.confirm_actions if rules.confirm is None else rules.confirm

    def needs_click(self, action: Action, reading: Reading, default_auto: float) -> bool:
        """Whether a complete call, sure enough to be proposed, has to be confirmed."""
        if self.always_confirms(action) or reading.when:
            return True
        if reading.filled_in:
            return False
        if reading.needs_click or reading.unused or reading.guessed:
            return True
        if action.effect is Effect.READ or not reading.model:
            return False
        auto = default_auto if self.auto_confidence is None else self.auto_confidence
        return reading.picked or reading.confidence < auto

    def check_place(self, action: Action, origin: Origin) -> None:
        """Refuse an action that is off the allowlist, or isn't for this platform or channel."""
        rules = self.rules(action.name)
        if action.name not in self.allowed_actions:
            raise RefusedError("allowlist", f"{action.name} isn't among the allowed actions.")
        if origin.mode not in action.modes:
            raise RefusedError("mode", f"{action.name} runs only from {', '.join(action.modes)}.")
        if rules.channels is not None and origin.channel not in rules.channels:
            raise RefusedError("channel", f"{action.name} can't be run from here.")
        if not rules.approvals:
            return
        if origin.mode == "cli":
            reason = f"{action.name} needs approval, which the terminal can't get. Ask in chat."
            raise RefusedError("approval", reason)
        approvers = set(self.approvers(action.name, origin))
        if len(approvers) < rules.approvals and not any(map(is_group, approvers)):
            reason = f"{action.name} has too few approvers besides you on this platform."
            raise RefusedError("approval", reason)

    def approvers(self, action: str, origin: Origin) -> tuple[str, ...]:
        """Those who could approve a request from there: never the requester."""
        requester = (origin.account, origin.principal)
        return tuple(
            approver
            for approver in self.rules(action).approvers
            if platform_of(approver) == origin.mode and approver not in requester
        )

    def approval_channel(self, action: str, origin: Origin) -> str | None:
        channels = self.rules(action).approval_channels
        return next((c for c in channels if platform_of(c) == origin.mode), None)
