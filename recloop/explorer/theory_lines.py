"""The opinion paper's lines of long-run opinion against prejudice, in the worlds where they hold."""

import numpy as np

from recloop.agents.opinion_weights import complete_weights
from recloop.core.parts.per_user_values import Values
from recloop.core.parts.settings import Table
from recloop.scenario.schema import Scenario
from recloop.theory import epsilon_of, limit_opinion, prejudice_threshold

_RANDOM = 0.5  # the ε at which ε-greedy is a random feed


def theory_lines(config: Scenario, has_ties: bool) -> list[Table]:
    """The ends of each line. A majority's line stops at the prejudice beyond which it cannot last."""
    rule = config.opinion
    weights = [rule.alpha, rule.beta, rule.gamma]
    epsilon = epsilon_of(config, has_ties)
    if epsilon is None or any(isinstance(weight, Values) for weight in weights):
        return []
    alpha, _, gamma = complete_weights(weights)
    reach = min(float(prejudice_threshold(alpha, gamma, epsilon)), 1.0)
    spans = {0: [-1.0, 1.0]} if epsilon == _RANDOM else {1: [-reach, 1.0], -1: [-1.0, reach]}
    return [
        {"side": side, "x": ends, "y": limit_opinion(np.array(ends), alpha, gamma, epsilon, side).tolist()}
        for side, ends in spans.items()
    ]
