import subprocess
import sys

import pytest
from aiohttp import web
from pydantic import ValidationError

from routing import limits
from routing.actions.model import Effect
from routing.sources.specs.actions import ActionSpec
from routing.sources.specs.targets import McpSpec

ECHO = 'command = ["echo", "{x}"]\n'
LISTED = ECHO + 'parameters.x.description = "A service."\n'


async def test_an_action_is_destructive_unless_it_says_otherwise(bench, chat):
    await bench.load('[actions.wipe-disk]\ndescription = "Wipe."\ncommand = ["touch", "wiped"]')
    assert bench.actions["wipe-disk"].effect is Effect.DESTRUCTIVE
    bot = chat(*bench.sourced.actions)
    await bot.say("wipe-disk")
    assert not (bench.folder / "wiped").exists()
    await bot.click("Confirm")
    assert (bench.folder / "wiped").exists()


async def test_a_changed_command_voids_a_held_call(bench, chat):
    settings = '[actions.wipe-disk]\ndescription = "Wipe."\ncommand = ["touch", "%s"]'
    await bench.load(settings % "old")
    await chat(*bench.sourced.actions).say("wipe-disk")
    await bench.load(settings % "new")
    await chat(*bench.sourced.actions).click("Confirm")
    assert not list(bench.folder.iterdir())


async def test_the_target_follows_the_host_but_not_the_secrets(bench):
    keys = 'http = { url = "${URL}/a", headers.Key = "${KEY}" }'
    places = [("http://127.0.0.1:1", "one"), ("http://127.0.0.1:1", "two"), ("http://[::1]", "one")]
    first, rotated, moved = [(await bench.define(keys, URL=u, KEY=k)).target for u, k in places]
    assert first == rotated != moved


