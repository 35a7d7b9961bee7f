"""The way to Discord's HTTP API: logged in on first use, and failing with our own errors."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
import discord

from adapters.discord.install import INTENTS
from adapters.platform import DeliveryError

NO_ACCESS = 50001
MISSING_PERMISSION = 50013
ARCHIVED = 50083
NO_HISTORY = 160002
UNREACHABLE = (OSError, aiohttp.ClientError, discord.RateLimited)
_DEADLINE_SECONDS = 45
_CAUSES = {
    10003: "the channel is gone",
    10008: "the message is gone",
    10062: "the interaction was answered too late",
    40060: "the interaction was already answered",
    NO_ACCESS: "the bot has no access there",
    50007: "the person takes no direct messages",
    MISSING_PERMISSION: "the bot lacks a permission there",
    ARCHIVED: "the thread is archived",
    160005: "the thread is locked",
    200000: "AutoMod blocked it",
}


class DiscordError(DeliveryError):
    """Discord's refusal. Its own text is left out, since it can repeat what was sent."""

    def __init__(self, status: int, code: int = 0) -> None:
        bad_token = status == 401 and not code
        message = f"Discord answered HTTP {status}, code {code}"
        if bad_token:
            message += ": the token is wrong"
        elif code in _CAUSES:
            message += f": {_CAUSES[code]}"
        # A card can wait for a rate limit to pass, or for a replica with a good token.
        passing = bad_token or status == 429
        super().__init__(f"{message}.", permanent=400 <= status < 500 and not passing)
        self.status = status
        self.code = code


class Api:
    def __init__(self, token: str) -> None:
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
        self.client = discord.Client(
            intents=discord.Intents(**dict.fromkeys(INTENTS, True)),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            member_cache_flags=discord.MemberCacheFlags.none(),
            chunk_guilds_at_startup=False,
            max_ratelimit_timeout=30,
        )
        self.token = token
        self._logging_in = asyncio.Lock()

    @asynccontextmanager
    async def calling(self) -> AsyncIterator[discord.Client]:
        """Make requests within a deadline. What goes wrong is raised as `DeliveryError`."""
        # `from None` throughout: the libraries' errors hold URLs, and those hold tokens.
        try:
            async with asyncio.timeout(_DEADLINE_SECONDS):
                await self._log_in()
                yield self.client
        except discord.LoginFailure:
            raise DiscordError(401) from None
        except discord.HTTPException as error:
            raise DiscordError(error.status, error.code) from None
        except UNREACHABLE as error:
            raise DeliveryError(f"Discord can't be reached ({type(error).__name__}).") from None

    async def _log_in(self) -> None:
        """Over HTTP only, which doesn't count among the daily logins."""
        if self.client.is_closed():
            raise DeliveryError("The connection to Discord has been closed.")
        async with self._logging_in:
            if self.client.application is None:
                # Each attempt opens a session, and closing the last one closes its connector.
                await self.client.http.close()
                self.client.http.connector = discord.utils.MISSING
                await self.client.login(self.token)
