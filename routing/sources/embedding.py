"""A value inside a longer text, which a program or server may read as a path, script or query."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from routing.errors import InvalidValueError, SetupError
from routing.sources.specs.parameters import ParameterSpec
from routing.sources.templates import Template

Specs = Mapping[str, ParameterSpec]

_KEY = re.compile(r"(?:[\w.-]+=)?")
_KEY_UNDER_A_DOMAIN = re.compile(r"[\w-]+(?:\.[\w-]+)+/[\w.-]+=")
"""As in a Kubernetes annotation."""
_NAME_OR_PATH = re.compile(r"[\w.@+/:=,~%#-]*")
_NAME = re.compile(r"[\w.@+/ -]*")
_COMPARISON = re.compile(r"\w +[=!<>~]{1,2} *$")
_TERM = re.compile(r"\w[=!<>~]{1,2}$|\b(?i:in) ?\($")
"""May be a query's term, or only prose such as `version={x}`."""
_NARROW_IT = "Give the parameter choices, or a pattern such as '[a-z0-9.-]+'"


def in_argument(template: Template, specs: Specs, *, known_script: bool = False) -> Template:
    """Whatever the program, an argument is one value, a name or path, or else a script."""
    if not template.names or (_is_whole(template) and not known_script):
        return template
    if _is_whole(template, _KEY_UNDER_A_DOMAIN) and not known_script:
        return in_text(template, specs)
    if _is_name_or_path(template) and not known_script:
        return replace(template, check=partial(_check_path, template, specs))
    for name in template.names:
        if specs[name].is_text and _is_whole(template):
            raise SetupError(
                f"{{{name}}} would be the whole script. Write the script out, or give the "
                "parameter a list of choices."
            )
        if specs[name].is_free_text:
            raise SetupError(
                f"{{{name}}} is inside a script or other longer text, where its value could be "
                f"run as code. {_NARROW_IT}. Or pass it as an argument of its own, as in "
                f'["sh", "-c", \'echo "$1"\', "sh", "{{{name}}}"], or under environment.'
            )
    return replace(template, check=partial(_check_script, template, specs, known_script))


def in_variable(template: Template, specs: Specs) -> Template:
    if _is_name_or_path(template) and "/" in "".join(template.texts):
        return in_argument(template, specs)
    return in_text(template, specs)


def in_text(template: Template, specs: Specs) -> Template:
    """Text for a server is as often prose as a query, so only a query's own marks count."""
    if not template.names or template.alone:
        return template
    for at, name in enumerate(template.names):
        compared = _COMPARISON.search(template.texts[at]) and not _quotes_around(template, at)
        if compared and specs[name].is_free_text:
            raise SetupError(
                f"{{{name}}} is inside a query, which its value could change. {_NARROW_IT}."
            )
    return replace(template, check=partial(_check_text, template, specs))


def _is_whole(template: Template, key: re.Pattern[str] = _KEY) -> bool:
    """`{x}`, `--name={x}` or `NAME={x}`."""
    return bool(key.fullmatch(template.texts[0])) and not any(template.texts[1:])


def _is_name_or_path(template: Template) -> bool:
    return bool(_NAME_OR_PATH.fullmatch("".join(template.texts)))


def _check_path(template: Template, specs: Specs, filled: Sequence[str]) -> None:
    typed = []
    for at, (name, value) in enumerate(zip(template.names, filled, strict=True)):
        spec = specs[name]
        if spec.is_free_text and value != spec.default:
            _check_name(template, at, value)
        typed.append(value if spec.is_text else "x")
    if _climbs(template.around(typed)) > _climbs(template.around(["x"] * len(typed))):
        raise InvalidValueError("it can't be . or .., as it is part of a path")


def _climbs(path: str) -> int:
    return sum(part in (".", "..") for part in re.split(r"[/\\=:]", path))


def _check_name(template: Template, at: int, value: str) -> None:
    before = "".join(template.texts[: at + 1]).replace("://", "")
    after = "".join(template.texts[at + 1 :])
    if not _NAME.fullmatch(value) or (" " in value and "/" not in before + after):
        raise InvalidValueError(
            "it is part of a name or path, so it can hold only letters, digits and . _ - @ +"
        )
    if "/" in value and not (_may_go_deeper(template, at) and all(value.split("/"))):
        raise InvalidValueError("it can't hold that slash, as it is one part of a name or path")


def _may_go_deeper(template: Template, at: int) -> bool:
    """The last part of a path may, and so may a name that ends there: `HEAD:{x}`, `{x}..main`."""
    _, in_url, before = "".join(template.texts[: at + 1]).rpartition("://")
    after = "".join(template.texts[at + 1 :])
    if "/" in after:
        return False
    # Elsewhere a slash could end a host's name early, as in `{x}.example.com`.
    return "/" in before or (not in_url and (not after or after.startswith(("..", ":"))))


def _check_script(
    template: Template, specs: Specs, known_script: bool, filled: Sequence[str]
) -> None:
    _check_quotes(template, specs, filled)
    for at, (name, value) in enumerate(zip(template.names, filled, strict=True)):
        spec = specs[name]
        if not spec.is_text:
            continue
        _check_stays_in_path(template, at, value)
        # Whoever can name a branch can put anything in a live list, and `.+` narrows nothing.
        if known_script or not spec.pattern:
            words = value.replace(" ", "") if _quotes_around(template, at) else value
            if not re.fullmatch(r"(?!-)[\w.@+/:,=%-]*", words):
                raise InvalidValueError("it goes inside a script, so it must be a plain name")


def _check_text(template: Template, specs: Specs, filled: Sequence[str]) -> None:
    _check_quotes(template, specs, filled)
    for at, (name, value) in enumerate(zip(template.names, filled, strict=True)):
        if specs[name].is_text:
            _check_stays_in_path(template, at, value)
        is_term = _TERM.search(template.texts[at]) and " " in "".join(template.texts)
        is_free = specs[name].is_free_text and not _quotes_around(template, at)
        if is_term and is_free and not re.fullmatch(r"[\w.@+/:,%-]*", value):
            raise InvalidValueError("it may be read as part of a query, so it must be one word")


def _check_stays_in_path(template: Template, at: int, value: str) -> None:
    """In a longer text, a path is a word with a slash or a file's extension."""
    before = re.split(r"[\s'\"]", "x".join(template.texts[: at + 1]))[-1]
    after = re.split(r"[\s'\"]", "x".join(template.texts[at + 1 :]))[0]
    if "/" not in before + after and not re.match(r"\.\w", after):
        return
    if _climbs(value):
        raise InvalidValueError("it can't be . or .., as it is part of a path")
    if value.startswith("/") and not before:
        raise InvalidValueError("it can't start with a slash, as it is part of a path")


def _check_quotes(template: Template, specs: Specs, filled: Sequence[str]) -> None:
    for at, (name, value) in enumerate(zip(template.names, filled, strict=True)):
        quotes = _quotes_around(template, at)
        if quotes and specs[name].is_text and not set(value).isdisjoint(quotes + "\\"):
            raise InvalidValueError(f"it goes between quotes, so it can't hold {quotes} or \\")


def _quotes_around(template: Template, at: int) -> str:
    """The kinds of quote that are both before and after a placeholder. An apostrophe is none."""
    texts = [re.sub(r"(?<=\w)'(?=\w)", "", text) for text in template.texts]
    before, after = "".join(texts[: at + 1]), "".join(texts[at + 1 :])
    return "".join(quote for quote in "'\"`" if quote in before and quote in after)
