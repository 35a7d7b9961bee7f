"""The operator's rules, and the decisions that follow from them alone."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import JsonValue

from routing import sentences
from routing.actions.model import Action, Effect
from routing.calls import Call
from routing.errors import Cause, RefusedError
from routing.people import ANY_ACCOUNT, TERMINAL, Origin, is_group, platform_of
from routing.policy.conditions import Condition, is_namesake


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

    @property
    def condition(self) -> str:
        """`when`, in words."""
        return " and ".join(f"{name} is {test}" for name, test in self.when.items())

    def covers(self, arguments: Mapping[str, JsonValue], *, namesakes: bool = False) -> bool:
        """With `namesakes`, a value also stands for the live entries that share it as a label."""
        return all(
            test.holds(arguments.get(name))
            or (namesakes and is_namesake(test, arguments.get(name)))
            for name, test in self.when.items()
        )

    def check_place(self, origin: Origin, subject: str) -> None:
        """Refuse a request from the wrong channel, or from where it could never be approved."""
        if self.channels is not None and origin.channel not in self.channels:
            raise RefusedError(Cause.CHANNEL, sentences.WRONG_CHANNEL.format(action=subject))
        if not self.approvals:
            return
        if origin.mode == TERMINAL:
            raise RefusedError(
                Cause.APPROVAL, sentences.NO_APPROVAL_IN_TERMINAL.format(action=subject)
            )
        approvers = set(self.approvers_for(origin))
        if len(approvers) < self.approvals and not any(map(is_group, approvers)):
            raise RefusedError(Cause.APPROVAL, sentences.TOO_FEW_APPROVERS.format(action=subject))

    def approvers_for(self, origin: Origin) -> tuple[str, ...]:
        """Those who could approve a request from there: never the requester."""
        requester = (origin.account, origin.principal)
        return tuple(
            approver
            for approver in self.approvers
            if platform_of(approver) == origin.mode and approver not in requester
        )

    def approval_channel_for(self, origin: Origin) -> str | None:
        return next((c for c in self.approval_channels if platform_of(c) == origin.mode), None)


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
    account_form: re.Pattern[str] = ANY_ACCOUNT
    """What an account looks like on any of the bot's platforms."""

    def rules(self, action: str) -> Rules:
        """An action's own rules. Decide about a call by `rules_for`."""
        return self.by_action.get(action, self.defaults)

    def rules_for(self, call: Call) -> Rules:
        own = self.rules(call.action)
        chosen = next((each for each in own.exceptions if each.covers(call.arguments)), own)
        # Listing a second entry under a label gives both a suffix. That must not shed a rule.
        for exception in own.exceptions:
            if exception is chosen:
                break
            if exception.covers(call.arguments, namesakes=True) and self.is_stricter(
                call.action, call.effect, exception, than=chosen
            ):
                return exception
        return chosen

    def always_confirms(self, action: Action, rules: Rules) -> bool:
        return self._confirms(action.name, action.effect, rules)

    def is_stricter(self, action: str, effect: Effect, rules: Rules, *, than: Rules) -> bool:
        """Whether these rules hold back any call that the others let through."""
        if rules.approvals > than.approvals:
            return True
        if rules.approvals and _narrows(rules.approvers, than.approvers):
            return True
        if self._confirms(action, effect, rules) and not self._confirms(action, effect, than):
            return True
        return _narrows(rules.allow, than.allow) or _narrows(rules.channels, than.channels)

    def _confirms(self, action: str, effect: Effect, rules: Rules) -> bool:
        if effect is Effect.DESTRUCTIVE or rules.approvals:
            return True
        return action in self.confirm_actions if rules.confirm is None else rules.confirm


def _narrows(entries: Sequence[str] | None, others: Sequence[str] | None) -> bool:
    """`None` admits all."""
    if entries is None:
        return False
    return others is None or not set(others) <= set(entries)
