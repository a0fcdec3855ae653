"""Which settings of a study are assumptions, and over what each is varied."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from recloop.analyses.sensitivity.opinion_weights import WEIGHTS
from recloop.analyses.sensitivity.scenario_fields import ScenarioField, fields_in
from recloop.analyses.sensitivity.settings import StatedRanges
from recloop.core.parts.plausible import Plausible
from recloop.core.parts.settings import SettingError, Table, nearest, validate
from recloop.model.input_files import InputReader
from recloop.model.outline import covering, idle_keys, outline_of
from recloop.scenario.design import Design
from recloop.scenario.overrides import with_settings
from recloop.scenario.schema import Scenario
from recloop.study.folder.stored_settings import for_toml, labels_of
from recloop.study.report.labels import key_words
from recloop.study.search_space import Choices, Numbers


@dataclass(frozen=True, eq=False)
class Assumption:
    """A world gives it a position on its axis: a number, or an index into `choices`."""

    key: str
    name: str
    """For the middle of a sentence."""
    why: str
    axis: Numbers | Choices
    own: float | None
    """Its position in the scenario's own world; None if only another choice, such as of rule, brings it in."""
    choices: tuple[Any, ...] = ()

    def value(self, position: float) -> Any:
        """As a scenario gives it."""
        return self.choices[int(position)] if self.choices else position

    def label(self, position: float) -> Any:
        """As a table shows it: a number or a text."""
        return labels_of(for_toml(list(self.choices)))[int(position)] if self.choices else position

    @property
    def values_that_switch(self) -> Sequence[Any]:
        """Those that may bring other assumptions into use: each choice, or the top of a range."""
        if isinstance(self.axis, Choices):
            return self.choices
        return [] if self.key in WEIGHTS else [self.axis.at(1)]

    def distance(self, position: float) -> float:
        """From the scenario's own world: the share of the range, or 1 for another choice."""
        if self.own is None:
            return 0.0
        if isinstance(self.axis, Choices):
            return float(position != self.own)
        return abs(self.axis.coordinates(position)[0] - self.axis.coordinates(self.nearest_to_own)[0])

    @property
    def nearest_to_own(self) -> float:
        """A stated range need not hold the scenario's own value."""
        assert isinstance(self.axis, Numbers) and self.own is not None
        return min(max(self.own, self.axis.low), self.axis.high)


class Holder(NamedTuple):
    """One arm at one stage of its run, as it holds one key."""

    scenario: Scenario
    field: ScenarioField
    idle_reason: str | None
    """The end of "it has no effect …", if it has none here."""


