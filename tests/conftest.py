"""`store` and `chat` come from the public test kit; `Driver` shows how a bot is assembled."""

import pytest
import structlog
from hypothesis import settings

from tests.fakes.office import Office

pytest_plugins = ["adapters.testing"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def quiet_logs():
    """Structlog's default takes seconds to draw a traceback."""
    structlog.reset_defaults()
    structlog.configure(processors=[structlog.processors.KeyValueRenderer()])


@pytest.fixture
def office():
    return Office()
