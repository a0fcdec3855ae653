"""The kinds that the page may choose for a part: those that need no text, and the scenario's own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recloop.catalogues.base import CatalogueSource
from recloop.core.parts.outline import Outline
from recloop.core.parts.part import Part
from recloop.core.parts.settings import Table
from recloop.explorer.settings.size_limits import MOST_NESTING
from recloop.recommenders.base import Wrapper
from recloop.scenario.schema import Scenario


def label_of(kind: str) -> str:
    place, _, name = Path(kind).name.rpartition(":")
    return f"{name} ({place})" if place else name


def setting_at(key: str, settings: Any) -> Any:
    """The value of a dotted key, or None where the parts have no such key."""
    for name in key.split("."):
        settings = settings.get(name) if isinstance(settings, dict) else getattr(settings, name, None)
    return settings


def feed_matters(config: Scenario) -> bool:
    """It does not in a model of opinions alone, where processes move people and the two sides' items do not."""
    return not (config.processes and "sides" in config.provided() and config.opinion.gamma == 0)


@dataclass(frozen=True)
class Kinds:
    given: list[Scenario]
    """The scenario's arms as they were written."""
    outline: Outline

    def instead_of(self, part: Part, key: str) -> dict[str, Table]:
        """A table for each kind that could stand in the place of `part`."""
        if isinstance(part, CatalogueSource):
            return {}  # every other default follows from it, so it takes another scenario
        tables = self.of_family(part.family, key)
        # What is in use keeps its present settings when it is unwrapped.
        tables |= {label_of(used.kind): used.as_table() for used in part.find(part.family)}
        if key.count(".") < MOST_NESTING:
            inner = (part.inner if isinstance(part, Wrapper) else part).as_table()
            wrappers = [kind for kind, cls in part.family.kinds.items() if _required(cls) == {"inner"}]
            tables |= {
                kind: {"kind": kind, "inner": inner} for kind in wrappers if self._suits(part.family.kinds[kind])
            }
        return tables

    def of_family(self, family: type[Part], key: str) -> dict[str, Table]:
        tables = {
            kind: {"kind": kind}
            for kind, cls in family.kinds.items()
            if not _required(cls) and not _takes_text(cls) and self._suits(cls)
        }
        for scenario in self.given:
            for path in (key.replace(".inner", ""), key):
                part = setting_at(path, scenario)
                if isinstance(part, family) and (path == key or not isinstance(part, Wrapper)):
                    tables[label_of(part.kind)] = part.as_table()
        return tables

    def _suits(self, cls: type[Part]) -> bool:
        return self.outline.allows(cls)


def _takes_text(cls: type[Part]) -> bool:
    """Text names a file, or a model that another library must be imported for."""
    return any(field.annotation is str for name, field in cls.model_fields.items() if name != "kind")


def _required(cls: type[Part]) -> set[str]:
    return {name for name, field in cls.model_fields.items() if field.is_required()}
