"""Sayso in Slack."""

from adapters.platform import Connection, Declaration, Setup
from adapters.slack.manifest import create_link
from routing.errors import SetupError


def _connect(setup: Setup) -> Connection | None:
    token = setup.variable("SLACK_BOT_TOKEN")
    app_token = setup.variable("SLACK_APP_TOKEN")
    secret = setup.variable("SLACK_SIGNING_SECRET")
    if not (token or app_token or secret):
        return None
    if not (token and (app_token or secret)):
        raise SetupError(
            "Slack needs SLACK_BOT_TOKEN, and with it SLACK_APP_TOKEN for Socket Mode or "
            "SLACK_SIGNING_SECRET for HTTP."
        )
    # Here, so that other commands start without loading Bolt.
    from adapters.slack.connection import Slack

    return Slack(
        bot_token=token,
        app_token=app_token,
        signing_secret=secret,
        api_url=setup.variable("SLACK_API_URL"),
        store=setup.store,
        channels=setup.channels,
        **setup.options,
    )


def _steps() -> list[str]:
    return [
        f"Create the app from this link:\n   {create_link()}",
        "Install it, and put its bot token in .env as SLACK_BOT_TOKEN.",
        "Under Basic Information, make SLACK_APP_TOKEN with the scope connections:write.",
    ]


PLATFORM = Declaration(
    name="slack",
    accounts={"slack:U123": r"slack:[UW][A-Z0-9]+"},
    groups={"slack:members": "slack:members", "slack:group:S123": r"slack:group:S[A-Z0-9]+"},
    channels={"slack:C123": r"slack:[CG][A-Z0-9]+"},
    secrets=["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET"],
    connect=_connect,
    secret_forms=[r"x(?:ox[a-z]|app)-[\w-]+", r'https://hooks\.slack[^\s"]+'],
    libraries=["slack_bolt", "slack_sdk"],
    steps=_steps,
)
