import json

import pytest

from routing.errors import SetupError

READ = '[actions.do-it]\neffect = "read"\n'
TEXT = {"type": "string"}


@pytest.mark.parametrize(
    ("schema", "typed", "sent", "refused"),
    [
        ({"type": ["integer", "null"], "exclusiveMinimum": 0}, "1", 1, "0"),
        ({"type": "integer", "exclusiveMaximum": 3}, "2", 2, "3"),
        ({"type": "number", "maximum": 1}, "0.5", 0.5, "1.5"),
        ({"type": "boolean"}, "yes", True, "perhaps"),
        ({"type": "string", "pattern": "[0-9]"}, "a1b", "a1b", "ab"),
        ({"type": "string", "pattern": "^a|b$"}, "ax", "ax", "xa"),
        ({"type": "string", "pattern": "^(?!-)", "maxLength": 2}, "ab", "ab", "abc"),
        ({"type": "string", "format": "duration"}, "90 minutes", "PT1H30M", "soon"),
        ({"allOf": [{"$ref": "#/$defs/size"}]}, "M", "m", "l"),
        ({"oneOf": [{"const": 1}, {"const": 2}]}, "2", 2, "3"),
        ({"anyOf": [{"type": "object"}, {"type": "integer"}]}, "7", 7, "x"),
        ({"type": "array", "items": {"$ref": "#/$defs/size"}}, "s,m", ["s", "m"], "l"),
    ],
)
async def test_a_schema_decides_what_is_accepted_and_sent(
    bench, offer, schema, typed, sent, refused
):
    await bench.load(offer(["x"], do_it={"x": schema}) + READ)
    assert json.loads(await bench.result(typed)) == {"x": sent}
    assert "x" in await bench.question(refused)


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "object"},
        {"type": "array", "items": TEXT},
        {"$ref": "#/$defs/loop"},
        {"$ref": "other.json"},
        {"type": "integer", "minimum": "low"},
        {},
    ],
)
async def test_what_cannot_be_asked_for_is_skipped_only_if_required(bench, offer, schema):
    await bench.load(offer(["x"], needs_it={"x": schema}, do_it={"y": schema}) + READ)
    assert "parameter x is no text" in bench.sourced.skipped["needs-it"]
    assert await bench.result() == "{}"


async def test_a_default_that_breaks_its_own_schema_is_left_to_the_server(bench, offer):
    await bench.load(offer(do_it={"x": {"type": "integer", "minimum": 1, "default": 0}}) + READ)
    assert await bench.result() == "{}"


async def test_names_are_written_like_any_actions(bench, offer):
    settings = offer(**{"getHTTPStatus": {}, "db.drop_table": {}, "help": {}, "a_b": {}, "aB": {}})
    await bench.load(settings)
    assert list(bench.actions) == ["get-httpstatus", "db-drop-table"]
    assert "reserved" in bench.sourced.skipped["help"]
    assert "two of the server's tools" in bench.sourced.skipped["a-b"]
    await bench.load(settings + 'prefix = "ops"')
    assert "ops-help" in bench.actions


async def test_a_tool_cannot_take_another_actions_name(bench, offer):
    with pytest.raises(SetupError, match=r'both define do-it. Add prefix = "plain"'):
        await bench.load(offer(do_it={}) + READ + 'command = ["true"]')


async def test_settings_describe_and_narrow_a_tool(bench, offer):
    await bench.load(
        offer(["x", "who", "tags"], do_it={"x": TEXT, "who": TEXT, "tags": {"type": "array"}})
        + READ
        + """description = "Do it better."
        examples = ["do {x}"]
        parameters.x = { description = "Which.", choices.command = ["echo", "api"] }
        parameters.who.type = "user"
        parameters.tags = { type = "set", choices = ["a", "b"] }"""
    )
    action = bench.actions["do-it"]
    assert (action.description, action.examples) == ("Do it better.", ("do {x}",))
    assert action.parameters[0].description == "Which."
    sent = {"x": "api", "who": "cli:ada", "tags": ["b"]}
    assert json.loads(await bench.result("api", "me", "b")) == sent
    assert "none by that name" in await bench.question("database", "me", "b")


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('nam.description = "A."', "no parameter nam. Did you mean name"),
        ('blob.description = "A."', "Give it a type"),
        ('name.flag = "-n"', "flag and join are for commands"),
    ],
)
async def test_settings_that_do_not_fit_the_tool_are_reported(bench, offer, keys, said):
    settings = offer(do_it={"name": TEXT, "blob": {"type": "object"}}) + READ
    with pytest.raises(SetupError, match=f"^Action do-it: .*{said}"):
        await bench.load(f"{settings}parameters.{keys}")
