import json
import random
import tomllib
from contextlib import suppress

import pytest

from routing.errors import InvalidValueError

TEXT = {"type": "string"}
TEXTS = {"type": "array", "items": TEXT}
URL = ("--url", "https://shop.example.com")


def record(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def json_body(schema, media_type="application/json"):
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


def query(name, schema=TEXT, **more):
    return {"name": name, "in": "query", "schema": schema, **more}


def openapi(operation, method="post", path="/orders", **top):
    paths = {path: {method: {"operationId": "doIt", **operation}}}
    return {"openapi": "3.1.0", "paths": paths, **top}


def swagger(operation, method="post", path="/orders", **top):
    paths = {path: {method: {"operationId": "doIt", **operation}}}
    return {"swagger": "2.0", "paths": paths, **top}


@pytest.fixture
def imported(sayso_import):
    def tables(document, *arguments):
        code, out, err = sayso_import(document, "--all", *(arguments or URL))
        assert code == 0, err
        return tomllib.loads(out)

    return tables


@pytest.fixture
def send(sayso_import, bench, service, load_as_reads):
    """Imports the one operation, calls it, and gives the request that arrived."""

    async def call(document, *values, **environment):
        code, out, err = sayso_import(document, "doIt", "--url", service.url)
        assert code == 0, err
        await load_as_reads(out, **environment)
        await bench.result(*values)
        return service.requests[-1]

    return call


def test_an_operation_becomes_a_few_lines(sayso_import):
    order = {"name": "id", "in": "path", "type": "integer", "description": "The order."}
    operation = {"summary": "Show an order.", "parameters": [order]}
    document = swagger(operation, "get", "/orders/{id}", basePath="/v1/")
    assert sayso_import(document, "do-it", *URL)[1].endswith(
        """[actions.do-it]
description = "Show an order."
effect = "read"
http = { service = "shop", url = "/orders/{id}" }
parameters.id = { description = "The order.", type = "integer" }
"""
    )


@pytest.mark.parametrize("method", ["head", "post", "put", "patch", "delete"])
async def test_only_get_is_taken_to_be_harmless(sayso_import, bench, method):
    await bench.load(sayso_import(openapi({}, method), "--all", *URL)[1])
    assert bench.actions["do-it"].effect == "destructive"


def taking(*inputs):
    """A document with an operation for each list of parameters."""
    paths = {
        f"/{n}": {"post": {"operationId": f"op{n}", "parameters": each}}
        for n, each in enumerate(inputs)
    }
    return {"openapi": "3.0.3", "paths": paths}


async def test_a_repeated_parameter_is_written_once(sayso_import, load_as_reads, bench, service):
    owner = query("owner", required=True, description="The owner.")
    document = taking([owner], [owner], [owner | {"description": "The new owner."}])
    out = sayso_import(document, "--all", "--url", service.url)[1]
    assert out.count("The owner.") == 1
    assert len(out.partition("[actions.op0]")[2].partition("\n\n")[0].splitlines()) == 3
    await load_as_reads(out.replace('description = "The owner."', 'value = "acme"'))
    for name in bench.actions:
        await bench.result(action=name)
    assert [request.query["owner"] for request in service.requests] == ["acme"] * 3


async def test_an_operation_takes_the_same_alone_and_among_others(sayso_import, bench):
    schemas = [
        *(TEXT, TEXTS, TEXT | {"default": "a"}, TEXT | {"pattern": "^a$"}, {"enum": ["a"]}),
        *({"type": "integer"}, {"type": "integer", "maximum": 3}),
    ]

    async def taken(document, *names):
        await bench.load(sayso_import(document, *names, *URL)[1])
        return [
            (p.name, p.kind, p.required, p.default, admitted(p))
            for p in bench.actions["op2"].parameters
        ]

    def admitted(parameter):
        found = []
        for value in ("a", "b", 3, 4):
            with suppress(InvalidValueError):
                found.append(parameter.load(value))
        return found

    ways = [
        query("x", schema, required=required) for schema in schemas for required in (True, False)
    ]
    for own in ways:
        alone = await taken(taking([], [], [own]), "op2")
        for common in random.Random(str(own)).sample(ways, 5):
            assert await taken(taking([common], [common], [own]), "--all") == alone


def test_names_are_fit_and_unique(imported):
    ids = ["getHTTPStatus", "listIDs", "repos/list-tags", "help", "2fa", "a_b", "aB", "", "x" * 99]
    paths = {f"/p{n}/{{id}}": {"get": {"operationId": id}} for n, id in enumerate(ids)}
    assert list(imported({"openapi": "3.0.3", "paths": paths})["actions"]) == [
        *("get-http-status", "list-ids", "repos-list-tags", "get-help", "get-2fa", "a-b", "a-b-2"),
        *("get-p7-id", "x" * 64),
    ]


async def test_openapi_values_reach_their_places(send, service):
    parameters = [
        {"$ref": "#/components/parameters/shop"},
        query("page[size]", {"type": "integer", "default": 20}),
        query("tag", TEXTS),
        query("fields", TEXTS, explode=False),
        query("filter", record(state=TEXT), style="deepObject"),
        query("paging", record(after=TEXT)),
        {"name": "X-Tenant", "in": "header", "required": True, "schema": TEXT},
    ]
    line = record(["sku"], sku=TEXT, count={"type": "integer"}, id=TEXT | {"readOnly": True})
    order = {
        "allOf": [
            record(["lines"], lines={"type": "array", "items": line}),
            record(gift=record(to=TEXT)),
        ]
    }
    shop = {"name": "shop-id", "in": "path", "schema": TEXT}
    document = openapi(
        {"parameters": parameters, **json_body(order)},
        path="/shops/{shop-id}/orders",
        servers=[{"url": "https://other.example/{v}", "variables": {"v": {"default": "v2"}}}],
        components={"parameters": {"shop": shop}},
    )
    values = ["shop-id=a b", "X-Tenant=t", "sku=s", "count=2", "tag=x,y", "fields=f,g"]
    request = await send(document, *values, "state=open", "after=z")
    assert request.path == "/v2/shops/a b/orders"
    assert sorted(request.query.items()) == [
        *(("after", "z"), ("fields", "f,g"), ("filter[state]", "open"), ("page[size]", "20")),
        *(("tag", "x"), ("tag", "y")),
    ]
    assert request.headers["X-Tenant"] == "t"
    assert json.loads(service.body) == {"lines": [{"sku": "s", "count": 2}]}


async def test_swagger_values_reach_their_places(send, service):
    parameters = [
        {"name": "ids", "in": "query", "type": "array", "items": {"type": "integer"}},
        {"name": "tag", "in": "query", "collectionFormat": "multi", **TEXTS},
        {"name": "order", "in": "body", "schema": {"$ref": "#/definitions/order"}},
    ]
    order = record(["labels"], labels={"type": "object", "additionalProperties": TEXT})
    document = swagger({"parameters": parameters}, definitions={"order": order})
    request = await send(document, "ids=1,2", "tag=x,y", "labels=env=prod")
    assert list(request.query.items()) == [("ids", "1,2"), ("tag", "x"), ("tag", "y")]
    assert json.loads(service.body) == {"labels": {"env": "prod"}}


@pytest.mark.parametrize(
    "document",
    [
        swagger({"parameters": [{"name": "to", "in": "formData", "type": "string"}]}),
        openapi(json_body(record(to=TEXT), "application/x-www-form-urlencoded")),
    ],
)
async def test_a_form_is_sent_as_one(send, service, document):
    await send(document, "to=a&b")
    assert service.body == b"to=a%26b"


async def test_a_patch_sends_only_what_was_asked(send, service):
    fields = record(name=TEXT, private={"type": "boolean", "default": False})
    await send(openapi(json_body(fields), "patch"), "name=new")
    assert json.loads(service.body) == {"name": "new"}


async def test_a_json_patch_has_the_standards_shape(send, service):
    document = openapi(json_body({"type": "object"}, "application/json-patch+json"), "patch")
    request = await send(document, "replace", "/spec/image", "value=app:2")
    assert request.content_type == "application/json-patch+json"
    assert json.loads(service.body) == [{"op": "replace", "path": "/spec/image", "value": "app:2"}]


async def test_a_body_of_which_nothing_is_said_can_be_empty(send, service):
    await send(openapi(json_body({"type": "object"})))
    assert json.loads(service.body) == {}


def test_unquoted_yaml_members_stay_as_written(imported):
    document = b"""swagger: 2.0
paths:
  /lights:
    get:
      parameters:
        - {name: to, in: query, type: string, default: no, required: yes,
           enum: [on, no, true, 2027-01-02, 1.10, 7]}"""
    keys = imported(document)["actions"]["get-lights"]["parameters"]["to"]
    assert (keys["choices"], keys["default"]) == (
        ["on", "no", "true", "2027-01-02", "1.10", "7"],
        "no",
    )


def test_required_inputs_always_come_and_the_rest_are_named(sayso_import):
    parameters = [query(f"q{n}", required=n == 22) for n in range(23)]
    out = sayso_import(openapi({"parameters": parameters}), "--all", *URL)[1]
    names = list(tomllib.loads(out)["actions"]["do-it"]["parameters"])
    assert names == ["q22", *(f"q{n}" for n in range(19))]
    assert "# Left out: q19, q20, q21." in out


@pytest.mark.parametrize(
    ("scheme", "sent"),
    [
        ({"type": "http", "scheme": "Bearer"}, {"Authorization": "Bearer token"}),
        ({"type": "oauth2"}, {"Authorization": "Bearer token"}),
        ({"type": "http", "scheme": "basic"}, {"Authorization": "Basic YTpi"}),
        ({"type": "apiKey", "in": "header", "name": "Authorization"}, {"Authorization": "whole"}),
        ({"type": "apiKey", "in": "header", "name": "X-Key"}, {"X-Key": "token"}),
        ({"type": "apiKey", "in": "cookie", "name": "sid"}, {"Cookie": "sid=token"}),
        ({"type": "apiKey", "in": "query", "name": "key"}, {"key": "token"}),
    ],
)
async def test_the_security_scheme_becomes_a_variable(send, scheme, sent):
    components = {"securitySchemes": {"AWS_SECRET": scheme}}
    document = openapi({}, security=[{"AWS_SECRET": []}], components=components)
    request = await send(
        document,
        SHOP_TOKEN="token",
        SHOP_USERNAME="a",
        SHOP_PASSWORD="b",
        SHOP_AUTHORIZATION="whole",
    )
    assert sent.items() <= {**request.headers, **request.query}.items()


@pytest.mark.parametrize(
    ("arguments", "name", "url"),
    [
        (("--url", "https://api.pay.example.com/"), "pay", "https://api.pay.example.com/v1"),
        (("--url", "http://127.0.0.1:81/v1"), "shop", "http://127.0.0.1:81/v1"),
        (("--url", "${TILL_URL}"), "till", "${TILL_URL}/v1"),
        (("--url", "http://localhost/in", "--name", "own"), "own", "http://localhost/in/v1"),
    ],
)
def test_the_service_comes_from_the_command_line(imported, arguments, name, url):
    document = swagger({}, host="other.example", basePath="/v1")
    assert imported(document, *arguments)["services"] == {name: {"url": url}}


LOOP = {"$ref": "#/components/schemas/loop"}
FAN = {f"f{n}": {"allOf": [{"$ref": f"#/components/schemas/f{n + 1}"}] * 30} for n in range(6)}


@pytest.mark.parametrize(
    ("operation", "reason"),
    [
        (json_body({"$ref": "other.json#/order"}), "outside the document"),
        ({"parameters": [{"$ref": "#/nowhere"}]}, "the document lacks"),
        ({"parameters": [LOOP]}, "form a circle"),
        (json_body({"$ref": "#/components/schemas/tree"}), "is required, and is no text"),
        (json_body({"$ref": "#/components/schemas/f0"}), "too large to read"),
        (json_body(record(file=TEXT), "multipart/form-data"), "takes multipart/form-data"),
        (json_body(record(f"p{n}" for n in range(21))), "more than 20 parameters"),
        ({"parameters": [{"name": "Host", "in": "header", "required": True}]}, "won't set"),
        ({"servers": [{"url": "https://uploads.example"}]}, "another address"),
        ({"security": [{"certificate": []}]}, "needs a login other than"),
    ],
)
def test_what_cannot_be_imported_is_listed_with_its_reason(sayso_import, operation, reason):
    tree = record(["child"], child={"$ref": "#/components/schemas/tree"})
    components = {
        "schemas": {"loop": LOOP, "tree": tree, **FAN, "f6": TEXT},
        "securitySchemes": {"certificate": {"type": "mutualTLS"}},
    }
    document = openapi(operation, components=components, servers=[{"url": "/"}])
    document["paths"]["/fine"] = {"get": {}}
    listed = sayso_import(document)[1].splitlines()
    assert [line.split()[0] for line in listed] == ["do-it", "get-fine"]
    assert reason in listed[0]
    code, out, err = sayso_import(document, "--all", *URL)
    assert (code, list(tomllib.loads(out)["actions"])) == (0, ["get-fine"])
    assert "# Not imported: do-it:" in out
    assert reason in err
    assert sayso_import(document, "doIt", *URL)[:2] == (1, "")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("doIt",), "Give --url"),
        (URL, "Name the operations"),
        (("doIts", *URL), "Did you mean do-it?"),
        (("--all", "--url", "shop.example.com"), "--url should be like"),
        (("--all", *URL, "--name", "slack-bot"), "the bot's own secret"),
    ],
)
def test_a_mistaken_command_names_the_fix(sayso_import, arguments, said):
    code, out, err = sayso_import(openapi({}), *arguments)
    assert (code, out) == (2, "")
    assert said in err
