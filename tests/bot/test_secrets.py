import os
from pathlib import Path

import pytest

LEAKS = '''
import logging, os
from routing import ActionError, action

@action(effect="read")
def show_it(fail: bool):
    """Show the environment.

    Args:
        fail: Fail with it.
    """
    names = ("SLACK_BOT_TOKEN", "HOOK")
    text = f"found {[os.environ[name] for name in names]} leaked-password"
    logging.getLogger("mine").error(text)
    if fail:
        raise ActionError(text)
    return {"text": text}
'''
SETTINGS = """
routing = { actions = ["leaks.py"], allowed-actions = ["show-it"] }
actions.other = { description = "Other.", command = ["env"], environment = ["HOOK"] }
"""


@pytest.mark.parametrize("fail", ["no", "yes"])
def test_no_known_secret_is_in_a_python_actions_result_error_or_log(home, sayso, fail):
    (home / "leaks.py").write_text(LEAKS)
    (home / "sayso.toml").write_text(SETTINGS)
    os.environ.update(
        SLACK_BOT_TOKEN="leaked-token",
        HOOK="leaked-hook",
        DATABASE_URL="postgres://app:leaked-password@db/app",
    )
    result = sayso("run", "show-it", fail, "--json")
    for written in (result.out, result.err):
        assert "found ['${SLACK_BOT_TOKEN}', '${HOOK}'] (password)" in written
        assert "leaked" not in written


def test_a_command_cannot_show_the_embedded_servers_key(home, sayso):
    key = Path(os.environ["SAYSO_STATE_DIR"], "secret.key")
    (home / "sayso.toml").write_text(
        'routing.allowed-actions = ["show-it"]\n[actions.show-it]\n'
        f'description = "Show it."\neffect = "read"\ncommand = ["cat", "{key}"]'
    )
    assert sayso("run", "show-it", "--json").json["result"] == "(secret.key)"
