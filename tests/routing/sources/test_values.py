"""Lists, labels, fixed values, the requester and the time, as a server receives them."""

import json
import time
from datetime import datetime

import pytest
from aiohttp import web

LOGINS = '\n[logins.git]\n"cli:ada" = "lovelace"\n"cli:bob" = "rob"'


@pytest.fixture
def post(bench, service):
    async def post(keys, **environment):
        head = f'http.url = "{service.url}/"\nhttp.method = "POST"\n'
        return await bench.define(head + keys, **environment)

    return post


@pytest.mark.parametrize(
    ("keys", "typed", "sent"),
    [
        ('type = "list"', "bug,ui", ["bug", "ui"]),
        ('type = "list", items = "integer"', "3,4", [3, 4]),
        ('type = "list", join = "|"', "a,b", "a|b"),
        ('type = "list", pairs = true', "env=prod,q=a=b", {"env": "prod", "q": "a=b"}),
        ("multiline = true, pattern = '.+'", "one\n\ttwo", "one\n\ttwo"),
        ('type = "number"', "1180000000000000001", 1180000000000000001),
        ('choices = [{ label = "backend", value = 3 }]', "Backend", 3),
        ('type = "set", choices = [{ label = "a", value = 3 }]', "a", [3]),
        ('choices = ["production"], aliases.live = "production"', "live", "production"),
    ],
)
async def test_a_value_arrives_in_the_form_that_the_api_needs(
    bench, service, post, keys, typed, sent
):
    await post(f'http.body.x = "{{x}}"\nparameters.x = p{{{keys}}}')
    await bench.result(f"x={typed}")
    assert json.loads(service.body) == {"x": sent}


@pytest.mark.parametrize(
    ("keys", "typed", "said"),
    [
        ("", "one\ntwo", "on one line"),
        ("type = 'list', pattern = '[a-z]+'", "a,7", "look like"),
        ('type = "list", join = "|"', "a|b", "goes between the items"),
        ('type = "list", pairs = true', "env", "name=value"),
        ('type = "list", pairs = true', "a=1,a=2", "one name twice"),
    ],
)
async def test_a_value_that_does_not_fit_is_asked_about(bench, post, keys, typed, said):
    await post(f'http.body.x = "{{x}}"\nparameters.x = p{{{keys}}}')
    assert said in await bench.question(f"x={typed}")


async def test_each_item_of_a_list_is_guarded_as_an_argument(bench):
    await bench.define('command = ["printf", "<%s>", "{x}"]\nparameters.x = p{type = "list"}')
    assert await bench.result("a,b") == "<a><b>"
    assert "can't start with -" in await bench.question("x=a,-rf")


async def test_a_form_is_encoded_as_a_query_is(bench, service, post):
    await post("""http.form = { text = "{x}", tag = "{y}", none = "{z}" }
        parameters = { x = p{}, y = p{type = "list"}, z = p{optional = true} }""")
    await bench.result("x=a&b=c", "y=1,2")
    assert service.body == b"text=a%26b%3Dc&tag=1&tag=2"
    assert service.requests[0].content_type == "application/x-www-form-urlencoded"


async def test_a_table_whose_values_are_all_left_out_is_left_out(bench, service, post):
    await post('http.body = { by.name = "{x}", all = {} }\nparameters.x = p{optional = true}')
    await bench.result()
    assert json.loads(service.body) == {"all": {}}


async def test_a_fixed_value_is_sent_and_never_asked_for(bench, service, post):
    action = await post("""http.body = { org = "{org}", note = "{note}" }
        parameters = { org.value = 7, note.value = "For {x}", x = p{} }""")
    assert [each.name for each in action.parameters] == ["x"]
    await bench.result("us")
    assert json.loads(service.body) == {"org": 7, "note": "For us"}


async def test_the_requester_and_a_named_person_are_sent_by_their_logins(bench, service, post):
    keys = """http.headers.Sudo = "{requester.git}"
        http.body = { by = "{requester}", to = "{who.git}", text = "{a.b}" }
        parameters.who = p{type = "user"}"""
    await post(keys + LOGINS)
    await bench.result("@bob")
    assert service.requests[0].headers["Sudo"] == "lovelace"
    assert json.loads(service.body) == {"by": "cli:ada", "to": "rob", "text": "{a.b}"}
    assert "[logins.git] has no entry" in await bench.question("@eve")


async def test_nothing_is_sent_for_a_requester_with_no_login(bench, service, post):
    await post('http.headers.Sudo = "{requester.git}"\n[logins.git]\n"cli:bob" = "rob"')
    assert "[logins.git]" in (await bench.call()).reason
    assert not service.requests


async def test_now_is_read_once_when_the_call_runs(bench, service, post):
    await post("""http.body = ["{now}", "{now + length}", "{now-1h:unix}"]
        parameters.length = p{type = "duration"}""")
    before = int(time.time())
    await bench.result("90m")
    start, end, earlier = json.loads(service.body)
    now = datetime.fromisoformat(start).timestamp()
    assert start.endswith("Z") and before <= now <= time.time()
    assert (datetime.fromisoformat(end).timestamp(), earlier) == (now + 5400, now - 3600)
    assert "too long" in await bench.question("9999999 days")


async def test_a_parameter_called_now_is_still_a_parameter(bench):
    await bench.define('command = ["echo", "{now}"]\nparameters.now = p{}')
    assert await bench.result("later") == "later"


