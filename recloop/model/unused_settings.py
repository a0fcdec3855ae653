"""Settings that were written down but can have no effect. They are allowed, and get a line that says so."""

from collections.abc import Iterator
from typing import Any

from recloop.agents.own_agent_classes import choices_by_row
from recloop.agents.response_rules import Confirmation
from recloop.catalogues.base import TwoSides
from recloop.core.kernels.keyed_draws import Draws
from recloop.core.parts.settings import Settings, default_part
from recloop.model.input_files import Inputs
from recloop.model.outline import covering, idle_keys, outline_of
from recloop.model.user_factory import UserFactory
from recloop.scenario.dotted_keys import flatten
from recloop.scenario.schema import Scenario

_MOST_DEFAULTS_TYPED = 15  # a scenario with more was written out in full, and its defaults are nobody's choice


class IdleSettings:
    """Gathers the runs of a study. A value that any arm uses, at any step, is not idle."""

    def __init__(self) -> None:
        self._used: set[tuple[str, str]] = set()
        self._idle: dict[tuple[str, str], tuple[str, str]] = {}
        """For a key and its value: the idle key or table that covers it, and the reason."""
        self._remarks: list[str] = []

    def add(self, scenario: Scenario, inputs: Inputs) -> None:
        for stage in scenario.over_time():
            idle = idle_keys(stage, outline_of(stage, inputs))
            written = dict(_written(stage))
            values = {key: repr(value) for key, value in flatten(stage.as_table()).items()}
            self._used |= {(key, value) for key, value in values.items() if not covering(key, idle)}
            in_full = sum(written.values()) > _MOST_DEFAULTS_TYPED
            for key, is_default in written.items():
                if (name := covering(key, idle)) and not (in_full and is_default):
                    self._idle.setdefault((key, values.get(key, "")), (name, idle[name]))
        self._remarks += _remarks(scenario, inputs)

    @property
    def used_keys(self) -> list[str]:
        """The dotted keys that can have an effect in some run."""
        return sorted({key for key, _ in self._used})

    def notes(self) -> list[str]:
        """One line on each."""
        keys: dict[tuple[str, str], dict[str, None]] = {}
        for (key, value), cause in self._idle.items():
            if (key, value) not in self._used:
                keys.setdefault(cause, {})[key] = None
        lines = [
            f"{name} has no effect {reason}" + ("" if name in inside else f" (you set {', '.join(inside)})")
            for (name, reason), inside in keys.items()
        ]
        return list(dict.fromkeys([*lines, *self._remarks]))


def _written(settings: Settings, prefix: str = "", usual_kind: Any = None) -> Iterator[tuple[str, bool]]:
    """Each key that was given a value, and whether that is its default."""
    given = settings.model_fields_set
    for name, field in type(settings).model_fields.items():
        value = getattr(settings, name)
        if name not in given:
            continue
        if isinstance(value, Settings):
            yield from _written(value, f"{prefix}{name}.", default_part(field).get("kind"))
        elif name != "kind":
            yield prefix + name, value is field.default or repr(value) == repr(field.default)
        elif value != usual_kind or given == {"kind"}:  # beside other keys, the usual kind may only be implied
            yield prefix + name, value == usual_kind


def _remarks(scenario: Scenario, inputs: Inputs) -> Iterator[str]:
    """What does not come from one part's settings alone."""
    if "count" in scenario.users.model_fields_set and scenario.users.count != len(inputs.ids):
        yield f"users.count is not used: the files have {len(inputs.ids):,} users"
    for step in scenario.schedule():
        if step >= scenario.steps:
            yield f"The change at step {step} is not made: the run ends at step {scenario.steps}"
    has_stances = outline_of(scenario, inputs).has("stances")
    if inputs.items and isinstance(scenario.response, Confirmation) and not has_stances:
        yield "No item has a stance, so no opinion is confirmed; set catalogue.stance or catalogue.columns.stance"
    if choices := scenario.users.agents:
        draws = Draws(scenario.seed)
        users = UserFactory(scenario, inputs, TwoSides().build(0, None, draws), draws).starting_users()
        taken = {id(choice) for choice in choices_by_row(choices, users, draws).values()}
        for choice in choices:
            if id(choice) not in taken:
                name = choice.kind.rpartition(":")[2]
                yield f"users.agents: {name} has no effect at the start, as its share of {choice.share:g} is nobody"
