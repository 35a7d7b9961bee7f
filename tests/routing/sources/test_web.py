import gzip
import json
import logging
import ssl
import tracemalloc
from datetime import UTC, datetime
from ipaddress import ip_address

import pytest
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


@pytest.fixture
def define(bench, service):
    async def define(path="/", keys="", **environment):
        return await bench.define(f'http.url = "{service.url}{path}"\n{keys}', **environment)

    return define


POST = 'http.method = "post"\n'


async def test_values_are_typed_in_the_body_and_encoded_elsewhere(bench, service, define):
    await define(
        "/teams/{name}?v=2&n={count}",
        POST
        + """http.query = { tag = "{tags}", q = "a&b {name}", dry = "{dry}", all = true }
        http.headers = { Authorization = "Bearer ${KEY}", X-Tags = "{tags}" }
        http.body = { count = "{count}", tags = "{tags}", in = [{ dry = "{dry}" }, "#{count}", 1] }
        parameters.name = p{}
        parameters.count = p{type = "integer"}
        parameters.tags = p{type = "set", choices = ["a", "b"]}
        parameters.dry = p{type = "boolean"}""",
        KEY="k-1",
    )
    outcome = await bench.call("é?#", "0", "a,b", "no")
    (request,) = service.requests
    assert request.raw_path == (
        "/teams/%C3%A9%3F%23?v=2&n=0&tag=a&tag=b&q=a%26b%20%C3%A9%3F%23&dry=false&all=true"
    )
    assert request.headers["Authorization"] == "Bearer k-1"
    assert request.headers["X-Tags"] == "a,b"
    assert request.headers["Idempotency-Key"] == outcome.call.id
    body = {"count": 0, "tags": ["a", "b"], "in": [{"dry": False}, "#0", 1]}
    assert json.loads(service.body) == body


async def test_what_is_left_out_takes_its_key_with_it(bench, service, define):
    await define(
        "/?a={x}",
        POST
        + """http.query.b = "{x}"
        http.headers.X-It = "{x}"
        http.body = { a = "{x}", b = ["by {x}"], c = 1 }
        parameters.x = p{optional = true}""",
    )
    await bench.result()
    assert service.requests[0].raw_path == "/"
    assert "X-It" not in service.requests[0].headers
    assert json.loads(service.body) == {"b": [], "c": 1}


@pytest.mark.parametrize("value", ["..", ".", "..;", "a/b", "a\\b", "../admin"])
async def test_a_value_cannot_move_along_the_path(bench, define, value):
    await define("/a/{x}/b", "parameters.x = p{}")
    assert "URL's path" in await bench.question(value)


async def test_a_pattern_can_admit_slashes_but_not_dots(bench, service, define):
    await define("/branches/{x}", "parameters.x = p{pattern = '[a-z./]+'}")
    await bench.result("fix/it")
    assert service.requests[0].raw_path == "/branches/fix%2Fit"
    assert "can't be . or .." in await bench.question("fix/../../it")


@pytest.mark.parametrize(("value", "said"), [("Zoë", "ASCII"), ("a; admin=1", "one part")])
async def test_a_value_that_does_not_fit_a_header_is_asked_about(bench, define, value, said):
    await define("/", 'http.headers.Cookie = "user={x}"\nparameters.x = p{}')
    assert said in await bench.question(f"x={value}")


async def test_a_password_in_the_url_is_sent_as_basic_authentication(bench, service):
    service.answer = lambda request: web.Response(text=request.headers["Authorization"])
    await bench.define('http.url = "${CI}/job"', CI=service.url.replace("//", "//bot:pw@"))
    assert await bench.result() == "Basic (password)"
    assert service.requests[0].headers["Authorization"] == "Basic Ym90OnB3"


