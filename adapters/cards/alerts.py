"""What the card of an alert, or of a storm of them, says."""

from collections import Counter
from collections.abc import Iterator, Sequence
from zlib import crc32

from adapters.cards.model import Button, Card, Code, Line, Link, Moment, Tone, Who
from routing.alerts import Alert, AlertCard, AlertValue, CallNote
from routing.text import clip

GONE = "I no longer have this alert, so its buttons do nothing. Ask me for the action instead."
LIST = 0
"""The number of the button that lists a storm's alerts."""
_NOTES = 6
_TITLES = 10
_OUTCOMES = {
    "finished": " ran {action}",
    "failed": " ran {action}, which failed",
    "interrupted": " ran {action}, whose outcome is unknown",
    "scheduled": " scheduled {action}",
}


def button_number(action: str) -> int:
    """By name, so that a button keeps its meaning when the settings list others."""
    return crc32(action.encode()) + 1


def alert_card(card: AlertCard) -> Card:
    buttons = [
        Button(action, f"alert:{card.id}:{button_number(action)}")
        for action in card.destination.buttons
    ]
    if card.is_storm:
        title, lines = _storm_title(card), _storm_lines(card)
        buttons.append(Button("List them", f"alert:{card.id}:{LIST}"))
    else:
        title, lines = _title(card.alerts[0]), _lines(card.alerts[0])
    return Card(
        title,
        _tone(card),
        fields=tuple((name, clip(_written(value), 100)) for name, value in card.values.items()),
        lines=(*lines, *_notes(card.notes)),
        buttons=tuple(buttons),
    )


def storm_list(card: AlertCard) -> Card:
    ordered = sorted(card.alerts, key=lambda alert: (not alert.firing, alert.title))
    rows = (
        f"{_title(alert)}  {_pairs([*alert.values.items(), *alert.labels])}" for alert in ordered
    )
    return Card(_storm_title(card), output="\n".join(rows), monospace=True)


def _tone(card: AlertCard) -> Tone:
    if card.firing:
        return "failure"
    return "info" if any(alert.fired_again for alert in card.alerts) else "success"


def _title(alert: Alert) -> str:
    if alert.fired_again:
        return f"Fired again: {alert.title}"
    return f"{'Firing' if alert.firing else 'Resolved'}: {alert.title}"


def _lines(alert: Alert) -> Iterator[Line]:
    if alert.summary:
        # As code, so that a sender's words can't pass for a line of ours, such as a note.
        yield (Code(alert.summary),)
    if alert.since and alert.ended:
        yield ("From ", Moment(alert.since), " until ", Moment(alert.ended))
    elif alert.since:
        yield ("Since ", Moment(alert.since))
    if alert.fired_again:
        yield ("I never heard that this one ended. It began anew, and has a newer card.",)
    if alert.labels:
        yield ("Labels: ", Code(clip(_pairs(alert.labels), 400)))
    for name, url in alert.links:
        yield (f"{name}: ", Link(url))


def _storm_title(card: AlertCard) -> str:
    count, firing = len(card.alerts), len(card.firing)
    noun = "alerts" if count > 1 else "alert"
    alerts = f"{count:,} more {noun} from {card.destination.source}"
    if not firing:
        fired_again = any(alert.fired_again for alert in card.alerts)
        return f"{'Resolved or fired again' if fired_again else 'Resolved'}: {alerts}"
    return f"Firing: {alerts}" if firing == count else f"Firing: {firing:,} of {alerts}"


def _storm_lines(card: AlertCard) -> Iterator[Line]:
    shown = card.firing or card.alerts
    titles = Counter(alert.title for alert in shown)
    for title, count in titles.most_common(_TITLES):
        yield (f"{count:,} × ", Code(clip(title, 80)))
    if len(titles) > _TITLES:
        yield (f"And {len(titles) - _TITLES:,} other kinds.",)
    if shown[0].since:
        yield ("Since ", Moment(shown[0].since), ". They came too fast for a card each.")
    for name, url in shown[0].links[:1]:
        yield (f"{name} of the first: ", Link(url))


def _notes(notes: Sequence[CallNote]) -> Iterator[Line]:
    """Reads give way first, so that looking at the logs never hides who restarted what."""
    kept = sorted(notes, key=lambda note: (not note.is_read, note.at))[-_NOTES:]
    if len(notes) > _NOTES:
        yield (f"{_NOTES} of {len(notes)} calls:",)
    for note in sorted(kept, key=lambda note: note.at):
        did = _OUTCOMES[note.outcome].format(action=note.action)
        values = (" ", Code(clip(_pairs([*note.values.items()]), 100))) if note.values else ()
        yield (Who(note.account), did, *values, " · ", Moment(note.at))


def _pairs(pairs: Sequence[tuple[str, AlertValue]]) -> str:
    return " ".join(f"{name}={_written(value)}" for name, value in pairs)


def _written(value: AlertValue) -> str:
    text = value if isinstance(value, str) else ", ".join(value)
    return text.replace("\n", "⏎")