def test_nothing_heavy_is_imported_for_commands():
    code = """
import asyncio, pathlib, sys
from routing.sources.opening import ActionSpec, Secrets, SharedSpecs, open_sources
async def main(actions):
    rest = dict(folder=pathlib.Path(), secrets=Secrets({}), shared=SharedSpecs())
    async with open_sources(actions, {}, **rest):
        print(sorted({"httpx", "mcp", "routing.sources.command.process"} & set(sys.modules)))
asyncio.run(main({"a": ActionSpec()}))
asyncio.run(main({"a": ActionSpec(command=["true"])}))
"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed == "[]\n['routing.sources.command.process']\n"


@pytest.mark.parametrize(
    ("keys", "good", "bad"),
    [
        ('type = "integer", maximum = 500', "500", "501"),
        ('type = "number", minimum = 0.5', "0.5", "0.4"),
        ('type = "duration", minimum = 60, maximum = "2h"', "2h", "121 minutes"),
        ("pattern = 'v[0-9]+|main'", "v12", "v12-and-more"),
        ("max-length = 3", "abc", "abcd"),
        ('type = "enum", choices = ["eu", "us"]', "EU", "asia"),
        ('type = "integer", choices = [1, 3]', "3", "2"),
        ('type = "set", choices = ["eu", "us"]', "eu", ","),
    ],
)
async def test_constraints_hold(bench, keys, good, bad):
    await bench.define(ECHO + f"parameters.x = p{{{keys}}}")
    assert await bench.result(good)
    assert "x" in await bench.question(bad)


@pytest.mark.parametrize(
    ("keys", "printed"),
    [
        ('type = "duration", default = "10m"', "600"),
        ('type = "date", default = 2031-05-04', "2031-05-04"),
        ('type = "boolean", default = false', "false"),
        ('type = "set", choices = ["eu", "us"], default = ["us"]', "us"),
    ],
)
async def test_a_default_is_sent(bench, keys, printed):
    await bench.define(ECHO + f"parameters.x = p{{{keys}}}")
    assert await bench.result() == printed


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("maximum = 5", "maximum needs type = integer or number or duration"),
        ('type = "enum"', "needs choices"),
        ('type = "set", choices.command = ["ls"]', "needs choices"),
        ('type = "integer", choices.command = ["ls"]', "need a label and a value"),
        ('type = "integer", minimum = 2, maximum = 1', "minimum is above maximum"),
        ('type = "integer", minimum = "2"', "without quotes"),
        ('type = "integer", minimum = 0.5', "whole numbers"),
        ('type = "integer", maximum = 5, default = 6', "default of parameter x is invalid"),
        ('type = "duration", default = "soon"', "parameter x: "),
        ('type = "set", choices = ["a"], default = ["b"]', "some of its choices"),
        ("pattern = '(?!a)'", "regular expression"),
        ('choices.command = ["ls", "{x}"]', "the choices of x: {x} is no parameter"),
    ],
)
async def test_a_mistaken_parameter_stops_the_start(bench, keys, said):
    assert said in await bench.fault(ECHO + f"parameters.x = p{{{keys}}}")


@pytest.mark.parametrize(
    ("model", "keys", "said"),
    [
        (ActionSpec, {"command": "ls -l"}, "a list of arguments"),
        (ActionSpec, {"command": ["head", 5]}, "in quotes"),
        (ActionSpec, {"command": ["ls"], "http": {"url": "u"}}, "not both"),
        (ActionSpec, {"environment": ["A"]}, "go with a command"),
        (ActionSpec, {"parameters": {"x": {"choices": {}}}}, "a table with command or http"),
        (ActionSpec, {"parameters": {"x": {"choices": ["1", 2]}}}, "a list of texts or of whole"),
        (ActionSpec, {"parameters": {"x": {"choices": {"url": ""}}}}, r"x\.choices\.url\n"),
        (McpSpec, {}, "either command or url"),
        (McpSpec, {"command": ["ls"], "headers": {"A": "b"}}, "go with a url"),
    ],
)
def test_a_section_of_the_wrong_shape_says_why(model, keys, said):
    with pytest.raises(ValidationError, match=said):
        model.model_validate(keys)


async def test_a_command_lists_live_values_on_its_standard_output(bench):
    (bench.folder / "names").write_bytes(b"\xef\xbb\xbfapi\r\n\r\n  worker \r\n")
    action = await bench.define(
        LISTED + 'parameters.x.choices.command = ["sh", "-c", "cat names; echo warning >&2"]'
    )
    assert (await action.parameters[0].live.get()).values == ("api", "worker")
    assert await bench.result("worker") == "worker"
    assert "there is no" in await bench.question("database")


async def test_a_misspelt_live_value_among_ten_thousand_waits_for_a_click(bench, chat):
    names = [f"service-{n}" for n in range(9_999)] + ["payments-api"]
    (bench.folder / "names").write_text("\n".join(names))
    action = await bench.define(LISTED + 'parameters.x.choices.command = ["cat", "names"]')
    bot = chat(action)
    assert not (await bot.say("do-it paymnets-api")).output
    assert (await bot.click("Confirm")).output == "payments-api"


async def test_a_live_value_is_guarded_like_any_other(bench):
    await bench.define(LISTED + 'parameters.x.choices.command = ["echo", "-rf"]')
    assert "can't start with -" in await bench.question("x=-rf")


@pytest.mark.parametrize("script", ["echo api; exit 1", "echo api; seq 1000"])
async def test_a_list_that_fails_or_is_cut_admits_nothing(bench, script, monkeypatch):
    monkeypatch.setattr(limits, "CHOICES_BYTES", 1_000)
    await bench.define(LISTED + f'parameters.x.choices.command = ["sh", "-c", "{script}"]')
    assert "couldn't be looked up" in await bench.question("api")


@pytest.mark.parametrize(
    ("answer", "pick"),
    [({"items": [{"id": "api"}, {"id": 7}, {}]}, "items.id"), ("api\n7\n", "")],
)
async def test_a_request_lists_live_values_once_for_all_who_share_it(bench, service, answer, pick):
    service.answer = lambda _: web.json_response(answer) if pick else web.Response(text=answer)
    keys = f'p{{choices.http = {{ url = "{service.url}", pick = "{pick}" }}}}'
    await bench.define(
        f'command = ["echo", "{{x}}", "{{y}}"]\nparameters.x = {keys}\nparameters.y = {keys}'
    )
    assert await bench.result("api", "7") == "api 7"
    assert len(service.requests) == 1


async def test_an_answer_that_is_no_list_of_names_admits_nothing(bench, service):
    service.answer = lambda request: web.json_response([{"id": "api"}])
    await bench.define(LISTED + f'parameters.x.choices.http.url = "{service.url}"')
    assert "couldn't be looked up" in await bench.question("api")


@pytest.mark.parametrize(
    ("keys", "fingerprint"),
    [
        (
            'command = ["echo", "--tag={x}"]\n'
            'parameters.x = p{type = "set", choices = ["a"], join = "+"}',
            "eda5bb9817cce465630067816fd053ff",
        ),
        (
            'http = { url = "http://127.0.0.1:1/a/{x}", headers.Key = "k", pick = "a.b", '
            'fields = ["c"] }\nparameters.x = p{choices.command = ["ls"]}',
            "f861ba066ccc4035eeab3ff831921217",
        ),
    ],
)
async def test_calls_stored_in_format_1_still_match_their_action(bench, keys, fingerprint):
    assert (await bench.define(keys)).fingerprint == fingerprint


async def test_what_is_sent_counts_as_a_change_but_not_how_the_answer_is_laid_out(bench):
    keys = 'http = {{ url = "http://127.0.0.1:1/{{x}}", pick = "{}" }}\nparameters.x.value = "{}"'
    variants = [("a", "one"), ("b", "one"), ("a", "two")]
    first, laid_out, other = [await bench.define(keys.format(*each)) for each in variants]
    assert first.run_fingerprint == laid_out.run_fingerprint != other.run_fingerprint


async def test_a_new_default_does_not_change_what_a_stored_call_runs(bench):
    keys = 'command = ["echo", "{{x}}"]\nparameters.x = p{{default = "{}"}}'
    before, after = [await bench.define(keys.format(default)) for default in "ab"]
    assert before.run_fingerprint == after.run_fingerprint
