"""The shape of `sayso.toml`. `docs/settings.md` describes every key."""

import re
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field

from adapters.webhooks.settings import AlertSettings, SourceName
from bot.rules import Approvals, ExceptionSettings
from routing.sources.settings import Names, Section
from routing.sources.specs.actions import ActionSpec, ServiceSpec
from routing.sources.specs.parameters import ParameterSpec
from routing.sources.specs.targets import McpSpec


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("it should be a time zone such as Europe/Berlin") from None
    return name


def _namespace(name: str) -> str:
    if not re.fullmatch(r"[\w.-]+|[\w.-]*\{[\w.-]+\}[\w.-]*", name):
        raise ValueError("use letters, digits, _, . and -, and at most one part in {braces}")
    return name


Probability = Annotated[float, Field(strict=True, ge=0, le=1)]
Seconds = Annotated[float, Field(strict=True, gt=0, le=7 * 86_400)]
Port = Annotated[int, Field(strict=True, ge=0, le=65_535)]


class RoutingSettings(Section):
    actions: Names = ()
    allowed_actions: Names = ()
    confirm_actions: Names = ()
    min_confidence: Probability = 0.8
    auto_confidence: Probability | None = None
    strategy: Literal["auto", "single", "two-stage"] = "auto"
    timezone: Annotated[str, AfterValidator(_zone)] = "UTC"
    timeout_seconds: Seconds = 300


class ActionSettings(ActionSpec):
    min_confidence: Probability | None = None
    timeout_seconds: Seconds | None = None
    allow: Names | None = None
    channels: Names | None = None
    approvals: Approvals = 0
    approvers: Names = ()
    approval_channel: Names = ()
    exceptions: Annotated[tuple[ExceptionSettings, ...], Field(alias="except")] = ()


class AccessSettings(Section):
    allow: Names = ()
    requests_per_minute: Annotated[int, Field(strict=True, ge=1)] = 600


class ClassifierSettings(Section):
    provider: Literal["local", "typesafe"] = "local"
    model_folder: str | None = None


class TypeSafeSettings(Section):
    """What is left out takes the classifier's own default."""

    model: str | None = None
    endpoint: Annotated[str, Field(pattern=r"^https?://")] | None = None
    retry_max: Annotated[int, Field(strict=True, ge=0, le=10)] | None = None
    retry_backoff_ms: Annotated[int, Field(strict=True, ge=0)] | None = None
    deadline_seconds: Seconds | None = None
    max_options: Annotated[int, Field(strict=True, ge=3)] | None = None
    max_questions: Annotated[int, Field(strict=True, ge=1)] | None = None


class CacheSettings(Section):
    provider: Literal["memory", "redis", "none"] = "memory"
    ttl: Seconds = 3600


class ConfirmationSettings(Section):
    timeout_seconds: Seconds = 300
    approval_timeout_seconds: Seconds = 3600
    approval_channel: Names = ()
    service: str | None = None


class PrincipalSettings(Section):
    resolver: str | None = None


class AuditSettings(Section):
    arguments: bool = True
    retention_days: Annotated[float, Field(strict=True, gt=0, le=3650)] = 90


class LoggingSettings(Section):
    level: Literal["debug", "info", "warning", "error"] | None = None
    log_arguments: bool = False


class RedisSettings(Section):
    namespace: Annotated[str, AfterValidator(_namespace)] = "sayso"
    require_append_only: Annotated[bool, Field(strict=True)] = True
    min_replicas: Annotated[int, Field(strict=True, ge=0)] = 0


class ServeSettings(Section):
    grace_seconds: Annotated[float, Field(strict=True, ge=0)] = 25


class SlackSettings(Section):
    host: str = "127.0.0.1"
    port: Port = 3000


class MonitoringSettings(Section):
    host: str = "127.0.0.1"
    port: Port = 9464


class WebhooksSettings(Section):
    host: str = "127.0.0.1"
    port: Port = 9465


class Settings(Section):
    routing: RoutingSettings = RoutingSettings()
    actions: dict[str, ActionSettings] = Field(default_factory=dict)
    mcp: dict[str, McpSpec] = Field(default_factory=dict)
    services: dict[str, ServiceSpec] = Field(default_factory=dict)
    parameters: dict[str, ParameterSpec] = Field(default_factory=dict)
    logins: dict[str, dict[str, str]] = Field(default_factory=dict)
    alerts: dict[SourceName, AlertSettings] = Field(default_factory=dict)
    access: AccessSettings = AccessSettings()
    classifier: ClassifierSettings = ClassifierSettings()
    typesafe: TypeSafeSettings = TypeSafeSettings()
    cache: CacheSettings = CacheSettings()
    confirmation: ConfirmationSettings = ConfirmationSettings()
    principal: PrincipalSettings = PrincipalSettings()
    audit: AuditSettings = AuditSettings()
    logging: LoggingSettings = LoggingSettings()
    redis: RedisSettings = RedisSettings()
    serve: ServeSettings = ServeSettings()
    slack: SlackSettings = SlackSettings()
    monitoring: MonitoringSettings = MonitoringSettings()
    webhooks: WebhooksSettings = WebhooksSettings()
