"""From the settings to a policy, refusing rules that can't be met or that would mislead."""

import re
from collections.abc import Iterator, Mapping, Sequence

from bot import platforms
from bot.rules import exception_faults, variants, with_exceptions
from bot.settings import ActionSettings, Settings
from routing.actions.catalog import Catalog
from routing.actions.model import Action
from routing.errors import SetupError, did_you_mean
from routing.people import DIRECT, TERMINAL, is_group, platform_of
from routing.policy.rules import Policy, Rules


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
        account_form=platforms.account_form(),
        defaults=_rules(settings, ActionSettings()),
        by_action={name: _rules(settings, own) for name, own in settings.actions.items()},
    )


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
    for action in catalog.values():
        faults += _mode_faults(action, settings.actions.get(action.name))
    faults += exception_faults(policy_from(settings), catalog)
    if faults:
        raise SetupError("\n".join(faults))


def _mode_faults(action: Action, own: ActionSettings | None) -> Iterator[str]:
    if action.modes is None:
        return
    known = platforms.names()
    if not set(action.modes) <= set(known):
        yield f"Action {action.name}: modes must be a list of some of {', '.join(known)}."
    elif own:
        for place, table in variants(f"actions.{action.name}", own, own.exceptions):
            if table.approvals and set(action.modes).isdisjoint(map(platform_of, table.approvers)):
                yield f"{place}: no approver is on a platform that the action runs from."


def _rules(settings: Settings, own: ActionSettings) -> Rules:
    routing, confirmation = settings.routing, settings.confirmation
    rules = Rules(
        min_confidence=routing.min_confidence if own.min_confidence is None else own.min_confidence,
        timeout_seconds=own.timeout_seconds or routing.timeout_seconds,
        allow=own.allow,
        channels=own.channels,
        approvals=own.approvals,
        approvers=own.approvers,
        approval_channels=own.approval_channel or confirmation.approval_channel,
        approval_seconds=confirmation.approval_timeout_seconds,
    )
    return with_exceptions(rules, own.exceptions)


def _faults(settings: Settings) -> Iterator[str]:
    yield from _people(settings, "access.allow", settings.access.allow)
    yield from _channels("confirmation.approval-channel", settings.confirmation.approval_channel)
    for name, source in settings.alerts.items():
        yield from _channels(f"alerts.{name}.channel", [source.channel])
    if settings.alerts and settings.webhooks.port == settings.monitoring.port != 0:
        yield "webhooks.port is the monitoring port, which senders must not reach. Choose another."
    for place, own in platforms.rule_tables(settings):
        yield from _people(settings, f"{place}.allow", own.allow or ())
        yield from _people(settings, f"{place}.approvers", own.approvers)
        yield from _channels(f"{place}.channels", own.channels or (), DIRECT, TERMINAL)
        yield from _channels(f"{place}.approval-channel", own.approval_channel)
        if own.allow and _nobody_passes(settings, own.allow):
            yield f"{place}.allow only narrows [access], which admits none of its entries."
        if fault := _approval_fault(settings, own):
            yield f"{place}: {fault}"


def _nobody_passes(settings: Settings, allow: Sequence[str]) -> bool:
    access = settings.access.allow
    unknown = settings.principal.resolver or any(map(is_group, (*access, *allow)))
    passes = any(entry in access or platform_of(entry) == TERMINAL for entry in allow)
    return bool(access) and not (unknown or passes)


def _people(settings: Settings, place: str, entries: Sequence[str]) -> Iterator[str]:
    forms: dict[str, str] = {}
    for platform in platforms.declared():
        forms |= {**platform.accounts, **platform.groups}
    forms[f"{TERMINAL}:name"] = rf"{TERMINAL}:\S+"
    for entry in entries:
        resolved = settings.principal.resolver and platform_of(entry) not in platforms.names()
        if not (resolved or _has_form(entry, forms)):
            yield f"{place}: {entry!r} isn't an id. Write it like one of {', '.join(forms)}."


def _channels(place: str, entries: Sequence[str], *others: str) -> Iterator[str]:
    forms: dict[str, str] = {}
    for platform in platforms.declared():
        forms.update(platform.channels)
    for entry in entries:
        if entry not in others and not _has_form(entry, forms):
            examples = ", ".join([*forms, *others])
            yield f"{place}: {entry!r} isn't a channel's id. Write it like one of {examples}."


def _has_form(entry: str, forms: Mapping[str, str]) -> bool:
    return any(re.fullmatch(form, entry) for form in forms.values())


def _approver_fault(settings: Settings, approver: str) -> str | None:
    declared = {platform.name: platform for platform in platforms.declared()}
    platform = declared.get(platform_of(approver))
    if platform is None:
        return f"{approver} can't approve. List accounts or groups of {' or '.join(declared)}."
    if platform.admits_everyone(approver, platforms.groups_in(settings)):
        return f"{approver} would let a whole server approve. List a role or people."
    return None


def _approval_fault(settings: Settings, own: ActionSettings) -> str | None:
    if not own.approvals:
        return "approvers are listed, but approvals is 0. Set approvals." if own.approvers else None
    if not own.approvers:
        return "approvals are needed, but no approvers are listed."
    for approver in own.approvers:
        if fault := _approver_fault(settings, approver):
            return fault
    approving = {platform_of(approver) for approver in own.approvers}
    if own.channels is not None:
        places = {*own.channels}
        if DIRECT in places:
            places.update(own.approval_channel or settings.confirmation.approval_channel)
        if approving.isdisjoint(map(platform_of, places)):
            return (
                "no approver could see a request from its channels. Add one, or approval-channel."
            )
    for platform in sorted(approving):
        if _most_approvals(settings, own, platform) < own.approvals:
            return (
                f"{own.approvals} approvals can never be given on {platform}. Approvers must be on "
                "the request's platform, be allowed by [access], and not be the requester."
            )
    return None


def _most_approvals(settings: Settings, own: ActionSettings, platform: str) -> float:
    """How many approvals a request can get at best. `None` below stands for anyone."""
    admitted = None
    if not settings.principal.resolver:
        admitted = _accounts(settings.access.allow, platform)
    approvers = _in_both(_accounts(own.approvers, platform), admitted)
    if approvers is None:
        return float("inf")
    requesters = _in_both(_accounts(own.allow, platform), admitted)
    if requesters and requesters <= approvers:
        return len(approvers) - 1
    return len(approvers)


def _accounts(entries: Sequence[str] | None, platform: str) -> set[str] | None:
    """The accounts that a list admits on the platform, if they are all named."""
    if entries is None:
        return None
    here = {entry for entry in entries if platform_of(entry) == platform}
    return None if any(map(is_group, here)) else here


def _in_both(first: set[str] | None, second: set[str] | None) -> set[str] | None:
    if first is None:
        return second
    if second is None:
        return first
    return first & second
