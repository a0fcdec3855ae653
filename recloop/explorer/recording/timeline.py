"""A bounded memory of a run's past."""

from bisect import bisect_right

from recloop.explorer.recording.frame import Frame

Moment = tuple[Frame, ...]
"""Each arm's frame at one step."""

OPENING = 20
BETWEEN = 140
RECENT = 80
"""How many of the first and of the latest steps are all kept, and the most that are kept from between them."""


class Timeline:
    """Moments between the first and the latest are kept at a spacing that doubles whenever they become too many."""

    def __init__(self, start: Moment) -> None:
        self.moments = [start]
        """Replaced and never edited, since another thread may be reading it."""
        self._spacing = 1

    def add(self, moment: Moment) -> None:
        moments = [*self.moments, moment]
        opening = moments[:OPENING]
        later = moments[OPENING:]
        between = later[:-RECENT]
        recent = later[-RECENT:]
        if len(between) > BETWEEN:
            self._spacing *= 2
        self.moments = opening + [kept for kept in between if kept[0].step % self._spacing == 0] + recent


def position_of(step: int | None, moments: list[Moment]) -> int:
    """Of the last moment at or before `step`; with None, of the latest."""
    return len(moments) - 1 if step is None else max(bisect_right(moments, step, key=lambda at: at[0].step) - 1, 0)
