"""The catalog that the settings describe."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from types import ModuleType

from bot.config import Config
from bot.plugins import load_module
from bot.policy import check_names
from bot.secrets import secrets_of
from bot.stand_ins import stand_ins
from routing.actions.catalog import Catalog, build_catalog
from routing.actions.python import PythonSource, functions_in
from routing.actions.workers import Workers
from routing.errors import SetupError
from routing.masking import Masker
from routing.sources.building import SourcedActions
from routing.sources.opening import open_sources
from routing.sources.specs.actions import ActionSpec
from routing.sources.specs.sharing import SharedSpecs


@dataclass(frozen=True)
class LoadedActions:
    catalog: Catalog
    workers: Workers
    masker: Masker = field(default_factory=Masker)
    sourced: SourcedActions = field(default_factory=SourcedActions)


@asynccontextmanager
async def open_actions(config: Config) -> AsyncIterator[LoadedActions]:
    settings, workers = config.settings, Workers(own_loop=True)
    secrets = secrets_of(config)
    shared = SharedSpecs(settings.services, settings.parameters, settings.logins)
    source = PythonSource(workers, shared.logins)
    references = [name for name in settings.routing.actions if not name.endswith(".toml")]
    modules = [load_module(reference, config.folder) for reference in references]
    functions = dict.fromkeys(function for module in modules for function in functions_in(module))
    written = [source.action(function) for function in functions]
    for action in written:
        own = settings.actions.get(action.name)
        keys = own.model_fields_set.intersection(ActionSpec.model_fields) if own else ()
        if keys:
            raise SetupError(
                f"Action {action.name} is a Python function, so its {min(keys)} comes from its "
                f"code. Remove that key from [actions.{action.name}]."
            )
    sources = open_sources(
        settings.actions, settings.mcp, folder=config.folder, secrets=secrets, shared=shared
    )
    async with sources as sourced:
        actions = [*written, *sourced.actions]
        catalog = build_catalog([*actions, *stand_ins(settings, actions, sourced)])
        for name in set(settings.routing.allowed_actions).intersection(sourced.skipped):
            raise SetupError(f"Action {name} can't be used: {sourced.skipped[name]}")
        try:
            check_names(settings, catalog)
        except SetupError as error:
            empty = [_holds_none(module) for module in modules if not any(functions_in(module))]
            raise SetupError("\n".join([str(error), *empty])) from None
        try:
            yield LoadedActions(catalog, workers, secrets, sourced)
        finally:
            await workers.close()


def _holds_none(module: ModuleType) -> str:
    return (
        f"{getattr(module, '__file__', None) or module.__name__} has no top-level function with "
        "@action(...). In routing.actions, list each file that has one."
    )
