"""What an arm is called. A name from the scenario stands only while the arm has that name's settings."""

import re
from itertools import groupby
from typing import Any, NamedTuple

from recloop.core.parts.settings import Table
from recloop.explorer.settings.kind_choices import feed_matters
from recloop.explorer.settings.wording import flat_settings, in_words, is_default, label_of, what_differs
from recloop.scenario.design import ONLY_ARM
from recloop.scenario.schema import CHANGEABLE, Scenario

_GOES_WITHOUT_SAYING = re.compile(r"^recommender\.|^processes\.|\.kind$")
_MOST_IN_A_NAME = 3  # settings


class Period(NamedTuple):
    """The steps from `step` on, in which an arm has one name."""

    step: int
    name: str
    recommender: str


class Labels:
    def __init__(self, written: dict[str, Scenario]) -> None:
        self._written = written
        self._tables = [flat_settings(settings) for settings in written.values()]
        keys = {key for table in self._tables for key in table}
        differing = {key for key in keys if any(table.get(key) != self._tables[0].get(key) for table in self._tables)}
        of_supply = {f"catalogue.{key}" for settings in written.values() for key in settings.catalogue.changeable}
        self._telling = {*CHANGEABLE, *of_supply, *differing}
        """The sections and keys that a name can speak of. An edit to a world that all arms share leaves it true."""

    def periods(self, chosen: str, start: Scenario, changes: list[Table]) -> list[Period]:
        """Of an arm that was chosen by the name `chosen`, whatever has been done to it since."""
        written = self._written[chosen]
        steps = sorted({0, *(change["step"] for change in [*changes, *written.changes])})
        as_run = _in_force(start, changes, steps)
        as_written = _in_force(written, written.changes, steps)
        # An arm with a schedule of its own is named for it, so no other arm can borrow its name.
        lenders = {name: settings for name, settings in self._written.items() if not settings.changes}
        periods = []
        for step, settings, own in zip(steps, as_run, as_written, strict=True):
            name = self._name(settings, chosen, {chosen: own} | lenders)
            periods.append(Period(step, name, label_of(settings.recommender.kind)))
        return [next(same) for _, same in groupby(periods, lambda period: (period.name, period.recommender))]

    def _name(self, settings: Scenario, chosen: str, named: dict[str, Scenario]) -> str:
        told = self._told(settings)
        for name, other in named.items():
            if name != ONLY_ARM and self._told(other) == told:
                return name
        unexpected = {
            key: value
            for key, value in told.items()
            if key != "recommender.kind" and self._is_notable(key, value, settings)
        }
        edits = {key: value for key, value in what_differs(named[chosen], settings).items() if key in told}
        # Where the scenario's arms differ in much, it is shorter to say what was done to one of them.
        if chosen != ONLY_ARM and len(unexpected) > max(len(edits), 2) and edits:
            return f"{chosen} with {', '.join(_listed(edits))}"
        notable = _listed(unexpected)
        if feed_matters(settings) or self._is_notable("recommender.kind", settings.recommender.kind, settings):
            notable.insert(0, label_of(settings.recommender.kind))
        return ", ".join(notable) or ONLY_ARM

    def _told(self, settings: Scenario) -> Table:
        return {
            key: value for key, value in flat_settings(settings).items() if {key, key.partition(".")[0]} & self._telling
        }

    def _is_notable(self, key: str, value: Any, settings: Scenario) -> bool:
        """Whether the scenario's arms, or failing them the default, would not lead one to expect this value."""
        if expected := [table[key] for table in self._tables if key in table]:
            return any(other != value for other in expected)
        return not is_default(key, value, settings)


def whole_history(periods: list[Period], steps: int) -> str:
    """One name for all of a run of so many `steps`, as a file needs."""
    periods = [period for period in periods if period.step < max(steps, 1)]
    first, *later = (next(same) for _, same in groupby(periods, lambda period: period.name))
    if not later:
        return first.name
    between = "; then other settings" if len(later) > 1 else ""
    return f"{first.name}{between}; then {later[-1].name} from step {later[-1].step}"


def _in_force(start: Scenario, changes: list[Table], steps: list[int]) -> list[Scenario]:
    """The settings once the changes of each of these steps are made."""
    settings = start
    found = []
    for step in steps:
        for change in changes:
            if change["step"] == step:
                settings = settings.changed({key: value for key, value in change.items() if key != "step"})
        found.append(settings)
    return found


def _listed(settings: Table) -> list[str]:
    words = [f"{_GOES_WITHOUT_SAYING.sub('', key)} {in_words(key, value)}" for key, value in settings.items()]
    more = len(words) - _MOST_IN_A_NAME
    return [*words[:_MOST_IN_A_NAME], f"and {more} more"] if more > 0 else words
