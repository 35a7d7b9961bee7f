import pytest

from routing.sources import paths

SERIES = [
    {"metric": {"job": "api", "a.b": 1}, "value": [1798899158.769, "0.0123456789"]},
    {"metric": {"job": "web"}, "value": [1798899158769, "NaN"]},
]


@pytest.mark.parametrize(
    ("path", "found"),
    [
        ("[0].value[1]", "0.0123456789"),
        ("[-1].metric.job", "web"),
        ("[2].metric", None),
        ('[0].metric["a.b"]', 1),
        ("value[1] | round 3", ["0.012", "NaN"]),
        ("value[0] | time", ["2027-01-02 14:12:38 UTC"] * 2),
        ("metric.job | round", ["api", "web"]),
    ],
)
def test_a_path_follows_keys_and_indexes_and_writes_numbers(path, found):
    assert paths.pick(SERIES, path) == found


@pytest.mark.parametrize("path", [".a", "$.a", "a[*]", "a[]", "a..b", "a | upper"])
def test_a_path_in_another_notation_is_refused(path):
    with pytest.raises(ValueError, match="such as"):
        paths.parse(path)


def test_a_list_is_one_row_if_its_columns_go_by_index():
    assert paths.columns([1, 2], {"B": "[1]"}) == {"B": 2}
    assert paths.columns([[1, 2], [3, 4]], {"B": "[1]"}) == [{"B": 2}, {"B": 4}]
