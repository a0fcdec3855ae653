"""The opinion loop as one kernel, which takes a batch of users through many steps while they sit in the cache.

It has no rule of its own: it calls the functions that the separate stages call.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recloop.agents.opinion_update import blend
from recloop.agents.response_rules import is_clicked
from recloop.agents.running_totals import is_opposed
from recloop.core.kernels.compiled import each, kernel, span
from recloop.metrics.moments import BATCH, BLOCK, add_powers
from recloop.recommenders.epsilon_greedy import introduce_sides
from recloop.recommenders.side_counts import count_sides, fade


class UserArrays(NamedTuple):
    """Columns of the users. The kernel updates `opinion` and the last four in place."""

    prejudice: NDArray
    opinion: NDArray
    opinion_total: NDArray
    stance_total: NDArray
    shown: NDArray
    clicks: NDArray
    joined: NDArray


class LastStepArrays(NamedTuple):
    """What the kernel leaves of its last step. All but the last two have the shape (users, 1)."""

    sides: NDArray
    stance: NDArray
    clicked: NDArray
    chance: NDArray
    media: NDArray
    opinion_before: NDArray


class Steps(NamedTuple):
    """Arrays with an entry for each step. The kernel fills the last three."""

    first: int
    side_keys: NDArray
    click_keys: NDArray
    measured: NDArray
    sums: NDArray
    """Shape (steps, blocks, SUMS)."""
    totals: NDArray
    """Shape (steps, blocks, 2): the clicks, and the items that opposed their user."""
    panel_opinions: NDArray


@cache
def _living(chance_of: Callable, hears: Callable) -> Callable:
    """One step of a batch, from the sides shown to the new opinions."""

    @kernel
    def live(
        start: int, stop: int, people: UserArrays, turn: LastStepArrays, rule: tuple, key: np.uint64, serials: Any
    ) -> tuple[np.int32, np.int32]:
        (plus, minus), relevance, (alpha, beta, gamma), settings = rule
        prejudice, opinion, opinion_total, stance_total, _, all_clicks, _ = people
        sides, stance, clicked, chance, media, _ = turn
        # Three loops: the compiler vectorises none with too many arrays, and one without opinions is twice as wide.
        clicks = opposed = np.int32(0)
        for user in span(start, stop):
            stance[user, 0] = shown = minus if sides[user, 0] else plus
            chance[user, 0] = chance_of(opinion[user], shown, each(relevance, user))
            opposed = np.int32(opposed + np.int32(is_opposed(opinion[user], shown)))
        for user in span(start, stop):
            clicked[user, 0] = click = is_clicked(chance[user, 0], key, serials, user)
            all_clicks[user] += np.int32(click)
            clicks = np.int32(clicks + np.int32(click))
        for user in span(start, stop):
            own = opinion[user]
            shown = stance[user, 0]
            opinion_total[user] += own
            stance_total[user] += shown
            heed, target = hears(own, shown, clicked[user, 0], settings)
            media[user] = pull = target if heed else own
            weights = each(alpha, user), each(beta, user), each(gamma, user)
            opinion[user] = blend(*weights, 0.0, prejudice[user], own, own, pull)
        return clicks, opposed

    return live


@cache
def fused_kernel(choose_sides: Callable, chance_of: Callable, hears: Callable) -> Callable:
    """For one recommender, one response and one opinion rule."""
    live = _living(chance_of, hears)

    @kernel
    def run(
        start: int,
        stop: int,
        people: UserArrays,
        opinion_at_start: NDArray,
        bandit: tuple,
        rule: tuple,
        steps: Steps,
        panel: NDArray,
        serials: Any,
        turn: LastStepArrays,
    ) -> None:
        shown, clicks, setting, forgetting, first_step, opening_keys, opening_ends = bandit
        block = start // BLOCK
        last = len(steps.measured) - 1
        for low in range(start, stop, BATCH):
            high = min(low + BATCH, stop)
            followed = range(np.searchsorted(panel, low), np.searchsorted(panel, high))
            for user in span(low, high):
                people.opinion[user] = opinion_at_start[user]
                people.shown[user] += np.int32(last + 1)
            for step in range(last + 1):
                if step == last and last:
                    for user in span(low, high):
                        turn.opinion_before[user] = people.opinion[user]
                choose_sides(low, high, shown, clicks, setting, steps.side_keys[step], serials, turn.sides)
                if steps.first + step < opening_ends:
                    now = steps.first + step
                    introduce_sides(low, high, people.joined, first_step, now, opening_keys, serials, turn.sides)
                clicked, opposed = live(low, high, people, turn, rule, steps.click_keys[step], serials)
                if len(shown[0]):
                    fade(low, high, shown, clicks, forgetting)
                    count_sides(low, high, turn.stance, turn.clicked, shown, clicks)
                steps.totals[step, block, 0] += clicked
                steps.totals[step, block, 1] += opposed
                if steps.measured[step]:
                    add_powers(low, high, people.opinion, people.prejudice, steps.sums[step, block])
                for place in followed:
                    steps.panel_opinions[step, place] = people.opinion[panel[place]]

    return run
