import asyncio
import json

import pytest
from aiohttp import web

from routing.errors import SetupError
from routing.sources.openapi import document
from routing.sources.openapi.document import parse, read

YAML = "openapi: 3.0.0\ninfo:\n  title: Café\n  description: |\n    a\n    b\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_document_is_read_as_editors_save_it(encoding, newline):
    meant = {"openapi": "3.0.0", "info": {"title": "Café", "description": "a\nb\n"}}
    for text in (YAML, json.dumps(meant, indent="\t", ensure_ascii=False)):
        assert parse(text.replace("\n", newline).encode(encoding)) == meant


def test_yaml_reads_as_its_writer_meant():
    found = parse(b"200: [on, no, 2027-01-02, 12:30, 010, =, '7', 7, 1.5, true, null]\ntrue: ~")
    words = ["on", "no", "2027-01-02", "12:30", "010", "=", "7"]
    assert found == {"200": [*words, 7, 1.5, True, None], "true": None}


def test_anchors_and_merge_keys_are_followed():
    found = parse(b"a: &a {x: 1, y: 1}\nb: &b {x: 2, z: 2}\nc: {y: 3, <<: [*a, *b]}")
    assert found["c"] == {"x": 1, "y": 3, "z": 2}


def test_a_tag_builds_nothing():
    assert parse(b"a: !!python/object/apply:os.getcwd []") == {"a": []}


def test_half_a_character_is_replaced():
    assert parse(rb'{"a": "\ud800 \ud83d\ude00 \\ud800"}') == {"a": "\ufffd 😀 \\ud800"}


DOUBLING = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (DOUBLING.encode(), "aliases add over"),
        (b"a: &a [*a]", "before the end of its anchor"),
        (b"[" * 100_000, "nest"),
        (b'{"a":' * 100_000, "nest"),
        (b"a: [1\nb: 2", "neither JSON nor YAML.*line 2"),
        (b'{"a": 1', "neither JSON nor YAML.*line 1"),
        (b"a: caf\xe9", "isn't UTF-8"),
        (b"", "no OpenAPI 3 or Swagger 2.0"),
        (b"swagger: '1.2'", "no OpenAPI 3 or Swagger 2.0"),
    ],
    ids=range(9),
)
def test_a_bad_document_is_refused_with_its_cause(tmp_path, content, said):
    (tmp_path / "spec").write_bytes(content)
    with pytest.raises(SetupError, match=said):
        read(str(tmp_path / "spec"))


async def test_an_address_is_fetched_up_to_the_bound_and_not_redirected(service, monkeypatch):
    service.answer = lambda request: web.Response(text=YAML)
    assert (await asyncio.to_thread(read, service.url))["openapi"] == "3.0.0"
    monkeypatch.setattr(document, "MOST_BYTES", 10)
    with pytest.raises(SetupError, match="over 10 bytes"):
        await asyncio.to_thread(read, service.url)
    service.answer = lambda request: web.Response(status=302, headers={"Location": "/login"})
    with pytest.raises(SetupError, match="redirects to /login"):
        await asyncio.to_thread(read, service.url)
    assert len(service.requests) == 3
