"""The commands and their options. Each imports what it needs when it runs, so `--help` is quick."""

import os
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

if TYPE_CHECKING:
    from bot.cli.session import Handler

app = App(
    name="sayso",
    help="Say what you want; only allowlisted, typed actions can run.",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    exit_on_error=False,
)
ConfigFile = Annotated[Path | None, Parameter(help="The settings file; ./sayso.toml by default.")]
AsJson = Annotated[bool, Parameter(help="Print JSON.")]


def run_command(command: "Handler", config: Path | None, **options: bool) -> int:
    from bot.cli import session

    return session.run(command, config, **options)


@app.command
def chat(*, config: ConfigFile = None) -> int:
    """Talk to the bot in the terminal."""
    from bot.cli import requests

    return run_command(requests.chat, config)


@app.command
def serve(*, config: ConfigFile = None) -> int:
    """Run the bot in Slack and Discord."""
    # Until it takes events there is nothing to finish, and loading may be stuck in a thread.
    before = signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    try:
        from bot.serve import serve

        return run_command(lambda session: serve(session.config), config, serving=True)
    finally:
        signal.signal(signal.SIGTERM, before)


@app.command
def ask(*text: str, dry_run: bool = False, json: AsJson = False, config: ConfigFile = None) -> int:
    """Make one request in plain language.

    Parameters
    ----------
    text
        What you want.
    dry_run
        Say what would happen, and do nothing.
    """
    from bot.cli import requests

    return run_command(lambda s: requests.ask(s, " ".join(text), dry_run), config, as_json=json)


@app.command
def run(action: str, /, *values: str, json: AsJson = False, config: ConfigFile = None) -> int:
    """Run an action by name, without the model.

    Parameters
    ----------
    action
        The action's name.
    values
        Its values, in order or as NAME=VALUE.
    """
    from bot.cli import requests

    return run_command(lambda s: requests.run(s, action, values), config, as_json=json)


@app.command
def pending(*, json: AsJson = False, config: ConfigFile = None) -> int:
    """List everyone's held calls."""
    from bot.cli import listings

    return run_command(listings.pending, config, as_json=json)


@app.command
def confirm(id: str, /, *, json: AsJson = False, config: ConfigFile = None) -> int:
    """Confirm a held call of your own, and run it."""
    from bot.cli import requests

    return run_command(lambda s: requests.confirm(s, id), config, as_json=json)


@app.command
def reject(id: str, /, *, json: AsJson = False, config: ConfigFile = None) -> int:
    """Reject anyone's held call."""
    from bot.cli import controls

    return run_command(lambda s: controls.reject(s, id), config, as_json=json)


@app.command
def schedules(*, cancel: str | None = None, json: AsJson = False, config: ConfigFile = None) -> int:
    """List everyone's schedules.

    Parameters
    ----------
    cancel
        Cancel the schedule with this id instead.
    """
    from bot.cli import controls, listings

    if cancel:
        return run_command(lambda s: controls.cancel(s, cancel), config, as_json=json)
    return run_command(listings.schedules, config, as_json=json)


@app.command
def pause(action: str | None = None, /, *, json: AsJson = False, config: ConfigFile = None) -> int:
    """Stop one action, or all, from starting on any replica."""
    from bot.cli import controls

    return run_command(lambda s: controls.pause(s, action), config, as_json=json)


@app.command
def resume(action: str | None = None, /, *, json: AsJson = False, config: ConfigFile = None) -> int:
    """Lift the pause of one action, or every pause."""
    from bot.cli import controls

    return run_command(lambda s: controls.resume(s, action), config, as_json=json)


@app.command
def revoke(principal: str, /, *, json: AsJson = False, config: ConfigFile = None) -> int:
    """End a principal's held calls and schedules."""
    from bot.cli import controls

    return run_command(lambda s: controls.revoke(s, principal), config, as_json=json)


