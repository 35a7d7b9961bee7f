"""Checking Slack's tokens, with the fix for each fault."""

from adapters.slack.api import BAD_TOKEN, Api, RefusedError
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
    for name, token in ("SLACK_BOT_TOKEN", bot_token), ("SLACK_APP_TOKEN", app_token or ""):
        if not all("!" <= character <= "~" for character in token):
            raise SetupError(f"{name} holds a space or a stray character. Copy it again.")


async def check_bot_token(api: Api, token: str) -> list[str]:
    """Returns warnings."""
    try:
        identity, headers = await api.exchange("auth.test", token, data={})
    except RefusedError as error:
        if error.code in BAD_TOKEN:
            raise SetupError(f"Slack refused SLACK_BOT_TOKEN ({error.code}). {_BOT_FIX}") from None
        raise
    if not identity.get("bot_id"):
        raise SetupError(f"SLACK_BOT_TOKEN holds a person's token, not the bot's. {_BOT_FIX}")
    if "x-oauth-scopes" not in headers:
        return ["The bot token's scopes weren't checked: Slack's answer didn't list them."]
    granted = set(headers["x-oauth-scopes"].replace(",", " ").split())
    if missing := [f"{scope} (to {use})" for scope, use in SCOPES.items() if scope not in granted]:
        raise SetupError(
            f"The Slack app lacks {', '.join(missing)}. Add each as a bot token scope under "
            "OAuth & Permissions in the app's settings, then reinstall the app."
        )
    if spare := sorted(granted - SCOPES.keys()):
        return [f"The Slack app has scopes that Sayso never uses: {', '.join(spare)}. Remove them."]
    return []


async def socket_url(api: Api, app_token: str) -> str:
    """Where to open a socket. No event is taken until one is opened."""
    try:
        answer, _ = await api.exchange("apps.connections.open", app_token, data={})
    except RefusedError as error:
        if error.code in BAD_TOKEN or error.code == "missing_scope":
            raise SetupError(f"Slack refused SLACK_APP_TOKEN ({error.code}). {_APP_FIX}") from None
        raise
    return str(answer["url"])
