"""The user directory."""

from enum import Enum

from pydantic import BaseModel

from bot.demo.data import remove, row, table
from routing import ActionError, action


class Role(Enum):
    ADMIN = "admin"
    EDITOR = "editor"
    VIEWER = "viewer"


class User(BaseModel):
    name: str
    role: Role
    status: str = "active"


@action(effect="write", examples=["set {name} up as an editor"])
def create_user(name: str, role: Role = Role.VIEWER) -> User:
    """Create a user account.

    Args:
        name: The new user's name.
        role: What the account may do.
    """
    user = User(name=name, role=role)
    with table("users") as users:
        if name.lower() in users:
            raise ActionError(f"{name} already has an account.")
        users[name.lower()] = user.model_dump(mode="json")
    return user


@action(effect="read", private=True, examples=["who has an account?"])
def list_users() -> list[User]:
    """List the user accounts and their roles."""
    with table("users") as users:
        return [User(**user) for user in users.values()]


@action(effect="write", examples=["lock {name} out"])
def suspend_user(name: str) -> str:
    """Suspend a user account so that it can't sign in. Does not delete it.

    Args:
        name: The user's name.
    """
    with row("users", name) as user:
        user["status"] = "suspended"
    return f"Suspended {name}."


@action(effect="destructive", examples=["remove {name}'s account"])
def delete_user(name: str) -> str:
    """Delete a user account for good. Does not suspend it.

    Args:
        name: The user's name.
    """
    remove("users", name)
    return f"Deleted {name}."
