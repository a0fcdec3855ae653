"""A generous estimate of a run's memory, so that a world that cannot fit is refused at once."""

import copy
from collections import Counter
from dataclasses import replace

from recloop.core.parts.settings import SettingError
from recloop.model.input_files import Inputs
from recloop.model.memory_limit import memory_limit
from recloop.model.outline import covering, idle_keys, outline_of
from recloop.scenario.schema import Scenario
from recloop.scenario.users_and_record import UserSettings


def memory_needs(scenario: Scenario, inputs: Inputs) -> dict[str, float]:
    """Bytes at the run's peak, by the setting that causes them."""
    return max((_needs(stage, inputs) for stage in scenario.over_time()), key=lambda needs: sum(needs.values()))


def _needs(scenario: Scenario, inputs: Inputs) -> dict[str, float]:
    outline = outline_of(scenario, inputs)
    needs = Counter[str]()
    idle = idle_keys(scenario, outline)
    for prefix, settings in scenario.tables():
        for key, need in settings.bytes_needed(outline).items():
            # The twin is a second world, but its recommender is random.
            worlds = 1 + (scenario.record.twin and not getattr(settings, "of_platform", False))
            needs[prefix + key] += 0 if covering(prefix + key, idle) else int(need * worlds)
    return dict(needs)


def check_memory(scenario: Scenario, inputs: Inputs) -> None:
    limit = memory_limit()
    if (total := sum(memory_needs(scenario, inputs).values())) > limit.bytes:
        raise SettingError(
            _key_to_lower(scenario, inputs, limit.bytes),
            f"this world of {len(inputs.ids):,} users needs about {total / 1e9:,.1f} GB of memory, "
            f"and {limit.holder} has {limit.bytes / 1e9:,.1f} GB",
        )


def _key_to_lower(scenario: Scenario, inputs: Inputs, limit: int) -> str:
    """The setting whose default would save the most. One that brings users or items raises what all parts need."""
    peak = copy.deepcopy(max(scenario.over_time(), key=lambda stage: _total(stage, inputs)))
    needs = _needs(peak, inputs)
    neediest = max(needs, key=needs.__getitem__)
    totals = {neediest: sum(needs.values())}  # it stands if no default saves anything
    for prefix, settings in list(peak.tables()):
        values = vars(settings)
        for name, field in type(settings).model_fields.items():
            value = values[name]
            default = field.default if prefix else peak.catalogue.suits.get(name, field.default)
            if isinstance(value, int | float) and isinstance(default, int | float) and value > default:
                values[name] = default
                totals[prefix + name] = _total(peak, inputs)
                values[name] = value
    if "." in neediest and neediest != "users.count" and totals[neediest] <= limit:
        return neediest  # a part's own setting, whose default is enough
    # Fewer users always help, so they are named only if nothing else is enough.
    usual_ids = inputs.ids[: UserSettings().count]
    totals["users.count"] = max(_total(peak, replace(inputs, ids=usual_ids)), limit + 1)
    return min(totals, key=totals.__getitem__)


def _total(scenario: Scenario, inputs: Inputs) -> float:
    return sum(_needs(scenario, inputs).values())
