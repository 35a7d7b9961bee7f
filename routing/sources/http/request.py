"""An HTTP request, with each value encoded for its place."""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import quote, unquote, unquote_plus

import httpx

from routing.errors import InvalidValueError, SetupError
from routing.sources import embedding
from routing.sources.scope import Scope
from routing.sources.specs.targets import HttpSpec
from routing.sources.templates import Template, Values, as_text, fill_tree, spread

_encode = partial(quote, safe="")
_ORIGIN_AND_PATH = re.compile(r"https?://[^/?#]+/[^?#]*", re.IGNORECASE)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[ -~]*")
_ROUTING_HEADERS = re.compile(
    r"host|content-length|transfer-encoding|x-forwarded-host|x-http-method-override"
    r"|x-(original|rewrite)-url",
    re.IGNORECASE,
)
# Servers that decode before they route also split at a backslash, and Tomcat reads `..;` as `..`.
_DOTS = re.compile(r"(^|[/\\])\.\.?([/\\;]|$)")
_FORM = "application/x-www-form-urlencoded"


def parse_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise SetupError("a URL should start with http:// or https:// and a host. Correct it.")
    return url


def header_templates(headers: Mapping[str, str], scope: Scope) -> dict[str, Template]:
    templates = {name: scope.template(text) for name, text in headers.items()}
    for name, template in templates.items():
        scope.secrets.check_braces(headers[name])
        if not _HEADER_NAME.fullmatch(name):
            raise SetupError(f"{name!r} can't be a header's name.")
        if not _HEADER_VALUE.fullmatch("x".join(template.texts).strip()):
            raise SetupError(f"header {name} can hold only printable ASCII. Check its variables.")
        if template.names and _ROUTING_HEADERS.fullmatch(name):
            raise SetupError(f"a placeholder in {name} would redirect the request. Write it out.")
    return templates


class RequestTemplate:
    def __init__(self, spec: HttpSpec, scope: Scope) -> None:
        self._scope = scope
        self._method = spec.method
        address, _, query = spec.url.partition("?")
        scope.secrets.check_braces(address)
        self._address = scope.template(address)
        self._check_address()
        self.url = parse_url("x".join(self._address.texts).strip())
        self._query = [self._pair(pair) for pair in query.split("&") if pair]
        self._query += [self._entry(key, as_text(value)) for key, value in spec.query.items()]
        self._headers = self._login(spec) | header_templates(spec.headers, scope)
        if spec.method in ("GET", "HEAD") and (spec.form or spec.body is not None):
            raise SetupError(f'a {spec.method} request has no body. Add method = "POST".')
        self._form = [self._entry(key, as_text(value)) for key, value in spec.form.items()]
        self._body = None if spec.body is None else self._checked_body(spec)

    def build(self, values: Values) -> httpx.Request:
        url = httpx.URL(self._fill_address(values).strip()).copy_with(userinfo=b"")
        query = "&".join(filter(None, [url.query.decode(), self._encoded(self._query, values)]))
        if query:
            url = url.copy_with(query=quote(query, safe="%&=+/:,;@?!$'()*[]").encode())
        filled = {name: _header(template, values) for name, template in self._headers.items()}
        headers = {name: text for name, text in filled.items() if text is not None}
        if not self._form:
            body = fill_tree(self._body, values)
            return httpx.Request(self._method, url, headers=headers, json=body)
        form = self._encoded(self._form, values)
        request = httpx.Request(self._method, url, headers=headers, content=form)
        request.headers["Content-Type"] = _FORM
        return request

    def _encoded(self, pairs: Sequence[Template], values: Values) -> str:
        filled = [
            pair.fill(one, _encode)
            for pair in pairs
            for one in spread(values, self._scope.repeated(pair))
        ]
        return "&".join(filter(None, filled))

    def _checked_body(self, spec: HttpSpec) -> Any:
        if spec.form:
            raise SetupError("give body or form, not both.")
        # Read as a form or as XML, JSON's escapes wouldn't keep a value in its place.
        types = [text for name, text in spec.headers.items() if name.lower() == "content-type"]
        if not all("json" in text.lower() for text in types):
            raise SetupError(
                "a body is always sent as JSON. Remove the Content-Type header, or use form."
            )
        body = self._scope.tree(spec.body)
        if isinstance(body, Template) and not body.alone:
            raise SetupError(
                'body would be sent as one JSON string. Write it as a table: { name = "{name}" }.'
            )
        return body

    def _check_address(self) -> None:
        if self._address.names and not _ORIGIN_AND_PATH.fullmatch(self._address.texts[0]):
            raise SetupError(
                "a placeholder can't be in the URL's scheme, host or port. Start the URL like "
                "https://host/ and write an action for each host."
            )
        for name in self._address.names:
            spec = self._scope.parameters[name]
            if spec.may_vanish or spec.repeats or spec.flag:
                raise SetupError(
                    f"{{{name}}} is in the URL's path, so it needs exactly one value. "
                    "Make it required, give it a default, or move it to query."
                )

    def _fill_address(self, values: Values) -> str:
        for name in self._address.names:
            spec, text = self._scope.parameters[name], as_text(values[name])
            if not text:
                raise InvalidValueError("it is empty")
            if _DOTS.search(text):
                raise InvalidValueError("it can't be . or .. in a URL's path")
            # Many servers decode %2F before they route, so `7/delete` would reach another endpoint.
            if re.search(r"[/\\]", text) and spec.is_free_text:
                raise InvalidValueError("it can't hold a slash, because it goes in a URL's path")
        return self._address.fill(values, _encode) or ""

    def _pair(self, text: str) -> Template:
        pair = self._scope.template(text)
        if pair.names and "=" not in pair.texts[0]:
            raise SetupError("a query key can't hold a placeholder. Write it out.")
        self._scope.repeated(pair)
        decoded = replace(pair, texts=tuple(map(unquote_plus, pair.texts)))
        return replace(pair, check=embedding.in_text(decoded, self._scope.parameters).check)

    def _entry(self, key: str, text: str) -> Template:
        value = embedding.in_text(self._scope.template(text), self._scope.parameters)
        self._scope.repeated(value)
        first, *rest = map(_encode, value.texts)
        name = _encode(self._scope.fixed(key, "a query key"))
        return replace(value, texts=(f"{name}={first}", *rest))

    def _login(self, spec: HttpSpec) -> dict[str, Template]:
        username = self._scope.fixed(spec.username, "username") or self.url.username
        password = self._scope.fixed(spec.password, "password") or self.url.password
        if not (username or password):
            return {}
        token = b64encode(f"{username}:{password}".encode()).decode()
        for secret in (token, unquote(password)):
            self._scope.secrets.hide(secret, "(password)")
        return {"Authorization": Template((f"Basic {token}",), ())}


def _header(template: Template, values: Values) -> str | None:
    def checked(text: str) -> str:
        if not _HEADER_VALUE.fullmatch(text):
            raise InvalidValueError("it can hold only printable ASCII, as it goes in a header")
        if "=" in "".join(template.texts) and re.search(r'[;,"\\]', text):
            raise InvalidValueError("it can't hold ; , \" or \\, as it is one part of a header")
        return text

    filled = template.fill(values, checked)
    return filled and filled.strip()
