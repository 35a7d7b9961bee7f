"""A default Bolt app that only echoes."""

import asyncio
import os

from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp

app = AsyncApp()
app.client.base_url = os.environ["SLACK_API_URL"]


@app.event("app_mention")
async def echo(event, say):
    await say(event["text"], thread_ts=event["ts"])


async def main():
    await AsyncSocketModeHandler(app).start_async()


asyncio.run(main())
