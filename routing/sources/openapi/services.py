"""Where an operation's request goes, and how it logs in.

The host and the names of variables come from the command line, never from the document.
"""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote, urlsplit

from routing.errors import SetupError
from routing.schemas.reader import Schema, SchemaReader, UnaskableError, listed, table
from routing.sources.openapi.inputs import PLACEHOLDER
from routing.sources.openapi.operations import Operation, as_name

_TOKEN = re.compile(r"[\w.-]{1,100}", re.ASCII)
_ROUTING = re.compile(
    r"host|connection|content-length|transfer-encoding|forwarded|x-forwarded-.*"
    r"|x-(http-)?method(-override)?|x-(original|rewrite)-url",
    re.IGNORECASE,
)
_NAMELESS = {"api", "www", "openapi", "swagger", "spec", "docs", "json", "yaml", "yml", "localhost"}


@dataclass(frozen=True, order=True)
class Credential:
    rank: int
    """Lower is better: a token before a password, and a header before a query."""
    place: str
    key: str
    prefix: str
    suffix: str
    """The end of the variable's name."""


BEARER = Credential(0, "headers", "Authorization", "Bearer ", "TOKEN")
BASIC = Credential(2, "headers", "Authorization", "Basic ", "PASSWORD")


def is_header(name: str) -> bool:
    """Whether a document may have this header set: it can't send the request elsewhere."""
    return bool(_TOKEN.fullmatch(name)) and not _ROUTING.fullmatch(name)


def service_name(given: str | None, url: str, source: str, own_variables: list[str]) -> str:
    """As given, or else from the service's host, or else from the document's file name."""
    if given is None:
        host = re.sub(r"^\w+://([^/]*@)?|[:/].*", "", url)
        candidates = [*host.split(".")[:-1], PurePosixPath(source.partition("?")[0]).name]
        if url.startswith("${"):
            candidates.insert(0, url[2:].partition("}")[0].removesuffix("_URL"))
        given = next(filter(None, map(_telling, candidates)), "api")
    if not re.fullmatch(r"[a-z][a-z0-9-]{0,40}", given):
        raise SetupError("--name should be a short name of lower-case letters, digits and hyphens.")
    if variable(given, BEARER) in own_variables:
        raise SetupError(f"{variable(given, BEARER)} is the bot's own secret. Give another --name.")
    return given


def _telling(text: str) -> str:
    words = [word for word in as_name(text).split("-") if word not in _NAMELESS]
    return "-".join(word for word in words if not re.match(r"v?[0-9]", word))[:40]


def variable(service: str, credential: Credential) -> str:
    return f"{service.upper().replace('-', '_')}_{credential.suffix}"


def literal_path(text: str) -> str:
    """Part of a path, encoded so that none of it is read as a placeholder or a variable."""
    encoded = quote(text, safe="/:@!$&'()*+,;=%", errors="replace")
    return re.sub(r"\$(?![a-z])", "%24", encoded)


def climbs(path: str) -> bool:
    return bool(re.search(r"(^|/|%2f|%5c)(\.|%2e){1,2}($|/|;|%2f|%5c)", path, re.IGNORECASE))


def base_url(document: Schema, url: str) -> str:
    """The user's address, with the document's base path unless it ends in that already."""
    if not re.fullmatch(r"(https?://[^/?#\s]|\$\{\w+\})[^?#\s]*", url):
        raise SetupError("--url should be like https://host/path or '${NAME}', with no query.")
    try:
        base = urlsplit(declared_url(document)).path
    except ValueError:
        base = ""
    base = literal_path(f"/{base.strip('/')}").rstrip("/")
    url = url.rstrip("/")
    if url.endswith(base) or "%7B" in base or climbs(base):
        return url
    return url + base


def declared_url(owner: Schema) -> str:
    """Where the document, or one of its operations, says that it is served."""
    if "swagger" in owner:
        return f"//{owner.get('host', '')}/{str(owner.get('basePath', '')).lstrip('/')}"[:500]
    server = table(next(iter(listed(owner.get("servers"))), None))
    variables = table(server.get("variables"))

    def default(mark: re.Match[str]) -> str:
        return str(table(variables.get(mark[1])).get("default", mark[0]))[:500]

    return PLACEHOLDER.sub(default, str(server.get("url", ""))[:500])[:500]


def check_server(document: Schema, operation: Operation) -> None:
    own = declared_url(operation.definition) or declared_url(operation.shared)
    common = declared_url(document)
    if own and common and own.rstrip("/") != common.rstrip("/"):
        raise UnaskableError("it is served at another address than the rest.")


def credentials(
    document: Schema, reader: SchemaReader, operation: Operation
) -> tuple[Credential, ...]:
    """The best of the ways to log in that the operation accepts."""
    schemes = table(table(document.get("components")).get("securitySchemes"))
    schemes = schemes or table(document.get("securityDefinitions"))
    ways = []
    accepted = listed(operation.definition.get("security", document.get("security")))
    for names in map(table, accepted[:50]):
        reader.spend(len(names))
        way = [_credential(reader.follow(schemes.get(name))) for name in names]
        known = sorted({credential for credential in way if credential})
        if way and all(way) and len({(each.place, each.key) for each in known}) == len(known) < 5:
            ways.append(tuple(known))
    if not ways and accepted and all(accepted) and schemes:
        raise UnaskableError("it needs a login other than a token, an API key or a password.")
    return min(ways, key=lambda way: (len(way), way[0].rank), default=())


def _credential(scheme: Schema) -> Credential | None:
    kind: Any = scheme.get("type")
    if kind == "http":
        kind = str(scheme.get("scheme")).lower()
    if kind in ("bearer", "oauth2", "openIdConnect"):
        return BEARER
    if kind == "basic":
        return BASIC
    name = scheme.get("name")
    if kind != "apiKey" or not isinstance(name, str) or not is_header(name):
        return None
    match scheme.get("in"):
        case "header" if name.lower() == "authorization":
            return Credential(1, "headers", "Authorization", "", "AUTHORIZATION")
        case "header":
            return Credential(3, "headers", name, "", "TOKEN")
        case "cookie":
            return Credential(4, "headers", "Cookie", f"{name}=", "TOKEN")
        case "query":
            return Credential(5, "query", name, "", "TOKEN")
    return None