class Survey:
    """The assumptions of a design: those to vary, and with a reason those that stay as they are."""

    def __init__(self, design: Design, stated: StatedRanges) -> None:
        self._design = design
        self._stated = stated
        self._read = InputReader()
        self.varied: list[Assumption] = []
        self.held: dict[str, str] = {}
        """For each assumption that is not varied, the reason."""
        self._keys: set[str] = set()
        self._decided: set[str] = set()
        """A key that is not in use stays undecided, since another world may use it."""
        self._add_from(design.arms, in_own_world=True)
        for key in (*stated.ranges, *stated.fixed):
            if not any(_within(known, key) or key == f"{known}.kind" for known in self._keys):
                advice = nearest(key, [assumption.key for assumption in self.varied] or sorted(self._keys))
                raise SettingError(key, f"no arm has this key; {advice}")

    def _add_from(self, arms: dict[str, Table], in_own_world: bool) -> None:
        """Add the assumptions of these arms, then those that other values of each bring into use."""
        added = []
        for key, holders in self._undecided_keys(arms).items():
            self._keys.add(key)
            field = next((holder.field for holder in holders if holder.field.plausible), holders[0].field)
            stated = _entry_for(key, self._stated.ranges)
            if not (plausible := stated or field.plausible):
                continue
            if reason := _reason_not_in_use(holders, plausible, bool(stated)):
                self.held.setdefault(key, reason)
                continue
            self._decided.add(key)
            self.held.pop(key, None)
            if assumption := self._assumption(key, field, plausible, holders, arms):
                added.append(assumption if in_own_world else replace(assumption, own=None))
        self.varied += added
        for assumption in added:
            for value in assumption.values_that_switch:
                self._add_from(dict(self._with(arms, assumption.key, value)), in_own_world=False)

    def _undecided_keys(self, arms: dict[str, Table]) -> dict[str, list[Holder]]:
        holders: dict[str, list[Holder]] = {}
        for table in arms.values():
            scenario = validate(Scenario, table)
            inputs = self._read(scenario)
            for stage in scenario.over_time():
                idle = idle_keys(stage, outline_of(stage, inputs))
                for key, field in fields_in(stage).items():
                    if key not in self._decided:
                        idle_table = covering(field.path, idle)
                        holders.setdefault(key, []).append(Holder(stage, field, idle_table and idle[idle_table]))
        return holders

    def _assumption(
        self, key: str, field: ScenarioField, plausible: Plausible, holders: list[Holder], arms: dict[str, Table]
    ) -> Assumption | None:
        stated = _entry_for(key, self._stated.ranges)
        if reason := self._reason_to_hold(key, [holder.field for holder in holders], plausible, bool(stated)):
            self.held[key] = reason
            return None
        if plausible.choices:
            return self._among_choices(key, field, plausible, arms, with_own=not stated)
        if not field.is_a_number:
            raise SettingError(key, f"a range needs a number in the scenario to start from, not {field.plain!r:.60}")
        low, high = (plausible.low, plausible.high) if stated else _declared_ends(key, field, plausible, holders)
        assert low is not None and high is not None
        axis = Numbers(low, high, plausible.log, field.whole)
        for share in (0, 1) if stated and key not in WEIGHTS else ():
            self._check(arms, key, axis.at(share))
        if axis.at(0) < axis.at(1):
            return Assumption(key, field.info.title or key_words(key), plausible.why, axis, field.value)
        if axis.at(0) != field.value:
            raise SettingError(key, f"the range has one value; to pin it there, write {axis.at(0):g} alone")
        self.held[key] = "its range has one value"
        return None

    def _reason_to_hold(self, key: str, fields: list[ScenarioField], plausible: Plausible, stated: bool) -> str | None:
        pinned = key in self._stated.pins or _entry_for(key, self._stated.pins) is not None
        unnamed = not stated and (
            self._stated.settings.others == "fixed" or any(_within(key, table) for table in self._stated.fixed)
        )
        if any(field.plain != fields[0].plain for field in fields):
            return "the arms, or a scheduled change, differ in it"
        if pinned or unnamed or f"{key}.kind" in self._stated.fixed:
            return "the scenario fixes it"
        if not stated and fields[0].from_a_file:
            return "it comes from a data file"
        if not stated and not plausible.choices and not fields[0].is_a_number:
            return "the scenario gives it no single number"
        return None

    def _among_choices(
        self, key: str, field: ScenarioField, plausible: Plausible, arms: dict[str, Table], with_own: bool
    ) -> Assumption | None:
        """Two ways to write one value are one choice."""
        choices = []
        meanings = []
        for choice in plausible.choices:
            if (meaning := self._check(arms, key, choice)) not in meanings:
                choices.append(choice)
                meanings.append(meaning)
        if field.plain not in meanings:
            # Beyond the axis, it is the start of the search for tipping points but is never sampled.
            choices.append(field.plain)
            meanings.append(field.plain)
            sampled = len(choices) - (not with_own)
        else:
            sampled = len(choices)
        if len(choices) == 1:
            self.held[key] = "its range has one value"
            return None
        name = field.info.title or key_words(key)
        return Assumption(key, name, plausible.why, Choices(sampled), meanings.index(field.plain), tuple(choices))

    def _check(self, arms: dict[str, Table], key: str, value: Any) -> Any:
        """The value as the scenario then holds it. A value that the key cannot take is refused."""
        try:
            scenarios = [validate(Scenario, table) for _, table in self._with(arms, key, value)]
        except SettingError as error:
            raise SettingError(key, error.cause if _within(error.key, key) else str(error)) from error
        return next(fields[key].plain for fields in map(fields_in, scenarios) if key in fields)

    def _with(self, arms: dict[str, Table], key: str, value: Any) -> Iterator[tuple[str, Table]]:
        """Each arm that has the key, with it set."""
        for arm, table in arms.items():
            if changed := with_value(table, key, value, self._design.folder):
                yield arm, changed


def with_value(table: Table, key: str, value: Any, folder: Path) -> Table | None:
    """An arm's settings with one assumption set; None if it has no such key."""
    if isinstance(value, dict) and key.endswith(".kind"):
        key = key.removesuffix(".kind")  # a part with settings of its own
    elif isinstance(value, dict):
        table, _ = with_settings(table, {key: 0}, folder)  # so that a distribution inherits nothing from the last
    changed, missed = with_settings(table, {key: value}, folder)
    return None if missed else changed


def _reason_not_in_use(holders: list[Holder], plausible: Plausible, stated: bool) -> str | None:
    """None if any arm uses the key, at any step. A stated range may switch on what the scenario leaves off."""
    fields = [holder.field for holder in holders if not holder.idle_reason]
    if not fields:
        return f"it has no effect {holders[0].idle_reason}"
    if plausible.when and not any(plausible.when(holder.scenario) for holder in holders):
        return "the condition of its range is not met"
    if not stated and all(_is_off(field, plausible) for field in fields):
        return "the scenario leaves it off, or unset"
    return None


def _is_off(field: ScenarioField, plausible: Plausible) -> bool:
    if field.value is None:
        return None not in plausible.choices
    return field.switched_off or (plausible.relative and not field.value)


def _declared_ends(key: str, field: ScenarioField, plausible: Plausible, holders: list[Holder]) -> tuple[float, float]:
    """The field's range, widened to hold the scenario's own value, which its author must think plausible."""
    assert plausible.low is not None and plausible.high is not None
    scale = field.value if plausible.relative else 1
    ends = [field.allowed(scale * end) for end in (plausible.low, plausible.high)]
    if field.value > 0 or not plausible.log:
        ends.append(field.value)
    low = min(ends)
    high = max(ends)
    if key == "steps":  # a run that ended before a scheduled change would not test it
        changes = [step for holder in holders for step in holder.scenario.schedule() if step < field.value]
        low = max([low, *((step + field.value) / 2 for step in changes)])
    return (round(low), round(high)) if field.whole else (low, high)


def _entry_for(key: str, entries: dict[str, Any]) -> Any:
    """A table may name a part with or without its `.kind`."""
    bare = key.removesuffix(".kind")
    return entries.get(bare, entries.get(f"{bare}.kind"))


def _within(key: str, table: str) -> bool:
    return f"{key}.".startswith(f"{table}.")
