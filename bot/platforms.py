"""The chat platforms for which the environment has a token."""

from adapters.platform import Connection
from bot.app import Bot
from bot.config import variable
from bot.policy import groups_in
from routing.errors import SetupError


def connections(bot: Bot) -> list[Connection]:
    return [connection for connect in (_slack, _discord) if (connection := connect(bot))]


def _slack(bot: Bot) -> Connection | None:
    token, app_token = variable("SLACK_BOT_TOKEN"), variable("SLACK_APP_TOKEN")
    secret = variable("SLACK_SIGNING_SECRET")
    if not (token or app_token or secret):
        return None
    if not (token and (app_token or secret)):
        raise SetupError(
            "Slack needs SLACK_BOT_TOKEN, and with it SLACK_APP_TOKEN for Socket Mode or "
            "SLACK_SIGNING_SECRET for HTTP."
        )
    from adapters.slack import Slack

    return Slack(
        bot_token=token,
        app_token=app_token,
        signing_secret=secret,
        api_url=variable("SLACK_API_URL"),
        **bot.config.settings.slack.model_dump(),
    )


def _discord(bot: Bot) -> Connection | None:
    if not (token := variable("DISCORD_TOKEN")):
        return None
    from adapters.discord.connection import Discord

    groups = [group for group in groups_in(bot.config.settings) if group.startswith("discord:")]
    approvers = [who for own in bot.config.settings.actions.values() for who in own.approvers]
    return Discord(token=token, store=bot.store, groups=groups, approvers=approvers)
