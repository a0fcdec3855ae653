"""What a manifest keeps of a study's parts, so that a report needs none of the user's code."""

from collections.abc import Iterable
from dataclasses import asdict

from recloop.core.parts.charts import charts_of, notes_of
from recloop.core.parts.part import Part
from recloop.core.parts.settings import Table
from recloop.core.plugins.loading import load_class
from recloop.scenario.schema import Scenario


def own_parts(scenarios: Iterable[Scenario]) -> list[Table]:
    """What the user's parts declare, as plain data for a manifest."""
    stages = [stage for scenario in scenarios for stage in scenario.over_time()]
    classes = {
        (prefix.rstrip("."), type(part)): None
        for stage in stages
        for prefix, part in stage.tables()
        if isinstance(part, Part) and not part.built_in_kind and getattr(part, "is_on", True)
    }
    agents = {load_class(choice.kind): None for stage in stages for choice in stage.users.agents}
    of_agents = [
        {
            "table": "users.agents",
            "kind": cls.__name__,
            "summary": _summary(cls),
            "settings": [],
            "notes": [],
            "charts": [],
        }
        for cls in agents
    ]
    return of_agents + [
        {
            "table": table,
            "kind": cls.__name__,
            "summary": _summary(cls),
            "settings": list(cls.model_fields),
            "notes": [asdict(note) for note in notes_of(cls)],
            "charts": [asdict(chart) for chart in charts_of(cls)],
        }
        for table, cls in classes
    ]


def processes(scenarios: Iterable[Scenario]) -> list[Table]:
    """Each process that is ever on, built-in or not, with the phases in which it acts."""
    found = {
        (name, *process.work()): {"name": name, "phases": list(process.work())}
        for scenario in scenarios
        for stage in scenario.over_time()
        for name, process in stage.all_processes().items()
        if process.is_on
    }
    return list(found.values())


def _summary(cls: type) -> str:
    return (cls.__doc__ or "").strip().partition("\n")[0]
