"""The Discord application that Sayso needs."""

from urllib.parse import urlencode

SCOPES = ("bot", "applications.commands")
INTENTS = ("guilds", "guild_messages", "dm_messages")
"""None is privileged: Discord sends the text of mentions and direct messages regardless."""
PERMISSIONS = {
    "View Channels": 1 << 10,
    "Send Messages": 1 << 11,
    "Embed Links": 1 << 14,
    "Attach Files": 1 << 15,
    "Read Message History": 1 << 16,
    "Send Messages in Threads": 1 << 38,
}
COMMAND = {
    "type": 1,
    "name": "sayso",
    "description": "Ask for an action in plain language",
    "options": [{"type": 3, "name": "request", "description": "What you want done, or help"}],
    # Installed in servers, and used there or in a DM with the bot: never in other people's DMs.
    "integration_types": [0],
    "contexts": [0, 1],
}


def invite_link(application_id: str) -> str:
    """A link that adds the bot to a server."""
    query = {
        "client_id": application_id,
        "scope": " ".join(SCOPES),
        "permissions": sum(PERMISSIONS.values()),
    }
    return f"https://discord.com/oauth2/authorize?{urlencode(query)}"


STEPS = (
    "Create an application at https://discord.com/developers/applications.",
    "Under Installation, untick User Install and set Install Link to None.",
    "Under Bot, turn Public Bot off, press Reset Token, and put the token in .env as "
    "DISCORD_TOKEN. Leave the privileged intents off.",
    f"Open {invite_link('APPLICATION_ID')} with the Application ID from General Information, "
    "and choose your server.",
    "In Discord, turn on Developer Mode (Settings, Advanced), copy the id of a role, and add "
    '"discord:role:<id>" to allow under [access] in sayso.toml.',
)
