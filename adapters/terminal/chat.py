"""`sayso chat`: messages are typed, buttons are `/commands`, and a form is a row of prompts."""

import asyncio
import shlex
import sys
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import nullcontext, suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.patch_stdout import patch_stdout
from rich.console import Console
from rich.text import Text

from adapters.cards import notices
from adapters.cards.forms import RUN
from adapters.cards.model import Card, Form, Input
from adapters.platform import Click, Event, Message, Receiver, Submission
from adapters.terminal.buttons import Buttons
from adapters.terminal.drawing import draw
from adapters.terminal.operator import operator
from routing.calls import new_id
from routing.errors import SaysoError
from routing.people import Origin
from routing.text import visible

_PATIENCE_SECONDS = 3
"""After this, the prompt comes back while a slow action goes on."""

TypedCommand = Callable[[Sequence[str]], Awaitable[None]]


class Terminal:
    name = "cli"
    max_inputs = 21
    max_options = 25

    def __init__(self) -> None:
        self._console = Console(highlight=False)
        self._session: PromptSession[str] | None = PromptSession() if sys.stdin.isatty() else None
        self._buttons = Buttons()
        self._commands: Mapping[str, TypedCommand] = {}
        self._form: Form | None = None
        self.thread = new_id()

    async def chat(
        self, receive: Receiver, commands: Mapping[str, TypedCommand] | None = None
    ) -> None:
        """`commands` are by their first word, such as `/alert`, and get the words after it."""
        self._commands = commands or {}
        with patch_stdout(raw=True) if self._session else nullcontext(), suppress(EOFError):
            while (text := await self._prompt()) not in ("/quit", "/exit"):
                text = "help" if text == "/help" else text
                first, _, rest = text.partition(" ")
                if first in self._commands:
                    await self._run(self._commands[first], rest)
                elif text.startswith("/") and "/" not in text[1:]:
                    await self._press(receive, text.lower())
                elif text:
                    await self._send(
                        receive, Message(operator("cli:chat"), text, time.time(), self.thread)
                    )

    async def _run(self, command: TypedCommand, words: str) -> None:
        try:
            await command(shlex.split(words))
        except (SaysoError, ValueError) as error:  # The latter for a quote that isn't closed.
            await self.notify(notices.could_not(error))

    async def _press(self, receive: Receiver, command: str) -> None:
        button = self._buttons.find(command)
        if button is None:
            if older := self._buttons.older_card_with(command):
                self._console.print(Text(visible(notices.OLDER_CARD.format(button=command)), "dim"))
                await self.edit(*older)
            else:
                await self.notify(notices.no_such_button(command))
            return
        address, control = button
        await self._send(receive, Click(operator(address), control, self, self.thread))
        if form := self._form:
            self._form = None
            if form.submit == RUN:
                self._console.print(Text(notices.FORM_RUNS, "dim"))
            with suppress(KeyboardInterrupt):
                values = {input.name: await self._fill(input) for input in form.inputs}
                submission = Submission(
                    operator(address), form.control, values, self, thread=self.thread
                )
                await self._send(receive, submission)

    async def _fill(self, input: Input) -> tuple[str, ...]:
        options = f" ({', '.join(input.options)})" if input.options else ""
        self._console.print(Text(visible(input.hint + options), "dim"))
        while True:
            text = await self._read(f"{input.name} › ", input.options, ", ".join(input.value))
            with suppress(ValueError):
                return input.answer(
                    [t.strip() for t in text.split(",")] if input.kind == "many" else text
                )
            self._console.print(Text(visible(notices.CHOOSE_FROM.format(options=options)), "red"))

    async def _prompt(self) -> str:
        try:
            return await self._read("you › ", [*self._buttons.names, *self._commands])
        except KeyboardInterrupt:
            raise EOFError from None

    async def _read(self, prompt: str, words: Sequence[str], default: str = "") -> str:
        if self._session:
            completer = WordCompleter([*words], sentence=True)
            text = await self._session.prompt_async(
                prompt,
                completer=completer,
                default=default,
                reserve_space_for_menu=0,
                complete_while_typing=False,
            )
            return text.strip()
        if not (line := await asyncio.to_thread(sys.stdin.readline)):
            raise EOFError
        self._console.print(Text(visible(prompt + line.strip())))
        return line.strip() or default

    async def _send(self, receive: Receiver, event: Event) -> None:
        async def read() -> Event:
            return event

        if task := await receive(new_id(), event.origin, read):
            await asyncio.wait([task], timeout=_PATIENCE_SECONDS if self._session else None)

    async def post(self, beside: str, card: Card) -> str:
        await self.edit(address := f"cli:{new_id()}", card)
        return address

    async def edit(self, address: str, card: Card) -> None:
        labels = [Text(f" {label} ", "reverse") for label in self._buttons.show(address, card)]
        footer = [Text(" ").join(labels)] if labels else []
        if card != notices.CONTINUED:  # Here every card continues below.
            draw(self._console, card, footer)
            self._console.print()

    async def notify(self, card: Card) -> None:
        await self.edit("cli:notice", card)

    async def open(self, form: Form) -> None:
        self._form = form

    async def review(self, errors: Mapping[str, str]) -> bool:
        return False

    async def whisper(self, beside: str, account: str, card: Card) -> None:
        await self.notify(card)

    async def is_shared(self, origin: Origin) -> bool:
        return False

    def locate(self, channel: str) -> str:
        return "cli:chat"

    async def belongs(self, account: str, group: str) -> bool:
        return False

    async def timezone(self, account: str) -> str | None:
        return None

    async def can_see(self, origin: Origin, approvers: Sequence[str], needed: int = 1) -> bool:
        return False
