"""One step of a panel: who was measured, and what they then saw and heard."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recloop.analyses.fit.replay import slates_of
from recloop.analyses.fit.rows import Step
from recloop.core.world.ties import Ties


@dataclass(frozen=True, eq=False)
class Wave:
    number: int
    step: Step
    measured: NDArray[np.float64]
    listening: csr_array
    """(people, voices): the weight of each voice that a person hears."""
    heard: NDArray[np.float64] | None
    """The voices' opinions; None where the voices are the people themselves."""
    exposures: dict[str, NDArray[np.float64]]
    """Each person's mean stance, as "feed", and mean voice, as "friends", if the panel has them. NaN is none."""

    @cached_property
    def items(self) -> tuple[NDArray, NDArray, NDArray]:
        """For kernels: where each person's items start, then all their stances and clicks."""
        slates = slates_of(self.step, 1)
        shown = slates.filled
        return np.append(0, np.cumsum(shown.sum(axis=1))), slates.stance[shown].astype(float), slates.clicked[shown]

    @cached_property
    def voices(self) -> tuple[NDArray, NDArray, NDArray]:
        """For kernels: the arrays of `listening`."""
        return self.listening.indptr, self.listening.indices, self.listening.data


def waves_of(steps: list[Step], graph: Ties | None) -> list[Wave]:
    ties = None if graph is None else graph.matrix.astype(float)
    waves = []
    for number, step in enumerate(steps):
        measured = np.fmax.reduce(np.where(step.filled, step.columns["opinion"], np.nan), axis=1).astype(float)
        exposures = {"feed": _mean(*_cells(step, "stance"))} if "stance" in step.columns else {}
        if ties is not None:
            exposures["friends"] = _mean(ties, measured)
            waves.append(Wave(number, step, measured, ties, None, exposures))
            continue
        listening, heard = _cells(step, "heard")
        if "heard" in step.columns:
            exposures["friends"] = _mean(listening, heard)
        waves.append(Wave(number, step, measured, listening, heard, exposures))
    return waves


def _cells(step: Step, role: str) -> tuple[csr_array, NDArray[np.float64]]:
    """A column's filled cells: a (people, cells) matrix of whose they are, and their values."""
    column = step.columns.get(role, np.full(step.filled.shape, np.nan))
    person, place = np.nonzero(step.filled & ~np.isnan(column))
    whose = csr_array((np.ones(len(person)), (person, np.arange(len(person)))), (len(column), len(person)))
    return whose, column[person, place].astype(float)


def _mean(weights: csr_array, values: NDArray) -> NDArray[np.float64]:
    """Of the values that are not NaN, with each row's weights."""
    with np.errstate(invalid="ignore"):
        return (weights @ np.nan_to_num(values)) / (weights @ np.isfinite(values))
