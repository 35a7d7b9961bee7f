"""The Slack app that Sayso needs."""

import json
from typing import Any
from urllib.parse import quote

SCOPES = {
    "app_mentions:read": "receive mentions",
    "channels:read": "tell whether a public channel is shared with outsiders",
    "chat:write": "post and edit cards",
    "commands": "receive /sayso",
    "files:write": "send long output as a file",
    "groups:read": "tell whether a private channel is shared, and whether approvers are in it",
    "im:history": "receive direct messages",
    "im:write": "send a private result as a direct message",
    "usergroups:read": "look up user groups",
    "users:read": "tell members from guests, and look up names and time zones",
}


def manifest(request_url: str | None = None) -> dict[str, Any]:
    """The app's manifest: for HTTP given the public URL of `/slack/events`, else Socket Mode."""
    command = {
        "command": "/sayso",
        "description": "Ask for an action in plain language",
        "usage_hint": "help",
        "should_escape": True,
    }
    endpoint = {"request_url": request_url} if request_url else {}
    return {
        "display_information": {
            "name": "Sayso",
            "description": "Runs your team's actions from plain language, and asks first.",
        },
        "features": {
            "bot_user": {"display_name": "sayso", "always_online": True},
            # Without these, nobody can write to the bot directly.
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
            "slash_commands": [command | ({"url": request_url} if request_url else {})],
        },
        "oauth_config": {"scopes": {"bot": list(SCOPES)}},
        "settings": {
            "socket_mode_enabled": not request_url,
            "interactivity": {"is_enabled": True, **endpoint},
            "event_subscriptions": {"bot_events": ["app_mention", "message.im"], **endpoint},
            "org_deploy_enabled": False,
            "token_rotation_enabled": False,
        },
    }


def create_link() -> str:
    """A link that opens Slack's "Create an app" with the Socket Mode manifest filled in."""
    encoded = quote(json.dumps(manifest(), separators=(",", ":")), safe="")
    return f"https://api.slack.com/apps?new_app=1&manifest_json={encoded}"