ITEMS = {"data": [{"id": 1, "by": {"name": "ada"}, "big": "…"}, {"id": 2}]}


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        ("", ITEMS),
        ('http.pick = "data.id"', [1, 2]),
        (
            'http.pick = "data"\nhttp.fields = ["id", "by.name"]',
            [{"id": 1, "by.name": "ada"}, {"id": 2, "by.name": None}],
        ),
    ],
)
async def test_pick_and_fields_choose_what_is_shown(bench, service, define, keys, shown):
    service.answer = lambda request: web.json_response(ITEMS)
    await define("/", keys)
    assert await bench.result() == shown


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ({"text": '{"data": [{}]}'}, "has no data.id"),
        ({"body": b"x" * 1_000_001}, "is over 1,000,000 bytes"),
        ({"body": b"plain", "headers": {"Content-Encoding": "br"}}, "isn't gzip"),
    ],
)
async def test_an_unreadable_answer_fails_a_read_but_not_a_change(
    bench, service, define, answer, said
):
    service.answer = lambda request: web.Response(**answer)
    await define("/", 'http.pick = "data.id"')
    assert said in await bench.failure()
    await define("/", POST + 'http.pick = "data.id"')
    assert await bench.result() == f"HTTP 200 OK, but the answer {said}."


async def test_a_compressed_answer_is_expanded_only_up_to_the_limit(bench, service, define):
    bodies = [gzip.compress(b"0" * 30_000_000, 1), gzip.compress(b"small")]
    service.answer = lambda _: web.Response(body=bodies.pop(), headers={"Content-Encoding": "gzip"})
    await define()
    assert await bench.result() == "small"
    tracemalloc.start()
    failure = await bench.failure()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "is over" in failure
    assert peak < 10_000_000


async def test_an_empty_answer_has_no_result(bench, service, define):
    service.answer = lambda request: web.Response(status=204)
    await define("/", 'http.method = "DELETE"\nhttp.pick = "id"')
    assert await bench.result() is None


@pytest.mark.parametrize("status", [200, 401])
async def test_a_secret_that_is_echoed_is_masked(bench, service, define, status):
    service.answer = lambda r: web.json_response([{"bad": r.raw_path}, 'a/b"key'], status=status)
    await define("/", 'http.query.key = "${KEY}"', KEY='a/b"key')
    shown = [{"bad": "/?key=${KEY}"}, "${KEY}"]
    if status == 200:
        assert await bench.result() == shown
    else:
        assert await bench.failure() == f"HTTP 401 Unauthorized.\n{json.dumps(shown)}"


def moved(status, place):
    def answer(request):
        if request.path == "/new":
            return web.Response(text=request.method)
        return web.Response(status=status, headers={"Location": place})

    return answer


@pytest.mark.parametrize(("method", "status"), [("GET", 302), ("POST", 308)])
async def test_a_redirect_within_the_origin_is_followed(bench, service, define, method, status):
    service.answer = moved(status, "/new")
    await define("/", f'http.method = "{method}"\n' + "http.body.a = 1" * (method == "POST"))
    assert await bench.result() == method


async def test_a_redirect_to_another_origin_is_not(bench, service, define, start_service):
    other = await start_service()
    service.answer = moved(307, other.url)
    await define()
    assert "redirect isn't followed" in await bench.failure()
    assert not other.requests


async def test_a_redirect_never_repeats_a_change(bench, service, define):
    service.answer = moved(302, "/new")
    await define("/", POST)
    assert "may have taken effect" in await bench.failure()
    assert len(service.requests) == 1


async def test_redirects_in_a_circle_end(bench, service, define):
    service.answer = moved(302, "/")
    await define()
    assert "redirected the request 5 times" in await bench.failure()


async def test_a_request_is_not_sent_again_when_the_connection_is_lost(bench, service, define):
    service.answer = lambda request: request.transport.abort() or web.Response()
    await define("/", POST)
    assert "may have taken effect" in await bench.failure()
    assert len(service.requests) == 1


async def test_a_server_that_is_down_was_sent_nothing(bench, service, define):
    await define()
    await service.stop()
    assert await bench.failure() == "The server couldn't be reached. Nothing was sent."


