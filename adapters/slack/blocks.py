"""Cards and forms as Block Kit.

A card's text goes in `rich_text` elements, which Slack never parses. `mrkdwn` has no escape for
backticks or asterisks, so it can't show an arbitrary value as it stands.
"""

from collections.abc import Iterator, Mapping
from itertools import accumulate

from adapters.cards.model import Button, Card, Code, Form, Input, Link, Moment, Part, Select, Who
from adapters.slack.api import Json
from adapters.slack.directory import GROUP, MEMBERS
from routing.text import clip, visible

# With the fields, these keep a card well under the 12,000 or so characters at which Slack
# answers `msg_blocks_too_long`.
TITLE_CHARACTERS = 300
LINES_CHARACTERS = 4_000
OUTPUT_CHARACTERS = 3_000
PREVIEW_CHARACTERS = 600
NOTIFICATION_CHARACTERS = 300
_MARKS = {"waiting": "hourglass_flowing_sand", "success": "white_check_mark", "failure": "x"}
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def slack_id(who: str) -> str | None:
    """The id in `slack:U1` or `slack:group:S1`."""
    if who == MEMBERS or not who.startswith("slack:"):
        return None
    return who.rpartition(":")[2]


def named(card: Card) -> set[str]:
    """The ids whose names `message` needs."""
    people = {part.who for line in card.lines for part in line if isinstance(part, Who)}
    return set(filter(None, map(slack_id, people - _pinged_users(card).keys())))


def overflows(card: Card) -> bool:
    return len(visible(card.output[: OUTPUT_CHARACTERS + 1])) > OUTPUT_CHARACTERS


def message(card: Card, names: Mapping[str, str], file_note: str = "") -> Json:
    """A card as a message. `file_note` says where output that `overflows` went."""
    users, groups = _pinged_users(card), _pinged_groups(card)
    body = [_text(clip(visible(card.title), TITLE_CHARACTERS), "bold")]
    for name, value in card.fields:
        body += [_text(f"\n{visible(name)}: "), _text(visible(value) or '""', "code")]
    body += _lines(card, names, users)
    for mention in users.values():
        if mention not in body:
            body += [_text(" "), mention]
    if card.tone in _MARKS:
        body = [{"type": "emoji", "name": _MARKS[card.tone]}, _text(" "), *body]
    sections = [_section("section", body), *_output(card, file_note)]
    blocks: list[Json] = [{"type": "rich_text", "elements": sections}]
    if groups:
        # Slack documents that a group is notified only for this form of mention.
        mentions = {"type": "mrkdwn", "text": " ".join(groups), "verbatim": True}
        blocks.append({"type": "section", "text": mentions})
    pings = [f"<@{slack_id(who)}>" for who in users] + groups
    controls = [_button(index, button) for index, button in enumerate(card.buttons)]
    if card.select:
        controls.append(_select(card.select))
    if controls:
        blocks.append({"type": "actions", "elements": controls})
    return {
        "text": " ".join([*pings, _summary(card, body)]),
        "blocks": blocks,
        "parse": "none",
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
    }


def modal(form: Form, address: str) -> Json:
    return {
        "type": "modal",
        "callback_id": form.control,
        "private_metadata": address,
        "title": _plain(form.title, 24),
        "submit": _plain(form.submit, 24),
        "close": _plain("Cancel", 24),
        "blocks": [
            # The title has room for 24 characters, and people must see what they are running.
            {"type": "section", "text": _plain(form.title, 3_000)},
            *map(_input, form.inputs),
        ],
    }


def submitted(view: Json) -> dict[str, tuple[str, ...]]:
    """The values in a submitted `modal`."""
    return {name: _value(block["value"]) for name, block in view["state"]["values"].items()}


def chosen_users(view: Json) -> list[str]:
    states = (block["value"] for block in view["state"]["values"].values())
    return [state["selected_user"] for state in states if state.get("selected_user")]


def _value(state: Json) -> tuple[str, ...]:
    if text := state.get("value"):
        return (text,)
    if user := state.get("selected_user"):
        return (f"slack:{user}",)
    chosen = state.get("selected_options") or [state.get("selected_option")]
    return tuple(option["value"] for option in chosen if option)


def _text(text: str, style: str = "") -> Json:
    element: Json = {"type": "text", "text": text or " "}
    if style:
        element["style"] = {style: True}
    return element


def _section(kind: str, elements: list[Json]) -> Json:
    return {"type": f"rich_text_{kind}", "elements": elements}


def _pinged_users(card: Card) -> dict[str, Json]:
    """Their mentions, by account."""
    users = (who for who in card.ping if slack_id(who) and not who.startswith(GROUP))
    return {who: {"type": "user", "user_id": slack_id(who)} for who in users}


