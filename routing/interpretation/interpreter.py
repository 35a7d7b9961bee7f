"""From a message to a reading."""

from collections.abc import Sequence
from datetime import datetime

from routing.actions.catalog import Catalog
from routing.actions.model import Action
from routing.earlier import EarlierCall
from routing.interpretation.classifying import Questioner, Strategy
from routing.interpretation.questions import Classifier
from routing.interpretation.reading import Reading
from routing.interpretation.single import RequestReader
from routing.interpretation.timing import TimedReader

__all__ = ["Interpreter", "Strategy"]


class Interpreter:
    def __init__(
        self,
        catalog: Catalog,
        offered: Sequence[Action],
        classifier: Classifier,
        strategy: Strategy = "auto",
    ) -> None:
        reader = RequestReader(catalog, offered, Questioner(offered, classifier, strategy))
        self._timed = TimedReader(catalog, reader)

    async def interpret(
        self,
        text: str,
        now: datetime,
        chosen: Action | None = None,
        earlier: Sequence[EarlierCall] = (),
    ) -> Reading:
        """Read a message sent at `now`; as the action `chosen`, if its sender has chosen."""
        return await self._timed.read(text, now, chosen)
