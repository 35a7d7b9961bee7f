"""`[[actions.NAME.except]]`, from the settings to what happens in chat."""

import tomllib
from typing import Annotated, Literal

import pytest
from pydantic import ValidationError

from adapters.testing import USER
from bot.policy import check_names, policy_from
from bot.rules import check_live_values
from bot.settings import Settings
from routing import Choices, action
from routing.errors import SetupError
from routing.testing import gate_for
from tests.fakes.office import words

ANN = "slack:UANN"
STRICT = f'[actions.deploy-app]\napprovals = 1\napprovers = ["{ANN}"]\n'
STAGING = '[[actions.deploy-app.except]]\nwhen = { environment = "staging" }\napprovals = 0\n'
OPEN = "[[actions.deploy-app.except]]\n"


@pytest.fixture
def start(chat):
    ran = []

    def start(toml, effect="write"):
        @action(effect=effect)
        def deploy_app(
            environment: Literal["staging", "production"],
            replicas: int = 1,
            branch: str = "main",
            force: bool = False,
        ):
            """Deploy the app.

            Args:
                environment: Where.
                replicas: How many.
                branch: What.
                force: Skip the checks.
            """
            ran.append(environment)

        common = '[access]\nallow = ["slack:members"]\n'
        settings = Settings.model_validate(tomllib.loads(common + toml))
        check_names(settings, gate_for(deploy_app).catalog)
        policy = policy_from(settings)
        bot = chat(deploy_app, by_action=policy.by_action, confirm_actions=policy.confirm_actions)
        bot.ran = ran
        return bot

    return start


async def test_staging_just_runs_while_production_needs_an_approver(start):
    bot = start(STRICT + STAGING)
    assert "because environment is staging" in words(await bot.say("deploy-app staging"))
    assert "needs 1 approval" in words(await bot.say("deploy-app production"))
    await bot.click("Confirm")
    assert bot.ran == ["staging"]
    await bot.click("Approve", user=ANN)
    assert bot.ran == ["staging", "production"]


async def test_an_edit_brings_the_call_under_the_rule_for_its_new_values(start):
    bot = start(STRICT + STAGING + "confirm = true")
    assert "approval" not in words(await bot.say("deploy-app staging"))
    await bot.click("Edit")
    assert "needs 1 approval" in words(await bot.submit(environment="production"))
    assert bot.ran == []


async def test_the_rule_is_chosen_again_at_run_time(start):
    await start(STRICT + STAGING + "confirm = true").say("deploy-app staging")
    bot = start(STRICT)
    assert ("now needs 1" in words(await bot.click("Confirm")), bot.ran) == (True, [])


async def test_an_exception_can_open_an_action_for_some_values_only(start):
    bot = start(f'[actions.deploy-app]\nallow = ["{ANN}"]\n{STAGING}allow = ["{USER}"]')
    assert "deploy-app with these values" in words(await bot.say("deploy-app production"))
    await bot.say("deploy-app staging")
    await bot.say("deploy-app staging", user="slack:UEVE")
    assert bot.ran == ["staging"]
    assert "deploy-app" in words(await bot.say("help"))
    assert "deploy-app" not in words(await bot.say("help", user="slack:UEVE"))


@pytest.mark.parametrize(
    ("when", "values", "matches"),
    [
        ("replicas = { minimum = 2, maximum = 5 }", "replicas=5", True),
        ("replicas = { minimum = 2, maximum = 5 }", "replicas=6", False),
        ("replicas = { minimum = 2 }", "", False),
        ("replicas = [1, 3]", "", True),
        ("force = true", "force=yes", True),
        ('force = true, environment = "production"', "force=yes", False),
    ],
)
async def test_every_condition_must_hold_for_the_resolved_values(start, when, values, matches):
    bot = start(f"{OPEN}when = {{ {when} }}\nconfirm = true")
    assert ("Confirm" in (await bot.say(f"deploy-app staging {values}")).controls) == matches


async def test_the_first_exception_that_matches_applies(start):
    bot = start(f"{STRICT}{OPEN}when = {{ force = true }}\n{STAGING}")
    assert "needs 1 approval" in words(await bot.say("deploy-app staging force=yes"))


async def test_nothing_takes_the_card_from_a_destructive_action(start):
    bot = start(STRICT + STAGING, "destructive")
    assert ("Confirm" in (await bot.say("deploy-app staging")).controls, bot.ran) == (True, [])
    with pytest.raises(SetupError, match="always gets its card"):
        start(STRICT + STAGING + "confirm = false", "destructive")


async def test_help_says_what_applies_when(start):
    said = words(await start(STRICT + STAGING).say("help deploy-app"))
    assert "When environment is staging: needs no approval." in said
    assert f"Otherwise: always confirmed first; needs 1 approval from {ANN}." in said


@pytest.mark.parametrize(
    ("toml", "fault"),
    [
        (OPEN + 'when = { branch = "main" }\nconfirm = true', "free text"),
        (f'{STRICT}{OPEN}when = {{ branch = "main" }}\n{STAGING}', "free text"),
        (OPEN + 'when = { enviroment = "staging" }', "Did you mean environment"),
        (OPEN + 'when = { environment = "prod" }', "one of staging, production"),
        (OPEN + 'when = { replicas = "2" }', "without quotes"),
        (OPEN + "when = { environment = { minimum = 1 } }", "isn't a number"),
        (OPEN + "when = { force = true }\napprovals = 1", "no approvers are listed"),
        (OPEN + "when = { replicas = { min = 1 } }", "minimum, maximum or both"),
        (OPEN + "when = {}", "at least 1"),
    ],
)
async def test_an_exception_that_would_mislead_is_refused_at_start(start, toml, fault):
    with pytest.raises((SetupError, ValidationError), match=fault):
        start(toml)


async def test_free_text_may_loosen_a_rule_by_its_exact_spelling(start):
    bot = start(f'{STRICT}{OPEN}when = {{ branch = "docs" }}\napprovals = 0')
    for branch in ("docs", "Docs"):
        await bot.say(f"deploy-app staging branch={branch}")
    assert bot.ran == ["staging"]


async def live_warnings(toml):
    def hosts(site):
        return [f"{site}-1"]

    @action(effect="write")
    def deploy_app(
        site: Annotated[str, Choices(lambda: ["berlin", "oslo"])],
        host: Annotated[str, Choices(hosts)],
    ):
        """Deploy the app.

        Args:
            site: Where.
            host: On what.
        """

    common = '[access]\nallow = ["slack:members"]\n'
    policy = policy_from(Settings.model_validate(tomllib.loads(common + toml)))
    return await check_live_values(policy, gate_for(deploy_app).allowed)


@pytest.mark.parametrize("when", ['site = "oslo"', 'host = "oslo-1"'])
async def test_a_listed_live_value_passes_the_check(when):
    assert await live_warnings(f"{OPEN}when = {{ {when} }}\nconfirm = true") == []


@pytest.mark.parametrize(
    "when", ['site = "olso"', 'host = "oslo-2"', 'site = "berlin", host = "oslo-1"']
)
async def test_an_unlisted_live_value_fails_the_check_only_where_it_tightens(when):
    with pytest.raises(SetupError, match=r"except\[1\]: .* isn't among the values"):
        await live_warnings(f"{OPEN}when = {{ {when} }}\nconfirm = true")
    (warning,) = await live_warnings(f"{STRICT}{OPEN}when = {{ {when} }}\napprovals = 0")
    assert "isn't among the values" in warning
