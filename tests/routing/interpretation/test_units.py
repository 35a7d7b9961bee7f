import pytest

from routing.actions.parameters import parameter
from routing.errors import InvalidValueError
from routing.interpretation.language.units import without_unit

AMOUNT = parameter("amount", "How much, in dollars.", float)
PERCENT = parameter("percent", "The share.", float)
REPLICAS = parameter("replicas", "How many, min 1.", int)


@pytest.mark.parametrize(
    ("taker", "text", "number"),
    [
        *((AMOUNT, "$20", "20"), (AMOUNT, "-$1,200.50", "-1,200.50"), (AMOUNT, "9 USD", "9")),
        *((PERCENT, "50%", "50"), (PERCENT, "fifty percent", "fifty")),
        *((REPLICAS, "3 replicas", "3"), (REPLICAS, "twenty five", "twenty five")),
        (REPLICAS, "1e3", "1e3"),
    ],
)
def test_a_unit_that_the_parameter_names_is_dropped(taker, text, number):
    assert without_unit(taker, text) == number


@pytest.mark.parametrize(
    ("taker", "text"),
    [(AMOUNT, "€20"), (AMOUNT, "5k"), (PERCENT, "$5"), (REPLICAS, "5 min"), (REPLICAS, "2GB")],
)
def test_any_other_unit_is_refused(taker, text):
    with pytest.raises(InvalidValueError, match="another unit"):
        without_unit(taker, text)
