"""The likelihood of clicks under the built-in rules, in one compiled pass over the log.

It compiles the rules' own functions, and gives what replaying the log step by step gives, in a tenth of the time.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recloop.agents.influence_functions import Voice
from recloop.agents.opinion_rules import OpinionRule
from recloop.agents.opinion_update import blend
from recloop.agents.response_rules import Confirmation, Response, confirmation
from recloop.analyses.fit.rows import Rows
from recloop.core.kernels.compiled import HEAVY_BLOCK, helper, in_blocks, kernel, span

_UNLIKELIEST = 1e-9  # no click is taken to be impossible
_LEAST_RATIO = 1e-80
_ROWS_TO_A_RESCALING = 16  # so few that no product underflows


class Likelihood(NamedTuple):
    relative: NDArray[np.float64]
    """(users, candidate prejudices), scaled so that each user's greatest is 1."""
    log_scale: NDArray[np.float64]
    """(users,)."""


@helper
def chance_of(clicked: bool, chance: float) -> float:
    """Of what the user did."""
    return max(chance if clicked else 1 - chance, _UNLIKELIEST)


@helper
def rescale(product: NDArray, count: int) -> float:
    """Divide one user's products by their greatest, and return its logarithm: one for all, since they are slow."""
    greatest = 0.0
    for n in range(count):
        greatest = max(greatest, product[n])
    for n in range(count):
        product[n] = max(product[n] / greatest, _LEAST_RATIO)
    return np.log(greatest)


@cache
def _kernel(hear: Voice, count: int) -> Callable[..., Any]:
    """With the number of candidates a constant, the loops over them become a few vector instructions."""

    def replay(start: int, stop: int, log: Any, rule: Any, response: Any, prejudice: NDArray, found: Any) -> None:
        starts, step, stance, clicked, slot = log
        alpha, beta, gamma, settings = rule
        relevance, attention = response
        relative, log_scale = found
        opinion = np.empty(count)
        product = np.empty(count)
        pull = np.empty(count)
        heed = np.empty(count)
        for user in span(start, stop):
            for n in range(count):
                opinion[n], product[n], pull[n], heed[n] = prejudice[n], 1, 0, 0
            now = 0
            scale = 0.0
            for row in span(starts[user], starts[user + np.uint64(1)]):
                while now < step[row]:
                    now += 1
                    for n in range(count):
                        media = pull[n] / heed[n] if heed[n] > 0 else opinion[n]
                        opinion[n] = blend(alpha, beta, gamma, 0.0, prejudice[n], opinion[n], opinion[n], media)
                        pull[n] = heed[n] = 0
                shown = stance[row]
                chosen = clicked[row]
                looked_at = attention[slot[row] - 1]
                for n in range(count):
                    product[n] *= chance_of(chosen, looked_at * confirmation(opinion[n], shown, relevance))
                    weight, target = hear(opinion[n], shown, chosen, settings)
                    pull[n] += weight * target
                    heed[n] += weight
                if row % _ROWS_TO_A_RESCALING == 0:
                    scale += rescale(product, count)
            log_scale[user] = scale + rescale(product, count)
            for n in range(count):
                relative[user, n] = product[n]

    return kernel(replay)


def fused_likelihood(rows: Rows, rule: OpinionRule, response: Response, candidates: NDArray) -> Likelihood | None:
    """None if either part is the user's own."""
    if (voice := rule.voice()) is None or type(response) is not Confirmation:
        return None
    hear, settings = voice
    log = rows.starts, rows.step, rows.columns["stance"], rows.columns["clicked"], rows.slot
    of_rule = rule.alpha, rule.beta, rule.gamma, settings
    of_response = response.relevance_in_place_of(np.float32(1)), response.attention_to(np.arange(1, rows.last_slot + 1))
    found = np.empty((rows.users, len(candidates))), np.empty(rows.users)
    replay = _kernel(hear, len(candidates))
    in_blocks(replay, rows.users, log, of_rule, of_response, candidates, found, block=HEAVY_BLOCK)
    return Likelihood(*found)
