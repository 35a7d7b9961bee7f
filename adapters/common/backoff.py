"""Waiting between attempts to reach a platform."""

import asyncio
import random

FIRST_SECONDS = 1.0
_LONGEST = 60


async def back_off(failures: int) -> None:
    """Not at all before a failure, then twice as long after each, up to a minute."""
    if not failures:
        return
    steps = min(2 ** min(failures - 1, 6), _LONGEST)
    await asyncio.sleep(FIRST_SECONDS * steps * random.uniform(0.5, 1))
