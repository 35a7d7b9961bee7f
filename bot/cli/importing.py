"""`sayso import`: the operations of an API's document, listed or as settings."""

import sys
from collections.abc import Sequence

from bot.secrets import own_variables
from routing.errors import SetupError
from routing.schemas.reader import Schema, SchemaReader, UnaskableError
from routing.sources.openapi import document, services, writing
from routing.sources.openapi.actions import ImportedAction, import_operation
from routing.sources.openapi.operations import Operation, operations, select
from routing.text import clip, visible

_NAME_COLUMN = 48


def run(
    source: str, asked: Sequence[str], *, everything: bool, url: str | None, name: str | None
) -> int:
    try:
        if asked and everything:
            raise SetupError("Name operations or give --all, not both.")
        if not asked and not everything:
            return _list(source, url)
        if url is None:
            raise SetupError(
                "Give --url, the service's address. It isn't taken from the document, because "
                "your credentials will be sent there."
            )
        return _import(
            source, asked, url, services.service_name(name, url, source, own_variables())
        )
    except SetupError as error:
        _tell(str(error))
        return 2


def _list(source: str, url: str | None) -> int:
    if url:
        raise SetupError("Name the operations to import, or give --all. Without --url, it lists.")
    spec = document.read(source)
    found, unread = operations(spec)
    imported, refused = _try(spec, found)
    width = min(max((len(each.name) for each in found), default=0), _NAME_COLUMN)
    lines = []
    for each in found:
        about = each.description
        if each.name in refused:
            about = f"CAN'T BE IMPORTED: {refused[each.name]}"
        lines.append(f"{each.name:{width}}  {each.method:6}  {clip(each.path, 200)}  {about}")
    lines += [f"{clip(path, 200)}  CAN'T BE IMPORTED: {why}" for path, why in unread.items()]
    _print("".join(f"{_one_line(line)}\n" for line in lines))
    _tell(f"{len(imported)} of {len(found)} operations can be imported.")
    return 0


def _import(source: str, asked: Sequence[str], url: str, name: str) -> int:
    spec = document.read(source)
    url = services.base_url(spec, url)
    found, unread = operations(spec)
    if asked:
        found, unread = select(found, asked), {}
    imported, refused = _try(spec, found)
    refused |= unread
    if imported:
        _print(writing.settings(imported, refused, name=name, url=url))
    for what, why in refused.items():
        _tell(f"Not imported: {what}: {why}")
    _tell(f"Imported {len(imported)} of {len(found)} operations.")
    return 1 if not imported or (asked and refused) else 0


def _try(spec: Schema, found: Sequence[Operation]) -> tuple[list[ImportedAction], dict[str, str]]:
    reader = SchemaReader(spec)
    imported, refused = [], {}
    for operation in found:
        try:
            imported.append(import_operation(spec, reader, operation))
        except UnaskableError as error:
            refused[operation.name] = str(error)
    return imported, refused


def _one_line(text: str) -> str:
    return visible(text.replace("\n", " "))


def _print(text: str) -> None:
    # TOML is UTF-8, whatever the terminal is.
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def _tell(text: str) -> None:
    print(_one_line(text), file=sys.stderr)
