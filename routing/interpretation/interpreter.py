"""From a message to a reading.

Each reader uses the next: several calls, a follow-up, a time, one request, the classifier.
"""

from collections.abc import Sequence
from datetime import datetime

from routing.actions.catalog import Catalog
from routing.actions.model import Action
from routing.earlier import EarlierCall
from routing.interpretation.questions import Classifier
from routing.interpretation.reading import Reading
from routing.interpretation.requests import remarks
from routing.interpretation.requests.classifying import SURE, Questioner, Strategy
from routing.interpretation.requests.single import RequestReader
from routing.interpretation.requests.timing import TimedReader
from routing.interpretation.threads.followups import FollowUpReader
from routing.interpretation.threads.several import SeveralReader


class Interpreter:
    def __init__(
        self,
        catalog: Catalog,
        offered: Sequence[Action],
        classifier: Classifier,
        strategy: Strategy = "auto",
    ) -> None:
        self._catalog = catalog
        self._questioner = Questioner(offered, classifier, strategy)
        timed = TimedReader(catalog, RequestReader(catalog, offered, self._questioner))
        self._follow_ups = FollowUpReader(catalog, offered, timed)
        self._several = SeveralReader(catalog, self._follow_ups)

    async def interpret(
        self,
        text: str,
        now: datetime,
        chosen: Action | None = None,
        earlier: Sequence[EarlierCall] = (),
    ) -> Reading:
        """Read a message sent at `now`; as the action `chosen`, if its sender has chosen."""
        if chosen:
            return await self._follow_ups.read(text, now, chosen, earlier)
        reading = await self._several.read(text, now, earlier)
        subject = remarks.asked_how(text) if reading.model else None
        if subject is None or self._is_asked_for_so(reading):
            return reading
        about = await self._questioner.ask(subject)
        return Reading(None, candidates=about.candidates[:1], why="howto", model=about.model)

    def _is_asked_for_so(self, reading: Reading) -> bool:
        """Whether "how do I" may be a request: an example says so, or the person will be asked."""
        if reading.action is None:
            return False
        action = self._catalog[reading.action]
        is_whole = not action.missing(reading.typed)
        is_open = is_whole and reading.why == "request" and reading.confidence < SURE
        return is_open or remarks.is_authors_how(action)
