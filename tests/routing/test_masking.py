import pytest

from routing.masking import Masker

PART = "Zq7-inner-part"


@pytest.mark.parametrize(
    "text",
    [
        f"postgres://app:{PART}@db/app?application_name=me@example",
        f"redis://:other-one@a:1,redis://:{PART}@b:1",
        f"app:{PART}@tcp(db:3306)/app",
        f"host=db password='{PART}' user=app",
        f"AccountName=acme;AccountKey={PART};EndpointSuffix=example",
        f"https://files.example/a?sv=1&sig={PART}",
        f"-Xmx1g -Ddb.password={PART}",
        f'{{"type": "service", "client_secret": "{PART}"}}',
        f'{{"private_key": "BEGIN\\n{PART}\\nEND"}}',
    ],
)
def test_a_password_inside_any_value_is_masked_alone(text):
    masker = Masker()
    masker.hide_passwords(text)
    assert masker.mask(f"tried {PART} as app") == "tried (password) as app"


@pytest.mark.parametrize("secret", [f"Bearer {PART}", f"deploy:{PART}"])
def test_a_credential_is_masked_without_its_scheme_or_user(secret):
    masker = Masker()
    masker.hide(secret, "${LOGIN}")
    assert masker.mask(f"{secret}, {PART}, deploy") == "${LOGIN}, ${LOGIN}, deploy"


@pytest.mark.parametrize(
    ("value", "word"),
    [
        ("postgres://postgres:postgres@db/app", "postgres"),
        ("https://ci.example.com/a", "//ci.example.com/a"),
        ("api:latest", "latest"),
        ('{"type": "service_account"}', "service_account"),
    ],
)
def test_the_ordinary_words_of_a_secret_stay_readable(value, word):
    masker = Masker()
    masker.hide(value, "${VALUE}")
    assert masker.mask(word) == word
