from pathlib import Path

import pytest

from training.corpus import read

HEAD = "## grow | write | Grow it.\n- disk: string | Which.\n- tier?: enum(ssd, hdd) | Class.\n"


def test_every_training_catalog_reads():
    paths = list((Path(__file__).parents[2] / "training" / "data").rglob("*.txt"))
    assert paths
    assert all(all(read(path)) for path in paths)


def test_marks_give_values_and_their_offsets(tmp_path):
    (path := tmp_path / "a.txt").write_text(HEAD + "> on [flash](tier=ssd), grow [d-1](disk)")
    (case,) = read(path)[1]
    assert case["arguments"] == {"tier": ["ssd"], "disk": ["d-1"]}
    assert case["text"][slice(*case["spans"]["disk"])] == "d-1"


@pytest.mark.parametrize("line", ["> [x](size)", "> [x](tier=tape)", "> [](disk)", "stray"])
def test_a_bad_line_is_named(tmp_path, line):
    (path := tmp_path / "a.txt").write_text(HEAD + line)
    with pytest.raises(ValueError, match=r"a\.txt:4"):
        read(path)
