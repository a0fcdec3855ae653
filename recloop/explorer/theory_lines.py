"""The opinion paper's lines of long-run opinion against prejudice, in the worlds where they hold."""

import numpy as np

from recloop.agents.opinion_weights import complete_weights
from recloop.core.parts.per_user_values import Values
from recloop.core.parts.settings import Table
from recloop.scenario.schema import Scenario
from recloop.theory import limit_opinion, prejudice_threshold

_RANDOM = 0.5  # the ε at which ε-greedy is a random feed


def theory_lines(config: Scenario, has_ties: bool) -> list[Table]:
    """The ends of each line. A majority's line stops at the prejudice beyond which it cannot last."""
    rule = config.opinion
    recommender = config.recommender
    weights = [rule.alpha, rule.beta, rule.gamma]
    if (
        (config.catalogue.kind, rule.kind, config.response.kind) != ("two_sides", "linear", "confirmation")
        or recommender.kind not in ("random", "epsilon_greedy")
        or (epsilon := getattr(recommender, "epsilon", _RANDOM)) > _RANDOM
        or getattr(recommender, "forgetting", 0)
        or (has_ties and rule.social_weight)
        or config.users.agents
        or any(isinstance(weight, Values) for weight in weights)
    ):
        return []
    alpha, _, gamma = complete_weights(weights)
    reach = min(float(prejudice_threshold(alpha, gamma, epsilon)), 1.0)
    spans = {0: [-1.0, 1.0]} if epsilon == _RANDOM else {1: [-reach, 1.0], -1: [-1.0, reach]}
    return [
        {"side": side, "x": ends, "y": limit_opinion(np.array(ends), alpha, gamma, epsilon, side).tolist()}
        for side, ends in spans.items()
    ]
