import json
from base64 import b64encode
from urllib.parse import quote_plus

import pytest

from routing.sources.secrets import Secrets

KEY = "s3cret/+ &é-value"


@pytest.mark.parametrize(
    ("environment", "settings"),
    [
        ({"OWN": KEY}, {}),
        ({"CI_TOKEN": KEY}, {}),
        ({"PGPASSWORD": KEY}, {}),
        ({"DATABASE_URL": "postgres://app:s3cret%2F+%20&é-value@db/app"}, {}),
        ({"ANY": KEY}, {"actions": {"other": {"command": ["x"], "environment": {"A": "${ANY}"}}}}),
        ({}, {"services": {"s": {"headers": {"X-Api-Key": KEY}}}}),
    ],
)
def test_a_secret_is_masked_wherever_it_was_given(environment, settings):
    secrets = Secrets(environment, own=["OWN"])
    secrets.hide_written(settings)
    assert "value" not in secrets.mask(f"found {KEY}.")


@pytest.mark.parametrize("prefix", ["", "a", "ab"])
@pytest.mark.parametrize(
    "encode",
    [quote_plus, json.dumps, lambda t: t.encode().hex(), lambda t: b64encode(t.encode()).decode()],
)
def test_common_encodings_are_masked_at_any_offset(encode, prefix):
    assert "${CI_TOKEN}" in Secrets({"CI_TOKEN": KEY}).mask(encode(f"{prefix}{KEY}!"))


def test_what_is_no_secret_stays_readable():
    environment = {"REGION": "eu-west-1", "PROJECT_KEY": "PLATFORM", "HOME": "/home/bot"}
    secrets = Secrets(environment | {"PWD": "/srv/bot", "API_URL": "https://ci.example.com/a"})
    secrets.hide_written({"environment": {"CONFIG": "${HOME}/.kube"}})
    text = "eu-west-1 PLATFORM /home/bot /srv/bot https://ci.example.com/a"
    assert secrets.mask(text) == text


def test_a_named_variable_that_only_names_a_place_stays_readable():
    secrets = Secrets({"AWS_PROFILE": "production", "APP_ENV": "A=hidden-part", "HOOK": "abcdefgh"})
    secrets.hide_written({"environment": {"A": "${AWS_PROFILE} ${APP_ENV} ${HOOK}"}})
    assert secrets.mask("production A=hidden-part abcdefgh") == "production ${APP_ENV} ${HOOK}"


def test_keys_and_numbers_of_a_result_are_masked():
    masked = Secrets({"PIN_SECRET": "493817"}).mask_all([{"493817": 493817, "n": 1}])
    assert masked == [{"${PIN_SECRET}": "${PIN_SECRET}", "n": 1}]


async def test_a_command_cannot_show_another_actions_variable(bench):
    (bench.folder / ".env").write_text("HOOK=abcdefgh")
    other = '[actions.other]\ndescription = "O."\ncommand = ["env"]\nenvironment = ["HOOK"]'
    await bench.define(f'command = ["cat", ".env"]\n{other}', HOOK="abcdefgh")
    assert await bench.result() == "HOOK=${HOOK}"
