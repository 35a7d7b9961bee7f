import json

import pytest
from pydantic import SecretStr
from structlog.testing import capture_logs

from adapters.testing import Board, Driver
from routing import ActionError, Context, action
from routing.calls import Request
from routing.interpretation.reading import Reading
from routing.masking import Masker
from routing.people import Origin
from routing.report import as_json
from routing.testing import MockClassifier, gate_for
from tests.fakes.office import words

PASSWORD, TOKEN = "hunter2-horse", "tok-1234567890"
ME = Origin("cli:me", "cli")


@pytest.fixture
def bot(store):
    @action(effect="destructive")
    async def set_password(user: str, password: SecretStr):
        """Set a password.

        Args:
            user: Whose.
            password: The new one.
        """
        bot.ran.append((user, password.get_secret_value()))
        return {"set": password.get_secret_value()}

    @action(effect="read")
    async def leak_token(fail: bool, context: Context):
        """Say too much.

        Args:
            fail: Whether to fail.
        """
        context.progress(f"using {TOKEN}")
        if fail:
            raise ActionError(f"{TOKEN} was refused")
        return [{"token": TOKEN}]

    board, masker = Board(), Masker()
    masker.hide(TOKEN, "${TOKEN}")
    gate = gate_for(
        set_password, leak_token, directories={"slack": board}, allow=("slack:members",)
    )
    bot = Driver(gate, store, board, MockClassifier(), masker=masker, log_arguments=True)
    bot.ran = []
    return bot


async def test_a_secret_argument_reaches_the_action_and_nobody_else(bot):
    with capture_logs() as logs:
        await bot.say(f"set-password ann {PASSWORD}")
        await bot.click("Edit")
        assert [input.value for input in bot.board.form.inputs] == [("ann",), ()]
        await bot.submit(user="bob")
        assert "password=(hidden)" in words(await bot.click("Confirm"))
    assert bot.ran == [("bob", PASSWORD)]
    audited = [bot.audit.arguments(entry) async for _, entry in bot.audit.search()]
    assert "bob" in str(logs)
    assert PASSWORD not in str([*map(words, bot.board.history), logs, audited])


@pytest.mark.parametrize("typed", [{"password": PASSWORD}, {"user": "ann", "password": PASSWORD}])
async def test_json_hides_a_secret_argument_and_words_that_may_be_one(bot, typed):
    reading = Reading("set-password", typed, unused=(PASSWORD,))
    report = as_json(await bot.pipeline.dispatch(Request(ME, dry_run=True), reading))
    assert (report["arguments"]["password"], report["unused"]) == ("(hidden)", ["(hidden)"])
    assert PASSWORD not in json.dumps(report)


@pytest.mark.parametrize("fail", ["yes", "no"])
async def test_known_secrets_are_masked_in_results_errors_and_progress(bot, fail):
    progress = []
    claim = await bot.claims.claim("key", ME.account, b"{}")
    request = Request(ME, id=claim.id, on_progress=progress.append)
    said = json.dumps(as_json(await bot.pipeline.command(request, "leak-token", [fail])))
    assert ("${TOKEN}" in said, TOKEN in said, progress) == (True, False, ["using ${TOKEN}"])
