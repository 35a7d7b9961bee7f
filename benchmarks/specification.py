"""A large OpenAPI document, made from a catalog."""

import random

from benchmarks.catalogs import CHATTER

_METHODS = {"read": "get", "write": "post", "destructive": "put"}
_RECORDS, _FIELDS = 400, 44
"""As in real documents, most of the bytes describe answers."""


def specification(actions):
    chance = random.Random(0)
    paths = {}
    for number, action in enumerate(actions):
        paths[f"/{action['name']}"] = {_METHODS[action["effect"]]: _operation(action, number)}
    return {
        "openapi": "3.0.3",
        "info": {"title": "Generated", "version": "1"},
        "paths": paths,
        "components": {"schemas": {f"Record{n}": _record(chance) for n in range(_RECORDS)}},
    }


def _operation(action, number):
    parameters = action["parameters"]
    answer = {"description": "The record.", **_as_json(_reference(number % _RECORDS))}
    operation = {
        "operationId": action["name"],
        "summary": action["description"],
        "responses": {"200": answer},
    }
    if action["effect"] == "read":
        operation["parameters"] = [
            {"name": p["name"], "in": "query", "required": p["required"], "schema": _schema(p)}
            for p in parameters
        ]
    elif parameters:
        body = {"type": "object", "properties": {p["name"]: _schema(p) for p in parameters}}
        if required := [p["name"] for p in parameters if p["required"]]:
            body["required"] = required
        operation["requestBody"] = {"required": True, **_as_json(body)}
    return operation


def _schema(parameter):
    schema = {"type": parameter["type"]}
    if parameter["type"] in {"enum", "set"}:
        schema = {"type": "string", "enum": list(parameter["choices"])}
    if parameter["type"] == "set":
        schema = {"type": "array", "items": schema, "uniqueItems": True}
    return schema | {"description": parameter["description"]}


def _record(chance):
    fields = {"parent": _reference(chance.randrange(_RECORDS))}
    for number in range(_FIELDS):
        kind = chance.choice(["string", "integer", "boolean"])
        fields[f"field_{number}"] = {"type": kind, "description": chance.choice(CHATTER)}
    return {"type": "object", "properties": fields}


def _reference(number):
    return {"$ref": f"#/components/schemas/Record{number}"}


def _as_json(schema):
    return {"content": {"application/json": {"schema": schema}}}
