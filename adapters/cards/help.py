"""Help: what can be run, and how to ask for one action. Pure functions."""

from collections.abc import Sequence
from functools import lru_cache

from adapters.cards.model import Card, Code, Line
from adapters.cards.paging import Row, paged
from adapters.cards.parts import approvals
from routing.actions.model import EXAMPLE_MARK, Action, Effect
from routing.actions.parameters import Kind, Parameter
from routing.interpretation.values import show
from routing.policy.rules import Policy, Rules
from routing.text import clip

_EXCEPTIONS_SHOWN = 6
_EFFECTS = {
    Effect.READ: "It only reads",
    Effect.WRITE: "It changes things",
    Effect.DESTRUCTIVE: "It is destructive",
}
_TAKES = {
    Kind.INTEGER: "a whole number",
    Kind.NUMBER: "a number",
    Kind.DATE: "a date, like friday",
    Kind.TIME: "a time, like 5pm",
    Kind.DATETIME: "a time, like tomorrow at 5pm",
    Kind.DURATION: "a length of time, like 20 minutes",
    Kind.USER: "an @mention",
    Kind.FLAG: "yes or no",
    Kind.LIST: "one or more",
}


def _example(text: str) -> str:
    return EXAMPLE_MARK.sub(r"<\1>", text)


@lru_cache(10_000)
def _row(action: Action) -> Row:
    """Kept, because where each page starts depends on every row before it."""
    example = f' Try "{clip(_example(action.examples[0]), 70)}".' if action.examples else ""
    return Row((Code(action.name), f" {clip(action.description, 130)}{example}"))


def help_card(actions: Sequence[Action], page: int) -> Card:
    title = "What you can run here"
    if not actions:
        return Card(title, lines=(("Nothing, I'm afraid. An admin can give you access.",),))
    footer = (
        *("Just ask in your own words, or say ", Code("help <action>"), " for more. "),
        *(Code("pending"), ", ", Code("schedules"), " and ", Code("history")),
        " show what is going on.",
    )
    return paged(title, "help", list(map(_row, actions)), page, footer)


def usage(action: Action) -> str:
    """The exact command. A one-word action takes its values by name, to tell it from prose."""
    by_name = "-" not in action.name
    words = [action.name]
    for parameter in action.parameters:
        if not parameter.required:
            words.append(f"[{parameter.name}=…]")
        elif by_name:
            words.append(f"{parameter.name}=…")
        else:
            words.append(f"<{parameter.name}>")
    return " ".join(words)


def _explain(parameter: Parameter) -> str:
    notes = []
    if takes := " or ".join(parameter.choices.values()) or _TAKES.get(parameter.kind):
        notes.append(takes)
    if not parameter.required:
        has_default = parameter.default not in (None, "", []) and not parameter.secret
        notes.append(f"default {show(parameter, parameter.default)}" if has_default else "optional")
    if not notes:
        return f" {parameter.description}"
    return f" {parameter.description} ({'; '.join(notes)})"


def exceptions(action: Action, policy: Policy) -> list[str]:
    """A sentence for each exception to an action's rules, and one for every other call."""
    own = policy.rules(action.name)
    if not own.exceptions:
        return []
    sentences = [f"When {r.condition}: {_demands(action, policy, r)}." for r in own.exceptions]
    return [*sentences, f"Otherwise: {_demands(action, policy, own)}."]


def _demands(action: Action, policy: Policy, rules: Rules) -> str:
    demands = []
    if policy.always_confirms(action, rules):
        demands.append("always confirmed first")
    if rules.approvals:
        demands.append(f"needs {approvals(rules.approvals)} from {', '.join(rules.approvers)}")
    else:
        demands.append("needs no approval")
    if rules.allow is not None:
        demands.append(f"only for {', '.join(rules.allow) or 'nobody'}")
    if rules.channels is not None:
        demands.append(f"only in {', '.join(rules.channels) or 'no channel'}")
    return "; ".join(demands)


def action_card(action: Action, policy: Policy) -> Card:
    by_value = exceptions(action, policy)
    if len(by_value) > _EXCEPTIONS_SHOWN:
        by_value[_EXCEPTIONS_SHOWN - 2 : -1] = ["An operator sees the rest with sayso actions."]
    room = (600 if by_value else 1200) // max(len(action.parameters), 1)
    effect = f"{_EFFECTS[action.effect]}."
    rules = policy.rules(action.name)
    if not by_value and policy.always_confirms(action, rules):
        effect = f"{_EFFECTS[action.effect]}, and I always ask you to confirm first."
    if not by_value and rules.approvals:
        effect += f" It then needs {approvals(rules.approvals)}."
    lines: list[Line] = [
        (clip(action.description, 400),),
        (effect,),
        (Code(clip(usage(action), 300)),),
    ]
    lines += [(clip(sentence, 800 // len(by_value)),) for sentence in by_value]
    lines += [(Code(p.name), clip(_explain(p), room)) for p in action.parameters]
    lines += [(f'Try "{clip(_example(text), 100)}".',) for text in action.examples[:3]]
    return Card(action.name, lines=tuple(lines))
