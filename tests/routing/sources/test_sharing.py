import pytest

URL = "http://127.0.0.1:1"


async def test_a_service_gives_its_address_login_headers_and_query(bench, service):
    await bench.define(
        """http = { service = "git", url = "/repos?page=2", headers.x-team = "own" }
        [services.git]
        url = "${URL}/api/"
        username = "bot"
        password = "${PASSWORD}"
        headers = { X-Team = "shared", X-Other = "1" }
        query.v = 3""",
        URL=service.url,
        PASSWORD="p@/:",
    )
    await bench.result()
    (request,) = service.requests
    assert request.raw_path == "/api/repos?page=2&v=3"
    assert request.headers.getall("X-Team") == ["own"]
    assert request.headers["X-Other"] == "1"
    assert request.headers["Authorization"] == "Basic Ym90OnBALzo="


async def test_moving_what_is_repeated_to_one_place_keeps_stored_calls(bench):
    spelt_out = await bench.define(
        f'http = {{ url = "{URL}/a/{{x}}", headers.Key = "k" }}\nparameters.x = p{{}}'
    )
    shared = await bench.define(f"""http = {{ service = "s", url = "/a/{{x}}" }}
        [services.s]
        url = "{URL}"
        headers.Key = "k"
        [parameters]
        x = p{{}}""")
    assert shared.fingerprint == spelt_out.fingerprint


async def test_a_shared_parameter_comes_with_its_placeholder_and_can_be_adjusted(bench):
    action = await bench.define("""command = ["echo", "{count}", "{region}", "{place}", "{id}"]
        parameters.place.default = "staging"
        parameters.id = p{type = "integer", default = 1}
        [parameters]
        count = p{type = "integer", default = 5}
        region = p{}
        place = p{choices = ["staging", "production"]}
        id = p{type = "enum", choices = ["a"]}
        unused = p{}""")
    assert [each.name for each in action.parameters] == ["region", "count", "place", "id"]
    assert await bench.result("eu") == "5 eu staging 1"
    assert "one of staging, production" in await bench.question("eu", "place=moon")


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('service = "gti", url = "/a"', "no [services.gti]. Did you mean git?"),
        ('service = "git", url = ".example.com/a"', "Start it with /"),
    ],
)
async def test_a_mistaken_service_stops_the_start(bench, keys, said):
    assert said in await bench.fault(f'http = {{ {keys} }}\n[services.git]\nurl = "{URL}"')


async def test_a_services_parameters_are_for_its_own_actions(bench, service):
    def action(name):
        return f"""[actions.{name}]
            description = "Do it."
            effect = "read"
            http = {{ service = "{name}", url = "/{{owner}}/{{count}}" }}
            [services.{name}]
            url = "{service.url}"
            """

    await bench.load(f"""{action("ours")}
        parameters.owner.value = "acme"
        parameters.count.default = 2
        {action("theirs")}
        [parameters]
        owner.description = "The owner."
        count = {{ description = "How many.", type = "integer", default = 1, maximum = 5 }}""")
    await bench.result(action="ours")
    await bench.result("other", action="theirs")
    assert [request.path for request in service.requests] == ["/acme/2", "/other/1"]
    assert "5" in await bench.question("6", action="ours")
