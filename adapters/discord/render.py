"""Cards as messages and forms as modals, within Discord's limits.

Views and modals are stopped before they are sent, so discord.py keeps none of them: a click
is understood from its `custom_id` alone, on any replica.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any

import discord
from discord import ui

from adapters.cards.model import Card, Code, Form, Input, Line, Link, Moment, Part, Who
from adapters.discord import markdown, sentences
from adapters.discord.markdown import escape, label, size
from routing.text import visible

MAX_INPUTS = 5
MAX_OPTIONS = 25
_ALL_EMBEDS = 6000
_DESCRIPTION = 4096
_BYLINE = 1400
"""Leaves room for 20 pings in a message's 2,000 characters."""
_PIECE = 500
_COLOURS = {"info": 0x5865F2, "waiting": 0xF0B232, "success": 0x23A55A, "failure": 0xDA373C}
_STYLES = {
    "plain": discord.ButtonStyle.secondary,
    "primary": discord.ButtonStyle.primary,
    "danger": discord.ButtonStyle.danger,
}
_ATTACHED = f"\n*{sentences.IN_FILE}*"
_UNATTACHED = f"\n*{sentences.NO_FILES}*"


@dataclass(frozen=True, repr=False)
class Rendered:
    card: Card
    title: str
    byline: str
    """The lines that name people. In an embed, a mention never notifies and may show as an id."""
    pieces: tuple[str, ...]
    """Markdown to be joined, each piece whole in one embed."""
    file: str = ""

    def without_file(self) -> "Rendered":
        return replace(self, pieces=(*self.pieces[:-1], _UNATTACHED), file="")

    def to_post(self) -> dict[str, Any]:
        """Keywords for `send`."""
        pinged = [who for who in self.card.ping if markdown.mention(who)]
        roles = [_snowflake(who) for who in pinged if ":role:" in who]
        users = [_snowflake(who) for who in pinged if ":role:" not in who]
        mentions = filter(None, map(markdown.mention, pinged))
        unnamed = [mention for mention in mentions if mention not in self.byline]
        return {
            "content": f"{' '.join(unnamed)}\n{self.byline}".strip() or None,
            "allowed_mentions": discord.AllowedMentions(
                everyone=False, users=users, roles=roles, replied_user=False
            ),
            "embeds": self._embeds(),
            "view": _view(self.card),
            "files": self._files() or discord.utils.MISSING,
        }

    def to_edit(self) -> dict[str, Any]:
        """Keywords for `edit`, which keeps whatever it isn't told to replace."""
        return {
            "content": self.byline or None,
            "allowed_mentions": discord.AllowedMentions.none(),
            "embeds": self._embeds(),
            "view": _view(self.card),
            "attachments": self._files(),
        }

    def _embeds(self) -> list[discord.Embed]:
        texts = [""]
        for piece in self.pieces:
            if size(texts[-1]) + size(piece) > _DESCRIPTION:
                texts.append("")
            texts[-1] += piece
        colour = _COLOURS[self.card.tone]
        embeds = [discord.Embed(description=t.strip() or None, colour=colour) for t in texts]
        embeds[0].title = self.title
        return [embed for embed in embeds if embed.title or embed.description]

    def _files(self) -> list[discord.File]:
        data = self.file.encode(errors="replace")
        return [discord.File(BytesIO(data), "output.txt")] if data else []


def render(card: Card) -> Rendered:
    """Fields always fit. Lines and output follow while there is room, and then go to a file."""
    title = escape(label(card.title, 120))
    pieces = [piece for name, value in card.fields for piece in _field(name, value)]
    room = _ALL_EMBEDS - size(title + "".join(pieces) + _UNATTACHED)
    byline, lines = _split_byline(card.lines)
    for index, line in enumerate(lines):
        piece = "\n" + markdown.line(line)
        if size(piece) > min(room, _DESCRIPTION):
            rest = "\n".join([*map(_plain, lines[index:]), card.output])
            return Rendered(card, title, byline, (*pieces, _ATTACHED), rest)
        pieces.append(piece)
        room -= size(piece)
    if card.output:
        show = markdown.code_block if card.monospace else escape
        piece = ("\n\n" if lines else "\n") + show(card.output[: _DESCRIPTION + 1])
        if size(piece) > min(room, _DESCRIPTION):
            return Rendered(card, title, byline, (*pieces, _ATTACHED), card.output)
        pieces.append(piece)
    return Rendered(card, title, byline, tuple(pieces))


