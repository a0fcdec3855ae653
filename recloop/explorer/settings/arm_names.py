"""What an arm is called. A name from the scenario stands only while the arm has that name's settings."""

import re
from itertools import groupby
from typing import Any, NamedTuple

from recloop.core.parts.settings import Settings, Table
from recloop.explorer.settings.kind_choices import feed_matters, label_of, setting_at
from recloop.scenario.design import ONLY_ARM
from recloop.scenario.dotted_keys import flatten
from recloop.scenario.schema import CHANGEABLE, Scenario

_GOES_WITHOUT_SAYING = re.compile(r"^recommender\.|^processes\.|\.kind$")


class Period(NamedTuple):
    """The steps from `step` on, in which an arm has one name."""

    step: int
    name: str
    recommender: str


class Labels:
    def __init__(self, written: dict[str, Scenario]) -> None:
        self._written = written
        self._tables = [_flat(settings) for settings in written.values()]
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
            name = self._name(settings, {chosen: own} | lenders)
            periods.append(Period(step, name, label_of(settings.recommender.kind)))
        return [next(same) for _, same in groupby(periods, lambda period: (period.name, period.recommender))]

    def _name(self, settings: Scenario, named: dict[str, Scenario]) -> str:
        told = self._told(settings)
        for name, other in named.items():
            if name != ONLY_ARM and self._told(other) == told:
                return name
        notable = [
            f"{_GOES_WITHOUT_SAYING.sub('', key)} {_in_words(key, value)}"
            for key, value in told.items()
            if key != "recommender.kind" and self._is_notable(key, value, settings)
        ]
        if feed_matters(settings) or self._is_notable("recommender.kind", settings.recommender.kind, settings):
            notable.insert(0, label_of(settings.recommender.kind))
        return ", ".join(notable) or ONLY_ARM

    def _told(self, settings: Scenario) -> Table:
        return {key: value for key, value in _flat(settings).items() if {key, key.partition(".")[0]} & self._telling}

    def _is_notable(self, key: str, value: Any, settings: Scenario) -> bool:
        """Whether the scenario's arms, or failing them the default, would not lead one to expect this value."""
        if expected := [table[key] for table in self._tables if key in table]:
            return any(other != value for other in expected)
        place, _, name = key.rpartition(".")
        owner = setting_at(place, settings)
        return not isinstance(owner, Settings) or value != type(owner).model_fields[name].default


def whole_history(periods: list[Period]) -> str:
    """One name for all of a run, as a file needs."""
    first, *later = (next(same) for _, same in groupby(periods, lambda period: period.name))
    if not later:
        return first.name
    between = "; then other settings" if len(later) > 1 else ""
    return f"{first.name}{between}; then {later[-1].name} from step {later[-1].step}"


def marks(changes: list[Table]) -> list[Table]:
    """One for each step at which something changed, with the settings that it was left with."""
    found = []
    for step, at_step in groupby(changes, lambda change: change["step"]):
        said: Table = {}
        for change in at_step:
            flat = flatten({key: value for key, value in change.items() if key != "step"})
            parts = tuple(key.removesuffix("kind") for key in flat if key.endswith(".kind"))
            kinds = {key: value for key, value in flat.items() if key.endswith(".kind")}
            said = {key: value for key, value in (said | flat).items() if not key.startswith(parts)} | kinds
        words = [f"{key.removesuffix('.kind')} → {_in_words(key, value)}" for key, value in said.items()]
        found.append({"step": step, "text": ", ".join(words)})
    return found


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


def _flat(settings: Scenario) -> Table:
    return flatten({key: value for key, value in settings.as_table().items() if key not in ("changes", "record")})


def _in_words(key: str, value: Any) -> str:
    return label_of(value) if key.endswith(".kind") else f"{value:.10g}" if isinstance(value, float) else str(value)
