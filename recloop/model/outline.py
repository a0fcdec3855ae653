"""The outline of a scenario's world, from its settings and files."""

from dataclasses import replace

from recloop.config.scenario import Scenario
from recloop.model.inputs import Inputs
from recloop.settings.outline import Outline
from recloop.settings.part import Part
from recloop.sources.networks import NoNetwork
from recloop.sources.posts import Posts


def outline_of(scenario: Scenario, inputs: Inputs) -> Outline:
    users, ties = _most_users(scenario, len(inputs.ids)), not isinstance(scenario.network, NoNetwork)
    stock = scenario.catalogue.stock(users, inputs.items)
    catalogue, creators = scenario.catalogue, scenario.creators
    lifetime = getattr(catalogue, "lifetime", None)
    published = creators.items_to_come(scenario.steps, lifetime)
    if isinstance(catalogue, Posts):
        published += int(users * catalogue.rough_mean_rate() * min(catalogue.lifetime, scenario.steps))
    items = stock.items + catalogue.items_to_come(scenario.steps) + published
    stock = replace(stock, items=items, lifetime=lifetime, stances=stock.stances or creators.take_sides)
    # A user's own code may read opinions, unless it works for the platform.
    own_parts = [part for part in scenario.find(Part) if not (part.built_in_kind or part.of_platform)]
    own_code = scenario.users.agents or own_parts
    opinions = stock.stances or ties or bool(own_code)
    arcs = inputs.ties.matrix.nnz if inputs.ties else int(users * getattr(scenario.network, "degree", 0))
    return Outline(users, scenario.steps, scenario.slate_size, stock, ties, opinions, arcs)


def _most_users(scenario: Scenario, at_start: int) -> int:
    """About the most who are there at once."""
    rate = scenario.joining.rate
    return max(
        at_start, int(min(at_start + rate * scenario.steps, rate * scenario.leaving.usual_stay() if rate else 0))
    )


def idle_keys(scenario: Scenario, outline: Outline) -> dict[str, str]:
    """Each dotted key or table that can have no effect, with the reason."""
    return {
        f"{prefix}{key}".rstrip("."): reason
        for prefix, settings in scenario.tables()
        for key, reason in settings.idle_keys(outline).items()
    }


def covering(key: str, idle: dict[str, str]) -> str | None:
    """The outermost of the idle keys that `key` is, or lies in."""
    names = key.split(".")
    for depth in range(1, len(names) + 1):
        if (outer := ".".join(names[:depth])) in idle:
            return outer
    return None
