"""Checking Slack's tokens and the app's set-up, with the fix for each fault."""

from collections.abc import Mapping, Sequence

from adapters.slack.api import BAD_TOKEN, Api, ApiError, remarks
from adapters.slack.directory import SlackDirectory
from adapters.slack.manifest import SCOPES
from routing.errors import SetupError

_BOT_FIX = "Copy the Bot User OAuth Token (xoxb-) from OAuth & Permissions in the app's settings."
_APP_FIX = (
    "Generate an app-level token (xapp-) with the connections:write scope under Basic Information "
    "in the app's settings."
)


def check_kinds(bot_token: str, app_token: str | None) -> None:
    if bot_token.startswith("xapp-") and (app_token or "").startswith("xoxb-"):
        raise SetupError("SLACK_BOT_TOKEN and SLACK_APP_TOKEN hold each other's token. Swap them.")
    if bot_token.startswith("xapp-"):
        raise SetupError(f"SLACK_BOT_TOKEN holds an app-level token. {_BOT_FIX}")
    if bot_token.startswith("xoxe"):
        raise SetupError(
            "SLACK_BOT_TOKEN holds a rotating token, which expires within 12 hours. Slack can't "
            "turn rotation off, so create the app again from Sayso's manifest and leave it off."
        )
    for name, token in ("SLACK_BOT_TOKEN", bot_token), ("SLACK_APP_TOKEN", app_token or ""):
        if not all("!" <= character <= "~" for character in token):
            raise SetupError(f"{name} holds a space or a stray character. Copy it again.")


async def check_bot_token(api: Api) -> list[str]:
    """Returns warnings."""
    try:
        identity = await api.auth_test()
    except ApiError as error:
        if error.code in BAD_TOKEN:
            raise SetupError(f"Slack refused SLACK_BOT_TOKEN ({error.code}). {_BOT_FIX}") from None
        raise
    if not identity.get("bot_id"):
        raise SetupError(f"SLACK_BOT_TOKEN holds a person's token, not the bot's. {_BOT_FIX}")
    if "x-oauth-scopes" not in identity.headers:
        return ["The bot token's scopes weren't checked: Slack's answer didn't list them."]
    granted = set(identity.headers["x-oauth-scopes"].replace(",", " ").split())
    missing = [f"{scope} (to {use})" for scope, use in SCOPES.items() if scope not in granted]
    if missing:
        raise SetupError(
            f"The Slack app lacks {', '.join(missing)}. Add each as a bot token scope under "
            "OAuth & Permissions in the app's settings, then reinstall the app."
        )
    spare = sorted(granted - SCOPES.keys())
    if spare:
        return [f"The Slack app has scopes that Sayso never uses: {', '.join(spare)}. Remove them."]
    return []


async def socket_url(api: Api, app_token: str) -> str:
    """Where to open a socket. No event is taken until one is opened."""
    try:
        answer = await api.apps_connections_open(app_token=app_token)
    except ApiError as error:
        if error.code in BAD_TOKEN or error.code == "missing_scope":
            raise SetupError(f"Slack refused SLACK_APP_TOKEN ({error.code}). {_APP_FIX}") from None
        raise
    # Slack gives a URL all the same, and then sends nothing to its socket.
    if any("Socket Mode is not turned on" in remark for remark in remarks(answer)):
        raise SetupError(
            "Socket Mode is off for this Slack app. Turn it on under Socket Mode in the app's "
            "settings, or unset SLACK_APP_TOKEN and set SLACK_SIGNING_SECRET to use HTTP."
        )
    return str(answer["url"])


async def check_workspaces(directory: SlackDirectory) -> None:
    if not await directory.teams():
        raise SetupError(
            "The Slack app is installed for the organisation, but is in none of its workspaces. "
            "Add it to one under Integrations in the organisation's settings."
        )


async def check_channels(
    directory: SlackDirectory, readers_by_channel: Mapping[str, Sequence[str]]
) -> list[str]:
    """Check the channels that the settings have the bot post in. Returns warnings."""
    warnings = []
    for name, readers in readers_by_channel.items():
        id = name.removeprefix("slack:")
        channel = await directory.channel(id)
        if not channel.joined:
            raise SetupError(
                f"The bot isn't in {name}, where the settings have it post. "
                "Check the id, and invite the bot there with /invite."
            )
        if not channel.writable:
            raise SetupError(
                f"The bot can't post in {name} (#{channel.name}): it is archived, or limits who "
                "may post. Change that, or choose another channel."
            )
        if readers and not await directory.has_joined(id, readers):
            warnings.append(
                f"No approver has joined {name} (#{channel.name}), so Slack will notify nobody "
                "there. Invite them."
            )
    return warnings
