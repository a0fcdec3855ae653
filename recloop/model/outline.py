"""The outline of a scenario's world, from its settings and files."""

from dataclasses import replace

from recloop.core.parts.outline import Outline, Stock
from recloop.core.parts.part import Part
from recloop.features.feeds.catalogue import Posts
from recloop.metrics.base import Metric
from recloop.model.input_files import Inputs
from recloop.networks import NoNetwork
from recloop.scenario.schema import Scenario


def outline_of(scenario: Scenario, inputs: Inputs) -> Outline:
    """The outline of one stage of a run: a scheduled change may give another."""
    users = _most_users(scenario, len(inputs.ids))
    stock = _stock(scenario, inputs, users)
    ties = not isinstance(scenario.network, NoNetwork)
    return Outline(
        users=users,
        steps=scenario.steps,
        slate_size=scenario.slate_size,
        stock=stock,
        ties=ties,
        opinions=stock.stances or ties or _own_code_may_read_opinions(scenario),
        rating_values=_reads_rating_values(scenario, stock),
        arcs=inputs.ties.matrix.nnz if inputs.ties else int(users * getattr(scenario.network, "degree", 0)),
    )


def _stock(scenario: Scenario, inputs: Inputs, users: int) -> Stock:
    """The catalogue's own, with what is published during the run."""
    catalogue = scenario.catalogue
    stock = catalogue.stock(users, inputs.items)
    lifetime = getattr(catalogue, "lifetime", None)
    published = scenario.creators.items_to_come(scenario.steps, lifetime)
    if isinstance(catalogue, Posts):
        published += int(users * catalogue.rough_mean_rate() * min(catalogue.lifetime, scenario.steps))
    items = stock.items + catalogue.items_to_come(scenario.steps) + published
    return replace(stock, items=items, lifetime=lifetime, stances=stock.stances or scenario.creators.take_sides)


def _own_code_may_read_opinions(scenario: Scenario) -> bool:
    """Any of it may, unless it works for the platform."""
    own_parts = [part for part in scenario.find(Part) if not part.built_in_kind]
    return bool(scenario.users.agents) or any(not part.of_platform for part in own_parts)


def _reads_rating_values(scenario: Scenario, stock: Stock) -> bool:
    """A user's own code is taken to."""
    if scenario.record.log or scenario.users.agents:
        return True
    if any(part.reads_rating_values or not part.built_in_kind for part in scenario.find(Part)):
        return True
    if stock.has_authors:  # the metrics that read ratings need hidden tastes, and posts have none
        return False
    recorded = Metric.kinds if scenario.record.metrics is None else scenario.record.metrics
    return any(kind.reads_rating_values for name, kind in Metric.kinds.items() if name in recorded)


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
