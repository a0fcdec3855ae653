"""An arm's metrics at every step, and outlines of them that are small enough to send with every frame."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MOST_SPANS = 80


class _Outline(NamedTuple):
    """The run cut into spans of `width` steps. The arrays are (spans, metrics), and hold steps."""

    width: int
    lowest: NDArray[np.intp]
    highest: NDArray[np.intp]


class MetricSeries:
    def __init__(self, names: list[str]) -> None:
        self.names = names
        self._steps = 0
        self._rows = np.empty((256, len(names)))
        none = np.empty((0, len(names)), np.intp)
        self._outline = _Outline(1, none, none)
        """Replaced and never edited, since another thread may be reading it."""

    def widened(self, names: list[str]) -> "MetricSeries":
        """A copy with the further metrics that a change of settings has brought. They have no past."""
        wider = MetricSeries(list(dict.fromkeys([*self.names, *names])))
        wider._rows = np.full((len(self._rows), len(wider.names)), np.nan)
        wider._steps = self._steps
        wider._rows[:, : len(self.names)] = self._rows
        return wider

    def add(self, row: list[float]) -> None:
        if self._steps == len(self._rows):
            self._rows = np.concatenate([self._rows, np.empty_like(self._rows)])
        self._rows[self._steps] = row
        self._steps += 1

    def table(self, latest: int) -> dict[str, NDArray[np.float64]]:
        return dict(zip(self.names, self._rows[: latest + 1].T, strict=True))

    def readings(self, step: int) -> dict[str, dict[str, float]]:
        """Each metric's last value up to `step`, and the step of it. A costly metric is not measured at every step."""
        readings = {}
        for name, values in self.table(step).items():
            measured = step
            if np.isnan(values[step]) and len(known := np.flatnonzero(~np.isnan(values))):
                measured = int(known[-1])
            readings[name] = {"step": measured, "value": values[measured]}
        return readings

    def lines(self, latest: int) -> dict[str, dict[str, NDArray]]:
        """Each metric's ends, and its lowest and highest point in each span, so that no reading lies off its axis."""
        outline = self._outline = self._outline_to(latest)
        ends = np.repeat([[0], [latest]], len(self.names), axis=1)
        steps = np.sort(np.concatenate([ends, outline.lowest, outline.highest]), axis=0)
        values = np.take_along_axis(self._rows, steps, axis=0)
        wanted = ~np.isnan(values) & (np.diff(steps, axis=0, prepend=-1) > 0) & (steps <= latest)
        return {
            name: {"x": x[keep].astype(np.int32), "y": y[keep].astype(np.float32)}
            for name, x, y, keep in zip(self.names, steps.T, values.T, wanted.T, strict=True)
        }

    def _outline_to(self, latest: int) -> _Outline:
        """Only the last span and those after it are worked out anew, until the spans must be made wider."""
        width, lowest, highest = self._outline
        settled = min(max(len(lowest) - 1, 0), latest // width)
        while latest >= width * MOST_SPANS:
            width = 2 * width
            settled = 0
        starts = range(settled * width, latest + 1, width)
        spans = [(start, self._rows[start : min(start + width, latest + 1)]) for start in starts]
        new_lowest = [start + np.fmin(rows, np.inf).argmin(axis=0) for start, rows in spans]
        new_highest = [start + np.fmax(rows, -np.inf).argmax(axis=0) for start, rows in spans]
        return _Outline(width, np.vstack([lowest[:settled], *new_lowest]), np.vstack([highest[:settled], *new_highest]))
