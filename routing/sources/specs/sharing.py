"""What the settings say once for several actions: services, parameters and people's logins."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from routing.actions.model import Logins
from routing.errors import SetupError, did_you_mean
from routing.sources.specs.actions import ActionSpec, ServiceSpec
from routing.sources.specs.parameters import ChoicesSpec, ParameterSpec
from routing.sources.specs.targets import HttpSpec, SourceSpec
from routing.sources.templates import placeholders, strings_in

S = TypeVar("S", bound=SourceSpec)
Parameters = dict[str, ParameterSpec]


@dataclass(frozen=True)
class SharedSpecs:
    services: Mapping[str, ServiceSpec] = field(default_factory=dict)
    parameters: Mapping[str, ParameterSpec] = field(default_factory=dict)
    logins: Logins = field(default_factory=dict)

    def complete(self, spec: ActionSpec) -> ActionSpec:
        """The action as it would be written with nothing shared, so that its target is the same."""
        shared = dict(self.parameters)
        if spec.http and (service := self.services.get(spec.http.service)):
            shared |= _adjusted(service.parameters, shared)
        spec = self._with_service(spec)
        own = _adjusted(spec.parameters, shared)
        if shared:
            own = _with_implied(spec, own, shared)
        parameters = {name: self._with_lookup(each) for name, each in own.items()}
        return spec.model_copy(update={"parameters": parameters})

    def _with_lookup(self, spec: ParameterSpec) -> ParameterSpec:
        if isinstance(spec.choices, ChoicesSpec):
            return spec.model_copy(update={"choices": self._with_service(spec.choices)})
        return spec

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


def _adjusted(own: Parameters, shared: Parameters) -> Parameters:
    """Each of `own`, with the keys that it doesn't give from the shared one of its name."""
    adjusted = dict(own)
    for name in own.keys() & shared.keys():
        given = {key: getattr(own[name], key) for key in own[name].model_fields_set}
        # With another type it is another parameter, which only happens to have the name.
        if given.get("type") in (None, shared[name].type):
            adjusted[name] = shared[name].model_copy(update=given)
    return adjusted


def _with_implied(spec: ActionSpec, own: Parameters, shared: Parameters) -> Parameters:
    """Adds the shared parameters that placeholders name. All then go by where they appear."""
    found: Parameters = {}
    waiting = [*_names_in(spec.definition(with_layout=False)), *own]
    while waiting:
        name = waiting.pop(0)
        if name not in found and (name in own or name in shared):
            found[name] = own.get(name) or shared[name]
            waiting += _names_in(found[name].templates())
    if found.keys() == own.keys():
        return own
    required = {name: each for name, each in found.items() if each.is_required}
    return required | found


def _names_in(tree: object) -> list[str]:
    return [name for text in strings_in(tree) for name in placeholders(text)]
