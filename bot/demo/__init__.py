"""A small help desk, user directory and deployment board to try the bot on."""

from bot.demo.deployments import *  # noqa: F403
from bot.demo.tickets import *  # noqa: F403
from bot.demo.users import *  # noqa: F403
