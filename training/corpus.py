"""Read the catalogs in `training/data`. As a script, check the files named.

The format is in `training/data/README.md`.
"""

import re
import sys
from pathlib import Path
from typing import Any

ACTION = re.compile(r"## (\S+) \| (read|write|destructive) \| (.+)")
PARAMETER = re.compile(
    r"- (\w+)(\??): (string|integer|number|boolean|enum|set)(?:\((.+?)\))? \| (.+)"
)
MARK = re.compile(r"\[([^\[\]]*)\]\((\w+)(?:=([^()]+))?\)")
ABSTAIN = re.compile(r"! (negated|mention|howto|near|two|chatter): (.+)")

Record = dict[str, Any]


def _parameter(match: re.Match[str]) -> Record:
    name, optional, kind, choices, description = match.groups()
    if (kind in {"enum", "set"}) != bool(choices):
        raise ValueError("enum and set list their choices; other types have none")
    parameter: Record = {"name": name, "description": description, "type": kind}
    parameter["required"] = not optional
    if choices:
        parameter["choices"] = [choice.strip() for choice in choices.split(",")]
    return parameter


def _closed_value(parameter: Record, label: str | None) -> Any:
    allowed = parameter.get("choices", ["true", "false"])
    if label not in allowed:
        raise ValueError(f"mark {parameter['name']} with = and one of {allowed}")
    return label == "true" if parameter["type"] == "boolean" else label


def _request(action: Record, marked: str) -> Record:
    parameters = {parameter["name"]: parameter for parameter in action["parameters"]}
    arguments: Record = {}
    spans: Record = {}
    evidence = []
    for match in MARK.finditer(marked):
        words, name, label = match.groups()
        if name not in parameters:
            raise ValueError(f"{action['name']} has no parameter {name}")
        parameter = parameters[name]
        start = len(MARK.sub(r"\1", marked[: match.start()]))
        if label is not None and words:
            evidence.append((name, label, start, start + len(words)))
        if parameter["type"] == "set":
            arguments.setdefault(name, [[]])[0].append(_closed_value(parameter, label))
        elif name in arguments:
            raise ValueError(f"{name} is marked twice")
        elif parameter["type"] in {"enum", "boolean"}:
            arguments[name] = [_closed_value(parameter, label)]
        elif label is not None:
            raise ValueError(f"{name} is copied from the message, so its mark takes no =")
        elif not words:
            raise ValueError(f"the mark of {name} is empty")
        else:
            arguments[name], spans[name] = [words], [start, start + len(words)]
    text = MARK.sub(r"\1", marked)
    if "](" in text:
        raise ValueError("a mark is malformed")
    case = {"text": text, "action": action["name"], "arguments": arguments, "kind": "request"}
    return {**case, "spans": spans, "evidence": evidence}


def read(path: Path) -> tuple[list[Record], list[Record]]:
    """Return a file's actions and cases, in the format of an evaluation suite."""
    actions: list[Record] = []
    cases: list[Record] = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        try:
            if match := ACTION.fullmatch(line):
                name, effect, description = match.groups()
                actions.append(
                    {
                        "name": name,
                        "effect": effect,
                        "description": description,
                        "examples": [],
                        "parameters": [],
                    }
                )
            elif match := PARAMETER.fullmatch(line):
                actions[-1]["parameters"].append(_parameter(match))
            elif match := ABSTAIN.fullmatch(line):
                about = actions[-1]["name"]
                cases.append(
                    {
                        "text": match[2],
                        "action": None,
                        "arguments": {},
                        "kind": match[1],
                        "about": about,
                    }
                )
            elif line.startswith("e "):
                actions[-1]["examples"].append(line[2:])
            elif line.startswith("> "):
                cases.append(_request(actions[-1], line[2:]))
            elif line and not line.startswith("# "):
                raise ValueError("not an action, parameter, example, request or look-alike")
        except ValueError as error:
            raise ValueError(f"{path}:{number}: {error}") from None
    return actions, cases


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        try:
            print(argument, "{} actions, {} messages".format(*map(len, read(Path(argument)))))
        except ValueError as problem:
            print(problem)
