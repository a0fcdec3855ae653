"""α + β + γ = 1 in every world: one of the three takes whatever the others leave."""

from collections.abc import Collection

from recloop.agents.opinion_weights import REST, complete_weights
from recloop.analyses.sensitivity.settings import StatedRanges
from recloop.core.parts.per_user_values import Values
from recloop.core.parts.settings import SettingError, Table
from recloop.scenario.overrides import merged
from recloop.scenario.schema import Scenario

WEIGHTS = ("opinion.alpha", "opinion.beta", "opinion.gamma")
_FIRST_TO_TAKE_THE_REST = ("opinion.beta", "opinion.gamma", "opinion.alpha")
_NONE_IS_FREE = "alpha, beta and gamma sum to 1, so leave one of them out to take the rest"


def _weights_of(scenario: Scenario) -> Table:
    return {key: getattr(scenario.opinion, key.partition(".")[2]) for key in WEIGHTS}


def with_one_rest(table: Table, scenario: Scenario, stated: StatedRanges) -> Table:
    """The same weights, written so that two can be set freely. One that the table leaves out takes the rest."""
    weights = _weights_of(scenario)
    free = [key for key in _FIRST_TO_TAKE_THE_REST if key not in (*stated.ranges, *stated.pins, *stated.fixed)]
    for key, span in stated.ranges.items():
        if key in WEIGHTS and not free:
            raise SettingError(key, _NONE_IS_FREE)
        if key in WEIGHTS and not 0 <= (span.low or 0) <= (span.high or 0) <= 1:
            raise SettingError(key, f"should be between 0 and 1, not from {span.low:g} to {span.high:g}")
    if not free or any(isinstance(weight, Values) for weight in weights.values()):
        return table
    if [key for key, weight in weights.items() if weight == REST] == free[:1]:
        return table
    numbers = zip(weights, complete_weights(list(weights.values())), strict=True)
    written = {key.partition(".")[2]: REST if key == free[0] else round(float(number), 12) for key, number in numbers}
    return merged(table, {"opinion": written})


def check_one_is_free(scenario: Scenario, varied: Collection[str]) -> None:
    if set(varied) & set(WEIGHTS) and REST not in _weights_of(scenario).values():
        key = next(key for key in WEIGHTS if key in varied)
        raise SettingError(key, _NONE_IS_FREE)


def weights_fit(scenario: Scenario, values: Table) -> bool:
    """Whether these values of some weights leave anything for the one that takes the rest."""
    weights = _weights_of(scenario) | {key: values[key] for key in WEIGHTS if key in values}
    return sum(weight for weight in weights.values() if isinstance(weight, int | float)) <= 1 + 1e-9
