"""What keeps the source easy to find one's way in, beyond the import layers."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SENTENCE = re.compile(r"[A-Z{]\S* \S+ .*[.?!]")
ELSEWHERE = {" Did you mean {}?", "{} isn't connected."}
"""The end of other sentences, and a reason that only the log gets."""


def modules(*patterns):
    paths = sorted({path for pattern in patterns for path in ROOT.glob(pattern)})
    assert paths
    return {path.relative_to(ROOT): ast.parse(path.read_text()) for path in paths}


def sentences_in(tree):
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in set(ast.walk(tree)) - docstrings:
        if isinstance(node, ast.JoinedStr):
            text = "".join(
                part.value if isinstance(part, ast.Constant) else "{}" for part in node.values
            )
        else:
            text = node.value if isinstance(node, ast.Constant) else None
        if isinstance(text, str) and SENTENCE.fullmatch(text.strip()):
            yield text


def test_no_two_classes_share_a_name_unless_each_is_a_platforms_own():
    homes = defaultdict(list)
    for path, tree in modules("bot/**/*.py", "adapters/**/*.py", "routing/**/*.py").items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(path)

    def are_twins(paths):
        return all(p.parts[0] == "adapters" and p.name == paths[0].name for p in paths)

    assert {
        name: paths for name, paths in homes.items() if paths[1:] and not are_twins(paths)
    } == {}


@pytest.mark.parametrize(
    "pattern",
    [
        "adapters/conversation/*.py",
        "routing/*.py",
        "routing/confirmation/*.py",
        "routing/policy/*.py",
    ],
)
def test_what_decides_has_no_sentences_of_its_own(pattern):
    found = {
        path.name: {*sentences_in(tree)} - ELSEWHERE for path, tree in modules(pattern).items()
    }
    assert {name: said for name, said in found.items() if said and name != "sentences.py"} == {}


def test_no_part_of_the_conversation_is_reached_through_another():
    wiring = ast.parse((ROOT / "adapters/wiring.py").read_text())
    parts = {node.arg for node in ast.walk(wiring) if isinstance(node, ast.keyword)}
    chains = [
        f"{path.name}: {ast.unparse(node)}"
        for path, tree in modules("adapters/conversation/*.py").items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute)
        if (chain := re.fullmatch(r"self\.\w+\.(\w+)\.\w+", ast.unparse(node)))
        if chain[1] in parts
    ]
    assert chains == []
