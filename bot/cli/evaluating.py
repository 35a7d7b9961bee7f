"""`sayso eval`."""

import json
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from rich.console import Console
from rich.progress import Progress

from bot.actions import open_actions
from bot.classifiers import make_classifier
from bot.cli.session import Session
from bot.evaluation.measures import Result, by_kind, measures
from bot.evaluation.run import check_cases, evaluate
from bot.evaluation.suite import cases_file, load_cases, load_catalog
from bot.evaluation.summary import summary, thresholds
from bot.policy import policy_from
from routing.errors import SetupError
from routing.metrics import Metrics
from routing.report import plain


async def run(session: Session, suite: Path, predictions: Path | None) -> None:
    config = session.config
    path = cases_file(suite)
    cases = load_cases(path)
    policy = policy_from(config.settings)
    async with AsyncExitStack() as stack:
        if (declared := path.with_name("catalog.json")).exists():
            catalog = load_catalog(declared)
            # The settings' rules for particular actions are about other actions than these.
            policy = replace(policy, by_action={}, confirm_actions=frozenset())
            policy = replace(policy, allowed_actions=frozenset(catalog))
        else:
            catalog = dict((await stack.enter_async_context(open_actions(config))).catalog)
        check_cases(cases, catalog, policy.allowed_actions)
        file = stack.enter_context(_create(predictions, path, declared)) if predictions else None
        classifier = make_classifier(config, Metrics())
        stack.push_async_callback(classifier.close)
        await classifier.warm([a for a in catalog.values() if a.name in policy.allowed_actions])
        running = evaluate(cases, catalog, policy, classifier, config.settings.routing.strategy)
        results = await _collect(running, len(cases), file)
    if session.as_json:
        shares = {name: share.value for name, share in measures(results).items()}
        kinds = {kind: share.value for kind, share in by_kind(results).items()}
        levels = thresholds(results)
        session.emit(
            {"cases": len(results), "measures": shares, "kinds": kinds, "thresholds": levels}
        )
    else:
        session.console.print(*summary(results))


def _create(path: Path, *suite: Path) -> TextIO:
    if any(path.exists() and own.exists() and path.samefile(own) for own in suite):
        raise SetupError(f"{path} is part of the suite. Write the predictions elsewhere.")
    try:
        return path.open("w", encoding="utf-8")
    except OSError as error:
        raise SetupError(f"Can't write {path}: {error.strerror}.") from None


async def _collect(running: AsyncIterator[Result], total: int, file: TextIO | None) -> list[Result]:
    results = []
    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("Routing", total=total)
        async for result in running:
            results.append(result)
            if file:
                print(json.dumps(plain(result.prediction)), file=file)
            progress.advance(task)
    return results
