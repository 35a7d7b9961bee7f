"""The silences of Alertmanager's API v2, and a small document of them. Run it with a port."""

import sys
import uuid
from datetime import UTC, datetime

from aiohttp import web

DOCUMENT = """
swagger: "2.0"
basePath: /api/v2/
paths:
  /silences:
    get:
      operationId: getSilences
      description: List silences
      parameters:
        - {in: query, name: filter, type: array, items: {type: string}, collectionFormat: multi}
    post:
      operationId: postSilences
      description: Create a silence, or change one
      parameters:
        - {in: body, name: silence, required: true, schema: {$ref: "#/definitions/new"}}
  /silence/{silenceID}:
    delete:
      operationId: deleteSilence
      description: Delete one silence
      parameters:
        - {in: path, name: silenceID, type: string, required: true, description: The silence}
definitions:
  new:
    required: [matchers, startsAt, endsAt, createdBy, comment]
    properties:
      id: &text {type: string}
      startsAt: &time {type: string, format: date-time}
      endsAt: *time
      createdBy: *text
      comment: *text
      matchers:
        type: array
        minItems: 1
        items:
          required: [name, value, isRegex]
          properties:
            name: *text
            value: *text
            isRegex: {type: boolean}
            isEqual: {type: boolean, default: true}
"""
silences = {}


def is_valid(silence):
    try:
        start, end = (datetime.fromisoformat(silence[key]) for key in ("startsAt", "endsAt"))
        texts = [silence["createdBy"], silence["comment"]]
        texts += [matcher[key] for matcher in silence["matchers"] for key in ("name", "value")]
        flags = [matcher["isRegex"] for matcher in silence["matchers"]]
        is_timely = end > max(start, datetime.now(UTC))
    except (KeyError, TypeError, ValueError):
        return False
    return is_timely and {*map(type, texts)} == {str} and {*map(type, flags)} == {bool}


async def list_silences(request):
    return web.json_response(list(silences.values()))


async def create(request):
    silence, id = await request.json(), str(uuid.uuid4())
    if not is_valid(silence):
        raise web.HTTPUnprocessableEntity
    silences[id] = silence | {"id": id, "status": {"state": "active"}}
    return web.json_response({"silenceID": id})


async def expire(request):
    if request.match_info["id"] not in silences:
        raise web.HTTPNotFound
    silences[request.match_info["id"]]["status"] = {"state": "expired"}
    return web.Response()


if __name__ == "__main__":
    app = web.Application()
    app.router.add_get("/api/v2/silences", list_silences)
    app.router.add_post("/api/v2/silences", create)
    app.router.add_delete("/api/v2/silence/{id}", expire)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]))