def self_signed(path):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=test")
    days = [datetime(year, 1, 1, tzinfo=UTC) for year in (2020, 2120)]
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, *days)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    path.write_bytes(certificate.public_bytes(Encoding.PEM) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


async def test_a_private_certificate_is_trusted_only_with_ca_file(bench, start_service):
    secure = await start_service(ssl_context=self_signed(bench.folder / "ca.pem"))
    keys = f'http.url = "{secure.url.replace("http", "https")}"\n'
    await bench.define(keys)
    assert "certificate isn't trusted" in await bench.failure()
    await bench.define(keys + 'http.ca-file = "ca.pem"')
    assert await bench.result() == {}


async def test_only_a_proxy_in_the_settings_is_used(bench, define, start_service, monkeypatch):
    proxy = await start_service()
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    monkeypatch.setenv("NO_PROXY", "")
    await define(HTTP_PROXY=proxy.url)
    await bench.result()
    assert not proxy.requests
    await define("/", 'http.proxy = "${HTTP_PROXY}"', HTTP_PROXY=proxy.url)
    await bench.result()
    assert len(proxy.requests) == 1


async def test_a_call_leaves_no_cookie_and_no_url_in_the_log(bench, service, define, caplog):
    caplog.set_level(logging.DEBUG)
    service.answer = lambda request: web.Response(headers={"Set-Cookie": "session=1"})
    await define("/{x}", "parameters.x = p{}")
    await bench.result("private")
    await bench.result("private")
    assert "Cookie" not in service.requests[1].headers
    assert "private" not in caplog.text


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('url = "http://{x}/"', "scheme, host or port"),
        ('url = "http://127.0.0.1{x}"', "scheme, host or port"),
        ('url = "{x}://127.0.0.1/"', "scheme, host or port"),
        ('url = "${BASE}{x}"', "scheme, host or port"),
        ('url = "127.0.0.1/a"', "should start with http://"),
        ('url = "http://127.0.0.1:port/a"', "should start with http://"),
        ('url = "${BASE}/{x}"', "needs exactly one value"),
        ('url = "${BASE}/?{x}=1"', "query key can't hold"),
        ('url = "${BASE}", headers.Host = "{x}"', "would redirect the request"),
        ('url = "${BASE}", headers."{x}" = "1"', "can't be a header's name"),
        ('url = "${BASE}", headers.Key = "é"', "only printable ASCII"),
        ('url = "${BASE}", headers.Key = "${TYPESAFE_API_KEY}"', "the bot's own secrets"),
        ('url = "${BASE}", body.a = "{x}"', "has no body"),
        ('url = "${BASE}", method = "PUT", body."{x}" = 1', "JSON key can't hold"),
        ('url = "${BASE}", ca-file = "missing.pem"', "should be a PEM file"),
    ],
)
async def test_an_unsafe_or_mistaken_request_stops_the_start(bench, service, keys, said):
    text = f"http = {{ {keys} }}\nparameters.x = p{{optional = true}}"
    assert said in await bench.fault(text, BASE=service.url)


@pytest.mark.parametrize(
    ("keys", "fix"),
    [
        ("""http.body = '{"name": "{x}"}'""", "Write it as a table"),
        (
            'http.body.a = "{x}"\nhttp.headers.content-type = "application/x-www-form-urlencoded"',
            "always sent as JSON",
        ),
        ('http.body.a = "{x}"\nhttp.headers.Authorization = "Bearer $KEY"', "Write ${KEY}"),
    ],
)
async def test_a_request_that_would_not_be_sent_as_meant_is_refused(bench, service, keys, fix):
    head = f'http.url = "{service.url}"\nparameters.x = p{{}}\n{POST}'
    assert fix in await bench.fault(head + keys, KEY="k-1")


async def test_a_base_url_may_end_in_a_slash(bench, service):
    await bench.define('http.url = "${BASE}/flags"', BASE=f"{service.url}/api/")
    await bench.call()
    assert service.requests[0].raw_path == "/api/flags"


@pytest.mark.parametrize(
    ("text", "kind", "keys", "shown"),
    [
        ('{"a": 1}\n{"a": 2}\n', "json", "", [{"a": 1}, {"a": 2}]),
        ('{"a": 1}\n', "x-ndjson", 'http.fields = { Count = "a" }', [{"Count": 1}]),
        ('{"a": 1}\n{"a": 2}', "octet-stream", 'http.pick = "a"', [1, 2]),
        ("2031 done", "json", "", "HTTP 200 OK, but the answer isn't JSON.\n2031 done"),
    ],
)
async def test_an_answer_that_is_not_one_document_is_shown(
    bench, service, define, text, kind, keys, shown
):
    service.answer = lambda request: web.Response(text=text, content_type=f"application/{kind}")
    await define("/", keys)
    assert await bench.result() == shown