@app.command
def audit(
    *,
    principal: str | None = None,
    action: str | None = None,
    outcome: str | None = None,
    request: str | None = None,
    channel: str | None = None,
    since: str | None = None,
    until: str | None = None,
    limit: int | None = None,
    arguments: bool = False,
    json: AsJson = False,
    config: ConfigFile = None,
) -> int:
    """Show who did what, newest first, as a table or JSON Lines.

    Parameters
    ----------
    principal
        Only this requester's entries.
    action
        Only this action's.
    outcome
        Only entries such as started, finished or refused.
    request
        Only this request id's.
    channel
        Only what was asked in this channel, such as slack:C123.
    since
        From this long ago (2h, 7d), or this date or time.
    until
        Up to this long ago, or this date or time.
    limit
        At most this many; 0 for all. A table shows 50 by default, and JSON all.
    arguments
        Open and show the arguments of calls that change things.
    """
    from bot.cli import auditing
    from routing.interpretation.exact import canonical

    equal = {
        "principal": principal,
        "action": action and canonical(action),
        "outcome": outcome,
        "request": request,
        "channel": channel,
    }
    if limit is None:
        limit = 0 if json else 50
    query = auditing.Query(equal, since, until, limit, arguments)
    return run_command(lambda s: auditing.show(s, query), config, as_json=json)


@app.command
def metrics(*, json: AsJson = False, config: ConfigFile = None) -> int:
    """Show the bot's counters, added up over all of its processes."""
    from bot.cli import listings

    return run_command(listings.metrics, config, as_json=json)


@app.command
def actions(*, json: AsJson = False, config: ConfigFile = None) -> int:
    """List the actions, their effects, and who may run each."""
    from bot.cli import listings

    return run_command(listings.actions, config, as_json=json)


@app.command
def check(*, config: ConfigFile = None) -> int:
    """Verify the settings, actions, Redis, the classifier, tokens and scopes."""
    from bot.cli.checking import check

    return run_command(check, config)


@app.command
def alert(source: str, body: Path | None = None, /, *, config: ConfigFile = None) -> int:
    """Show the cards that an alert source makes of a saved body. Nothing is posted or run.

    Parameters
    ----------
    source
        The NAME in [alerts.NAME].
    body
        A file with a webhook's JSON; the source's sample by default.
    """
    from bot.cli import alerting

    return run_command(lambda s: alerting.preview(s, source, body), config)


@app.command(name="take-over")
def take_over(*, config: ConfigFile = None) -> int:
    """Make this bot the owner of its Redis namespace, with all that is stored there."""
    from bot.cli import controls

    return run_command(controls.take_over, config)


@app.command(name="eval")
def evaluate(
    suite: Path,
    /,
    *,
    predictions: Path | None = None,
    json: AsJson = False,
    config: ConfigFile = None,
) -> int:
    """Measure routing on labelled cases. Nothing runs.

    Parameters
    ----------
    suite
        A folder with cases.jsonl, or that file. Without a catalog.json beside it, your own actions.
    predictions
        Write here what `ask --dry-run --json` gives for each case, one a line.
    """
    from bot.cli import evaluating

    return run_command(lambda s: evaluating.run(s, suite, predictions), config, as_json=json)


@app.command
def init(folder: Path = Path(), /) -> int:
    """Start a bot in a folder: settings, an action, a test and .env. Overwrites nothing."""
    from bot.cli.scaffold import init

    return init(folder)


@app.command(name="import")
def import_api(
    spec: str,
    /,
    *operations: str,
    url: str | None = None,
    all: bool = False,
    name: str | None = None,
) -> int:
    """List the operations of an OpenAPI or Swagger document, or print some as settings.

    Parameters
    ----------
    spec
        The document, as a file or an address; JSON or YAML.
    operations
        Those to import, by their listed names or their operationIds.
    url
        The service's address. The document's base path is added to it.
    all
        Import every operation that can be.
    name
        The service's name, which also starts the names of its variables.
    """
    from bot.cli import importing

    return importing.run(spec, operations, everything=all, url=url, name=name)
