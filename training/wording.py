"""Learn which English words are mere wording: `python -m training.wording`.

A word is wording if requests in several catalogs use it outside their values, where their action
doesn't declare it, and it is seldom a name or a member. The `real-*` catalogs are left out: their
stories and pasted lines would make wording of people's names, and of nouns such as "replica".
"""

import re
from collections import Counter
from pathlib import Path

from routing.interpretation.language import vocabulary
from training.corpus import read

LEAST_CATALOGS = 3
LEAST_AS_VERB = 2
ODDS = 6
_WORD = re.compile(r"(?<![\w'/.@#:-])[a-z]+(?![\w'/@-]|\.\w)")


def _uses(path: Path) -> tuple[set[str], set[str], set[str]]:
    """A catalog's words that are wording, that open a request, and that are values."""
    actions, cases = read(path)
    by_name = {action["name"]: action for action in actions}
    wording, verbs = set(), set()
    values = {c.lower() for a in actions for p in a["parameters"] for c in p.get("choices", ())}
    for case in cases:
        if case["action"] is None:
            continue
        action, text = by_name[case["action"]], case["text"].lower()
        declared = " ".join([action["name"], *(p["name"] for p in action["parameters"])])
        for start, end in [*case["spans"].values(), *(e[2:] for e in case["evidence"])]:
            values.add(text[start:end])
            text = text[:start] + "0" * (end - start) + text[end:]
        wording |= set(_WORD.findall(text)) - set(re.findall("[a-z]+", declared.lower()))
        if opening := re.match(r"(?:please |pls |can you )?([a-z]+) (?:0+|the|a|up|me)\b", text):
            verbs.add(opening[1])
    return wording, verbs, values


def learn(folder: Path) -> list[str]:
    wording, verbs, values = Counter(), Counter(), Counter()
    for path in sorted(set(folder.glob("*.txt")) - set(folder.glob("real-*"))):
        for total, found in zip((wording, verbs, values), _uses(path), strict=True):
            total.update(found)
    common = {w for w, n in wording.items() if n >= max(LEAST_CATALOGS, ODDS * values[w])}
    opening = {w for w, n in verbs.items() if n >= max(LEAST_AS_VERB, 2 * values[w])}
    return sorted(word for word in common | opening if len(word) > 1)


if __name__ == "__main__":
    learnt = learn(Path(__file__).with_name("data"))
    vocabulary.WORDING_FILE.write_text("".join(f"{word}\n" for word in learnt), encoding="utf-8")
    print(f"{len(learnt)} words")
