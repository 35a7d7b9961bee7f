"""The policy applied to people, which takes look-ups. Every check raises `RefusedError`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import structlog

from routing.actions.catalog import Catalog
from routing.actions.model import Action
from routing.calls import Call
from routing.errors import DirectoryError, RefusedError, did_you_mean
from routing.people import Directory, Origin, PrincipalResolver, platform_of
from routing.policy.rules import Policy, is_group

log = structlog.get_logger()
_LOOKUP_FAILED = "I couldn't look up who is allowed, so nothing ran. Try again in a moment."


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
        self.allowed = [a for a in catalog.values() if a.name in policy.allowed_actions]
        self._directories = {} if directories is None else directories
        self._resolver = resolver

    async def identify(self, origin: Origin) -> Origin:
        if self._resolver is None:
            return origin
        try:
            principal = await self._resolver.resolve(origin.account)
        except Exception:
            log.exception("principal.unresolved")
            principal = ""
        if not principal:
            raise RefusedError("directory", f"I couldn't work out who {origin.account} is.")
        return replace(origin, resolved=principal)

    async def admit(self, origin: Origin) -> None:
        """Check `[access]`, which the terminal's operator passes."""
        if origin.mode != "cli" and not await self._listed(origin, self.policy.allow):
            raise RefusedError(
                "stranger",
                f"You aren't allowed to use this bot. An admin can allow you: {origin.principal}",
            )

    async def permit(self, origin: Origin, name: str) -> Action:
        """Check that an admitted person may run the action from there."""
        if (action := self.catalog.get(name)) is None:
            nearest = did_you_mean(name, self.policy.allowed_actions)
            raise RefusedError("allowlist", f"There is no such action.{nearest}")
        try:
            self.policy.check_place(action, origin)
            allow = self.policy.rules(name).allow
            if allow is not None and not await self._listed(origin, allow):
                reason = f"You may not run {name}. An admin can allow you: {origin.principal}"
                raise RefusedError("access", reason)
        except RefusedError as refusal:
            raise refusal.about(name) from None
        return action

    async def permitted(self, origin: Origin, names: Sequence[str] | None = None) -> list[Action]:
        """Of these actions, or of all, those that may be shown to this person here."""
        found = []
        for name in [action.name for action in self.allowed] if names is None else names:
            with suppress(RefusedError):
                found.append(await self.permit(origin, name))
        return found

    async def verify(self, call: Call) -> Action:
        """Check that a call made earlier is still its requester's to make."""
        await self.admit(call.origin)
        action = await self.permit(call.origin, call.action)
        if action.fingerprint != call.fingerprint:
            reason = f"{call.action} has been redefined since this was asked. Ask again."
            raise RefusedError("changed", reason)
        return action

    async def check_approver(self, call: Call, approver: Origin) -> None:
        if approver.principal == call.origin.principal:
            raise RefusedError("approval", "Someone other than the requester has to decide this.")
        await self.admit(approver)
        if not await self._listed(approver, self.policy.approvers(call.action, call.origin)):
            reason = f"{approver.principal} isn't an approver of {call.action}."
            raise RefusedError("approval", reason)

    async def check_quorum(self, call: Call) -> None:
        """Check the approvals against today's rules and today's groups."""
        needed = self.policy.rules(call.action).approvals
        if len({approver.principal for approver in call.approvers}) < needed:
            raise RefusedError(
                "approval", f"{call.action} now needs {needed} approvals. Ask again."
            )
        for approver in call.approvers if needed else ():
            try:
                await self.check_approver(call, approver)
            except RefusedError as refusal:
                reason = f"{approver.principal} approved this, but is no longer an approver."
                raise refusal if refusal.passing else RefusedError("approval", reason) from None

    async def approval_channel(self, call: Call) -> str | None:
        """Where to ask the approvers, if they can't see the request."""
        approvers = self.policy.approvers(call.action, call.origin)
        try:
            if await self._directory(call.origin).can_see(call.origin, approvers):
                return None
        except DirectoryError:
            raise RefusedError("directory", _LOOKUP_FAILED) from None
        if channel := self.policy.approval_channel(call.action, call.origin):
            return channel
        reason = f"{call.action} needs approval, and its approvers can't see this conversation."
        raise RefusedError("approval", f"{reason} Ask in a channel that they are in.")

    async def zone(self, origin: Origin) -> ZoneInfo:
        name = None
        if directory := self._directories.get(origin.mode):
            try:
                name = await directory.timezone(origin.account)
            except DirectoryError:
                reason = "I couldn't look up your time zone, so nothing ran. Try again in a moment."
                raise RefusedError("directory", reason) from None
        with suppress(ZoneInfoNotFoundError):
            return ZoneInfo(name or self.policy.timezone)
        return ZoneInfo(self.policy.timezone)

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
            raise RefusedError("directory", _LOOKUP_FAILED)
        return False
