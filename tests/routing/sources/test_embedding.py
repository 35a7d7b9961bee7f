import json
import posixpath
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.routing.sources.test_properties import ran, sharing_fixtures, values


def echo(argument, keys=""):
    return f'command = ["printf", "%s", {json.dumps(argument)}]\nparameters.x = p{{{keys}}}'


@pytest.mark.parametrize(
    "argument",
    ["select * from t where a='{x}'", "--query=id = {x}", '.[]|select(.a=="{x}")', "^{x}$"],
)
async def test_free_text_inside_a_script_stops_the_start_whatever_the_program(bench, argument):
    assert "inside a script" in await bench.fault(echo(argument))
    for narrowed in ("pattern = '[0-9]+'", 'choices = ["7"]', 'type = "integer"'):
        await bench.define(echo(argument, narrowed))
        assert await bench.result("7") == argument.replace("{x}", "7")


@pytest.mark.parametrize(
    ("argument", "keys", "good", "bad"),
    [
        ("/var/log/{x}.log", "", "nginx/error", "../../etc/passwd"),
        ("/var/log/{x}", "pattern = '.+'", "a b", "a/../.."),
        ("--in=/srv/{x}", "", "Q3 report", "/"),
        ("/srv/{x}", "", "a", "."),
        ("{x}.log", "", "app", "/etc/app"),
        ("{x}/a", "", "b", "~root"),
        ("HEAD:{x}", "", "src/main.py", "../main.py"),
        ("{x}..main", "", "fix/login", "/login"),
        ("{x}:latest", "", "ghcr.io/acme/api", "../api"),
        ("s3://logs-{x}", "", "eu", "eu/other"),
        ("kubernetes.io/change-cause={x}", "", "it is slow, again!", "../up"),
        ("s/a/{x}/", "", "b", "b/w file"),
        ("https://{x}.example.com", "", "a", "other.example/"),
        ("--where=id={x}", "", "1", "1 or 1"),
        ("where a='{x}'", "pattern = '.+@.+'", "a@b", "@' or '1'='1"),
        ("echo {x}", 'type = "user"', "cli:ada", "cli:$(id)"),
        ("echo {x}", 'choices.command = ["printf", "a/b\\n$(id)"]', "a/b", "$(id)"),
    ],
)
async def test_a_value_cannot_change_what_is_around_it(bench, argument, keys, good, bad):
    await bench.define(echo(argument, keys))
    assert await bench.result(f"x={good}") == argument.replace("{x}", good)
    assert (await bench.question(f"x={bad}")).startswith("x: it ")


async def test_a_shell_gets_only_a_plain_name_however_loose_the_pattern(bench):
    await bench.define("""command = ["sh", "-c", 'echo "{x}"']\nparameters.x = p{pattern = '.+'}""")
    assert await bench.result("a b") == "a b"
    assert "plain name" in await bench.question("x=$(id)")


@pytest.mark.parametrize("script", ["{x}", "A={x}", "ls/{x}"])
async def test_a_script_that_looks_like_a_value_or_a_path_is_still_a_script(bench, script):
    assert "{x}" in await bench.fault(f'command = ["sh", "-c", "{script}"]\nparameters.x = p{{}}')


async def test_a_pattern_does_not_let_a_value_be_the_whole_script(bench):
    keys = """command = ["echo", "sh", "-c", "{x}"]\nparameters.x = p{pattern = '.+'}"""
    assert "the whole script" in await bench.fault(keys)


@pytest.mark.parametrize(
    ("text", "good", "bad"),
    [
        ("/var/{x}", "a", "../etc"),
        ("/srv/My Files/{x}", "Q3 report", "../etc"),
        ("{x}.log", "a/b", "../etc"),
        ("{x}.log", "a", "/etc/a"),
        ("project=OPS AND key={x}", "OPS-1", "1 OR key>0"),
        ("id in ({x})", "1,2", "1) or (1"),
        ("Note: {x}", "see ../a, or b", None),
    ],
)
async def test_a_path_or_query_in_a_variable_or_body_is_kept(bench, service, text, good, bad):
    in_variable = f'command = ["env"]\nenvironment.A = "{text}"'
    in_body = f'http = {{ url = "{service.url}", method = "POST", body.a = "{text}" }}'
    for keys in (in_variable, in_body):
        await bench.define(f"{keys}\nparameters.x = p{{}}")
        await bench.result(f"x={good}")
        if bad:
            assert (await bench.question(f"x={bad}")).startswith("x: it ")


@pytest.mark.parametrize(
    "keys",
    [
        """url = 'URL', query.q = 'up{job="{x}"}'""",
        "url = 'URL?q=up{job=%22{x}%22}'",
        """url = 'URL', method = 'POST', body.q = 'up{job="{x}"}'""",
    ],
)
async def test_text_for_a_server_stays_between_its_quotes(bench, service, keys):
    await bench.define(f"http = {{ {keys.replace('URL', service.url)} }}\nparameters.x = p{{}}")
    await bench.result("x=it's")
    assert "between quotes" in await bench.question('x=a"} or up{a="')


async def test_free_text_compared_without_quotes_stops_the_start(bench, service):
    keys = f'http = {{ url = "{service.url}", query.q = "project = {{x}}" }}\nparameters.x = p{{}}'
    assert "inside a query" in await bench.fault(keys)


def recording(argument):
    return f"""command = ["sh", "-c", 'printf %s "$0" > seen', "{argument}"]\n"""


@pytest.fixture
async def path(bench):
    parameters = "parameters.x = p{}\nparameters.y = p{pattern = '.*'}"
    return await bench.define(recording("/var/log/{x}{y}") + parameters)


parts = st.lists(st.sampled_from([".", "..", "/", "a", " "]), max_size=4).map("".join)


@sharing_fixtures
@given(x=parts, y=parts)
async def test_no_value_climbs_out_of_a_path(bench, path, x, y):
    if await ran(path, x=x, y=y):
        seen = (bench.folder / "seen").read_text()
        assert f"{posixpath.normpath(seen)}/".startswith("/var/log/")


@pytest.fixture
async def query(bench):
    return await bench.define(recording("select '{x}'") + "parameters.x = p{pattern = '.*'}")


@sharing_fixtures
@given(x=values)
async def test_no_value_leaves_its_quotes_in_a_query(bench, query, x):
    if await ran(query, x=x):
        with closing(sqlite3.connect(":memory:")) as database:
            seen = (bench.folder / "seen").read_bytes().decode()
            assert database.execute(seen).fetchall() == [(x,)]
