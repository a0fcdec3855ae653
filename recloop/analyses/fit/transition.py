"""Where an opinion rule takes the people of a wave, and how that depends on their prejudices and opinions."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recloop.agents.opinion_rules import OpinionRule
from recloop.agents.opinion_update import blend
from recloop.analyses.fit.kalman import OPINION, PREJUDICE
from recloop.analyses.fit.replay import ReplayedUsers, slates_of
from recloop.analyses.fit.waves import Wave
from recloop.core.kernels.compiled import helper, kernel, span
from recloop.core.world.step_state import EMPTY, Feedback
from recloop.core.world.ties import Ties

_SHIFTS = 0.15 * np.array([[0, 1, -1, 0, 0], [0, 0, 0, 1, -1]])
"""Of the prejudice and of the opinion, for finite differences. They are wide, so as to smooth over a rule's jumps."""
_COPIES = _SHIFTS.shape[1]


class Transition:
    def __init__(self, rule: OpinionRule) -> None:
        self._rule = rule
        self._compiled = None
        if voice := rule.voice():
            self._compiled = _kernel(voice[0])
            self._settings = voice[1]
            self._weights = np.array([rule.alpha, rule.beta, rule.gamma, rule.social_weight], float)

    def __call__(self, wave: Wave, mean: NDArray) -> NDArray:
        """From the filter's `mean` to (3, people): the next opinion, and its slopes along the prejudice and opinion."""
        copies = _shifted_copies(mean, len(wave.measured))
        # The filter's estimates of other people stand in for their measurements, whose errors would weaken the ties.
        voices = copies[OPINION, 0] if wave.heard is None else wave.heard.clip(-1, 1)
        if self._compiled:
            moved = self._compiled(copies, wave.items, wave.voices, voices, self._weights, self._settings)
        else:
            moved = self._replayed(wave, copies, voices)
        return _linearised(mean, copies, moved)

    def _replayed(self, wave: Wave, copies: NDArray, voices: NDArray) -> NDArray:
        """To the rule, each shifted copy of a person is a user. After them come the voices that they listen to."""
        everyone = ReplayedUsers(
            np.append(copies[PREJUDICE].T, voices), np.append(copies[OPINION].T, voices), self._rule, None
        )
        everyone.step = wave.number
        slates = slates_of(wave.step, _COPIES)
        below = (0, len(voices)), (0, 0)
        items = np.pad(slates.items, below, constant_values=EMPTY)
        padded = Feedback(items, np.pad(slates.stance, below), np.pad(slates.clicked, below), None)
        everyone.live_through(padded, _among_copies(wave.listening) if len(voices) else None)
        return everyone.opinion[: copies[OPINION].size].reshape(-1, _COPIES).T.copy()


def _among_copies(listening: csr_array) -> Ties:
    """From (people, voices) to a square matrix over the people's copies and then the voices."""
    people, voices = listening.shape
    copies = listening[np.repeat(np.arange(people), _COPIES)]
    starts = np.pad(copies.indptr, (0, voices), mode="edge")
    size = _COPIES * people + voices
    weights = copies.data.astype(np.float32)
    return Ties(csr_array((weights, copies.indices + _COPIES * people, starts), (size, size)), directed=True)


@helper
def _on_scale(value: float) -> float:
    return min(max(value, -1.0), 1.0)


@kernel
def _shifted_copies(mean: NDArray, people: int) -> NDArray:
    """Prejudices and opinions, of shape (2, copies, people)."""
    copies = np.empty((2, _COPIES, people))
    for state in (PREJUDICE, OPINION):
        for copy in range(_COPIES):
            for person in span(0, people):
                copies[state, copy, person] = _on_scale(_on_scale(mean[state, person]) + _SHIFTS[state, copy])
    return copies


@kernel
def _linearised(mean: NDArray, copies: NDArray, moved: NDArray) -> NDArray:
    found = np.empty((3, moved.shape[1]))
    found[0] = moved[0]
    for state, higher, lower in ((PREJUDICE, 1, 2), (OPINION, 3, 4)):
        before = copies[state]
        for person in span(0, moved.shape[1]):
            slope = (moved[higher, person] - moved[lower, person]) / (before[higher, person] - before[lower, person])
            found[1 + state, person] = slope
            found[0, person] += slope * (mean[state, person] - before[0, person])  # for a mean beyond the scale
    return found


@cache
def _kernel(hear: Callable) -> Callable:
    """The next opinion of each copy under one built-in rule, from the functions that a run calls."""

    @helper
    def heed(sums: Any, own: float, voice: float, weight: float, clicked: bool, settings: tuple) -> Any:
        """Add a voice to the sums of pulls and of weights."""
        share, target = hear(own, voice, clicked, settings)
        return sums[0] + weight * share * target, sums[1] + weight * share

    @helper
    def mean_or(sums: Any, own: float) -> float:
        return sums[0] / sums[1] if sums[1] > 0 else own

    @kernel
    def move(copies: NDArray, items: tuple, ties: tuple, voices: NDArray, weights: NDArray, settings: tuple) -> NDArray:
        item_starts, stance, clicked = items
        tie_starts, speaker, tie_weight = ties
        alpha, beta, gamma, w = weights
        people = copies.shape[2]
        moved = np.empty((_COPIES, people))
        for person in range(people):
            media = social = last = np.nan
            for copy in range(_COPIES):
                own = copies[OPINION, copy, person]
                if own != last:
                    seen = heard = (0.0, 0.0)
                    for item in span(item_starts[person], item_starts[person + 1]):
                        seen = heed(seen, own, stance[item], 1.0, clicked[item], settings)
                    for tie in span(tie_starts[person], tie_starts[person + 1 if w else person]):
                        heard = heed(heard, own, voices[np.uint64(speaker[tie])], tie_weight[tie], True, settings)
                    media = mean_or(seen, own)
                    social = mean_or(heard, own)
                    last = own
                moved[copy, person] = blend(alpha, beta, gamma, w, copies[PREJUDICE, copy, person], own, social, media)
        return moved

    return move
