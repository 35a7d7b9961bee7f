"""Finds the placeholders of a command that a well-known program would run rather than read."""

import re
from collections.abc import Mapping, Sequence
from itertools import dropwhile
from pathlib import PurePath

from routing.errors import SetupError
from routing.sources.settings import ParameterSpec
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


def check(arguments: Sequence[Template], parameters: Mapping[str, ParameterSpec]) -> None:
    if arguments[0].names:
        raise SetupError("a placeholder can't name the program. Write an action for each program.")
    for start, argument in enumerate(arguments):
        for program, option in _SCRIPT_OPTIONS.items():
            if re.fullmatch(program, _name(argument)):
                _check_script(arguments[start + 1 :], option)
    _check_operands(arguments, parameters)


def _name(argument: Template) -> str:
    return "" if argument.names else PurePath(argument.texts[0]).name


def _check_script(arguments: Sequence[Template], option: str) -> None:
    for at, argument in enumerate(arguments):
        if _SCRIPT_FILE.fullmatch(argument.texts[0]):
            return
        if re.fullmatch(option, argument.texts[0].partition("=")[0]):
            rest = dropwhile(lambda a: not a.names and a.texts[0][:1] == "-", arguments[at:])
            if (script := next(rest, None)) and script.names:
                name = script.names[0]
                raise SetupError(
                    f"{{{name}}} is inside a script, which would run its value as code. Pass it "
                    f'after the script, as in ["sh", "-c", \'echo "$1"\', "sh", "{{{name}}}"], '
                    "or under environment."
                )


def _check_operands(arguments: Sequence[Template], parameters: Mapping[str, ParameterSpec]) -> None:
    for at, argument in enumerate(arguments):
        texts = [name for name in argument.names if parameters[name].is_text]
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
