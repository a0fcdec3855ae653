"""One step of a panel: who was measured, what they then saw and heard, and where the rule takes them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recloop.agents.opinion_rules import OpinionRule
from recloop.analyses.fit.replay import Replay, slates_of
from recloop.analyses.fit.rows import Step
from recloop.core.world.step_state import EMPTY, Feedback
from recloop.core.world.ties import Ties

_PROBES = 0.15 * np.array([[0, 1, -1, 0, 0], [0, 0, 0, 1, -1]])
"""Shifts of the prejudice and of the opinion, for slopes. They are wide, so as to smooth over a rule's jumps."""
_COPIES = _PROBES.shape[1]


@dataclass(frozen=True, eq=False)
class Wave:
    """To the rule, each shifted copy of a person is a user. After them come the voices that they listen to."""

    number: int
    measured: NDArray[np.float64]
    slates: Feedback
    ties: Ties | None
    heard: NDArray[np.float64] | None
    """The voices' opinions; None where the voices are the people themselves."""

    def mean_heard(self) -> NDArray[np.float64]:
        assert self.ties is not None
        voices = np.nan_to_num(self.measured) if self.heard is None else self.heard
        copies = _COPIES * len(self.measured)
        return self.ties.neighbour_mean(np.concatenate([np.zeros(copies), voices]))[:copies:_COPIES]

    def move(self, rule: OpinionRule, prejudice: NDArray, opinion: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """The next opinion, and its slopes along the prejudice and the present opinion."""
        # The filter's estimates of other people stand in for their measurements, whose errors would weaken the ties.
        voices = np.clip(opinion if self.heard is None else self.heard, -1, 1)
        prejudices, opinions = (
            np.clip(np.clip(values, -1, 1)[:, None] + shifts, -1, 1)
            for values, shifts in zip((prejudice, opinion), _PROBES, strict=True)
        )
        everyone = Replay(np.append(prejudices, voices), np.append(opinions, voices), rule, None)
        everyone.step = self.number
        everyone.live_through(self.slates, self.ties)
        moved = everyone.opinion[: opinions.size].reshape(-1, _COPIES)
        by_prejudice = (moved[:, 1] - moved[:, 2]) / (prejudices[:, 1] - prejudices[:, 2])
        by_opinion = (moved[:, 3] - moved[:, 4]) / (opinions[:, 3] - opinions[:, 4])
        beyond_the_ends = by_prejudice * (prejudice - prejudices[:, 0]) + by_opinion * (opinion - opinions[:, 0])
        return moved[:, 0] + beyond_the_ends, by_prejudice, by_opinion


def waves_of(steps: list[Step], graph: Ties | None) -> list[Wave]:
    waves = []
    people = len(steps[0].filled)
    ties = _among_copies(graph.matrix) if graph else None
    for number, step in enumerate(steps):
        heard = None if graph else np.empty(0)
        if "heard" in step.columns:
            listener, place = np.nonzero(step.filled & ~np.isnan(step.columns["heard"]))
            heard = step.columns["heard"][listener, place].astype(np.float64)
            voice = np.arange(len(listener))
            ties = _among_copies(csr_array((np.ones(len(voice)), (listener, voice)), (len(step.filled), len(voice))))
        slates = slates_of(step, _COPIES)
        voices = people if heard is None else len(heard)
        below = (0, voices), (0, 0)
        items = np.pad(slates.items, below, constant_values=EMPTY)
        slates = Feedback(items, np.pad(slates.stance, below), np.pad(slates.clicked, below), None)
        measured = np.fmax.reduce(np.where(step.filled, step.columns["opinion"], np.nan), axis=1)
        waves.append(Wave(number, measured.astype(np.float64), slates, ties, heard))
    return waves


def _among_copies(listening: csr_array) -> Ties:
    """From (people, voices) to a square matrix over the people's copies and then the voices."""
    people, voices = listening.shape
    copies = listening[np.repeat(np.arange(people), _COPIES)]
    starts = np.pad(copies.indptr, (0, voices), mode="edge")
    size = _COPIES * people + voices
    return Ties(csr_array((copies.data, copies.indices + _COPIES * people, starts), (size, size)), directed=True)
