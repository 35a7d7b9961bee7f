"""Actions for tests. `Office().ran` lists what has run."""

import asyncio
from dataclasses import astuple
from datetime import date, timedelta
from enum import Enum
from typing import Annotated, Literal

from pydantic import Field

from routing import ActionError, ChatUser, Choices, Context, action


class Role(Enum):
    ADMIN = "admin"
    VIEWER = "viewer"


class Office:
    def __init__(self):
        self.ran = ran = []
        self.services = services = ["payments-api", "payments-worker", "search", "checkout"]
        self.release = release = asyncio.Event()

        @action(effect="write", examples=["add {name} as {role}"])
        async def create_user(name: str, role: Role = Role.VIEWER):
            """Create a user account.

            Args:
                name: The user's name.
                role: Their role.
            """
            ran.append(("create-user", name, role))
            return f"Created {name}."

        @action(effect="destructive")
        async def delete_user(name: str, keep_files: bool = False):
            """Delete a user account.

            Args:
                name: The user's name.
                keep_files: Keep their files.
            """
            ran.append(("delete-user", name, keep_files))
            return f"Deleted {name}."

        @action(effect="write")
        def close_ticket(ticket_id: Annotated[int, Field(ge=1)]):
            """Close a ticket.

            Args:
                ticket_id: Its number.
            """
            if ticket_id == 404:
                raise ActionError("There is no ticket 404.")
            if ticket_id == 500:
                raise KeyError("database password")
            ran.append(("close-ticket", ticket_id))
            return f"Closed {ticket_id}."

        @action(effect="write")
        async def assign_ticket(
            ticket_id: int,
            to: ChatUser,
            priority: Literal["low", "high"],
            due: date | None = None,
            labels: frozenset[Literal["bug", "vip"]] = frozenset(),
            note: str = "",
        ):
            """Give a ticket to someone.

            Args:
                ticket_id: Its number.
                to: Who gets it.
                priority: How urgent it is.
                due: When it is due.
                labels: Its labels.
                note: A note for them.
            """
            ran.append(("assign-ticket", ticket_id, to, priority, due, labels, note))

        @action(effect="write")
        async def restart_service(service: Annotated[str, Choices(lambda: services)]):
            """Restart a service.

            Args:
                service: The service.
            """
            ran.append(("restart-service", service))

        @action(effect="write")
        async def mute_alerts(duration: timedelta):
            """Mute alerts for a while.

            Args:
                duration: For how long.
            """
            ran.append(("mute-alerts", duration))

        @action(effect="read")
        async def echo(text: str):
            """Repeat a text.

            Args:
                text: The text.
            """
            ran.append(("echo", text))
            return text

        @action(effect="read", private=True)
        async def show_secret():
            """Show the door code."""
            return "code 7731"

        @action(effect="write", exclusive=True)
        async def slow_job(context: Context):
            """Run a job that ends when the test says so."""
            ran.append(("slow-job", context.principal))
            context.progress("halfway")
            await release.wait()
            return "Finished."

        self.actions = [
            *(create_user, delete_user, close_ticket, assign_ticket, restart_service),
            *(mute_alerts, echo, show_secret, slow_job),
        ]


def words(card):
    """All that a card says, as one string."""
    parts = (p if isinstance(p, str) else str(astuple(p)[0]) for line in card.lines for p in line)
    return " ".join(
        [card.title, *(f"{n}={v}" for n, v in card.fields), "".join(parts), card.output]
    )


async def until(condition, seconds=20):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.01)