def _pinged_groups(card: Card) -> list[str]:
    return [f"<!subteam^{slack_id(who)}>" for who in card.ping if who.startswith(GROUP)]


def _lines(card: Card, names: Mapping[str, str], pings: Mapping[str, Json]) -> Iterator[Json]:
    room = LINES_CHARACTERS
    parts = [part for line in card.lines for part in ("\n", *line) if part]
    for part in parts:
        element = _part(part, names, pings)
        if "text" in element:
            element["text"] = clip(element["text"], room)
            room -= len(element["text"])
        yield element
        if not room:
            return


def _part(part: Part, names: Mapping[str, str], pings: Mapping[str, Json]) -> Json:
    match part:
        case Who(who) if who in pings:
            return pings[who]
        case Who(who):
            id = slack_id(who)
            return _text(visible(f"@{names.get(id, id)}" if id else who))
        case Moment(at):
            return {
                "type": "date",
                "timestamp": int(at),
                "format": "{date_short_pretty} at {time}",
                "fallback": part.in_utc,
            }
        case Code(code):
            return _text(visible(code), "code")
        case Link(url):
            return {"type": "link", "url": url, "text": visible(part.text)}
        case _:
            return _text(visible(part))


def _output(card: Card, file_note: str) -> Iterator[Json]:
    if not card.output:
        return
    shown = visible(card.output[:OUTPUT_CHARACTERS])
    # Set apart, so that what an action returns can't pass for a line of the card.
    kind = "preformatted" if card.monospace else "quote"
    yield _section(kind, [_text(clip(shown, PREVIEW_CHARACTERS) if file_note else shown)])
    if file_note:
        yield _section("section", [_text(file_note, "italic")])


def _summary(card: Card, body: list[Json]) -> str:
    """What a notification shows."""
    text = "".join(element.get("text") or element.get("fallback", "") for element in body)
    text += "\n" + visible(card.output[:NOTIFICATION_CHARACTERS])
    return clip(text.strip().replace("\n", " · "), NOTIFICATION_CHARACTERS).translate(_ESCAPES)


def _plain(text: str, limit: int) -> Json:
    """A label. A long one loses its middle, because similar names tend to differ at an end."""
    shown = visible(text).strip() or '""'
    escaped = shown.translate(_ESCAPES)
    if len(escaped) > limit:
        head = _fitting(shown, limit // 2)
        tail = _fitting(shown[::-1], (limit - 1) // 2)[::-1]
        escaped = f"{head}…{tail}".translate(_ESCAPES)
    return {"type": "plain_text", "text": escaped, "emoji": False}


def _fitting(text: str, limit: int) -> str:
    """The start of a text that is at most `limit` long once escaped."""
    lengths = accumulate(len(character.translate(_ESCAPES)) for character in text[:limit])
    return text[: sum(length <= limit for length in lengths)]


def _button(index: int, button: Button) -> Json:
    element = {
        "type": "button",
        "action_id": f"button-{index}",
        "text": _plain(button.label, 75),
        "value": button.control,
    }
    if button.style != "plain":
        element["style"] = button.style
    return element


def _options(labels: tuple[str, ...], prefix: str = "") -> list[Json]:
    return [
        {"text": _plain(label, 75), "value": f"{prefix}{index}"}
        for index, label in enumerate(labels)
    ]


def _select(select: Select) -> Json:
    return {
        "type": "static_select",
        "action_id": "select",
        "placeholder": _plain(select.placeholder, 150),
        "options": _options(select.options, f"{select.control}:"),
    }


def _input(input: Input) -> Json:
    block = {
        "type": "input",
        "block_id": input.name,
        "label": _plain(input.name, 2_000),
        "optional": not input.required,
        "element": {"action_id": "value", **_element(input)},
    }
    if input.hint:
        block["hint"] = _plain(input.hint, 2_000)
    return block


def _element(input: Input) -> Json:
    first = input.value[0] if input.value else ""
    options = _options(input.options)
    chosen = [o for o, label in zip(options, input.options, strict=True) if label in input.value]
    element: Json
    match input.kind:
        case "text":
            element = {
                "type": "plain_text_input",
                "initial_value": visible(first),
                # One line would hide the end of a long value.
                "multiline": input.multiline or len(first) > 60 or "\n" in first,
            }
        case "user":
            element = {"type": "users_select", "initial_user": slack_id(first)}
        case "one":
            initial = chosen[0] if chosen else None
            element = {"type": "static_select", "options": options, "initial_option": initial}
        case "many":
            element = {"type": "multi_static_select", "options": options, "initial_options": chosen}
    # Slack refuses an initial value that is null or an empty list.
    return {key: value for key, value in element.items() if value}
