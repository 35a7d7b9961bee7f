"""No value escapes its place, as seen by a real child process and a real web server.

Values go straight to `Action.run`, past the check for control characters that comes before it.
"""

import json
import re
from urllib.parse import unquote

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from routing.actions.model import Context
from routing.errors import ActionError

PIECES = [
    *"-./\\?#&=%+@:;,'\" \t\r\n\0{}$`|é😀aZ7",
    *("..", "--", "%2e", "%2F", "{x}", "{y}", "${KEY}", "$(id)", "\r\nEvil: 1", '","b":"'),
]
values = st.lists(st.sampled_from(PIECES), max_size=6).map("".join) | st.text(max_size=12)
TWO = "\nparameters.x = p{}\nparameters.y = p{}"
sharing_fixtures = settings(
    max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


async def ran(action, **arguments):
    try:
        await action.run(arguments, Context("cli:ada", "id"))
    except ActionError as error:
        assert str(error).startswith("Nothing ran")
        return False
    return True


@pytest.fixture
async def command(bench):
    script = r'printf "%s\0" "$VALUE" "$@" > seen'
    keys = f"""command = ["sh", "-c", '{script}', "sh", "{{x}}", "--y={{y}}", "{{x}}{{y}}", "end"]
        environment.VALUE = "{{y}}" """
    return await bench.define(keys + TWO, KEY="secret")


@sharing_fixtures
@given(x=values, y=values)
async def test_in_a_command(bench, command, x, y):
    fits = not (x + y).startswith("-") and "\0" not in x + y
    assert await ran(command, x=x, y=y) == fits
    if fits:
        seen = (bench.folder / "seen").read_bytes().decode().split("\0")
        assert seen == [y, x, f"--y={y}", x + y, "end", ""]


@pytest.fixture
async def path(bench, service):
    keys = f'http.url = "{service.url}/a/{{x}}/{{y}}/z"'
    return await bench.define(keys + "\nparameters.x = p{}\nparameters.y = p{pattern = '.*'}")


@sharing_fixtures
@given(x=values, y=values)
async def test_in_a_path(service, path, x, y):
    service.requests.clear()
    if await ran(path, x=x, y=y):
        (request,) = service.requests
        assert list(map(unquote, request.raw_path.split("/"))) == ["", "a", x, y, "z"]
        assert not {".", ".."} & set(re.split(r"[/\\]", unquote(request.raw_path)))
        assert not request.query_string
    else:
        assert not service.requests
        assert not (x and y) or re.search(r"[./\\]", x + y)


@pytest.fixture
async def query_and_body(bench, service):
    keys = f"""http.url = "{service.url}/a?one={{x}}&fixed=1"
        http.method = "POST"
        http.query.two = "<{{y}}>"
        http.body = {{ a = "{{x}}", b = [{{ c = "{{x}} and {{y}}" }}] }}"""
    return await bench.define(keys + TWO, KEY="secret")


@sharing_fixtures
@given(x=values, y=values)
async def test_in_a_query_and_a_body(service, query_and_body, x, y):
    assert await ran(query_and_body, x=x, y=y)
    request = service.requests.pop()
    assert request.path == "/a"
    assert list(request.query.items()) == [("one", x), ("fixed", "1"), ("two", f"<{y}>")]
    assert json.loads(service.body) == {"a": x, "b": [{"c": f"{x} and {y}"}]}


@pytest.fixture
async def headers(bench, service):
    keys = f'http = {{ url = "{service.url}", headers = {{ One = "{{x}}", Cookie = "a={{y}}" }} }}'
    return await bench.define(keys + TWO, KEY="secret")


@sharing_fixtures
@given(x=values, y=values)
async def test_in_a_header(service, headers, x, y):
    fits = (x + y).isascii() and (x + y).isprintable() and not set(y) & set(';,"\\')
    assert await ran(headers, x=x, y=y) == fits
    if fits:
        seen = service.requests.pop().headers
        ours = ["Host", "User-Agent", "Accept", "Accept-Encoding", "Idempotency-Key"]
        assert sorted(seen) == sorted([*ours, "One", "Cookie"])
        assert (seen["One"], seen["Cookie"]) == (x.strip(), f"a={y}".strip())
