"""The deployment board."""

from datetime import UTC, datetime, time, timedelta
from time import sleep
from typing import Annotated, Literal

from pydantic import Field

from bot.demo.data import Record, row, table
from routing import Choices, Context, action


def service_names() -> list[str]:
    with table("services") as services:
        return [key.partition(" ")[0] for key in services]


Service = Annotated[str, Choices(service_names), Field(description="The service's name.")]
Environment = Annotated[Literal["staging", "production"], Field(description="The environment.")]


def _update(service: str, environment: str, **changes: object) -> Record:
    with row("services", f"{service} in {environment}") as deployed:
        deployed.update(changes)
    return deployed


@action(effect="read", examples=["how is {service} doing?"])
def service_status(service: Service) -> list[Record]:
    """Show a service's version, replicas and state in each environment."""
    with table("services") as services:
        return [{"service": k, **v} for k, v in services.items() if k.startswith(f"{service} ")]


@action(effect="write", exclusive=True, examples=["ship {service} {version} to {environment}"])
def deploy_service(
    context: Context, service: Service, version: str, environment: Environment
) -> str:
    """Deploy a version of a service.

    Args:
        version: The version or tag to deploy.
    """
    before = _update(service, environment)
    for replica in range(1, min(before["replicas"], 5) + 1):
        context.progress(f"Updating replica {replica} of {before['replicas']}")
        sleep(1)
    _update(service, environment, version=version, previous=before["version"])
    return f"{service} is on {version} in {environment}."


@action(effect="destructive", examples=["revert the last {service} release"])
def roll_back(service: Service, environment: Environment) -> str:
    """Roll a service back to its previous version."""
    before = _update(service, environment)
    _update(service, environment, version=before["previous"], previous=before["version"])
    return f"{service} is back on {before['previous']} in {environment}."


@action(effect="write", examples=["bounce {service}"])
def restart_service(service: Service, environment: Environment = "staging") -> str:
    """Restart a service. Keeps its version."""
    _update(service, environment, restarted=f"{datetime.now(UTC):%F %R}")
    return f"Restarted {service} in {environment}."


@action(effect="write")
def scale_service(
    service: Service,
    replicas: Annotated[int, Field(ge=0, le=50)],
    environment: Environment = "staging",
) -> str:
    """Set how many replicas of a service run.

    Args:
        replicas: The new number of replicas.
    """
    _update(service, environment, replicas=replicas)
    return f"{service} has {replicas} replicas in {environment}."


@action(effect="write")
def shift_traffic(service: Service, percent: Annotated[float, Field(ge=0, le=100)]) -> str:
    """Send a share of a service's production traffic to its canary.

    Args:
        percent: The percentage of traffic.
    """
    _update(service, "production", canary=f"{percent:g}%")
    return f"{percent:g}% of {service}'s traffic goes to the canary."


@action(effect="write", examples=["silence {service} for {duration}"])
def mute_alerts(service: Service, duration: timedelta) -> str:
    """Mute a service's alerts for a while.

    Args:
        duration: How long to mute them.
    """
    until = f"{datetime.now(UTC) + duration:%F %R} UTC"
    _update(service, "production", muted=until)
    return f"{service} is muted until {until}."


@action(effect="write")
def plan_maintenance(service: Service, start: datetime) -> str:
    """Put a maintenance window for a service on the calendar.

    Args:
        start: When the window starts.
    """
    _update(service, "production", maintenance=start)
    return f"Maintenance of {service} starts at {start:%F %R %Z}."


@action(effect="write")
def set_backup_time(service: Service, start: time) -> str:
    """Change the time of day at which a service is backed up.

    Args:
        start: The time of day.
    """
    _update(service, "production", backup=f"{start:%R}")
    return f"{service} is backed up at {start:%R}."
