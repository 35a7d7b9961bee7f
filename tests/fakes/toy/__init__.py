"""A third chat platform, which the product has never heard of."""

from adapters.platform import Declaration


def connect(setup):
    if not setup.variable("TOY_TOKEN"):
        return None
    from tests.fakes.toy.connection import Toy

    return Toy(setup)


PLATFORM = Declaration(
    name="toy",
    accounts={"toy:ann": r"toy:[a-z]+"},
    groups={"toy:team:sre": r"toy:team:[a-z]+"},
    channels={"toy:#ops": r"toy:#[a-z]+"},
    secrets=["TOY_TOKEN"],
    connect=connect,
    secret_forms=[r"toy-ticket-\w+"],
    steps=lambda: ["Put any word in .env as TOY_TOKEN."],
)
