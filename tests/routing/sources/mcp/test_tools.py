import json
from dataclasses import replace

import pytest

from routing.errors import SetupError

READ = '[actions.do-it]\neffect = "read"\n'
TEXT = {"type": "string"}


def record(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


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
        {"type": "object", "additionalProperties": {"type": "array"}},
        {"type": "array", "minItems": 2, "items": record(["a"], a=TEXT)},
        {"type": "string", "format": "binary"},
        {"$ref": "#/$defs/loop"},
        {"$ref": "other.json"},
        {"type": "whole"},
    ],
)
async def test_what_cannot_be_asked_for_is_skipped_only_if_required(bench, offer, schema):
    await bench.load(offer(["x"], needs_it={"x": schema}, do_it={"y": schema}) + READ)
    assert list(bench.sourced.skipped) == ["needs-it"]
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
    assert "database" in await bench.question("database", "me", "b")


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('nam.description = "A."', "no parameter nam. Did you mean name"),
        ('blob.description = "A."', "Give it a type"),
        ('name.flag = "-n"', "flag and join are for commands"),
    ],
)
async def test_settings_that_do_not_fit_the_tool_are_reported(bench, offer, keys, said):
    settings = (
        offer(do_it={"name": TEXT, "blob": {"type": "array", "items": record(a=TEXT)}}) + READ
    )
    with pytest.raises(SetupError, match=f"^Action do-it: .*{said}"):
        await bench.load(f"{settings}parameters.{keys}")


@pytest.mark.parametrize(
    ("schema", "typed", "sent"),
    [
        ({"type": "number"}, "1180000000000000001", "1180000000000000001"),
        ({"type": "number"}, "42", "42"),
        ({"type": ["integer", "string"]}, "42", "42"),
        ({"anyOf": [{"type": "integer"}, TEXT]}, "group/app", '"group/app"'),
        ({"type": ["string", "integer"]}, "007", '"007"'),
        (TEXT | {"format": "date-time"}, "2031-05-04 15:00+02:00", '"2031-05-04T13:00:00Z"'),
        ({"type": "array", "items": TEXT}, "bug,ui", '["bug", "ui"]'),
        ({"type": "array", "items": {"oneOf": [record(a=TEXT), TEXT]}}, "bug", '["bug"]'),
        ({"type": "array", "items": {"type": "integer"}}, "3,1", "[3, 1]"),
        ({"type": "object"}, "env=prod", '{"env": "prod"}'),
        ({"type": "array", "items": {}}, "a,b", '["a", "b"]'),
        ({}, "anything", '"anything"'),
    ],
)
async def test_a_value_is_sent_in_the_form_that_servers_take(bench, offer, schema, typed, sent):
    await bench.load(offer(["x"], do_it={"x": schema}) + READ)
    assert await bench.result(f"x={typed}") == f'{{"x": {sent}}}'


@pytest.mark.parametrize(
    ("properties", "values", "sent"),
    [
        ({"x": record(["name"], name=TEXT, note=TEXT)}, ["api"], {"x": {"name": "api"}}),
        ({"x": record(note=TEXT)}, [], {"x": {}}),
        (
            {"x": {"type": "array", "items": record(["name"], name=TEXT)}},
            ["name=api"],
            {"x": [{"name": "api"}]},
        ),
        ({"filter": record(size={"type": "integer", "default": 5})}, [], {}),
        (
            {"name": TEXT, "owner": record(name=TEXT)},
            ["name=a", "owner_name=b"],
            {"name": "a", "owner": {"name": "b"}},
        ),
        (
            {"page[size]": TEXT, "$top": TEXT, "top": TEXT},
            ["page_size=a", "top=b", "arguments_top=c"],
            {"page[size]": "a", "top": "b", "$top": "c"},
        ),
    ],
)
async def test_nested_and_oddly_named_values_go_back_where_they_belong(
    bench, offer, properties, values, sent
):
    await bench.load(offer(["x"], do_it=properties) + READ)
    assert json.loads(await bench.result(*values)) == sent


async def test_of_too_many_optional_parameters_those_in_the_settings_stay(bench, offer):
    settings = offer(["p29"], do_it={f"p{n}": TEXT for n in range(30)}) + READ
    await bench.load(settings + 'parameters.p28.description = "Wanted."')
    names = [parameter.name for parameter in bench.actions["do-it"].parameters]
    assert names == ["p29", *(f"p{n}" for n in range(18)), "p28"]


async def test_a_fixed_value_is_sent_and_never_asked_for(bench, offer):
    properties = {"repo": TEXT, "grid": {"type": "array", "minItems": 2}, "x": TEXT}
    fixed = 'parameters.repo.value = "/srv/app"\nparameters.grid.value = [[1], [2]]'
    await bench.load(offer(["repo", "grid", "x"], do_it=properties) + READ + fixed)
    assert [parameter.name for parameter in bench.actions["do-it"].parameters] == ["x"]
    assert json.loads(await bench.result("a")) == {"repo": "/srv/app", "grid": [[1], [2]], "x": "a"}


async def test_a_comment_may_have_several_lines_and_a_name_may_not(bench, offer):
    await bench.load(offer(do_it={"commit_message": TEXT, "name": TEXT}) + READ)
    assert json.loads(await bench.result("commit_message=a\nb")) == {"commit_message": "a\nb"}
    assert "one line" in await bench.question("name=a\nb")


async def test_optional_lists_and_fields_leave_stored_calls_valid(bench, offer):
    tags = {"type": "array", "items": TEXT, "default": []}
    newer = {"tags": tags, "page": record(size=TEXT), "inputs": {"type": "object"}}
    await bench.load(offer(do_it={**newer, "name": TEXT}) + READ)
    action = bench.actions["do-it"]
    name, *added = action.parameters
    assert action.fingerprint == replace(action, parameters=(name,), newer=frozenset()).fingerprint
    assert [parameter.load(None) for parameter in added] == [None] * 3


async def test_changing_a_fixed_value_changes_what_a_stored_call_would_run(bench, offer):
    targets = set()
    for value in ("/srv/a", "/srv/b"):
        await bench.load(f'{offer(do_it={"repo": TEXT})}{READ}parameters.repo.value = "{value}"')
        targets.add(bench.actions["do-it"].target)
    assert len(targets) == 2


async def test_a_server_may_reword_a_tool_but_not_change_its_inputs(bench, offer):
    async def fingerprint(summary, **schema):
        settings = offer(do_it={"name": TEXT | schema})
        tools = bench.folder / "tools.json"
        tools.write_text(tools.read_text().replace("Do it.", summary))
        await bench.load(settings + READ)
        return bench.actions["do-it"].run_fingerprint

    first = await fingerprint("Do it.", description="A name.")
    assert await fingerprint("Get it done.", description="Whose.") == first
    assert await fingerprint("Do it.", description="A name.", maxLength=3) != first
