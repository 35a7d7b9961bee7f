"""Cards drawn with rich. Text goes in as text, never as markup or escape codes."""

from collections.abc import Sequence
from datetime import datetime

from rich.console import Console
from rich.text import Text

from adapters.cards.model import Card, Code, Line, Link, Moment, Who
from routing.text import visible

_COLOURS = {"info": "blue", "waiting": "yellow", "success": "green", "failure": "red"}


def moment(at: float) -> str:
    return datetime.fromtimestamp(at).astimezone().strftime("%a %d %b %Y %H:%M:%S %Z")


def _line(line: Line) -> Text:
    text = Text()
    for part in line:
        match part:
            case Who(who):
                text.append(visible(who), "cyan")
            case Moment(at):
                text.append(moment(at))
            case Code(code):
                text.append(visible(code), "bold")
            case Link(url):
                text.append(visible(url), "underline")
            case _:
                text.append(visible(part))
    return text


def draw(console: Console, card: Card, footer: Sequence[Text] = ()) -> None:
    width = max((len(name) for name, _ in card.fields), default=0)
    rows = [Text(visible(card.title), f"bold {_COLOURS[card.tone]}")]
    rows += [
        Text.assemble((name.ljust(width + 2), "dim"), visible(value)) for name, value in card.fields
    ]
    rows += map(_line, card.lines)
    rows += [Text()] if card.fields and card.output else []
    output = visible(card.output).splitlines()
    if not console.is_terminal:
        # In one write: line by line, rich takes seconds over a long result.
        lines = [*(row.plain for row in rows), *output, *(row.plain for row in footer)]
        print("\n".join(lines), file=console.file, flush=True)
        return
    bar = Text("▌ ", _COLOURS[card.tone])
    for row in (*rows, *map(Text, output), *footer):
        for piece in row.wrap(console, console.width - 2):
            console.print(Text.assemble(bar, piece), soft_wrap=True)
