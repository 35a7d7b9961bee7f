"""The help desk."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from bot.demo.data import Record, remove, row, table
from routing import ChatUser, Context, action

Number = Annotated[int, Field(ge=1)]


@action(effect="write", examples=["raise a ticket: {title}"])
def open_ticket(
    context: Context,
    title: Annotated[str, Field(max_length=200)],
    priority: Literal["low", "normal", "high"] = "normal",
) -> str:
    """Open a new help desk ticket.

    Args:
        title: What the problem is.
        priority: How urgent it is.
    """
    with table("tickets") as tickets:
        number = max(map(int, tickets), default=0) + 1
        tickets[str(number)] = {
            "title": title,
            "priority": priority,
            "status": "open",
            "by": context.principal,
        }
    return f"Opened ticket {number}."


@action(effect="read", examples=["what's in the queue?"])
def list_tickets(include_closed: bool = False) -> list[Record]:
    """List the open tickets.

    Args:
        include_closed: Also list closed tickets.
    """
    with table("tickets") as tickets:
        return [
            {"id": n, **t} for n, t in tickets.items() if include_closed or t["status"] == "open"
        ]


@action(effect="write", examples=["give ticket {ticket_id} to {assignee}"])
def assign_ticket(ticket_id: Number, assignee: ChatUser, due: date | None = None) -> str:
    """Assign a ticket to a person.

    Args:
        ticket_id: The ticket number.
        assignee: Who will work on it.
        due: The day it is due.
    """
    with row("tickets", ticket_id) as ticket:
        ticket.update(assignee=assignee.name, due=due)
    return f"Ticket {ticket_id} is with {assignee}."


@action(effect="write")
def label_ticket(ticket_id: Number, labels: set[Literal["hardware", "network", "security"]]) -> str:
    """Add labels to a ticket.

    Args:
        ticket_id: The ticket number.
        labels: The labels to add.
    """
    with row("tickets", ticket_id) as ticket:
        ticket["labels"] = sorted({*labels, *ticket.get("labels", ())})
    return f"Ticket {ticket_id} is labelled {', '.join(ticket['labels'])}."


@action(effect="write")
def watch_ticket(ticket_id: Number, addresses: list[str]) -> str:
    """Have a ticket's updates e-mailed to some addresses.

    Args:
        ticket_id: The ticket number.
        addresses: The e-mail addresses.
    """
    with row("tickets", ticket_id) as ticket:
        ticket["watchers"] = sorted({*addresses, *ticket.get("watchers", ())})
    return f"Updates of ticket {ticket_id} go to {', '.join(ticket['watchers'])}."


@action(effect="write", examples=["mark {ticket_id} as resolved"])
def close_ticket(ticket_id: Number) -> str:
    """Close a ticket as resolved. Does not delete it.

    Args:
        ticket_id: The ticket number.
    """
    with row("tickets", ticket_id) as ticket:
        ticket["status"] = "closed"
    return f"Closed ticket {ticket_id}: {ticket['title']}"


@action(effect="destructive")
def delete_ticket(ticket_id: Number) -> str:
    """Delete a ticket for good.

    Args:
        ticket_id: The ticket number.
    """
    remove("tickets", ticket_id)
    return f"Deleted ticket {ticket_id}."