def _split_byline(lines: tuple[Line, ...]) -> tuple[str, list[Line]]:
    byline = ""
    others = []
    for line in lines:
        if not any(isinstance(part, Who) and markdown.mention(part.who) for part in line):
            others.append(line)
            continue
        longer = f"{byline}\n{markdown.line(line)}".strip()
        # Outside an embed, Discord unfurls an invite even when it isn't written as a link.
        if size(longer) <= _BYLINE and "/" not in longer:
            byline = longer
        else:
            others.append(line)
    return byline, others


def _field(name: str, value: str) -> Iterator[str]:
    yield f"**{escape(name)}:** "
    boxed = markdown.code(value)
    if boxed and size(boxed) <= _DESCRIPTION:
        yield boxed
    else:
        # Outside a box, a line break could pass for the start of another argument.
        text = visible(value).replace("\n", "⏎")
        yield from (escape(text[start : start + _PIECE]) for start in range(0, len(text), _PIECE))
    yield "\n"


def _plain(line: Line) -> str:
    def words(part: Part) -> str:
        match part:
            case Who(text) | Code(text) | Link(text) | (str() as text):
                return visible(text)
            case Moment():
                return part.in_utc

    return "".join(map(words, line))


def _snowflake(who: str) -> discord.Object:
    return discord.Object(who.rpartition(":")[2])


def _view(card: Card) -> ui.View:
    view = ui.View(timeout=None)
    if menu := card.select:
        placeholder = label(menu.placeholder, 150)
        options = _options(menu.options)
        view.add_item(ui.Select(custom_id=menu.control, placeholder=placeholder, options=options))
    for button in card.buttons:
        text, style = label(button.label, 80), _STYLES[button.style]
        view.add_item(ui.Button(label=text, custom_id=button.control, style=style))
    view.stop()
    return view


def _options(options: tuple[str, ...], chosen: tuple[str, ...] = ()) -> list[discord.SelectOption]:
    return [
        discord.SelectOption(label=label(option, 100), value=str(index), default=option in chosen)
        for index, option in enumerate(options)
    ]


def modal(form: Form) -> ui.Modal:
    # Discord's button always says Submit, so the title has to say that it runs the action.
    title = f"Run {form.title}" if form.submit == "Run" else form.title
    made = ui.Modal(title=label(title, 45), custom_id=form.control)
    for input in form.inputs:
        hint = label(input.hint, 100) if input.hint.strip() else None
        made.add_item(ui.Label(text=label(input.name, 45), description=hint, component=_box(input)))
    made.stop()
    return made


def _box(input: Input) -> ui.Item[Any]:
    shared: dict[str, Any] = {"custom_id": input.name, "required": input.required}
    if input.kind == "text":
        text = visible("".join(input.value))
        style = discord.TextStyle.short
        if input.multiline or len(text) > 60 or "\n" in text:
            style = discord.TextStyle.long
        # An input holds no more than this, and a value that long is refused anyway.
        return ui.TextInput(default=text if 0 < size(text) <= 4000 else None, style=style, **shared)
    shared["min_values"] = int(input.required)
    if input.kind == "user":
        people = [_snowflake(who) for who in input.value if markdown.mention(who)]
        return ui.UserSelect(default_values=people, **shared)
    most = len(input.options) if input.kind == "many" else 1
    return ui.Select(options=_options(input.options, input.value), max_values=most, **shared)
