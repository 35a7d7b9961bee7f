"""From the settings to a policy, refusing rules that can't be met or that would mislead."""

import re
from collections.abc import Iterator, Sequence

from bot.settings import ActionSettings, Settings
from routing.actions.catalog import Catalog
from routing.errors import SetupError, did_you_mean
from routing.people import MODES, platform_of
from routing.policy.rules import Policy, Rules, is_group

PERSON = re.compile(
    r"slack:(members|group:S[A-Z0-9]+|[UW][A-Z0-9]+)|discord:(server:|role:)?\d+|cli:\S+"
)
_PERSON_FORMS = (
    "slack:U123, slack:members, slack:group:S123, discord:123, discord:role:123, "
    "discord:server:123 or cli:name"
)
_ROOM = re.compile(r"slack:[CG][A-Z0-9]+|discord:\d+")


def policy_from(settings: Settings) -> Policy:
    if faults := list(_faults(settings)):
        raise SetupError("\n".join(faults))
    routing = settings.routing
    return Policy(
        allowed_actions=frozenset(routing.allowed_actions),
        confirm_actions=frozenset(routing.confirm_actions),
        allow=settings.access.allow,
        auto_confidence=routing.auto_confidence,
        confirm_seconds=settings.confirmation.timeout_seconds,
        timezone=routing.timezone,
        defaults=_rules(settings, ActionSettings()),
        by_action={name: _rules(settings, own) for name, own in settings.actions.items()},
    )


def groups_in(settings: Settings) -> list[str]:
    lists = [
        settings.access.allow,
        *((*(a.allow or ()), *a.approvers) for a in settings.actions.values()),
    ]
    return sorted({entry for entries in lists for entry in entries if is_group(entry)})


def check_names(settings: Settings, catalog: Catalog) -> None:
    named = {
        "routing.allowed-actions": settings.routing.allowed_actions,
        "routing.confirm-actions": settings.routing.confirm_actions,
        "[actions]": tuple(settings.actions),
    }
    faults = [
        f"{place} names {name}, which is no action.{did_you_mean(name, catalog)}"
        for place, names in named.items()
        for name in names
        if name not in catalog
    ]
    faults += [
        f"To define {name}, give [actions.{name}] a command or http."
        for name, own in settings.actions.items()
        if own.description and name not in catalog
    ]
    faults += [
        f"actions.{name}: no approver is on a platform that the action runs from."
        for name, own in settings.actions.items()
        if own.approvals and name in catalog
        if not {*map(platform_of, own.approvers)}.intersection(catalog[name].modes)
    ]
    if faults:
        raise SetupError("\n".join(faults))


def _rules(settings: Settings, own: ActionSettings) -> Rules:
    routing, confirmation = settings.routing, settings.confirmation
    return Rules(
        min_confidence=routing.min_confidence if own.min_confidence is None else own.min_confidence,
        timeout_seconds=own.timeout_seconds or routing.timeout_seconds,
        allow=own.allow,
        channels=own.channels,
        approvals=own.approvals,
        approvers=own.approvers,
        approval_channels=own.approval_channel or confirmation.approval_channel,
        approval_seconds=confirmation.approval_timeout_seconds,
    )


def _faults(settings: Settings) -> Iterator[str]:
    yield from _people(settings, "access.allow", settings.access.allow)
    yield from _rooms("confirmation.approval-channel", settings.confirmation.approval_channel)
    for name, own in settings.actions.items():
        place = f"actions.{name}"
        yield from _people(settings, f"{place}.allow", own.allow or ())
        yield from _people(settings, f"{place}.approvers", own.approvers)
        yield from _rooms(f"{place}.channels", own.channels or (), "dm", "cli")
        yield from _rooms(f"{place}.approval-channel", own.approval_channel)
        if own.allow and _nobody_passes(settings, own.allow):
            yield f"{place}.allow only narrows [access], which admits none of its entries."
        if fault := _approval_fault(settings, own):
            yield f"{place}: {fault}"


def _nobody_passes(settings: Settings, allow: Sequence[str]) -> bool:
    access = settings.access.allow
    unknown = settings.principal.resolver or any(map(is_group, (*access, *allow)))
    passes = any(entry in access or platform_of(entry) == "cli" for entry in allow)
    return bool(access) and not (unknown or passes)


def _people(settings: Settings, place: str, entries: Sequence[str]) -> Iterator[str]:
    for entry in entries:
        resolved = settings.principal.resolver and platform_of(entry) not in MODES
        if not (resolved or PERSON.fullmatch(entry)):
            yield f"{place}: {entry!r} isn't an id. Write it like {_PERSON_FORMS}."


def _rooms(place: str, entries: Sequence[str], *others: str) -> Iterator[str]:
    for entry in entries:
        if entry not in others and not _ROOM.fullmatch(entry):
            forms = ", ".join(["slack:C123", "discord:123", *others])
            yield f"{place}: {entry!r} isn't a channel's id. Write it like one of {forms}."


def _approval_fault(settings: Settings, own: ActionSettings) -> str | None:
    if not own.approvals:
        return "approvers are listed, but approvals is 0. Set approvals." if own.approvers else None
    if not own.approvers:
        return "approvals are needed, but no approvers are listed."
    servers = {g.rpartition(":")[2] for g in groups_in(settings) if g.startswith("discord:server:")}
    for approver in own.approvers:
        if platform_of(approver) not in {"slack", "discord"}:
            return f"{approver} can't approve. List Slack or Discord accounts, groups or roles."
        # The role that has its server's id is @everyone.
        if approver.startswith("discord:") and approver.rpartition(":")[2] in servers:
            return f"{approver} would let a whole server approve. List a role or people."
    platforms = {platform_of(approver) for approver in own.approvers}
    if own.channels is not None:
        places = {*own.channels}
        if "dm" in places:
            places.update(own.approval_channel or settings.confirmation.approval_channel)
        if platforms.isdisjoint(map(platform_of, places)):
            return (
                "no approver could see a request from its channels. Add one, or approval-channel."
            )
    for platform in platforms:
        if _most_approvals(settings, own, platform) < own.approvals:
            return (
                f"{own.approvals} approvals can never be given on {platform}. Approvers must be on "
                "the request's platform, be allowed by [access], and not be the requester."
            )
    return None


def _most_approvals(settings: Settings, own: ActionSettings, platform: str) -> float:
    def named(entries: Sequence[str]) -> set[str] | None:
        """The accounts that a list admits on the platform, if they are all named."""
        here = {entry for entry in entries if platform_of(entry) == platform}
        return None if any(is_group(entry) for entry in here) else here

    def both(first: set[str] | None, second: set[str] | None) -> set[str] | None:
        return second if first is None else first if second is None else first & second

    admitted = None if settings.principal.resolver else named(settings.access.allow)
    if (approvers := both(named(own.approvers), admitted)) is None:
        return float("inf")
    requesters = both(None if own.allow is None else named(own.allow), admitted)
    return len(approvers) - bool(requesters and requesters <= approvers)
