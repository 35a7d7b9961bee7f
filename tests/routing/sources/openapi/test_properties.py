"""Whatever a document says stays text: no placeholder, no variable and no key of ours."""

import copy
import itertools
import json
import random
import tomllib
from contextlib import suppress

from routing.schemas.reader import SchemaReader, UnaskableError
from routing.sources.openapi.actions import import_operation
from routing.sources.openapi.operations import operations
from routing.sources.openapi.services import base_url
from routing.sources.openapi.writing import settings

PIECES = [
    *("{", "}", "$", "\\", '"', "'", "\n", "\r", "#", ".", "..", "/", "?", "=", " ", "[", "]"),
    *("a", "id", "7", "é", "\x7f", "\u202e", "\ud800", "%2e", "@", "$PRIVATE", "{{a}}"),
    *("${PRIVATE}", "{a}", "{requester}", "{now}", "{now+a}", "{requester.x}", "value", "command"),
    *('\neffect = "read"\n', '\n[actions.x]\ncommand = ["id"]\n', "\n[routing]\n"),
]
PARAMETER_KEYS = {
    *("description", "type", "default", "optional", "choices", "pattern", "max-length"),
    *("minimum", "maximum", "items", "pairs", "join", "multiline", "secret"),
}
ENVIRONMENT = {"PRIVATE": "private-value"} | {
    f"SHOP_{name}": "granted" for name in ("TOKEN", "AUTHORIZATION")
}


def hostile(rng):
    """A document with odd text wherever text can be; and the key of its body's one field."""

    def text():
        return "".join(rng.choices(PIECES, k=rng.randint(1, 4)))

    def schema():
        said = {"description": text(), "default": text(), "enum": [text()], "pattern": text()}
        return {"type": "string", text(): text(), **dict(rng.sample(list(said.items()), 2))}

    key = text()
    body = {"required": [key], "properties": {key: {"type": "integer", "description": text()}}}
    parameters = [{"name": text(), "in": "query", "schema": schema()} for _ in range(3)]
    operation = {
        "operationId": text(),
        "summary": text(),
        "parameters": [*parameters, {"name": text(), "in": "header", "schema": schema()}],
        "requestBody": {"content": {"application/json": {"schema": body}}},
    }
    scheme = {"type": "apiKey", "in": "header", "name": rng.choice(["X-Key"] * 9 + [text()])}
    login = text()
    document = {
        "openapi": "3.0.0",
        "info": {"title": text()},
        "servers": [{"url": f"https://other.example/{text()}"}],
        "security": [{login: []}],
        "components": {"securitySchemes": {login: scheme}},
        "paths": {f"/{text()}": {"post": operation}},
    }
    return document, key


def check_keys(tables):
    assert tables.keys() == {"services", "actions"}
    [action] = tables["actions"].values()
    assert action.keys() <= {"description", "http", "parameters"}
    assert action["http"].keys() <= {"service", "method", "url", "query", "headers", "body", "form"}
    assert all(keys.keys() <= PARAMETER_KEYS for keys in action.get("parameters", {}).values())


async def test_a_documents_text_arrives_as_text(sayso_import, bench, service, load_as_reads):
    rng, sent = random.Random(17), 0
    for _ in range(100):
        document, key = hostile(rng)
        code, out, _ = sayso_import(document, "--all", "--url", f"{service.url}/base")
        if code:
            continue
        check_keys(tomllib.loads(out))
        await load_as_reads(out, **ENVIRONMENT)
        [action] = bench.actions.values()
        values = [f"{each.name}=7" for each in action.parameters if each.required]
        await bench.result(*values, action=action.name)
        request = service.requests[-1]
        assert json.loads(service.body) == {key.replace("\ud800", "\ufffd"): 7}
        assert request.raw_path.startswith("/base/")
        seen = f"{request.url} {request.headers} {request.query}"
        assert "private-value" not in seen
        assert "cli:ada" not in seen
        sent += 1
    assert sent > 60


JUNK = [
    None,
    True,
    0,
    -1.5,
    1e999,
    "",
    "x",
    [],
    [[]],
    [{}],
    {},
    {"$ref": "#"},
    {"$ref": 1},
    10**400,
]
WELL_FORMED = {
    "openapi": "3.0.0",
    "servers": [{"url": "/{v}", "variables": {"v": {"default": "v1"}}}],
    "security": [{"key": []}],
    "components": {"securitySchemes": {"key": {"type": "apiKey", "in": "query", "name": "key"}}},
    "paths": {
        "/orders/{id}": {
            "parameters": [
                {"name": "id", "in": "path", "type": "integer", "minimum": 1, "maximum": 9},
                {
                    "name": "q",
                    "in": "query",
                    "style": "form",
                    "schema": {"type": "string", "pattern": "a", "maxLength": 3, "default": "a"},
                },
            ],
            "put": {
                "operationId": "doIt",
                "summary": "Do it.",
                "requestBody": {
                    "content": {
                        "application/json": {
                            "schema": {
                                "allOf": [
                                    {
                                        "required": ["a"],
                                        "properties": {
                                            "a": {
                                                "type": "array",
                                                "minItems": 1,
                                                "items": {"enum": ["x"]},
                                                "default": ["x"],
                                            }
                                        },
                                    },
                                    {
                                        "properties": {
                                            "b": {
                                                "oneOf": [
                                                    {
                                                        "type": "string",
                                                        "format": "date",
                                                        "default": "2031-05-04",
                                                    }
                                                ]
                                            },
                                            "c": {
                                                "type": "array",
                                                "items": {"type": "string"},
                                                "default": ["c"],
                                            },
                                            "d": {
                                                "type": "number",
                                                "default": 1,
                                                "exclusiveMaximum": 2,
                                            },
                                        }
                                    },
                                ]
                            }
                        }
                    }
                },
            },
        }
    },
}


def places(node):
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from places(node[key])


async def test_a_malformed_document_is_refused_or_gives_settings_that_load(bench):
    document, outputs = copy.deepcopy(WELL_FORMED), set()
    for (node, key), junk in itertools.product(list(places(document)), JUNK):
        node[key], before = junk, node[key]
        url = base_url(document, "http://127.0.0.1")
        for operation in operations(document)[0]:
            with suppress(UnaskableError):
                imported = import_operation(document, SchemaReader(document), operation)
                outputs.add(settings([imported], {}, name="shop", url=url))
        node[key] = before
    assert len(outputs) > 40
    for out in outputs:
        check_keys(tomllib.loads(out))
        await bench.load(out, **ENVIRONMENT)
