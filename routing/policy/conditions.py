"""What an exception to an action's rules tests an argument for."""

from dataclasses import dataclass
from decimal import Decimal

from pydantic import JsonValue

Value = str | bool | int | float


@dataclass(frozen=True)
class OneOf:
    values: tuple[Value, ...]

    def holds(self, argument: JsonValue) -> bool:
        if isinstance(argument, list):  # Of several choices, every one must be listed.
            return bool(argument) and all(map(self.holds, argument))
        return any(_equal(value, argument) for value in self.values)

    def __str__(self) -> str:
        return " or ".join(map(_spelled, self.values))


@dataclass(frozen=True)
class Between:
    """Both ends are included."""

    minimum: float | None = None
    maximum: float | None = None

    def holds(self, argument: JsonValue) -> bool:
        number = _number(argument)
        if number is None:
            return False
        if self.minimum is not None and number < Decimal(str(self.minimum)):
            return False
        return self.maximum is None or number <= Decimal(str(self.maximum))

    def __str__(self) -> str:
        if self.minimum is None:
            return f"at most {self.maximum}"
        if self.maximum is None:
            return f"at least {self.minimum}"
        return f"{self.minimum} to {self.maximum}"


Condition = OneOf | Between


def is_namesake(condition: Condition, argument: JsonValue) -> bool:
    """Whether it is one of the values with the suffix that tells equal labels apart: `db (7)`."""
    if not (isinstance(condition, OneOf) and isinstance(argument, str) and argument.endswith(")")):
        return False
    return any(argument.startswith(f"{value} (") for value in condition.values)


def _equal(value: Value, argument: JsonValue) -> bool:
    if isinstance(value, bool | str):
        return type(argument) is type(value) and argument == value
    return _number(argument) == Decimal(str(value))


def _number(argument: JsonValue) -> Decimal | None:
    """A decimal argument is stored as text, and so is a member that is a number."""
    try:
        number = Decimal(str(argument))
    except ArithmeticError:
        return None
    return number if number.is_finite() else None


def _spelled(value: Value) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)
