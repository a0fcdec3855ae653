"""The chance of each click of a log under each candidate prejudice, as if every item were in the first slot.

Given the weights and a prejudice, what a user was shown fixes their whole path of opinions. The built-in rules' own
functions are compiled into one pass, which gives what a replay step by step gives, in a tenth of the time.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recloop.agents.influence_functions import Voice
from recloop.agents.opinion_rules import OpinionRule
from recloop.agents.opinion_update import blend
from recloop.agents.response_rules import Confirmation, Response, confirmation
from recloop.analyses.fit.replay import ReplayedUsers, slates_of
from recloop.analyses.fit.rows import Rows
from recloop.core.kernels.compiled import kernel, span


def click_chances(rows: Rows, rule: OpinionRule, response: Response, prejudices: NDArray) -> NDArray[np.float32]:
    """Shape (rows, prejudices)."""
    voice = rule.voice()
    if voice is None or type(response) is not Confirmation:
        return replayed_chances(rows, rule, response, prejudices)
    hear, settings = voice
    log = rows.starts, rows.step, rows.columns["stance"], rows.columns["clicked"]
    weights = rule.alpha, rule.beta, rule.gamma
    relevance = response.relevance_in_place_of(np.float32(1))
    chance = np.empty((len(rows), len(prejudices)), np.float32)
    _kernel(hear, len(prejudices))(log, weights, settings, relevance, prejudices, chance)
    return chance


def replayed_chances(rows: Rows, rule: OpinionRule, response: Response, prejudices: NDArray) -> NDArray[np.float32]:
    """The same through the parts' own methods. To them, each candidate prejudice is another user."""
    chance = np.empty((len(rows), len(prejudices)), np.float32)
    numbered = replace(rows, columns=rows.columns | {"row": np.arange(len(rows))})
    ((_, steps),) = numbered.blocks(rows.users)
    everyone = np.tile(prejudices, rows.users)
    users = ReplayedUsers(everyone, everyone, rule, response)
    for step in steps:
        slates = slates_of(step, copies=len(prejudices))
        users.keep_first(len(slates.items))
        by_slot = users.click_chances(slates).reshape(len(step.filled), len(prejudices), -1).swapaxes(1, 2)
        chance[step.columns["row"][step.filled]] = by_slot[step.filled]
        users.live_through(slates)
    return chance


@cache
def _kernel(hear: Voice, count: int) -> Callable[..., Any]:
    """With the number of candidates a constant, the loops over them become a few vector instructions."""

    def replay(log: Any, weights: Any, settings: Any, relevance: Any, prejudice: NDArray, chance: NDArray) -> None:
        starts, step, stance, clicked = log
        alpha, beta, gamma = weights
        opinion = np.empty(count)
        pull = np.empty(count)
        heed = np.empty(count)
        for user in range(len(starts) - 1):
            for n in range(count):
                opinion[n] = prejudice[n]
                pull[n] = heed[n] = 0
            now = 0
            for row in span(starts[user], starts[user + 1]):
                while now < step[row]:
                    now += 1
                    for n in range(count):
                        media = pull[n] / heed[n] if heed[n] > 0 else opinion[n]
                        opinion[n] = blend(alpha, beta, gamma, 0.0, prejudice[n], opinion[n], opinion[n], media)
                        pull[n] = heed[n] = 0
                shown = stance[row]
                chosen = clicked[row]
                for n in range(count):
                    chance[row, n] = confirmation(opinion[n], shown, relevance)
                    weight, target = hear(opinion[n], shown, chosen, settings)
                    pull[n] += weight * target
                    heed[n] += weight

    return kernel(replay)
