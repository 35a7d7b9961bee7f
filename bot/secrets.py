"""Every secret that the settings and the environment know."""

import os

from bot import platforms
from bot.config import Config
from bot.storage import secret_keys
from routing.masking import Masker
from routing.sources.secrets import Secrets


def own_variables() -> list[str]:
    """The bot's own secrets, which are never passed on to an action."""
    return [*platforms.secrets(), "TYPESAFE_API_KEY", "SAYSO_SECRET_KEY", "REDIS_URL"]


def secrets_of(config: Config) -> Secrets:
    secrets = Secrets(os.environ, own_variables())
    for key in secret_keys():
        secrets.hide(key, "${SAYSO_SECRET_KEY}")
    secrets.hide_written(config.settings.model_dump(exclude_unset=True, warnings=False))
    return secrets


def hide_embedded_key(config: Config, masker: Masker) -> None:
    """Call this once the store is open, since the first start makes the key."""
    if not config.redis_url:
        masker.hide((config.state / "secret.key").read_text(encoding="utf-8"), "(secret.key)")
