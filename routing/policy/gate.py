"""The policy applied to people, which takes look-ups. Every check raises `RefusedError`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import structlog

from routing import sentences
from routing.actions.catalog import Catalog
from routing.actions.model import Action
from routing.calls import Call
from routing.errors import Cause, DirectoryError, RefusedError, did_you_mean
from routing.people import TERMINAL, Directory, Origin, PrincipalResolver, is_group, platform_of
from routing.policy.rules import Policy, Rules

log = structlog.get_logger()


class Gate:
    def __init__(
        self,
        catalog: Catalog,
        policy: Policy,
        directories: Mapping[str, Directory] | None = None,
        resolver: PrincipalResolver | None = None,
    ) -> None:
        self.catalog = catalog
        self.policy = policy
        self.allowed = self._allowed()
        self._directories = {} if directories is None else directories
        self._resolver = resolver

    def _allowed(self) -> list[Action]:
        return [a for a in self.catalog.values() if a.name in self.policy.allowed_actions]

    def replace_actions(self, actions: Sequence[Action]) -> None:
        self.catalog = {**self.catalog, **{action.name: action for action in actions}}
        self.allowed = self._allowed()

    async def identify(self, origin: Origin) -> Origin:
        if self._resolver is None:
            return origin
        try:
            principal = await self._resolver.resolve(origin.account)
        except Exception:
            log.exception("principal.unresolved")
            principal = ""
        if not principal:
            raise RefusedError(Cause.DIRECTORY, sentences.UNRESOLVED.format(account=origin.account))
        return replace(origin, resolved=principal)

    async def admit(self, origin: Origin) -> None:
        """Check `[access]`, which the terminal's operator passes."""
        if origin.mode != TERMINAL and not await self._listed(origin, self.policy.allow):
            raise RefusedError(
                Cause.STRANGER, sentences.STRANGER.format(principal=origin.principal)
            )

    async def permit(self, origin: Origin, name: str) -> Action:
        """Check that an admitted person may run the action from there, with some values."""
        action = self._allowed_action(name)
        own = self.policy.rules(name)
        refusals = []
        for rules in (own, *own.exceptions):
            try:
                await self._check_rules(origin, action, rules, name)
            except RefusedError as refusal:
                refusals.append(refusal)
            else:
                return _available(action)
        passing = [refusal for refusal in refusals if refusal.cause.passing]
        raise (passing or refusals)[0].about(name)

    async def permit_values(self, call: Call) -> None:
        """Check the rules that a call's values bring it under, once `permit` has passed."""
        if self.policy.rules(call.action).exceptions:
            await self._check_call(call, self.catalog[call.action])

    async def permitted(self, origin: Origin, names: Sequence[str] | None = None) -> list[Action]:
        """Of these actions, or of all, those that may be shown to this person here."""
        found = []
        for name in [action.name for action in self.allowed] if names is None else names:
            with suppress(RefusedError):
                found.append(await self.permit(origin, name))
        return found

    def check_definition(self, call: Call) -> Action:
        """Check that this process has the action that each call made earlier meant."""
        for each in call.each:
            if not each.matches(_available(self._allowed_action(each.action))):
                raise RefusedError(Cause.REDEFINED, sentences.REDEFINED.format(action=each.action))
        return self.catalog[call.action]

    async def verify(self, call: Call) -> Action:
        """Check that each call made earlier is still its requester's to make."""
        action = self.check_definition(call)
        await self.admit(call.origin)
        for each in call.each:
            await self._check_call(each, self.catalog[each.action])
        return action

    async def approvable(self, call: Call, approver: Origin) -> list[Call]:
        """Those of a card's calls that this person may approve. Raises if there is none."""
        found, refusals = [], []
        for each in [each for each in call.each if each.quorum] or [call]:
            try:
                await self.check_approver(each, approver)
            except RefusedError as refusal:
                if refusal.cause.passing:
                    raise
                refusals.append(refusal)
            else:
                found.append(each)
        if not found:
            raise refusals[0]
        return found

    async def check_approver(self, call: Call, approver: Origin) -> None:
        if approver.principal == call.origin.principal:
            raise RefusedError(Cause.APPROVAL, sentences.NOT_FOR_REQUESTER)
        await self.admit(approver)
        approvers = self.policy.rules_for(call).approvers_for(call.origin)
        if not await self._listed(approver, approvers):
            reason = sentences.NOT_AN_APPROVER.format(
                principal=approver.principal, action=call.action
            )
            raise RefusedError(Cause.APPROVAL, reason)

    async def check_quorum(self, call: Call) -> None:
        """Check each call's approvals against today's rules and today's groups."""
        for each in call.each:
            await self._check_quorum(each)

    async def _check_quorum(self, call: Call) -> None:
        needed = self.policy.rules_for(call).approvals
        if not needed:
            return
        if len({approver.principal for approver in call.approvers}) < needed:
            reason = sentences.MORE_APPROVALS.format(action=call.action, count=needed)
            raise RefusedError(Cause.APPROVAL, reason)
        for approver in call.approvers:
            try:
                await self.check_approver(call, approver)
            except RefusedError as refusal:
                if refusal.cause.passing:
                    raise
                reason = sentences.NO_LONGER_APPROVER.format(principal=approver.principal)
                raise RefusedError(Cause.APPROVAL, reason) from None

    async def approval_channel(self, call: Call) -> str | None:
        """Where to ask the approvers, if they can't see the request."""
        rules, origin = self.policy.rules_for(call), call.origin
        try:
            approvers = rules.approvers_for(origin)
            if await self._directory(origin).can_see(origin, approvers, rules.approvals):
                return None
        except DirectoryError:
            raise RefusedError(Cause.DIRECTORY, sentences.LOOKUP_FAILED) from None
        if channel := rules.approval_channel_for(origin):
            return channel
        raise RefusedError(
            Cause.APPROVAL, sentences.APPROVERS_CANNOT_SEE.format(action=call.action)
        )

    async def zone(self, origin: Origin) -> ZoneInfo:
        name = None
        if directory := self._directories.get(origin.mode):
            try:
                name = await directory.timezone(origin.account)
            except DirectoryError:
                raise RefusedError(Cause.DIRECTORY, sentences.ZONE_FAILED) from None
        with suppress(ZoneInfoNotFoundError):
            return ZoneInfo(name or self.policy.timezone)
        return ZoneInfo(self.policy.timezone)

    def _allowed_action(self, name: str) -> Action:
        if name not in self.catalog:
            nearest = did_you_mean(name, self.policy.allowed_actions)
            raise RefusedError(Cause.ALLOWLIST, sentences.NO_SUCH_ACTION.format(nearest=nearest))
        if name not in self.policy.allowed_actions:
            raise RefusedError(Cause.ALLOWLIST, sentences.NOT_ALLOWED.format(action=name)).about(
                name
            )
        return self.catalog[name]

    async def _check_call(self, call: Call, action: Action) -> None:
        subject = call.action
        if self.policy.rules(call.action).exceptions:
            subject = sentences.WITH_THESE_VALUES.format(action=call.action)
        await self._check_rules(call.origin, action, self.policy.rules_for(call), subject)

    async def _check_rules(
        self, origin: Origin, action: Action, rules: Rules, subject: str
    ) -> None:
        """`subject` is how a refusal names what was asked for."""
        if action.modes is not None and origin.mode not in action.modes:
            modes = ", ".join(action.modes)
            raise RefusedError(
                Cause.MODE, sentences.WRONG_PLATFORM.format(action=action.name, modes=modes)
            )
        rules.check_place(origin, subject)
        if rules.allow is not None and not await self._listed(origin, rules.allow):
            reason = sentences.NO_ACCESS.format(action=subject, principal=origin.principal)
            raise RefusedError(Cause.ACCESS, reason)
        if reason := action.missing_login(origin.principal):
            raise RefusedError(Cause.ACCESS, reason)

    def _directory(self, origin: Origin) -> Directory:
        if origin.mode not in self._directories:
            raise DirectoryError(f"{origin.mode} isn't connected.")
        return self._directories[origin.mode]

    async def _listed(self, origin: Origin, entries: Sequence[str]) -> bool:
        if origin.principal in entries or origin.account in entries:
            return True
        failed = False
        for group in entries:
            if is_group(group) and platform_of(group) == origin.mode:
                try:
                    if await self._directory(origin).belongs(origin.account, group):
                        return True
                except DirectoryError as error:
                    log.warning("directory.failed", group=group, reason=str(error))
                    failed = True
        if failed:
            raise RefusedError(Cause.DIRECTORY, sentences.LOOKUP_FAILED)
        return False


def _available(action: Action) -> Action:
    if action.unavailable:
        raise RefusedError(Cause.SERVER_DOWN, action.unavailable).about(action.name)
    return action
