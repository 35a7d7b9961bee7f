import re
from pathlib import Path

from routing import limits

PAGE = (Path(__file__).parents[1] / "docs/operations.md").read_text()


def test_every_limit_is_stated():
    stated = re.findall(r"^\|[^|]+\| ([\d,]+)\b", PAGE.split("## Limits")[1].split("##")[0], re.M)
    lifetimes = {"LEASE_SECONDS", "CLAIM_SECONDS"}
    values = [v for name, v in vars(limits).items() if name.isupper() and name not in lifetimes]
    assert sorted(int(number.replace(",", "")) for number in stated) == sorted(values)
