"""A default slack-machine bot that only echoes."""

import asyncio
import os
from functools import partial

from machine import core
from machine.plugins.base import MachineBasePlugin
from machine.plugins.decorators import respond_to
from machine.settings import import_settings


class Echo(MachineBasePlugin):
    @respond_to(r"^find-pass (?P<number>\d+)")
    async def echo(self, message, number):
        await message.say(message.text, thread_ts=message.ts)


# It has no setting for the API's address.
core.AsyncWebClient = partial(core.AsyncWebClient, base_url=os.environ["SLACK_API_URL"])
settings, _ = import_settings()
settings.update({name: os.environ[name] for name in ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN")})
settings["PLUGINS"] = ["__main__.Echo"]
asyncio.run(core.Machine(settings).run())
