"""The kinds that the page may choose for a part: those that need no text, and the scenario's own."""

from dataclasses import dataclass

from recloop.core.parts.outline import Outline
from recloop.core.parts.part import Part
from recloop.core.parts.settings import Table
from recloop.explorer.settings.size_limits import MOST_NESTING
from recloop.explorer.settings.wording import label_of, setting_at
from recloop.recommenders.base import Wrapper
from recloop.scenario.merging import inherited_by_both
from recloop.scenario.schema import Scenario


def feed_matters(config: Scenario) -> bool:
    """It does not in a model of opinions alone, where processes move people and the two sides' items do not."""
    return not (config.processes and "sides" in config.provided() and config.opinion.gamma == 0)


@dataclass(frozen=True)
class Kinds:
    given: list[Scenario]
    """The scenario's arms as they were written, then this arm as it was before each change of kind."""
    outline: Outline

    def instead_of(self, part: Part, key: str) -> dict[str, Table]:
        """A table for each kind that could stand in the place of `part`."""
        tables = self.of_family(part.family, key, part)
        # What is in use keeps its present settings when it is unwrapped.
        tables |= {label_of(used.kind): used.as_table() for used in part.find(part.family)}
        if key.count(".") < MOST_NESTING:
            inner = (part.inner if isinstance(part, Wrapper) else part).as_table()
            wrappers = [kind for kind, cls in part.family.kinds.items() if _required(cls) == {"inner"}]
            for kind in wrappers:
                if self._suits(part.family.kinds[kind]):
                    tables[kind] = tables.get(kind, {}) | {"kind": kind, "inner": inner}
        return tables

    def of_family(self, family: type[Part], key: str, in_use: Part | None = None) -> dict[str, Table]:
        """A kind comes back with its own settings as they last were. Those that it shares with `in_use` stay."""
        tables = {
            kind: {"kind": kind}
            for kind, cls in family.kinds.items()
            if not _required(cls) and not _takes_text(cls) and self._suits(cls)
        }
        for scenario in self.given:
            for path in (key.replace(".inner", ""), key):
                part = setting_at(path, scenario)
                if isinstance(part, family) and (path == key or not isinstance(part, Wrapper)):
                    shared = inherited_by_both(type(part), type(in_use)) if in_use else set()
                    own = {name: value for name, value in part.as_table().items() if name not in shared}
                    tables[label_of(part.kind)] = own
        return tables

    def _suits(self, cls: type[Part]) -> bool:
        return self.outline.allows(cls)


def _takes_text(cls: type[Part]) -> bool:
    """Text names a file, or a model that another library must be imported for."""
    return any(field.annotation is str for name, field in cls.model_fields.items() if name != "kind")


def _required(cls: type[Part]) -> set[str]:
    return {name for name, field in cls.model_fields.items() if field.is_required()}
