"""Bodies as Alertmanager sends them, and a way to post one."""

import json

import aiohttp

SECRET = "an-alert-secret-0123456789"
BEARER = {"Authorization": f"Bearer {SECRET}"}


def firing(name="HighLatency", *, since="2026-01-05T10:00:00.123456789Z", summary="", **labels):
    return {
        "status": "firing",
        "labels": {"alertname": name, **labels},
        "annotations": {"summary": summary} if summary else {},
        "startsAt": since,
        "endsAt": "0001-01-01T00:00:00Z",
        "generatorURL": "http://prometheus.example.com:9090/graph?g0.expr=up+%3D%3D+0",
    }


def resolved(alert, at="2026-01-05T10:30:00Z"):
    return alert | {"status": "resolved", "endsAt": at}


def body(*alerts):
    return json.dumps({"version": "4", "receiver": "sayso", "alerts": alerts}).encode()


async def post(port, data, headers=BEARER, source="prometheus"):
    """The answer's status and text."""
    url = f"http://127.0.0.1:{port}/alerts/{source}"
    async with aiohttp.request("POST", url, data=data, headers=headers) as response:
        return response.status, await response.text()
