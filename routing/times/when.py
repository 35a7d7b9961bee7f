"""When a schedule fires."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from routing.times.days import WEEKDAYS, weekday_number

WORKING_DAYS = ("mon", "tue", "wed", "thu", "fri")
_UNITS = {"week": 7 * 86_400, "day": 86_400, "hour": 3600, "minute": 60, "second": 1}


@dataclass(frozen=True)
class When:
    """One moment, a fixed interval or a calendar rule. Schedules store these fields by name."""

    zone: str
    """The IANA zone that a calendar rule follows, and that times are shown in."""
    first: str = ""
    """In ISO 8601 with an offset: the only firing, or an interval's first."""
    every_seconds: int = 0
    clock: str = ""
    """A calendar rule's time of day, as `HH:MM`."""
    weekdays: tuple[str, ...] = ()
    """`mon` to `sun`; none for any day. Names, because libraries number weekdays differently."""
    month_day: str = ""
    """`1` to `28`, or `last`."""
    until: str = ""
    """In ISO 8601 with an offset: the last moment at which a repeat may fire."""
    in_channel: bool | None = None
    """Whether a repeat's results go to the channel or to the thread, if the request said."""

    @property
    def recurring(self) -> bool:
        return bool(self.every_seconds or self.clock)

    @property
    def posts_in_channel(self) -> bool:
        """Unless the request said, a frequent repeat stays in its thread and floods nothing."""
        if self.in_channel is not None:
            return self.in_channel
        return self.recurring and not 0 < self.every_seconds < _UNITS["day"]

    def describe(self) -> str:
        if not self.until:
            return self._rule()
        end = datetime.fromisoformat(self.until).astimezone(ZoneInfo(self.zone))
        return f"{self._rule()} until {end.day} {end:%B %Y at %H:%M}"

    def _rule(self) -> str:
        if self.clock:
            return f"{self._days()} at {self.clock}"
        if not self.every_seconds:
            return "once"
        unit = next(unit for unit, size in _UNITS.items() if self.every_seconds % size == 0)
        count = self.every_seconds // _UNITS[unit]
        return f"every {unit}" if count == 1 else f"every {count} {unit}s"

    def _days(self) -> str:
        if self.month_day:
            suffixes = {"1": "st", "2": "nd", "3": "rd", "21": "st", "22": "nd", "23": "rd"}
            suffix = " day" if self.month_day == "last" else suffixes.get(self.month_day, "th")
            return f"on the {self.month_day}{suffix} of every month"
        if self.weekdays == WORKING_DAYS:
            return "every weekday"
        *others, last = [WEEKDAYS[weekday_number(name)] for name in self.weekdays] or ["day"]
        return f"every {', '.join(others)} and {last}" if others else f"every {last}"

    def next_after(self, moment: datetime) -> datetime | None:
        """The first firing strictly after `moment`, in UTC.

        Python compares and subtracts two times of one zone by wall clock, which goes wrong when
        clocks change. Convert to `zone` only to show it.
        """
        moment = moment.astimezone(UTC)
        firing = self._next_by_calendar(moment) if self.clock else self._next_by_interval(moment)
        if firing and self.until and firing > datetime.fromisoformat(self.until):
            return None
        return firing

    def _next_by_interval(self, moment: datetime) -> datetime | None:
        first = datetime.fromisoformat(self.first).astimezone(UTC)
        if first > moment:
            return first
        if not self.every_seconds:
            return None
        step = timedelta(seconds=self.every_seconds)
        return first + step * ((moment - first) // step + 1)

    def _next_by_calendar(self, moment: datetime) -> datetime:
        from apscheduler.triggers.cron import CronTrigger

        # Given a real zone, APScheduler fires a repeated hour twice. So it steps through wall
        # times as if they were UTC, and each is then placed in the zone once: a repeated time
        # at its first occurrence, a skipped one as much later as the clocks jumped.
        zone = ZoneInfo(self.zone)
        hour, minute = map(int, self.clock.split(":"))
        trigger = CronTrigger(
            day=self.month_day or "*",
            day_of_week=",".join(self.weekdays) or "*",
            hour=hour,
            minute=minute,
            timezone=UTC,
        )
        wall: datetime = moment.astimezone(zone).replace(tzinfo=UTC) - timedelta(days=1)
        while True:
            wall = trigger.get_next_fire_time(None, wall + timedelta(seconds=1))
            firing: datetime = wall.replace(tzinfo=zone, fold=0).astimezone(UTC)
            if firing > moment:
                return firing

    def slot(self, firing: datetime) -> str:
        """The key under which one firing is claimed. Both passes of a repeated hour share it."""
        if self.clock:
            return f"{firing.astimezone(ZoneInfo(self.zone)):%Y-%m-%dT%H:%M}"
        return f"{firing.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
