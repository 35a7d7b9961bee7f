"""A command's arguments and environment, with each value kept in its place."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from routing.errors import InvalidValueError, SetupError
from routing.sources import embedding
from routing.sources.command import scripts
from routing.sources.scope import Scope
from routing.sources.specs.targets import ProgramSpec
from routing.sources.templates import Template, Values, as_text, spread

_OPTION = re.compile(r"--?\w[\w-]*")
_OPTION_NAME = re.compile(r"-|--[\w-]*")
_LOADS_CODE = re.compile(
    r"PATH|(DY)?LD_\w+|BASH_ENV|ENV|PYTHONPATH|NODE_OPTIONS|PERL5OPT|RUBYOPT|GIT_SSH(_COMMAND)?"
)


@dataclass(frozen=True, repr=False)
class Launch:
    arguments: list[str]
    environment: dict[str, str]
    folder: Path


class CommandTemplate:
    def __init__(self, spec: ProgramSpec, scope: Scope) -> None:
        self._scope = scope
        self._groups: list[list[Template]] = []
        for item in spec.command or ():
            texts = [item] if isinstance(item, str) else item
            self._add([scope.template(text, secrets=False) for text in texts], item)
        if not self._groups[0] or any(argument.names for argument in self._groups[0][1:]):
            raise SetupError("the command should start with its program, outside any group.")
        self._guard_arguments()
        self._variables = {name: self._variable(name, t) for name, t in spec.environment.items()}
        self._folder = scope.folder / Path(spec.folder).expanduser()
        self._check_program()

    def build(self, values: Values) -> Launch:
        if any("\0" in as_text(value) for value in values.values()):
            raise InvalidValueError("it holds a control character (U+0000)")
        arguments: list[str] = []
        for group in self._groups:
            for one in spread(values, self._scope.repeated(*group)):
                filled = [self._argument(template, one) for template in group]
                if None not in filled:
                    arguments += map(str, filled)
        variables = {name: template.fill(values) for name, template in self._variables.items()}
        given = {name: text for name, text in variables.items() if text is not None}
        return Launch(arguments, self._scope.secrets.inherited() | given, self._folder)

    def _guard_arguments(self) -> None:
        specs = self._scope.parameters
        known = scripts.find([each for group in self._groups for each in group], specs)
        for group in self._groups:
            for at, argument in enumerate(group):
                is_script = any(argument is script for script in known)
                group[at] = embedding.in_argument(argument, specs, known_script=is_script)

    def _argument(self, template: Template, values: Values) -> str | None:
        text = template.fill(values)
        if text and text[0] == "-" and template.texts[0][:1] != "-":
            first = next((name for name in template.names if values[name] != ""), "")
            if not first or not self._may_lead(first):
                raise InvalidValueError("it can't start with -, which would make it an option")
        return text

    def _may_lead(self, name: str) -> bool:
        """Whether the settings themselves gave the parameter values that start with a hyphen."""
        spec = self._scope.parameters[name]
        return spec.listed or str(spec.minimum).startswith("-")

    def _add(self, group: list[Template], written: str | Sequence[str]) -> None:
        self._scope.repeated(*group)
        for argument in group:
            for name in argument.names:
                if self._scope.parameters[name].secret:
                    raise SetupError(
                        f"{{{name}}} is a secret, and anyone on the machine could read it in an "
                        "argument. Pass it under environment."
                    )
            first = argument.names[0] if argument.names else ""
            in_name = first and _OPTION_NAME.fullmatch(argument.texts[0])
            if in_name and self._scope.parameters[first].is_text:
                raise SetupError(
                    f"{{{first}}} would choose an option. Put it after =, or give the parameter "
                    "a list of choices."
                )
        if isinstance(written, str) and self._groups and self._strands_an_option(group[0]):
            option = self._groups[-1][0].texts[0]
            raise SetupError(
                f"{written} can stand for no argument or several. If it is the value of {option}, "
                f'group them as ["{option}", "{written}"]; if not, write it as ["{written}"].'
            )
        self._groups.append(group)

    def _strands_an_option(self, argument: Template) -> bool:
        before = self._groups[-1]
        specs = [self._scope.parameters[name] for name in argument.names]
        return (
            any(spec.repeats or (spec.may_vanish and not spec.flag) for spec in specs)
            and not argument.texts[0].startswith("-")
            and len(before) == 1
            and not before[0].names
            and bool(_OPTION.fullmatch(before[0].texts[0]))
        )

    def _variable(self, name: str, text: str) -> Template:
        if not re.fullmatch(r"[A-Za-z_]\w*", name):
            raise SetupError(
                'environment is a list of names, or a table such as { REGION = "eu" }. '
                "A name has only letters, digits and _."
            )
        self._scope.secrets.check_braces(text)
        template = self._scope.template(text)
        if template.names and _LOADS_CODE.fullmatch(name):
            raise SetupError(f"a placeholder in {name} would choose what runs. Write it out.")
        return embedding.in_variable(template, self._scope.parameters)

    def _check_program(self) -> None:
        if not self._folder.is_dir():
            raise SetupError(f"the folder {self._folder} doesn't exist.")
        program = self._groups[0][0].texts[0]
        own = self._variables.get("PATH")
        path = own.texts[0] if own else self._scope.secrets.inherited().get("PATH", "/bin:/usr/bin")
        if "/" in program and not shutil.which(self._folder.absolute() / program):
            raise SetupError(f"{self._folder / program} doesn't exist or isn't executable.")
        if "/" not in program and not shutil.which(program, path=path):
            fix = "Give each argument its own string" if " " in program else "Give its path"
            raise SetupError(f"there is no program {program!r} on the PATH. {fix}.")
