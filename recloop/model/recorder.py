"""Measures the world at the steps that are due, and keeps the rows in Mesa's DataCollector."""

import copy
import math
from functools import partial
from typing import Any

import mesa
import numpy as np
from numpy.typing import NDArray

from recloop.core.errors import InputError
from recloop.core.parts.settings import SettingError
from recloop.core.world.history import History
from recloop.core.world.schedule import Stage
from recloop.core.world.turnover import GONE, Turnover
from recloop.core.world.world import World
from recloop.metrics.base import Metric, Snapshot, share
from recloop.metrics.fused_summary import OF_MOMENTS, SUMMARISED, Summary
from recloop.metrics.groups import GROUP_COLUMNS, GroupMetrics
from recloop.model.impression_log import Log


def _latest(column: str, model: Any) -> float:
    return model.recorder.row[column]


def _measured(metric: Metric, now: Any) -> float:
    if metric.needs_users and not len(now.users):
        return np.nan
    value = metric.measure(now)
    try:
        return float(value)
    except (TypeError, ValueError):
        raise InputError(f"{type(metric).__name__}.measure must return one number, not {value!r:.40}") from None


class Recorder:
    """Slates are measured while all who saw them are there, and the state once the step's leavers have gone."""

    def __init__(self, model: Any, twin: World | None) -> None:
        scenario = model.config
        world = model.world
        self._model = model
        self._twin = twin
        record = scenario.record
        start = Snapshot(world, twin)
        names = [name for name in Metric.kinds if record.metrics is None or name in record.metrics]
        chosen = {name: Metric.kinds[name].model_construct(kind=name) for name in names}
        chosen |= copy.deepcopy(scenario.metrics)
        self.metrics = {name: metric for name, metric in chosen.items() if metric.applies(start)}
        if record.metrics and not self.metrics:
            raise SettingError("record.metrics", "none of these has a meaning in this world")
        self._has_moments = any(metric.built_in_kind in OF_MOMENTS for metric in self.metrics.values())
        self.has_opinions = start.outline.has("opinions")
        self._panel_size = record.panel if self.has_opinions else 0
        followed = world.draws.generator("panel").choice(
            len(world.users), min(self._panel_size, len(world.users)), False
        )
        self.panel = world.users.serial[np.sort(followed)]
        """The serial numbers of the users who are here and whose opinions are followed."""
        self.log = Log() if record.log else None
        self._groups = GroupMetrics()
        self._every = record.every
        self._last_step = scenario.steps
        self._costly_every = record.costly_every or (1 if scenario.steps <= 100 else 10)
        self._next_costly = 0
        closing_steps = round(record.closing_share * scenario.steps)
        self.closing = range(scenario.steps - closing_steps + 1, scenario.steps + 1) if closing_steps > 1 else range(0)
        """The steps over which a state is averaged. If there are none, its last value stands."""
        self.closing_values: dict[str, list[float]] = {}
        self._sums: dict[str, tuple[float, int]] = {}
        self._last_totals: dict[str, float] = {}
        self.empty_since: dict[str, int] = {}
        """Each population that has no members, and the step from which it has had none."""
        for name, metric in self.metrics.items():
            self._start_on(name, metric, world)
        self._earlier_history: History | None = None
        self._turnovers: list[Turnover] = []
        self._of_slates: dict[str, float] = {}
        self.row: dict[str, float] = {}
        self.collector = mesa.DataCollector(
            model_reporters={name: partial(_latest, name) for name in ("step", *self.metrics)},
            tables={"panel": ["step", "serials", "opinions"], "groups": list(GROUP_COLUMNS)},
        )
        world.watchers.append(self._note_turnover)
        model.recorder = self  # the reporters look for it there
        self._record(world)

    def take_up_metrics(self) -> None:
        """Add the built-in metrics to which a change of settings has given a meaning. Earlier rows have no value."""
        world = self._model.world
        wanted = self._model.config.record.metrics
        self.has_opinions |= world.outline.has("opinions")
        for name in Metric.kinds:
            if name in self.metrics or (wanted is not None and name not in wanted):
                continue
            if (metric := Metric.model_validate(name)).applies(Snapshot(world, self._twin)):
                self.metrics[name], self.row[name] = metric, np.nan
                self._start_on(name, metric, world)
                self.collector.model_reporters[name] = partial(_latest, name)
                self.collector.model_vars[name] = [np.nan] * len(self.collector.model_vars["step"])

    def _start_on(self, name: str, metric: Metric, world: World) -> None:
        world.give_columns(metric)
        if metric.of_slates:
            self._sums[name] = 0.0, 0
        elif self.closing and not metric.running_total:
            self.closing_values[name] = []

    def stages(self) -> list[Stage]:
        return [
            Stage("measure", "metrics of slates", self._measure_slates),
            *([Stage("measure", "log", self.log.add_step)] if self.log else []),
            Stage("record", "other metrics", self._record),
        ]

    def is_due(self, step: int) -> bool:
        return step % self._every == 0 or step == self._last_step

    def costly_are_due(self, step: int) -> bool:
        return self.is_due(step) and (step >= self._next_costly or step == self._last_step)

    def outcomes(self) -> dict[str, float]:
        """Each metric as one number for the run: its mean over the steps if it is about slates, else how it ended."""
        of_slates = {name: share(*sums) for name, sums in self._sums.items()}
        # What has no value at the end has no outcome, whatever it was some steps before.
        ended = [name for name, values in self.closing_values.items() if values and not np.isnan(values[-1])]
        closing = {name: float(np.nanmean(self.closing_values[name])) for name in ended}
        return {name: (self.row | closing | of_slates)[name] for name in self.metrics}

    def needs_moments(self, step: int) -> bool:
        return (self.is_due(step) or step in self.closing) and self._has_moments

    def steps_by_summary(self, done: int, most: int) -> int:
        """How many steps, up to `most`, the fused loop may take before the whole world must be looked at."""
        others = [metric for metric in self.metrics.values() if metric.built_in_kind not in SUMMARISED]
        if self.log or any(metric.of_slates for metric in others):
            return 1
        each_row = others or self._model.own_collector
        has_groups = self._model.world.users.group is not None
        for step in range(done + 1, done + most) if each_row or has_groups else ():
            due = self.is_due(step)
            if (each_row and (due or step in self.closing)) or (has_groups and due and step >= self._next_costly):
                return step - done
        return most

    def record_summary(self, now: Summary, panel_opinions: NDArray) -> None:
        """A step that the fused loop has gone past."""
        step = self._model.world.clock.lived
        self._take_slates(now, step)
        if (self.is_due(step) or step in self.closing) and self._take_row(now, step):
            self._keep_row(step, panel_opinions)

    def _measure_slates(self, world: World) -> None:
        self._earlier_history = world.history
        self._take_slates(Snapshot(world, self._twin), world.clock.lived)

    def _take_slates(self, now: Any, step: int) -> None:
        costly = self.costly_are_due(step)
        self._of_slates = {}
        # Cheap ones are taken at every step, so that their mean does not depend on the rows kept.
        for name, (total, count) in self._sums.items():
            if costly or not self.metrics[name].costly:
                self._of_slates[name] = value = _measured(self.metrics[name], now)
                if not math.isnan(value):
                    self._sums[name] = total + value, count + 1

    def _note_turnover(self, turnover: Turnover) -> None:
        if self._earlier_history:
            self._turnovers.append(turnover)
        if turnover.population == "users" and self._panel_size:
            self._renew_panel(self._model.world, turnover.added)

    def _renew_panel(self, world: World, joiners: int) -> None:
        """Follow a joiner with a chance of `record.panel` in the number here, so the panel keeps about its size."""
        users = world.users
        staying = self.panel[users.rows_of(self.panel) != GONE]
        serials = np.arange(users.ever - joiners, users.ever)
        draws = world.draws.uniform("panel of joiners", 0, joiners, 1, serials)[:, 0]
        self.panel = np.concatenate([staying, serials[draws * len(users) < self._panel_size]])

    def _record(self, world: World) -> None:
        step = world.clock.lived
        history = self._earlier_history
        turnovers = self._turnovers
        self._earlier_history = None
        self._turnovers = []
        self._note_empty(world)
        if not (self.is_due(step) or step in self.closing or any(map(self._may_end, self.metrics.values()))):
            return
        if self._take_row(Snapshot(world, self._twin, history, turnovers), step):
            if self.costly_are_due(step) and world.users.group is not None:
                for row in self._groups.rows(world.users):
                    self.collector.add_table_row("groups", row)
            self._keep_row(step, world.users.opinion[world.users.rows_of(self.panel)])
            if self._model.own_collector:
                self._model.own_collector.collect(self._model)

    def _note_empty(self, world: World) -> None:
        watched = {name: world.populations.get(name) for name in ("users", "items", "creators")}
        watched["twins"] = self._twin.users if self._twin and len(world.users) else None
        empty = [name for name, members in watched.items() if members is not None and not len(members)]
        self.empty_since = {name: self.empty_since.get(name, world.clock.lived) for name in empty}

    def _may_end(self, metric: Metric) -> bool:
        """Whether it is a running total over users who may all leave. Any step may then give its last value."""
        return metric.running_total and metric.needs_users and self._model.world.users.may_change

    def _take_row(self, now: Any, step: int) -> bool:
        """Measure the state, and say whether this step's row is one to keep."""
        due = self.is_due(step)
        costly = self.costly_are_due(step)
        closing = step in self.closing
        row: dict[str, float] = {"step": step}
        for name, metric in self.metrics.items():
            averaged = closing and name in self.closing_values
            wanted = averaged or (due and not metric.of_slates and (costly or not metric.costly))
            if not metric.of_slates and self._may_end(metric):
                if not np.isnan(total := _measured(metric, now)):
                    self._last_totals[name] = total
                row[name] = self._last_totals.get(name, np.nan)
            else:
                row[name] = _measured(metric, now) if wanted else self._of_slates.get(name, np.nan)
            if averaged:
                self.closing_values[name].append(row[name])
        if due:
            self.row = row
        return due

    def _keep_row(self, step: int, panel_opinions: NDArray) -> None:
        self.collector.collect(self._model)
        if len(self.panel):
            self.collector.add_table_row("panel", {"step": step, "serials": self.panel, "opinions": panel_opinions})
        if self.costly_are_due(step):
            self._next_costly = step + self._costly_every