async def test_labelled_choices_can_depend_on_other_labelled_choices(bench, service):
    lists = {
        "/teams": [{"id": 3, "name": "back/end"}, {"id": 4, "name": "web"}],
        "/teams/3/keys": [{"id": "k1", "name": "ci"}],
        "/teams/4/keys": [{"id": "k2", "name": "cdn"}],
    }
    service.answer = lambda request: web.json_response(lists[request.path])
    labelled = 'p{choices = { http = { service = "s", url = "%s" }, label = "name", value = "id" }}'
    action = await bench.define(f"""command = ["echo", "{{key}}"]
        [services.s]
        url = "{service.url}"
        [parameters]
        key = {labelled % "/teams/{team}/keys"}
        team = {labelled % "/teams"}""")
    assert [each.name for each in action.parameters] == ["team", "key"]
    outcome = await bench.call("team=back/end", "key=ci")
    assert (outcome.call.arguments, outcome.result) == ({"team": "back/end", "key": "ci"}, "k1")
    assert await bench.result("team=4", "key=cdn") == "k2"
    assert "there is no" in await bench.question("team=web", "key=k1")


async def test_a_command_labels_its_values_in_columns_and_a_default_is_a_label(bench):
    choices = r"""{ command = ["printf", '1\tbug\n2\tui\n'], label = "[1]", value = "[0]" }"""
    await bench.define(f"""command = ["echo", "{{x}}"]
        parameters.x = p{{type = "list", default = ["ui"], choices = {choices}}}""")
    assert await bench.result("bug,ui") == "1 2"
    assert await bench.result() == "2"


@pytest.mark.parametrize(
    ("argument", "parameters", "said"),
    [
        ("{requester.gti}", "", "needs a table [logins.gti]"),
        ("{now+x}", "x = p{}", "type duration"),
        ("{x}", "x = p{secret = true}", "Pass it under environment"),
        ("{x}", 'x.value = "${KEY}"', "Pass it under environment"),
        ("{x}", 'x.value = "{x}"', "fixed too"),
        ("select {x}", 'x.value = "{y}", y = p{}', "inside a script"),
        ("{x}", 'x = p{choices = ["a"], aliases.b = "c"}', "none of its choices"),
        ("{x}", 'x = p{choices.command = ["ls", "{requester}"]}', "can't name the requester"),
        (
            "{x}",
            'x = p{choices.command = ["ls", "{y}"]}, y = p{choices.command = ["ls", "{x}"]}',
            "depend on each other",
        ),
    ],
)
async def test_a_mistaken_value_stops_the_start(bench, argument, parameters, said):
    keys = f'command = ["echo", "{argument}"]\nparameters = {{ {parameters} }}'
    assert said in await bench.fault(keys + LOGINS, KEY="k")


SILENCES = [
    {"id": 1, "name": "disk", "status": {"state": "expired"}, "teams": ["db"]},
    {"id": 2, "name": "disk", "status": {"state": "active"}, "teams": ["db", "web"]},
    {"id": 3, "name": "cpu", "status": {"state": "pending"}, "teams": []},
    {"id": 4, "name": "odd"},
]


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ('status.state = ["active", "pending"]', [2, 3]),
        ('"status.state" = "expired"', [1]),
        ('teams = "db", id = [2, 3]', [2]),
        ('name = "none"', []),
    ],
)
async def test_where_keeps_the_entries_that_meet_every_condition(bench, service, where, ids):
    service.answer = lambda request: web.json_response(SILENCES)
    await bench.define(
        f'http = {{ url = "{service.url}", where = {{ {where} }}, fields = ["id"] }}'
    )
    assert await bench.result() == [{"id": id} for id in ids]


async def test_where_says_when_there_are_no_records_to_test(bench, service):
    service.answer = lambda request: web.json_response(SILENCES)
    await bench.define(f'http = {{ url = "{service.url}", pick = "name", where.id = 1 }}')
    assert "needs a list of records" in await bench.failure()


async def test_a_filtered_entry_is_no_choice_and_takes_no_label(bench, service):
    service.answer = lambda request: web.json_response(SILENCES)
    await bench.define(f"""command = ["echo", "{{silence}}"]
        [actions.do-it.parameters.silence]
        description = "The silence."
        choices.http = {{ url = "{service.url}", where.status.state = "active" }}
        choices.label = "name"
        choices.value = "id" """)
    assert await bench.result("disk") == "2"
    assert "no silence" in await bench.question("1")


@pytest.mark.parametrize(
    ("keys", "typed", "sent"),
    [('type = "integer"', "ui", 4), ('type = "list", items = "integer"', "bug,ui", [3, 4])],
)
async def test_a_whole_number_can_be_chosen_by_its_label(bench, service, post, keys, typed, sent):
    listing = 'command = ["printf", "bug\\t3\\nui\\t4"], label = "[0]", value = "[1]"'
    await post(f'http.body.x = "{{x}}"\nparameters.x = p{{{keys}, choices = {{ {listing} }}}}')
    await bench.result(typed)
    assert json.loads(service.body) == {"x": sent}


@pytest.mark.parametrize(("value", "said"), [("1 or 1", "couldn't be looked up"), (10, "no x")])
async def test_only_a_number_in_range_passes_as_one(bench, service, value, said):
    service.answer = lambda request: web.json_response([{"name": "odd", "id": value}])
    listing = f'http.url = "{service.url}", label = "name", value = "id"'
    await bench.define(f"""command = ["echo", "id = {{x}}"]
        parameters.x = p{{type = "integer", maximum = 9, choices = {{ {listing} }}}}""")
    assert said in await bench.question("odd")
