"""Which replications serve which purpose, so that no run is evidence twice."""

from recloop.analyses.sensitivity.settings import SensitivitySettings

# A study has at most 100,000 replications, so `recloop run` has never seen the random draws of these.
_FIRST_FRESH = 100_000
_FIRST_OF_WORLDS = 200_000
_PER_WORLD = 100

_FEWEST_PER_WORLD = 3  # two runs say too little of a world's noise


def search_replications(settings: SensitivitySettings) -> range:
    """The scenario's own first replications. All steps of the search for a tipping point share them."""
    return range(settings.replications)


def fresh_replications(settings: SensitivitySettings) -> range:
    return range(_FIRST_FRESH, _FIRST_FRESH + settings.fresh_replications)


def own_replications(settings: SensitivitySettings) -> list[int]:
    """For the findings of the scenario's own world."""
    return [*range(max(settings.replications, settings.fresh_replications)), *fresh_replications(settings)]


def world_replications(settings: SensitivitySettings, number: int) -> range:
    """Each sampled world has random draws of its own."""
    first = _FIRST_OF_WORLDS + number * _PER_WORLD
    return range(first, first + max(settings.replications, _FEWEST_PER_WORLD))
