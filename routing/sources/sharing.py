"""What the settings say once for several actions: services, parameters and people's logins."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from routing.actions.model import Logins
from routing.errors import SetupError, did_you_mean
from routing.sources.settings import (
    ActionSpec,
    ChoicesSpec,
    HttpSpec,
    ParameterSpec,
    ServiceSpec,
    SourceSpec,
)
from routing.sources.templates import placeholders, strings_in

S = TypeVar("S", bound=SourceSpec)


@dataclass(frozen=True)
class Shared:
    services: Mapping[str, ServiceSpec] = field(default_factory=dict)
    parameters: Mapping[str, ParameterSpec] = field(default_factory=dict)
    logins: Logins = field(default_factory=dict)

    def complete(self, spec: ActionSpec) -> ActionSpec:
        """The action as it would be written with nothing shared, so that its target is the same."""
        spec = self._with_service(spec)
        own = {name: self._parameter(name, given) for name, given in spec.parameters.items()}
        if self.parameters:
            own = self._with_implied(spec, own)
        return spec.model_copy(update={"parameters": own})

    def _with_implied(
        self, spec: ActionSpec, own: dict[str, ParameterSpec]
    ) -> dict[str, ParameterSpec]:
        """Adds the shared parameters that placeholders name. All then go by where they appear."""
        found: dict[str, ParameterSpec] = {}
        waiting = [*_names_in(spec.definition(with_layout=False)), *own]
        while waiting:
            name = waiting.pop(0)
            if name not in found and (name in own or name in self.parameters):
                found[name] = own.get(name) or self._parameter(name, ParameterSpec())
                waiting += _names_in(found[name].templates())
        if found.keys() == own.keys():
            return own
        required = {name: each for name, each in found.items() if each.is_required}
        return required | found

    def _parameter(self, name: str, own: ParameterSpec) -> ParameterSpec:
        shared = self.parameters.get(name)
        # With another type it is another parameter, which only happens to have the name.
        if shared and ("type" not in own.model_fields_set or own.type == shared.type):
            own = shared.model_copy(update={key: getattr(own, key) for key in own.model_fields_set})
        if isinstance(own.choices, ChoicesSpec):
            return own.model_copy(update={"choices": self._with_service(own.choices)})
        return own

    def _with_service(self, spec: S) -> S:
        if spec.http is None or not spec.http.service:
            return spec
        return spec.model_copy(update={"http": self._request(spec.http)})

    def _request(self, own: HttpSpec) -> HttpSpec:
        service = self.services.get(own.service)
        if service is None:
            nearest = did_you_mean(own.service, self.services)
            raise SetupError(f"there is no [services.{own.service}].{nearest}")
        if not own.url.startswith("/"):
            raise SetupError("with a service, url is the path after its address. Start it with /.")
        replaced = {name.lower() for name in own.headers}
        headers = {n: text for n, text in service.headers.items() if n.lower() not in replaced}
        return own.model_copy(
            update={
                "service": "",
                "url": service.url.rstrip("/") + own.url,
                "headers": headers | own.headers,
                "query": service.query | own.query,
                "username": own.username or service.username,
                "password": own.password or service.password,
                "proxy": own.proxy or service.proxy,
                "ca_file": own.ca_file or service.ca_file,
            }
        )


def _names_in(tree: object) -> list[str]:
    return [name for text in strings_in(tree) for name in placeholders(text)]
