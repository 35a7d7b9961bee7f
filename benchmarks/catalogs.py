"""Catalogs of any size, and messages for them that the model has never seen."""

import json
import keyword
import random
import re
from functools import cache
from itertools import product
from pathlib import Path

from training import corpus

RESORT, CASES = corpus.read(Path(__file__).with_name("resort.txt"))
_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
CHATTER = (
    "Sorry for the long message, the radio has been patchy all over the east side.",
    "We had three coaches arrive together and the ticket hall is completely full.",
    "Marta is covering for Jonas, who is stuck behind the plough on the pass road.",
    "The cafe says that their card reader works again, so ignore what I wrote above.",
    "Visibility comes and goes, and the forecast doesn't agree with the window.",
    "I talked it over with the duty manager and she is fine with it.",
    "The race club has finished and their gates are stacked behind the timing hut.",
    "My gloves are soaked and typing on this phone is no fun at all.",
    "There was a long discussion about this at the briefing, as you may have heard.",
    "The school groups are all accounted for and having cocoa in the lodge.",
    "Thanks again to everyone who helped dig out the car park, that was a big job.",
)


def name_of(action):
    return action.replace("_", "-")


@cache
def catalog(size):
    """The resort's actions, then as many from the training catalogs as it takes."""
    actions = {action["name"]: action for action in RESORT}
    for path in sorted(Path(corpus.__file__).with_name("data").glob("*.txt")):
        if len(actions) >= size:
            break
        for action in corpus.read(path)[0]:
            action["name"] = re.sub(r"[-.]|(?<=[a-z])(?=[A-Z])", "_", action["name"]).lower()
            if _suits_python(action):
                actions.setdefault(action["name"], action)
    assert len(actions) >= size
    return [*actions.values()][:size]


def _suits_python(action):
    names = [action["name"], *(parameter["name"] for parameter in action["parameters"])]
    plain = all(n.isidentifier() and n.islower() and not keyword.iskeyword(n) for n in names)
    return plain and "_" in action["name"]


def cabins(count):
    """A shorter list is the start of a longer one."""
    places = "upper lower east west north south old new little great inner outer far near high"
    trees = "pine larch birch alder spruce cedar aspen rowan willow maple juniper hazel"
    houses = "lodge hut chalet cabin barn loft house cottage den refuge"
    names = ["-".join(words) for words in product(places.split(), trees.split(), houses.split())]
    random.Random(0).shuffle(names)
    assert len(names) >= count
    return names[:count]


def with_enum(members):
    """The resort's actions, and one that takes a cabin out of that many."""
    cabin = {"name": "cabin", "description": "Which cabin.", "required": True}
    clean = {
        "name": "clean_cabin",
        "description": "Send housekeeping to clean a cabin.",
        "effect": "write",
        "examples": [],
        "parameters": [cabin | {"type": "enum", "choices": cabins(members)}],
    }
    return [*RESORT, clean]


def lengthened(text, times):
    """The request, after enough chatter to make it that many times as long."""
    chatter = " ".join(random.Random(text).sample(CHATTER, len(CHATTER)))
    return f"{chatter[: len(text) * (times - 1)].rpartition(' ')[0]}. {text}"


def as_python(actions, define="async def"):
    lines = ["from typing import Literal", "from routing import action"]
    for action in actions:
        parameters = action["parameters"]
        formals = ", ".join(["*", *map(_formal, parameters)]) if parameters else ""
        described = "".join(f"\n    {p['name']}: {p['description']}" for p in parameters)
        docstring = f"\n{action['description']}" + (described and f"\n\nArgs:{described}")
        lines += [
            f"@action(effect={action['effect']!r}, examples={action['examples']!r})",
            f"{define} {action['name']}({formals}):",
            f"    {docstring!r}",
            "    return 'All done.'",
        ]
    return "\n".join(lines)


def _formal(parameter):
    kind = _TYPES.get(parameter["type"]) or f"Literal{parameter['choices']}"
    kind = f"set[{kind}]" if parameter["type"] == "set" else kind
    return f"{parameter['name']}: {kind}{'' if parameter['required'] else ' | None = None'}"


def as_toml(actions):
    """The same actions as commands."""
    lines = []
    for action in actions:
        command = ["echo", *(f"{{{parameter['name']}}}" for parameter in action["parameters"])]
        keys = {key: action[key] for key in ("description", "effect", "examples")}
        keys["command"] = command
        for parameter in action["parameters"]:
            given = parameter | {"optional": not parameter["required"]}
            for key in given.keys() - {"name", "required"}:
                keys[f"parameters.{parameter['name']}.{key}"] = given[key]
        lines.append(f"[actions.{name_of(action['name'])}]")
        lines += [f"{key} = {json.dumps(v, ensure_ascii=False)}" for key, v in keys.items()]
    return "\n".join(lines)


@cache
def _case_of(message):
    """The bot may ask about a part of a message, too."""
    return max(CASES, key=lambda case: (message in case["text"], -len(case["text"])))


def by_label(message, key, question):
    """How a System One that is always right answers about the resort's cases."""
    case = _case_of(message)
    action, _, rest = key.partition("#")[0].partition(".")
    parameter, _, member = rest.partition(".")
    wanted = {"__tool__": name_of(case["action"]), "__why__": "request"}.get(action)
    if action == name_of(case["action"]):
        wanted = case["arguments"].get(parameter.removesuffix("?"), [None])[0]
    if question["type"] == "noul":
        return bool(wanted) and (not member or member in wanted)
    return wanted if wanted in question["criteria"] else list(question["criteria"])[-1]
