"""Walks a scenario's parts for their fields, and reads which are marked `Plausible`."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args

from pydantic.fields import FieldInfo

from recloop.agents.own_agent_classes import CustomAgents, arguments_of, settings_of
from recloop.core.parts.part import Part
from recloop.core.parts.per_user_values import Lookup, Values
from recloop.core.parts.plausible import Plausible
from recloop.core.parts.settings import Settings
from recloop.core.plugins.loading import load_class
from recloop.core.world.schedule import Process
from recloop.scenario.schema import Scenario


@dataclass(frozen=True)
class ScenarioField:
    """One field of one scenario."""

    path: str
    """Its full dotted key, through any wrappers."""
    value: Any
    info: FieldInfo
    switched_off: bool = False
    """Whether it is, or belongs to, a process that does not run."""

    @property
    def plausible(self) -> Plausible | None:
        return next((note for note in self.info.metadata if isinstance(note, Plausible)), None)

    @property
    def holds_a_part(self) -> bool:
        """Such a field varies by its `kind`. A distribution, whose keys mean nothing apart, varies as a whole."""
        return isinstance(self.value, Part) and not isinstance(self.value, Values)

    @property
    def plain(self) -> Any:
        """The value as a choice would be written."""
        if self.holds_a_part:
            return self.value.kind
        return self.value.as_table() if isinstance(self.value, Settings) else self.value

    @property
    def from_a_file(self) -> bool:
        return isinstance(self.value, Lookup)

    @property
    def is_a_number(self) -> bool:
        return type(self.value) in (int, float)

    @property
    def whole(self) -> bool:
        types = get_args(self.info.annotation) or (self.info.annotation,)
        return int in types and float not in types

    def allowed(self, number: float) -> float:
        """The nearest number within the field's own limits."""
        for limit in self.info.metadata:
            number = min(max(number, getattr(limit, "ge", number)), getattr(limit, "le", number))
        return number


def fields_in(scenario: Scenario) -> dict[str, ScenarioField]:
    """Every field, by its dotted key. A field that holds a part is under the key of the part's kind."""
    return dict(_walk(scenario, "", ""))


def _walk(settings: Settings, prefix: str, path: str) -> Iterator[tuple[str, ScenarioField]]:
    for name, info in type(settings).model_fields.items():
        if name == "kind" and isinstance(settings, Part):
            continue
        key = prefix + name
        value = getattr(settings, name)
        switched_off = any(isinstance(part, Process) and not part.is_on for part in (settings, value))
        field = ScenarioField(path + name, value, info, switched_off)
        yield f"{key}.kind" if field.holds_a_part else key, field
        if name == "inner" and isinstance(field.value, Settings):
            # A key reaches through a wrapper that lacks it, so a part has one name in every arm, wrapped or not.
            for inner_key, inner_field in _walk(field.value, "", f"{field.path}."):
                hidden = inner_key.partition(".")[0] in type(settings).model_fields
                yield f"{key}.{inner_key}" if hidden else prefix + inner_key, inner_field
        elif isinstance(field.value, Settings):
            yield from _walk(field.value, f"{key}.", f"{field.path}.")
        elif isinstance(field.value, dict):
            for member_name, member in field.value.items():
                if isinstance(member, Settings):
                    yield from _walk(member, f"{key}.{member_name}.", f"{field.path}.{member_name}.")
        elif isinstance(value, list) and len(value) == 1 and isinstance(value[0], CustomAgents):
            yield from _of_agents(value[0], f"{key}.")  # of several classes, a key could not name one


def _of_agents(agents: CustomAgents, prefix: str) -> Iterator[tuple[str, ScenarioField]]:
    """An agent class is no part: its settings are its attributes and the arguments of its `__init__`."""
    yield prefix + "share", ScenarioField(prefix + "share", agents.share, CustomAgents.model_fields["share"])
    cls = load_class(agents.kind)
    types = {name: hint for base in reversed(cls.__mro__) for name, hint in inspect.get_annotations(base).items()}
    types |= {name: each.annotation for name, each in arguments_of(cls).items() if each.annotation is not each.empty}
    for name, value in (settings_of(cls) | (agents.settings or {})).items():
        yield prefix + name, ScenarioField(prefix + name, value, FieldInfo.from_annotation(types.get(name, Any)))
