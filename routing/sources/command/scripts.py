"""Finds the arguments that are code as a whole, which only the program's name can tell.

A value inside a longer argument is `embedding`'s to guard, whatever the program.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath

from routing.errors import SetupError
from routing.sources.specs.parameters import ParameterSpec
from routing.sources.templates import Template

_SHELLS = r"(ba|da|z|k|a|fi|t?c)?sh"
_LANGUAGES = r"node|bun|perl|ruby|lua|osascript|Rscript"
_SCRIPT_OPTIONS = {
    rf"{_SHELLS}|python[\d.]*|su|runuser|flock|psql": r"-[a-zA-Z]*c[eux]*|--command",
    rf"{_LANGUAGES}|mysql": r"-[a-zA-Z]*[eE]|--eval|--execute",
    r"node|bun": r"-p|--print",
    r"php": r"-r",
    r"pwsh|powershell": r"(?i)-c(ommand)?",
}
_SCRIPT_FILE = re.compile(r"-m|[^-]\S*\.(sh|py|[cm]?js|pl|rb|lua|php|ps1)")
_RUNS_ITS_OPERAND = re.compile(
    rf"{_SHELLS}|{_LANGUAGES}|python[\d.]*|php|pwsh|[gm]?awk|sed"
    r"|sudo|doas|env|nohup|nice|setsid|time|timeout|xargs|npx|uvx"
)
_NO_OPERAND = re.compile(r"-.*|\w+=.*|[\d.]+[smhd]?", re.DOTALL)


def find(arguments: Sequence[Template], parameters: Mapping[str, ParameterSpec]) -> list[Template]:
    """The arguments that are scripts. Refuses a value that would choose what runs."""
    if arguments[0].names:
        raise SetupError("a placeholder can't name the program. Write an action for each program.")
    scripts: list[Template] = []
    for at, argument in enumerate(arguments):
        for program, option in _SCRIPT_OPTIONS.items():
            if re.fullmatch(program, _name(argument)):
                scripts += _scripts(arguments[at + 1 :], option)
    _check_operands(arguments, parameters, scripts)
    return scripts


def _name(argument: Template) -> str:
    return "" if argument.names else PurePath(argument.texts[0]).name


def _scripts(arguments: Sequence[Template], option: str) -> Iterator[Template]:
    expected = False
    for argument in arguments:
        start = argument.texts[0]
        if not expected and _SCRIPT_FILE.fullmatch(start):
            return
        if re.fullmatch(option, start.partition("=")[0]):
            expected = True
        if expected and (argument.names or not start.startswith("-")):
            expected = False
            yield argument


def _check_operands(
    arguments: Sequence[Template], parameters: Mapping[str, ParameterSpec], scripts: list[Template]
) -> None:
    for at, argument in enumerate(arguments):
        texts = [name for name in argument.names if parameters[name].is_text]
        if argument in scripts and not argument.alone:
            return
        if _NO_OPERAND.fullmatch(argument.texts[0]) or (argument.names and not texts):
            continue
        if texts:
            raise SetupError(
                f"{{{texts[0]}}} would choose what {_name(arguments[0])} runs. Name the program "
                "or script first, and join an option to its value, as in --user={name}."
            )
        if _name(argument) == "ssh":
            _check_remote(arguments[at:], parameters)
        if not _RUNS_ITS_OPERAND.fullmatch(_name(argument)):
            return


def _check_remote(arguments: Sequence[Template], parameters: Mapping[str, ParameterSpec]) -> None:
    for name in (name for argument in arguments for name in argument.names):
        if parameters[name].is_text and not parameters[name].pattern:
            raise SetupError(
                f"ssh hands its arguments to a shell, which would run {{{name}}} as code. "
                "Give the parameter a list of choices, or a pattern such as '[a-z0-9.-]+'."
            )
